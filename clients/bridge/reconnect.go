package bridge

import (
	"context"
	"errors"
	"time"

	"github.com/luc-harness/luc/clients/sdk"
)

// reconnect returns no socket if there is nothing left to do.
func (b *bridge) reconnect(ctx context.Context, stopped bool) (*sdk.Socket, error) {
	b.sending.Lock()
	b.mu.Lock()
	b.socket = nil
	b.mu.Unlock()
	b.sending.Unlock()
	if err := b.failOpenRequests(unrepeatable); err != nil {
		return nil, err
	}
	for {
		b.mu.Lock()
		asked, owed, ended := b.ledger.hasUnsent(), len(b.ledger.open) > 0, b.ended
		b.mu.Unlock()
		if ended && !asked && (stopped || !owed) {
			return nil, nil
		}
		// A daemon that was stopped is started again only for a new request.
		o := b.options
		o.NoStart = stopped && !asked
		socket, err := sdk.Connect(ctx, o)
		if err == nil {
			b.restore(socket)
			return socket, nil
		}
		if !errors.Is(err, sdk.ErrNotRunning) {
			return nil, err
		}
		select {
		case <-b.input:
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// restore sends from another goroutine, since the daemon may answer before it
// reads on.
func (b *bridge) restore(socket *sdk.Socket) {
	b.sending.Lock()
	b.mu.Lock()
	b.socket = socket
	messages, ended := b.ledger.replay(), b.ended
	b.mu.Unlock()
	go func() {
		defer b.sending.Unlock()
		for _, message := range messages {
			_ = socket.Send(message)
		}
		if ended {
			_ = socket.CloseWrite()
		}
	}()
}

func (b *bridge) failOpenRequests(which func(*openMessage) bool) error {
	b.mu.Lock()
	responses := b.ledger.fail(which)
	b.mu.Unlock()
	for _, response := range responses {
		if err := b.write(response); err != nil {
			return err
		}
	}
	return nil
}
