package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// link is one connection's worth of calls. It is the jsonrpc2.ObjectStream and
// the jsonrpc2.Handler of its own rpc.
type link struct {
	*Socket
	rpc     *jsonrpc2.Conn
	stopped atomic.Bool
}

func newLink(s *Socket) *link {
	l := &link{Socket: s}
	l.rpc = jsonrpc2.NewConn(context.Background(), l, l, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	return l
}

func (l *link) alive() bool {
	select {
	case <-l.rpc.DisconnectNotify():
		return false
	default:
		return !l.stopped.Load()
	}
}

func (l *link) call(ctx context.Context, method string, params json.RawMessage, result any) error {
	err := l.rpc.Call(ctx, method, params, result)
	if refused, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return &api.Error{Code: api.Code(refused.Code), Message: refused.Message}
	}
	if errors.Is(err, jsonrpc2.ErrClosed) {
		return lost(err)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// WriteObject refuses what the daemon would: its error could not name the request.
func (l *link) WriteObject(v any) error {
	message, err := api.Encode(v)
	if err != nil {
		return err
	}
	if len(message) > l.Daemon.MaxMessageBytes {
		return wire.TooLarge(l.Daemon.MaxMessageBytes)
	}
	if err := l.Send(message); err != nil {
		return lost(err)
	}
	return nil
}

func (l *link) ReadObject(v any) error {
	message, err := l.Receive()
	if err != nil {
		return err
	}
	return json.Unmarshal(message, v)
}

func (l *link) Handle(_ context.Context, _ *jsonrpc2.Conn, req *jsonrpc2.Request) {
	if req.Method == api.StoppingNotice.Name {
		l.stopped.Store(true)
	}
}
