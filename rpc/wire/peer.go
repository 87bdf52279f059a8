package wire

import (
	"errors"
	"fmt"
	"net"
	"os"
)

// CheckPeer returns the process at the other end, or an error if that belongs
// to another user. Both ends check: a client is about to send its keys.
func CheckPeer(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var uid int
	controlErr := raw.Control(func(fd uintptr) { uid, pid, err = peerOf(int(fd)) })
	err = errors.Join(controlErr, err)
	if err != nil {
		return 0, fmt.Errorf("cannot identify the other end of the socket: %w", err)
	}
	if uid != os.Getuid() {
		return 0, fmt.Errorf("the other end of the socket is user %d, not %d; a daemon serves only the user who started it", uid, os.Getuid())
	}
	return pid, nil
}
