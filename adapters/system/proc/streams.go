package proc

import (
	"io"
	"os"

	"github.com/luc-harness/luc/engine/tool"
)

// streams are the daemon's ends of a program's pipes. Each may be nil.
type streams struct {
	output, errors *output
	input          *input
}

// open starts copying, and returns the program's ends as askStart takes them.
// Even if it fails, the caller closes those and calls finish.
func (s *streams) open(cmd tool.Command) (theirs []*os.File, err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.output, theirs = copyOutput(r, cmd.Output), append(theirs, w)
	switch {
	case cmd.Errors != nil:
		if r, w, err = os.Pipe(); err != nil {
			return theirs, err
		}
		s.errors, theirs = copyOutput(r, cmd.Errors), append(theirs, w)
	case cmd.Input != nil:
		theirs = append(theirs, w)
	}
	if cmd.Input != nil {
		if r, w, err = os.Pipe(); err != nil {
			return theirs, err
		}
		s.input, theirs = copyInput(w, cmd.Input), append(theirs, r)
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
