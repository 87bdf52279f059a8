package main

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"syscall"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// stall is a client that asked for a session's whole history and reads nothing.
type stall struct{ conn *net.UnixConn }

func (w *world) stall(session api.SessionRef) (*stall, error) {
	daemon, err := sdk.Status(w.ctx, w.Options())
	if err != nil {
		return nil, err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: daemon.Socket, Net: "unix"})
	if err != nil {
		return nil, err
	}
	w.cleanups = append(w.cleanups, conn.Close)
	_, err = fmt.Fprintf(conn, `{"jsonrpc":"2.0","id":1,"method":%q,"params":{"session_id":%q}}`+"\n", api.SessionAttach.Name, session.SessionID)
	return &stall{conn}, err
}

// checkFull requires the socket to hold the first event, and to have had no room
// for those from a seq on.
func (s *stall) checkFull(seq uint64) error {
	raw, err := s.conn.SyscallConn()
	if err != nil {
		return err
	}
	held, n := make([]byte, 16<<20), 0
	if rawErr := raw.Control(func(fd uintptr) { n, _, err = syscall.Recvfrom(int(fd), held, syscall.MSG_PEEK) }); rawErr != nil || err != nil {
		return fmt.Errorf("the stalled client: %w", errors.Join(rawErr, err))
	}
	holds := func(seq uint64) bool { return bytes.Contains(held[:n], fmt.Appendf(nil, `"seq":%d,`, seq)) }
	if !holds(1) || holds(seq) {
		return fmt.Errorf("the stalled client's socket did not fill; it holds %d bytes: %.200s", n, held[:n])
	}
	return nil
}
