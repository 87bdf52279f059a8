package bridge

import (
	"cmp"
	"context"
	"errors"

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
		socket, err := b.connect(ctx, stopped && !asked, !owed)
		if errors.Is(err, errInput) {
			continue
		}
		if err == nil {
			b.voidPartialReplies()
			b.restore(socket)
		}
		return socket, err
	}
}

var errInput = errors.New("there is new input")

// connect gives way to new input where that can change what is to be done.
func (b *bridge) connect(ctx context.Context, stopped, idle bool) (*sdk.Socket, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if stopped || idle && b.options.Remote != "" {
		go func() {
			select {
			case <-b.input:
				cancel(errInput)
			case <-ctx.Done():
			}
		}()
	}
	socket, err := sdk.Reconnect(ctx, b.options, stopped)
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	return socket, err
}

// voidPartialReplies keeps the client from showing text twice: a turn that has
// outlived the link sends what it has streamed so far again.
func (b *bridge) voidPartialReplies() {
	b.mu.Lock()
	notices := b.ledger.discards()
	b.mu.Unlock()
	_ = b.writeAll(notices) // relayOutput meets a broken output too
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
	if len(responses) > 0 {
		b.noteUnfinished(errors.New("the daemon went away before it had answered every request"))
	}
	return b.writeAll(responses)
}

func (b *bridge) writeAll(messages [][]byte) error {
	for _, message := range messages {
		if err := b.write(message); err != nil {
			return err
		}
	}
	return nil
}
