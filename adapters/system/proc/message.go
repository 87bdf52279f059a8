package proc

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// kind is the type of a message between the daemon and a supervisor.
type kind uint32

const (
	// From the daemon.
	requestStart     kind = iota + 1 // body: a program; files: its terminal, or its output and optionally its errors and input
	requestTerminate                 // send TERM to the tree
	requestKill                      // send KILL until the tree is gone
	requestRunning                   // answered by reportRunning, or else by the report of the program's exit

	// From the daemon to an init process, which answers reportStarted or reportFailed. It
	// also takes requestKill.
	requestSupervisor // files: its socket
	requestSweep      // body: placeholders to remove should the daemon die
	requestSocket     // value: an address family; the answer's files: a stream socket

	// From the supervisor, in this order.
	reportAccepted  // the program may run from here on, so it is never sent again
	reportFailed    // value: errno, or body: what else went wrong; the supervisor is free
	reportStarted   // value: pid
	reportRunning   // only when asked
	reportExited    // value: wait status; descendants live on, and reportEmpty follows
	reportExitedAll // value: wait status; the supervisor is free
	reportEmpty     // the supervisor is free
)

const (
	headerSize = 12 // kind, value, length of the body
	maxFiles   = 3
)

type message struct {
	kind  kind
	value uint32
	body  string
	files []*os.File // the receiver closes its copies
}

func (m message) closeFiles() {
	for _, file := range m.files {
		file.Close()
	}
}

// startReport reports on an attempt to start a process.
func startReport(pid int, err error) message {
	if err == nil {
		return message{kind: reportStarted, value: uint32(pid)}
	}
	if errno, bare := err.(syscall.Errno); bare { //nolint:errorlint // a wrapped one has more to say
		return message{kind: reportFailed, value: uint32(errno)}
	}
	return message{kind: reportFailed, body: err.Error()}
}

// failure returns the error that startReport was given.
func (m message) failure() error {
	switch {
	case m.kind != reportFailed:
		return nil
	case m.body != "":
		return errors.New(m.body)
	}
	return syscall.Errno(m.value)
}

// messageConn carries messages over one end of a socket pair.
type messageConn struct{ *net.UnixConn }

// newMessageConn takes over the descriptor.
func newMessageConn(fd int) (messageConn, error) {
	file := os.NewFile(uintptr(fd), "supervisor socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return messageConn{}, err
	}
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		conn.Close()
		return messageConn{}, unix.ENOTSOCK
	}
	return messageConn{socket}, nil
}

func (w messageConn) send(m message) error {
	frame := make([]byte, 0, headerSize+len(m.body))
	for _, field := range []uint32{uint32(m.kind), m.value, uint32(len(m.body))} {
		frame = binary.NativeEndian.AppendUint32(frame, field)
	}
	frame = append(frame, m.body...)
	var rights []byte
	if len(m.files) > 0 {
		fds := make([]int, 0, maxFiles)
		for _, file := range m.files {
			fds = append(fds, int(file.Fd()))
		}
		rights = unix.UnixRights(fds...)
	}
	n, _, err := w.WriteMsgUnix(frame, rights, nil)
	if err == nil && n < len(frame) {
		_, err = w.Write(frame[n:])
	}
	return err
}

func (w messageConn) receive() (message, error) {
	var m message
	header := make([]byte, headerSize)
	control := make([]byte, unix.CmsgSpace(4*maxFiles))
	n, controlSize, _, _, err := w.ReadMsgUnix(header, control)
	if err != nil {
		return m, err
	}
	if parts, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(parts) == 1 {
		fds, _ := unix.ParseUnixRights(&parts[0])
		for _, fd := range fds {
			m.files = append(m.files, os.NewFile(uintptr(fd), "received"))
		}
	}
	if _, err := io.ReadFull(w, header[n:]); err != nil {
		return m, err
	}
	m.kind = kind(binary.NativeEndian.Uint32(header))
	m.value = binary.NativeEndian.Uint32(header[4:])
	body := make([]byte, binary.NativeEndian.Uint32(header[8:]))
	_, err = io.ReadFull(w, body)
	m.body = string(body)
	return m, err
}

// receiveWithin is receive with a time limit. A process that was suspended finds
// its deadline past though the message has long been there, so it looks once more.
func (w messageConn) receiveWithin(limit time.Duration) (message, error) {
	defer w.SetReadDeadline(time.Time{}) //nolint:errcheck // it fails only on a closed socket
	_ = w.SetReadDeadline(time.Now().Add(limit))
	m, err := w.receive()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_ = w.SetReadDeadline(time.Now().Add(gracePeriod))
		return w.receive()
	}
	return m, err
}

// sendWithin is send with a time limit.
func (w messageConn) sendWithin(limit time.Duration, m message) error {
	_ = w.SetWriteDeadline(time.Now().Add(limit))
	return w.send(m)
}
