package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// rpcConn makes concurrent calls on one socket. jsonrpc2 matches the responses to
// the requests. Events never come this way: each Stream has a socket of its own.
type rpcConn struct {
	socket *Socket
	rpc    *jsonrpc2.Conn
	// daemonStopped is set once the daemon has said that it is stopping on purpose.
	daemonStopped atomic.Bool
	hosts         *hostTable
	// hosted maps the id of each host/request that is being served to its context.CancelFunc.
	hosted sync.Map
}

func newRPCConn(socket *Socket, hosts *hostTable) *rpcConn {
	c := &rpcConn{socket: socket, hosts: hosts}
	noLog := jsonrpc2.SetLogger(log.New(io.Discard, "", 0))
	c.rpc = jsonrpc2.NewConn(context.Background(), objectStream{socket}, c, noLog)
	return c
}

// alive reports whether the connection can take another call.
func (c *rpcConn) alive() bool {
	select {
	case <-c.rpc.DisconnectNotify():
		return false
	default:
		return !c.daemonStopped.Load()
	}
}

func (c *rpcConn) call(ctx context.Context, method string, params json.RawMessage, result any) error {
	err := c.rpc.Call(ctx, method, params, result)
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return toAPIError(refusal)
	}
	if errors.Is(err, jsonrpc2.ErrClosed) {
		return connectionLost(err)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Handle implements jsonrpc2.Handler. It receives the daemon's notifications. ctx ends with the connection.
func (c *rpcConn) Handle(ctx context.Context, _ *jsonrpc2.Conn, notification *jsonrpc2.Request) {
	var params json.RawMessage
	if notification.Params != nil {
		params = *notification.Params
	}
	switch notification.Method {
	case api.StoppingNotice.Name:
		c.daemonStopped.Store(true)
	case api.HostRequestNotice.Name:
		c.startHosted(ctx, params)
	case api.HostCancelNotice.Name:
		c.cancelHosted(params)
	}
}

// objectStream makes a Socket a jsonrpc2.ObjectStream.
type objectStream struct{ *Socket }

// WriteObject refuses a message that is too large for the daemon, because the
// daemon's own error could not say which request it is about.
func (s objectStream) WriteObject(v any) error {
	message, err := api.Encode(v)
	if err != nil {
		return err
	}
	if len(message) > s.Daemon.MaxMessageBytes {
		return wire.TooLarge(s.Daemon.MaxMessageBytes)
	}
	if err := s.Send(message); err != nil {
		return connectionLost(err)
	}
	return nil
}

func (s objectStream) ReadObject(v any) error {
	message, err := s.Receive()
	if err != nil {
		return err
	}
	return json.Unmarshal(message, v)
}
