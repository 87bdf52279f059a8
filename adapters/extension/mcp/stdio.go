package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	// exitGrace is how long a server has to exit by itself once its input is closed.
	exitGrace = time.Second
	maxUnread = 1024
)

type stdioTransport struct {
	server *server
	link   *link
}

// child is the connection to a server's process.
type child struct {
	input  *io.PipeWriter
	output *io.PipeReader
	lines  *bufio.Reader
	stderr proc.Tail
	unread atomic.Int32 // messages that wait for the server to read them
	kill   context.CancelFunc
	// lost is told why nothing more can be read.
	lost func(error)

	exited chan struct{} // closed once exit is set
	exit   error
}

// Connect starts the process, in the workspace.
func (t stdioTransport) Connect(context.Context) (sdk.Connection, error) {
	s := t.server
	environ := s.environ()
	path, err := proc.LookPath(s.Command, tool.Getenv(environ, "PATH"), s.workspace)
	if err != nil {
		return nil, fmt.Errorf("its command %q cannot be run (%w); install it, or give its full path", s.Command, err)
	}
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	c := &child{input: input, output: output, lines: bufio.NewReader(output), exited: make(chan struct{})}
	c.lost = func(cause error) { s.drop(t.link, cause) }
	process, err := s.pool.options.Processes.Start(tool.Command{
		Path: path, Args: append([]string{path}, s.Args...), Dir: s.workspace, Env: environ, Umask: s.facts.Umask,
		Input: stdin, Output: stdout, Errors: &c.stderr,
	})
	if err != nil {
		input.Close()
		return nil, err
	}
	var running context.Context
	running, c.kill = context.WithCancel(context.Background())
	s.pool.work.Go(func() {
		c.exit = s.explain(c.describeExit(process.Wait(running)))
		close(c.exited)
		stdin.Close()
		stdout.Close()
		proc.End(process) // what npx and the like leave behind
	})
	return c, nil
}

func (c *child) describeExit(exit tool.Exit, err error) error {
	how := fmt.Sprintf("it exited with code %d", exit.Code)
	switch {
	case errors.Is(err, context.Canceled):
		return errStopped
	case err != nil:
		return err
	case exit.Signal != "":
		how = "it was killed by " + exit.Signal
	}
	if said := c.stderr.String(); said != "" {
		how += ", after printing: " + said
	}
	return errors.New(how)
}

// Read passes over banners and log lines.
func (c *child) Read(context.Context) (_ jsonrpc.Message, failure error) {
	defer rescue.To(func(err error) { failure = err })
	for {
		line, err := c.line()
		if err != nil {
			c.lost(err)
			return nil, err
		}
		if line = bytes.TrimLeft(line, "\ufeff \t"); bytes.HasPrefix(line, []byte("{")) {
			if message, err := jsonrpc.DecodeMessage(protectNumbers(line)); err == nil {
				return message, nil
			}
		}
	}
}

// line looks at each byte once, where a bufio.Scanner would start over at every read.
func (c *child) line() (line []byte, err error) {
	for {
		part, err := c.lines.ReadSlice('\n')
		switch line = append(line, part...); {
		case len(line) > maxMessage:
			return nil, errTooLarge
		case errors.Is(err, bufio.ErrBufferFull):
		case len(line) > 0:
			return line, nil
		case errors.Is(err, io.EOF):
			return nil, c.exit
		default:
			return nil, errStopped
		}
	}
}

// Write returns when ctx ends, even if the server is not reading.
func (c *child) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	if c.unread.Add(1) > maxUnread {
		err := errors.New("it has stopped reading its input")
		c.lost(err)
		c.Close()
		return err
	}
	written := make(chan error, 1)
	go func() {
		_, err := c.input.Write(append(line, '\n')) // a pipe keeps each write whole
		c.unread.Add(-1)
		written <- err
	}()
	select {
	case err = <-written:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err != nil {
		time.AfterFunc(exitGrace, c.kill)
		<-c.exited
		return c.exit
	}
	return nil
}

// Close returns at once; the pool waits for the process.
func (c *child) Close() error {
	c.input.Close()
	c.output.Close()
	time.AfterFunc(exitGrace, c.kill)
	return nil
}

func (c *child) SessionID() string { return "" }
