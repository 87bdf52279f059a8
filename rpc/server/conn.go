package server

import (
	"context"
	"encoding/json"
	"net"
	"runtime/debug"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/sourcegraph/jsonrpc2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// Limits bound what one connection may cost.
type Limits struct {
	MessageBytes, JSONDepth, QueueBytes int
}

// Budget is the memory that large work shares.
type Budget interface {
	Reserve(ctx context.Context, bytes int64) (release func(), err error)
}

// Conn is one client's connection.
type Conn struct {
	// Outbox carries notifications, in order with the responses.
	Outbox *wire.Outbox
	// Budget, if set before Serve, is waited for while a large message is read and handled.
	Budget Budget

	socket *net.UnixConn
	stream *stream
	log    zerolog.Logger
	router Router
	calls  sync.WaitGroup
}

// NewConn prepares a connection. Nothing is read before Serve.
func NewConn(socket *net.UnixConn, limits Limits, log zerolog.Logger) *Conn {
	outbox := wire.NewOutbox(limits.QueueBytes)
	return &Conn{Outbox: outbox, socket: socket, log: log, stream: newStream(socket, outbox, limits)}
}

// Serve answers requests until the client is gone or Close is called, and
// returns when every handler has.
func (c *Conn) Serve(router Router) {
	c.router = router
	c.stream.budget = c.Budget
	rpc := jsonrpc2.NewConn(context.Background(), c.stream, c, jsonrpc2.SetLogger(&c.log), jsonrpc2.OnSend(c.stream.stage))
	if err := c.Outbox.Drain(c.socket); err != nil {
		c.log.Debug().Err(err).Msg("client went away")
	}
	_ = c.socket.Close()
	<-rpc.DisconnectNotify()
	c.calls.Wait()
}

// Close reads no further request, and ends the connection once the call in
// progress is answered and what is queued is written. A client that does not
// read can delay that only briefly.
func (c *Conn) Close() {
	const grace = 500 * time.Millisecond
	c.stream.closing.Store(true)
	_ = c.socket.SetReadDeadline(time.Now()) // these fail only if it is closed already
	_ = c.socket.SetWriteDeadline(time.Now().Add(grace))
}

// Handle implements jsonrpc2.Handler. It runs on the read loop, and holds that
// up until the call has finished or yielded.
func (c *Conn) Handle(ctx context.Context, rpc *jsonrpc2.Conn, req *jsonrpc2.Request) {
	call := &Call{Context: ctx, conn: c, next: make(chan struct{}), large: c.stream.release != nil}
	c.calls.Go(func() {
		defer call.releaseNext()
		response := &jsonrpc2.Response{ID: req.ID}
		if result, err := c.invoke(call, c.stream.request(req.ID)); err != nil {
			response.Error = &jsonrpc2.Error{Code: int64(api.CodeOf(err)), Message: err.Error()}
		} else {
			response.Result = &result
		}
		_ = rpc.SendResponse(ctx, response) // fails only when nobody is left to tell
		if call.after != nil {
			c.runAfter(call.after)
		}
	})
	<-call.next
}

// runAfter hangs up if fn panics: the client was told of a success, and would
// wait for ever for what should follow.
func (c *Conn) runAfter(fn func()) {
	defer func() {
		if cause := recover(); cause != nil {
			c.logPanic(cause)
			c.Close()
		}
	}()
	fn()
}

func (c *Conn) logPanic(cause any) {
	c.log.Error().Any("panic", cause).Bytes("stack", debug.Stack()).Send()
}

func (c *Conn) invoke(call *Call, req wire.Request) (encoded json.RawMessage, err error) {
	defer func(start time.Time) {
		if cause := recover(); cause != nil {
			c.logPanic(cause)
			err = api.Errorf(api.CodeInternal, "luc failed on %s (%v); `luc daemon logs` has the details", req.Method, cause)
		}
		c.logCall(req.Method, time.Since(start), err)
	}(time.Now())
	if req.Err != nil {
		return nil, req.Err
	}
	handler, found := c.router[req.Method]
	if !found {
		return nil, api.Errorf(api.CodeMethodNotFound, "there is no method %.80q; rpc.discover lists them", req.Method)
	}
	result, err := handler(call, req.Params)
	if err != nil {
		return nil, err
	}
	return api.Encode(result)
}

// logCall leaves out the parameters, and errors that may quote them.
func (c *Conn) logCall(method string, took time.Duration, err error) {
	entry := c.log.Debug()
	if api.CodeOf(err) == api.CodeInternal {
		entry = c.log.Error().Err(err)
	}
	entry.Str("method", method[:min(len(method), 80)]).Dur("ms", took).Int("code", int(api.CodeOf(err))).Msg("call")
}
