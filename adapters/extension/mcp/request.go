package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/luc-harness/luc/engine/hook"
)

const defaultTimeout = 30 * time.Minute

// sendFunc makes one request of a connected server.
type sendFunc[T any] func(context.Context, *sdk.ClientSession) (T, error)

// request sends a request for a session, within the server's timeout, and starts the
// server if need be. Its error is fit to be shown.
func request[T any](ctx context.Context, s *server, session hook.Session, send sendFunc[T]) (T, error) {
	call := s.calls.begin(ctx, session, cmp.Or(s.Timeout, defaultTimeout))
	defer s.calls.end(call)
	result, mayRepeat, err := sendOnce(call.ctx, s, send)
	if mayRepeat {
		result, _, err = sendOnce(call.ctx, s, send)
	}
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return result, ctx.Err()
	case call.ctx.Err() != nil:
		err = context.Cause(call.ctx) // The timeout has passed.
	}
	return result, fmt.Errorf("%s failed: %w", s.title(), s.publicError(err))
}

// sendOnce tries a request. It may be repeated only if the server cannot have acted on it.
func sendOnce[T any](ctx context.Context, s *server, send sendFunc[T]) (result T, mayRepeat bool, err error) {
	c, err := s.connect(ctx)
	if err != nil {
		return result, false, err
	}
	result, err = send(ctx, c.session)
	if errors.Is(err, errSessionLost) {
		s.drop(c, err)
		go c.session.Close() // Close waits until the other calls have had their answers.
		return result, true, err
	}
	neverSent := errors.Is(err, sdk.ErrConnectionClosed) && s.isDropped(c)
	return result, neverSent, err
}

// activeCall is a request under way.
type activeCall struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	session hook.Session
	// timer cancels the call when its limit has passed.
	limit time.Duration
	timer *time.Timer
}

// activeCalls knows for which sessions a shared server is working.
type activeCalls struct {
	mu  sync.Mutex
	all []*activeCall
}

func (a *activeCalls) begin(ctx context.Context, session hook.Session, limit time.Duration) *activeCall {
	c := &activeCall{session: session, limit: limit}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.timer = time.AfterFunc(limit, func() {
		c.cancel(fmt.Errorf("it did not answer within %v; its timeout, in milliseconds, can be set beside its command or url", limit))
	})
	a.mu.Lock()
	defer a.mu.Unlock()
	a.all = append(a.all, c)
	return c
}

func (a *activeCalls) end(c *activeCall) {
	c.timer.Stop()
	c.cancel(nil)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.all = slices.DeleteFunc(a.all, func(other *activeCall) bool { return other == c })
}

// ofOneSession returns the calls under way, or nil if they belong to several sessions.
func (a *activeCalls) ofOneSession() []*activeCall {
	a.mu.Lock()
	defer a.mu.Unlock()
	if slices.ContainsFunc(a.all, func(c *activeCall) bool { return c.session.ID != a.all[0].session.ID }) {
		return nil
	}
	return slices.Clone(a.all)
}
