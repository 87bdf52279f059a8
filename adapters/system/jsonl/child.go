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
	program     *proc.Child
	input       *backlog
	stopReading context.CancelFunc

	lines   chan []byte // closed once readErr is set
	readErr error
}

// Start starts a program. It sets cmd's Input, Output and Errors.
func Start(processes tool.Processes, cmd tool.Command) (*Child, error) {
	program, err := proc.StartChild(processes, cmd)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	c := &Child{program: program, input: newBacklog(), stopReading: cancel, lines: make(chan []byte)}
	go c.read(ctx)
	go c.write()
	return c, nil
}

func (c *Child) read(ctx context.Context) {
	defer close(c.lines)
	defer c.program.Stdout.Close() // so that what follows a failure is dropped
	lines := newReader(c.program.Stdout)
	for {
		line, err := lines.next()
		if err != nil {
			c.readErr = err
			return
		}
		select {
		case c.lines <- bytes.Clone(line):
		case <-ctx.Done():
			c.readErr = io.ErrClosedPipe
			return
		}
	}
}

func (c *Child) write() {
	defer c.program.Stdin.Close()
	_, _ = io.Copy(c.program.Stdin, c.input) // it fails only when the program is gone, which Receive and Wait report
}

// Send queues one line, given without its line break, and never blocks. The
// caller must not change the line afterwards. It fails with ErrClosed or ErrNotReading.
func (c *Child) Send(line []byte) error {
	select {
	case <-c.program.Done():
		return ErrClosed
	default:
		return c.input.add(line)
	}
}

// CloseInput closes the program's input after the lines that are queued.
func (c *Child) CloseInput() { c.input.close() }

// Receive returns the next line that is not blank, without the blanks around it.
// The line need not be JSON. After the last line of a program that has exited comes
// io.EOF. ErrTooLong is final too, but an end of ctx loses nothing.
func (c *Child) Receive(ctx context.Context) ([]byte, error) {
	if ctx.Err() == nil {
		select {
		case line, open := <-c.lines:
			return c.received(line, open)
		case <-ctx.Done():
		}
	}
	if !c.program.Exited() {
		return nil, ctx.Err()
	}
	line, open := <-c.lines // what the program printed before it exited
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
	lines := c.lines
	for {
		select {
		case _, open := <-lines:
			if !open {
				lines = nil
			}
		case <-c.program.Done():
			return c.program.Wait()
		case <-ctx.Done():
			if !c.program.Exited() {
				return tool.Exit{}, ctx.Err()
			}
			ctx = context.WithoutCancel(ctx) // the exit status is on its way
		}
	}
}

// Stderr returns the end of the program's standard error so far.
func (c *Child) Stderr() string { return c.program.Stderr() }

// End ends the program and all that it started (TERM, then KILL), and returns when
// they are gone. It may be called more than once.
func (c *Child) End() {
	c.stopReading()
	c.input.close()
	c.program.End()
}
