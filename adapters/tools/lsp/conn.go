package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/engine/tool"
)

// exitGrace is how long a server has to exit by itself.
const exitGrace = time.Second

var errStopped = errors.New("it was stopped")

// responseError is a server's answer that it cannot do what was asked.
type responseError struct {
	code    int64
	message string
}

func (e *responseError) Error() string { return e.message }

// handler is given a server's requests and notifications, in order. It runs on the
// goroutine that reads the connection, so it must not wait for the server.
type handler func(method string, params gjson.Result) (result any, known bool)

// conn is a JSON-RPC connection to a server's process. Sending never waits for the process.
type conn struct {
	rpc    *jsonrpc2.Conn
	handle handler
	lastID atomic.Uint64
	// alive ends, with the cause, when the process exits. Calling end kills the process.
	alive context.Context
	end   context.CancelCauseFunc
}

// dial starts a server's program. work is not done until the program and all its children are gone.
func dial(processes tool.Processes, command tool.Command, work *sync.WaitGroup, handle handler) (*conn, error) {
	child, err := proc.StartChild(processes, command)
	if err != nil {
		return nil, err
	}
	c := &conn{handle: handle}
	c.alive, c.end = context.WithCancelCause(context.Background())
	stream := newStream(child, c.end)
	c.rpc = jsonrpc2.NewConn(c.alive, stream, c, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	work.Go(func() { stream.writeUntil(c.alive) })
	work.Go(func() {
		<-c.alive.Done()
		child.End()
	})
	return c, nil
}

// lost returns why the connection has ended, or nil if it has not.
func (c *conn) lost() error { return context.Cause(c.alive) }

// Handle implements jsonrpc2.Handler.
func (c *conn) Handle(ctx context.Context, rpc *jsonrpc2.Conn, request *jsonrpc2.Request) {
	defer rescue.To(c.end)
	var params gjson.Result
	if request.Params != nil {
		params = gjson.ParseBytes(*request.Params)
	}
	result, known := c.handle(request.Method, params)
	if request.Notif {
		return
	}
	var err error
	if known {
		err = rpc.Reply(ctx, request.ID, result)
	} else {
		unknown := &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "luc does not offer " + request.Method}
		err = rpc.ReplyWithError(ctx, request.ID, unknown)
	}
	if err != nil {
		c.end(err)
	}
}

// notify sends a notification. A failure ends the connection, which the next call reports.
func (c *conn) notify(method string, params any) {
	if err := c.rpc.Notify(c.alive, method, params); err != nil {
		c.end(err)
	}
}

// call sends a request and waits for the answer. By then the handler has been given
// everything that the server sent before the answer.
func (c *conn) call(ctx context.Context, method string, params any) (gjson.Result, error) {
	// The id is picked here because a cancellation must name it. Ids start at 1, since the
	// library reads a missing id as 0.
	id := jsonrpc2.ID{Num: c.lastID.Add(1)}
	var result json.RawMessage
	err := c.rpc.Call(ctx, method, params, &result, jsonrpc2.PickID(id))
	if err == nil {
		return gjson.ParseBytes(result), nil
	}
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return gjson.Result{}, &responseError{code: refusal.Code, message: clip(refusal.Message, maxMessageText)}
	}
	if errors.Is(err, ctx.Err()) {
		c.notify("$/cancelRequest", object{"id": id.Num})
		return gjson.Result{}, context.Cause(ctx)
	}
	c.end(err) // If the connection has ended already, its first cause stays.
	return gjson.Result{}, c.lost()
}

// close asks the server to exit, so that it removes its temporary files, and then kills it.
func (c *conn) close() {
	ctx, cancel := context.WithTimeout(c.alive, exitGrace)
	defer cancel()
	if _, err := c.call(ctx, "shutdown", nil); err == nil {
		c.notify("exit", nil)
		<-ctx.Done()
	}
	c.end(errStopped)
}
