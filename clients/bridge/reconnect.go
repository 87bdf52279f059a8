package bridge

import (
	"context"
	"errors"

	"github.com/luc-harness/luc/clients/sdk"
)

// errNewInput interrupts an attempt to connect.
var errNewInput = errors.New("there is new input")

// reconnect connects again and restores the client's state. stopped says that the
// last daemon was stopped on purpose. It returns neither a socket nor an error if
// there is nothing left to do.
func (b *bridge) reconnect(ctx context.Context, stopped bool) (*sdk.Socket, error) {
	b.forgetSocket()
	if err := b.failPending(unrepeatable); err != nil {
		return nil, err
	}
	for {
		b.mu.Lock()
		hasUnsent := b.state.hasUnsent()
		hasPending := len(b.state.pending) > 0
		inputEnded := b.inputEnded
		b.mu.Unlock()

		// A daemon that was stopped is started again only for a new request.
		staysStopped := stopped && !hasUnsent
		if inputEnded && (staysStopped || !hasPending) {
			return nil, nil
		}
		// Both of these waits can be long, and new input or its end can change what is to be done.
		interruptible := staysStopped || !hasPending && b.options.Remote != ""
		socket, err := b.connect(ctx, staysStopped, interruptible)
		if errors.Is(err, errNewInput) {
			continue
		}
		if err != nil {
			return nil, err
		}
		b.discardPartialReplies()
		b.restore(socket)
		return socket, nil
	}
}

func (b *bridge) forgetSocket() {
	b.sending.Lock()
	defer b.sending.Unlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.socket = nil
}

// connect calls sdk.Reconnect. If it is interruptible, new input makes it return errNewInput.
func (b *bridge) connect(ctx context.Context, stopped, interruptible bool) (*sdk.Socket, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if interruptible {
		go func() {
			select {
			case <-b.newInput:
				cancel(errNewInput)
			case <-ctx.Done():
			}
		}()
	}
	socket, err := sdk.Reconnect(ctx, b.options, stopped)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return socket, err
}

// discardPartialReplies keeps the client from showing text twice: a turn that has
// outlived the link sends what it has streamed so far again.
func (b *bridge) discardPartialReplies() {
	b.mu.Lock()
	notices := b.state.setup.discardPartialReplies()
	b.mu.Unlock()
	_ = b.out.write(notices...) // relayOutput notices a broken output too.
}

// restore makes socket the current connection, and replays the client's state on it.
// It sends from another goroutine, since the daemon may answer before it reads on.
// That goroutine holds b.sending, so new input goes after the replay.
func (b *bridge) restore(socket *sdk.Socket) {
	b.sending.Lock()
	b.mu.Lock()
	b.socket = socket
	messages := b.state.replay()
	inputEnded := b.inputEnded
	b.mu.Unlock()
	go func() {
		defer b.sending.Unlock()
		for _, message := range messages {
			_ = socket.Send(message)
		}
		if inputEnded {
			_ = socket.CloseWrite()
		}
	}()
}

// failPending answers the selected messages with errors. It fails if the output is broken.
func (b *bridge) failPending(selected func(*pendingMessage) bool) error {
	b.mu.Lock()
	responses := b.state.fail(selected)
	b.mu.Unlock()
	if len(responses) == 0 {
		return nil
	}
	b.recordFailure(errors.New("the daemon went away before it had answered every request"))
	return b.out.write(responses...)
}
