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

// request does something with a server for a session, and starts the server if need
// be. It is done a second time only if the server cannot have acted on the first.
func request[T any](ctx context.Context, s *server, session hook.Session, do func(context.Context, *sdk.ClientSession) (T, error)) (result T, err error) {
	c := s.callers.enter(ctx, session, cmp.Or(s.Timeout, defaultTimeout))
	defer s.callers.leave(c)
	for range 2 {
		var l *link
		if l, err = s.connection(c.ctx); err != nil {
			break
		}
		if result, err = do(c.ctx, l.session); errors.Is(err, errSessionLost) {
			s.drop(l, err)
			go l.session.Close() // once the other calls have had their answers
		} else if !errors.Is(err, sdk.ErrConnectionClosed) || !s.dropped(l) {
			break
		}
	}
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return result, ctx.Err()
	}
	return result, fmt.Errorf("%s failed: %w", s.title(), s.explain(cmp.Or(context.Cause(c.ctx), err)))
}

// caller is a request under way.
type caller struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	session hook.Session
	limit   time.Duration
	timer   *time.Timer
}

// callers knows whom a shared server is working for.
type callers struct {
	mu  sync.Mutex
	all []*caller
}

func (cs *callers) enter(ctx context.Context, session hook.Session, limit time.Duration) *caller {
	c := &caller{session: session, limit: limit}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.timer = time.AfterFunc(limit, func() {
		c.cancel(fmt.Errorf("it did not answer within %v; its timeout, in milliseconds, can be set beside its command or url", limit))
	})
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.all = append(cs.all, c)
	return c
}

func (cs *callers) leave(c *caller) {
	c.timer.Stop()
	c.cancel(nil)
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.all = slices.DeleteFunc(cs.all, func(other *caller) bool { return other == c })
}

// ofOneSession returns the requests under way, unless they are of several sessions.
func (cs *callers) ofOneSession() []*caller {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if slices.ContainsFunc(cs.all, func(c *caller) bool { return c.session.ID != cs.all[0].session.ID }) {
		return nil
	}
	return slices.Clone(cs.all)
}
