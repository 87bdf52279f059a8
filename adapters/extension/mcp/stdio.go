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
	// maxUnread is how many messages may wait for a server to read them.
	maxUnread = 1024
)

// stdioTransport is the sdk.Transport of a server that is a program on this machine.
type stdioTransport struct {
	server *server
	conn   *connection
	// hasFallback says that another process is started if this one refuses the handshake.
	hasFallback bool
}

// stdioConn is the sdk.Connection to a server's process.
type stdioConn struct {
	stdioTransport
	child  *proc.Child
	lines  *bufio.Reader
	unread atomic.Int32
	// answered says that the first response has come, and superseded that it made way for
	// the fallback. The end of this process is then no failure. Only Read uses them.
	answered, superseded bool
}

// Connect starts the process, in the workspace.
func (t stdioTransport) Connect(context.Context) (sdk.Connection, error) {
	s := t.server
	environ := s.environ()
	path, err := proc.LookPath(s.Command, tool.Getenv(environ, "PATH"), s.workspace)
	if err != nil {
		return nil, fmt.Errorf("its command %q cannot be run (%w); install it, or give its full path", s.Command, err)
	}
	command := tool.Command{Path: path, Args: append([]string{path}, s.Args...), Dir: s.workspace, Env: environ, Umask: s.facts.Umask}
	child, err := proc.StartChild(s.pool.options.Processes, command)
	if err != nil {
		return nil, err
	}
	s.pool.work.Go(func() {
		<-child.Done()
		child.End() // This ends the processes that npx and the like leave behind.
	})
	return &stdioConn{stdioTransport: t, child: child, lines: bufio.NewReader(child.Stdout)}, nil
}

// exitError waits for the process to exit, and says how it did.
func (c *stdioConn) exitError() error {
	err := c.child.ExitError()
	if errors.Is(err, context.Canceled) {
		err = errStopped
	}
	return c.server.publicError(err)
}

// Read returns the next message. It skips banners and log lines.
func (c *stdioConn) Read(context.Context) (_ jsonrpc.Message, failure error) {
	defer rescue.To(func(err error) { failure = err })
	for {
		line, err := c.readLine()
		if err != nil {
			if !c.superseded {
				c.server.drop(c.conn, err)
			}
			return nil, err
		}
		line = bytes.TrimLeft(line, "\ufeff \t")
		if !bytes.HasPrefix(line, []byte("{")) {
			continue
		}
		message, err := jsonrpc.DecodeMessage(protectNumbers(line))
		if err != nil {
			continue
		}
		if response, ok := message.(*jsonrpc.Response); ok && response.ID.IsValid() && !c.answered {
			c.answered = true
			c.superseded = c.hasFallback && refusesHandshake(response.Error)
		}
		return message, nil
	}
}

// readLine looks at each byte once, where a bufio.Scanner would start over at every read.
func (c *stdioConn) readLine() ([]byte, error) {
	var line []byte
	for {
		part, err := c.lines.ReadSlice('\n')
		line = append(line, part...)
		switch {
		case len(line) > maxMessage:
			return nil, errTooLarge
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case len(line) > 0:
			return line, nil
		case errors.Is(err, io.EOF):
			return nil, c.exitError()
		default:
			return nil, errStopped
		}
	}
}

// Write sends a message. It returns when ctx ends, even if the server is not reading.
func (c *stdioConn) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	if c.unread.Add(1) > maxUnread {
		err := errors.New("it has stopped reading its input")
		c.server.drop(c.conn, err)
		c.Close()
		return err
	}
	written := make(chan error, 1)
	go func() {
		_, err := c.child.Stdin.Write(append(line, '\n'))
		c.unread.Add(-1)
		written <- err
	}()
	select {
	case err := <-written:
		if err != nil {
			time.AfterFunc(exitGrace, c.child.Kill)
			return c.exitError()
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close returns at once. The pool waits for the process.
func (c *stdioConn) Close() error {
	c.child.Stdin.Close()
	c.child.Stdout.Close()
	time.AfterFunc(exitGrace, c.child.Kill)
	return nil
}

func (c *stdioConn) SessionID() string { return "" }
