package proc

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// output reads a tree's pipe for as long as anyone holds it, so that no writer
// blocks or gets SIGPIPE.
type output struct {
	pipe   *os.File
	copied chan struct{} // closed after the last write to the destination
}

// copyOutput takes over the pipe. The caller calls finish, once.
func copyOutput(pipe *os.File, to io.Writer) *output {
	o := &output{pipe: pipe, copied: make(chan struct{})}
	if to == nil {
		to = io.Discard
	}
	go func() {
		defer pipe.Close()
		buf := make([]byte, 32<<10)
		o.copy(to, buf)
		close(o.copied)
		o.discard(buf)
	}()
	return o
}

// finish delivers what is in the pipe now. Later output is dropped.
func (o *output) finish() {
	_ = o.pipe.SetReadDeadline(time.Unix(1, 0))
	<-o.copied
}

func (o *output) copy(to io.Writer, buf []byte) {
	for {
		n, err := o.pipe.Read(buf)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if err != nil {
			return
		}
		_, _ = to.Write(buf[:n]) // a failing destination must not block the program
	}
	// Reading until the pipe is empty would never end beside a background `yes`.
	_ = o.pipe.SetReadDeadline(time.Time{})
	_, _ = io.CopyN(to, o.pipe, int64(o.buffered()))
}

func (o *output) buffered() (n int) {
	if raw, err := o.pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = unix.IoctlGetInt(int(fd), bytesReadable) })
	}
	return n
}

// discard reads until the last writer is gone. Its pauses keep a background
// flood from taking a core of the daemon.
func (o *output) discard(buf []byte) {
	for {
		if _, err := o.pipe.Read(buf); err != nil {
			return
		}
		time.Sleep(time.Millisecond)
	}
}
