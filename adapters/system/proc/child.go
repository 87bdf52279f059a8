package proc

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/luc-harness/luc/engine/tool"
)

// Child is a program that the daemon talks to on its standard input and output.
// It is safe for concurrent use. End must be called.
type Child struct {
	// Stdin blocks until the program takes a write, and keeps each write whole.
	// Writes fail once the program has exited.
	Stdin io.WriteCloser
	// Stdout returns io.EOF after the last output of a program that has exited.
	// Closing Stdout drops whatever else the program prints.
	Stdout io.ReadCloser

	process tool.Process
	stderr  Tail
	cancel  context.CancelFunc

	done    chan struct{} // closed once exit and exitErr are set
	exit    tool.Exit
	exitErr error
}

// StartChild starts a program. It sets cmd's Input, Output and Errors.
func StartChild(processes tool.Processes, cmd tool.Command) (*Child, error) {
	inputReader, inputWriter := io.Pipe()
	outputReader, outputWriter := io.Pipe()
	c := &Child{Stdin: inputWriter, Stdout: outputReader, done: make(chan struct{})}
	cmd.Input = inputReader
	cmd.Output = outputWriter
	cmd.Errors = &c.stderr
	process, err := processes.Start(cmd)
	if err != nil {
		inputWriter.Close()
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	c.process = process
	c.cancel = cancel
	go func() {
		c.exit, c.exitErr = process.Wait(ctx)
		close(c.done)
		inputReader.Close()
		outputWriter.Close()
	}()
	return c, nil
}

// Done is closed once the program has exited and its output has been read or dropped.
func (c *Child) Done() <-chan struct{} { return c.done }

// Exited reports whether the program has exited, even if some of its output is still unread.
func (c *Child) Exited() bool { return Exited(c.process) }

// Wait waits for Done and returns how the program exited. After Kill or End, the
// error may be context.Canceled.
func (c *Child) Wait() (tool.Exit, error) {
	<-c.done
	return c.exit, c.exitErr
}

// ExitError is Wait for a server, which is not meant to exit at all. The error is never
// nil: it is that of Wait, or else it gives the exit status and the end of standard error.
func (c *Child) ExitError() error {
	exit, err := c.Wait()
	if err != nil {
		return err
	}
	message := fmt.Sprintf("it exited with code %d", exit.Code)
	if exit.Signal != "" {
		message = "it was killed by " + exit.Signal
	}
	if stderr := c.Stderr(); stderr != "" {
		message += ", after printing: " + stderr
	}
	return errors.New(message)
}

// Stderr returns the end of the program's standard error so far.
func (c *Child) Stderr() string { return c.stderr.String() }

// Kill begins to end the program (TERM, then KILL), drops its unread output, and returns at once.
func (c *Child) Kill() {
	c.cancel()
	select {
	case <-c.done: // a reader is left to see io.EOF
	default:
		c.Stdout.Close()
	}
}

// End ends the program and all that it started, and returns when they are gone.
// It may be called more than once.
func (c *Child) End() {
	c.Kill()
	c.Stdin.Close()
	<-c.done
	End(c.process)
}
