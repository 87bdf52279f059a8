// Package jsonl runs a program that speaks JSON Lines on its standard input and
// output. What the lines mean is the caller's business.
package jsonl

import (
	"bytes"
	"context"
	"io"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

// Child is a started program. It is safe for concurrent use. End must be called.
type Child struct {
	process tool.Process
	input   *backlog
	output  *io.PipeReader
	stderr  proc.Tail
	stop    context.CancelFunc

	lines   chan []byte // closed once readErr is set
	readErr error

	exited  chan struct{} // closed once exit and exitErr are set
	exit    tool.Exit
	exitErr error
}

// Start starts a program; it sets cmd's Input, Output and Errors.
func Start(processes tool.Processes, cmd tool.Command) (*Child, error) {
	output, stdout := io.Pipe()
	c := &Child{input: newBacklog(), output: output, lines: make(chan []byte), exited: make(chan struct{})}
	cmd.Input, cmd.Output, cmd.Errors = c.input, stdout, &c.stderr
	var err error
	if c.process, err = processes.Start(cmd); err != nil {
		c.input.close()
		return nil, err
	}
	var alive context.Context
	alive, c.stop = context.WithCancel(context.Background())
	go c.read(alive)
	go func() {
		c.exit, c.exitErr = c.process.Wait(alive)
		c.input.close()
		stdout.Close()
		close(c.exited)
	}()
	return c, nil
}

func (c *Child) read(alive context.Context) {
	defer close(c.lines)
	defer c.output.Close() // so that what follows a failure is dropped
	for lines := newReader(c.output); ; {
		var line []byte
		if line, c.readErr = lines.next(); c.readErr != nil {
			return
		}
		select {
		case c.lines <- bytes.Clone(line):
		case <-alive.Done():
			c.readErr = io.ErrClosedPipe
			return
		}
	}
}

// Send queues one line, given without its line break, and never blocks. The
// caller must not change it afterwards. It fails with ErrClosed or ErrNotReading.
func (c *Child) Send(line []byte) error { return c.input.add(line) }

// CloseInput closes the program's input behind the lines that are queued.
func (c *Child) CloseInput() { c.input.close() }

// Receive returns the next line that is not blank, without the blanks around it.
// It need not be JSON. After the last line of a program that has exited comes
// io.EOF. ErrTooLong is final too, but an end of ctx loses nothing.
func (c *Child) Receive(ctx context.Context) ([]byte, error) {
	if ctx.Err() == nil {
		select {
		case line, open := <-c.lines:
			return c.received(line, open)
		case <-ctx.Done():
		}
	}
	if !proc.Exited(c.process) {
		return nil, ctx.Err()
	}
	line, open := <-c.lines // what it printed before it exited
	return c.received(line, open)
}

func (c *Child) received(line []byte, open bool) ([]byte, error) {
	if !open {
		return nil, c.readErr
	}
	return line, nil
}

// Wait drops the remaining lines and returns how the program exited. If ctx ends
// first, the program lives on. After End, the error may be context.Canceled.
func (c *Child) Wait(ctx context.Context) (tool.Exit, error) {
	for lines := c.lines; ; {
		select {
		case _, open := <-lines:
			if !open {
				lines = nil
			}
		case <-c.exited:
			return c.exit, c.exitErr
		case <-ctx.Done():
			if !proc.Exited(c.process) {
				return tool.Exit{}, ctx.Err()
			}
			ctx = context.WithoutCancel(ctx) // its exit is on the way
		}
	}
}

// Stderr returns the end of the program's standard error so far, as a proc.Tail does.
func (c *Child) Stderr() string { return c.stderr.String() }

// End ends the program and all that it started (TERM, then KILL), and returns when
// they are gone. It may be called more than once.
func (c *Child) End() {
	c.stop()
	c.output.Close()
	c.input.close()
	<-c.exited
	proc.End(c.process)
}
