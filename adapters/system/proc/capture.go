package proc

import (
	"context"
	"fmt"
	"io"

	"github.com/luc-harness/luc/engine/tool"
)

// Capture runs a program to its end, and returns its standard output and the Tail
// of its standard error; it sets cmd's Output and Errors. An exit code is no
// error. More than limit bytes of output is an error, and ends the program.
func Capture(
	ctx context.Context, processes tool.Processes, cmd tool.Command, limit int,
) (stdout []byte, stderrTail string, exit tool.Exit, err error) {
	if err := ctx.Err(); err != nil {
		return nil, "", exit, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	out := &limitedWriter{limit: limit, overflow: cancel}
	tail := &Tail{}
	cmd.Output = out
	cmd.Errors = tail
	process, err := processes.Start(cmd)
	if err != nil {
		return nil, "", exit, err
	}
	exit, err = process.Wait(ctx)
	if out.overflowed {
		End(process) // it may have exited, and left the writer behind
		return nil, tail.String(), exit, fmt.Errorf("%s printed more than the limit of %d bytes", cmd.Path, limit)
	}
	return out.kept, tail.String(), exit, err
}

// limitedWriter keeps up to limit bytes, and calls overflow if more arrive.
type limitedWriter struct {
	limit      int
	overflow   func()
	kept       []byte
	overflowed bool
}

func (c *limitedWriter) Write(p []byte) (int, error) {
	if c.overflowed || len(c.kept)+len(p) > c.limit {
		c.overflowed = true
		c.overflow()
		return 0, io.ErrShortWrite
	}
	c.kept = append(c.kept, p...)
	return len(p), nil
}
