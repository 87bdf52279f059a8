package proc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// kind is the type of a message between the daemon and a supervisor.
type kind uint32

const (
	// From the daemon.
	askStart     kind = iota + 1 // body: a program; files: its output, then optionally its errors, then its input
	askTerminate                 // send TERM to the tree
	askKill                      // send KILL until the tree is gone
	askRunning                   // answered by saidRunning, or else by the report of the program's exit

	// From the daemon to a keeper, which answers saidStarted or saidFailed. It
	// also takes askKill.
	askSupervisor // files: its socket
	askSweep      // body: placeholders to remove should the daemon die

	// From the supervisor, in this order.
	saidAccepted  // the program may run from here on, so it is never sent again
	saidFailed    // value: errno, or body: what else went wrong; the supervisor is free
	saidStarted   // value: pid
	saidRunning   // only when asked
	saidExited    // value: wait status; descendants live on, and saidEmpty follows
	saidExitedAll // value: wait status; the supervisor is free
	saidEmpty     // the supervisor is free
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

// outcome reports an attempt to start a process.
func outcome(pid int, err error) message {
	if err == nil {
		return message{kind: saidStarted, value: uint32(pid)}
	}
	if errno, bare := err.(syscall.Errno); bare { //nolint:errorlint // a wrapped one has more to say
		return message{kind: saidFailed, value: uint32(errno)}
	}
	return message{kind: saidFailed, body: err.Error()}
}

// failure returns the error that outcome was given.
func (m message) failure() error {
	switch {
	case m.kind != saidFailed:
		return nil
	case m.body != "":
		return errors.New(m.body)
	}
	return syscall.Errno(m.value)
}

// wire carries messages over one end of a socket pair.
type wire struct{ *net.UnixConn }

// newWire takes over the descriptor.
func newWire(fd int) (wire, error) {
	file := os.NewFile(uintptr(fd), "supervisor socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return wire{}, err
	}
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		conn.Close()
		return wire{}, unix.ENOTSOCK
	}
	return wire{socket}, nil
}

func (w wire) send(m message) error {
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

func (w wire) receive() (message, error) {
	var m message
	header, control := make([]byte, headerSize), make([]byte, unix.CmsgSpace(4*maxFiles))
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
	m.kind, m.value = kind(binary.NativeEndian.Uint32(header)), binary.NativeEndian.Uint32(header[4:])
	body := make([]byte, binary.NativeEndian.Uint32(header[8:]))
	_, err = io.ReadFull(w, body)
	m.body = string(body)
	return m, err
}

// receiveWithin is receive with a time limit. A process that was suspended finds
// its deadline past though the message has long been there, so it looks once more.
func (w wire) receiveWithin(limit time.Duration) (message, error) {
	defer w.SetReadDeadline(time.Time{}) //nolint:errcheck // it fails only on a closed socket
	_ = w.SetReadDeadline(time.Now().Add(limit))
	m, err := w.receive()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_ = w.SetReadDeadline(time.Now().Add(grace))
		return w.receive()
	}
	return m, err
}

// sendWithin is send with a time limit.
func (w wire) sendWithin(limit time.Duration, m message) error {
	_ = w.SetWriteDeadline(time.Now().Add(limit))
	return w.send(m)
}

// program is what a supervisor is asked to start. Its strings need not be UTF-8.
type program struct {
	path, dir string
	marker    string // the entry of env that marks the tree
	spec      string // an encoded confine.Spec, or empty
	scratch   string // a folder that lasts as long as the tree, or empty
	traits    string // encoded Traits, or empty for the daemon's own
	umask     int
	args, env []string
}

const (
	namedFields    = 7 // path, dir, marker, spec, umask, scratch and traits
	maxProgramSize = 16 << 20
)

func (p program) encode() (message, error) {
	fields := slices.Concat([]string{p.path, p.dir, p.marker, p.spec, strconv.Itoa(p.umask), p.scratch, p.traits}, p.args, p.env)
	body := strings.Join(fields, "\x00")
	switch {
	case strings.Count(body, "\x00") != len(fields)-1:
		return message{}, errors.New("a path, argument or environment variable holds a NUL byte")
	case len(body) > maxProgramSize:
		return message{}, unix.E2BIG
	}
	return message{kind: askStart, value: uint32(len(p.args)), body: body}, nil
}

func decodeProgram(m message) (program, error) {
	fields := strings.Split(m.body, "\x00")
	if int64(len(fields)) < namedFields+int64(m.value) {
		return program{}, fmt.Errorf("%d fields cannot hold %d arguments", len(fields), m.value)
	}
	rest := fields[namedFields:]
	umask, err := strconv.Atoi(fields[4])
	return program{
		path: fields[0], dir: fields[1], marker: fields[2], spec: fields[3], umask: umask, scratch: fields[5], traits: fields[6],
		args: rest[:m.value], env: rest[m.value:],
	}, err
}
