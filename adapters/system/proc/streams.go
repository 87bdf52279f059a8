package proc

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/engine/tool"
)

// streams are the daemon's ends of a program's pipes. Each may be nil.
type streams struct {
	output, errors *output
	input          *input
}

// open starts copying, and returns the program's ends as requestStart takes them.
// Even if it fails, the caller closes those and calls finish.
func (s *streams) open(cmd tool.Command) (theirs []*os.File, err error) {
	if terminal, ok := cmd.Terminal.(*os.File); ok {
		fd, err := unix.FcntlInt(terminal.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return nil, err
		}
		return []*os.File{os.NewFile(uintptr(fd), terminal.Name())}, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.output = copyOutput(r, cmd.Output)
	theirs = append(theirs, w)
	switch {
	case cmd.Errors != nil:
		r, w, err := os.Pipe()
		if err != nil {
			return theirs, err
		}
		s.errors = copyOutput(r, cmd.Errors)
		theirs = append(theirs, w)
	case cmd.Input != nil: // the input must come third, so the output stands in for the errors
		theirs = append(theirs, w)
	}
	if cmd.Input != nil {
		r, w, err := os.Pipe()
		if err != nil {
			return theirs, err
		}
		s.input = copyInput(w, cmd.Input)
		theirs = append(theirs, r)
	}
	return theirs, nil
}

// finish ends the input, and delivers the output so far.
func (s *streams) finish() {
	if s.input != nil {
		s.input.close()
	}
	if s.errors != nil {
		s.errors.finish()
	}
	if s.output != nil {
		s.output.finish()
	}
}

// input feeds a program's standard input.
type input struct {
	pipe *os.File
	from io.Reader
}

// copyInput takes over the pipe.
func copyInput(pipe *os.File, from io.Reader) *input {
	in := &input{pipe, from}
	go func() {
		defer in.close()
		_, _ = io.Copy(pipe, from) // a program need not read
	}()
	return in
}

// close interrupts the copy. A source that is an io.Pipe is closed too, so that
// its writer fails at once; any other keeps the copy until its Read returns.
func (in *input) close() {
	in.pipe.Close()
	if source, ok := in.from.(*io.PipeReader); ok {
		source.Close()
	}
}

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
