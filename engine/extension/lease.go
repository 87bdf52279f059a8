package extension

import (
	"context"
	"errors"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
)

// ErrNoTurn is the answer to what an extension may ask only during a turn.
var ErrNoTurn = errors.New("that needs a running turn, and the session has none")

// Lease is a running turn's hold on its session's extensions.
type Lease struct {
	Runtime *Runtime

	turn *session.Turn
	// ctx ends when the turn is withdrawn, and users counts the extensions that are using it.
	ctx    context.Context
	cancel context.CancelCauseFunc
	users  sync.WaitGroup

	// active and withdrawn are guarded by Runtime.mu.
	active    *ActiveTurn
	withdrawn bool
}

// ActiveTurn is what extensions may use of a running turn, from their own goroutines.
type ActiveTurn struct {
	Turn     *session.Turn
	Pipeline loop.Pipeline
	// Consult and Delegate are as in hook.Session.
	Consult  func(ctx context.Context, model, system, prompt string) (string, error)
	Delegate func(ctx context.Context, agentType, model, prompt string) (string, error)
}

// Configure gives the extensions the turn's setup, and replaces them if it calls for others.
func (l *Lease) Configure(setup Setup) { l.Runtime.configure(setup, l, false) }

// Publish lets the extensions use the turn as it now is.
func (l *Lease) Publish(active *ActiveTurn) {
	l.Runtime.mu.Lock()
	defer l.Runtime.mu.Unlock()
	if !l.withdrawn {
		l.active = active
	}
}

// Withdraw takes the turn back from the extensions. It stops what they are doing in
// it, and waits for that. What does not stop is given up.
func (l *Lease) Withdraw() {
	l.Runtime.mu.Lock()
	l.active = nil
	l.withdrawn = true
	l.Runtime.mu.Unlock()
	l.cancel(&session.End{Status: api.TurnCancelled, Message: "its turn has ended"})
	_ = l.turn.Await(l.ctx, func() error {
		l.users.Wait()
		return nil
	})
}

// Release ends the hold. With last, the extensions close once they have seen the turn's end.
func (l *Lease) Release(last bool) {
	r := l.Runtime
	r.mu.Lock()
	defer r.mu.Unlock()
	if last {
		r.lastTurnID.Store(&l.turn.ID)
	}
	r.lease = nil
}

// withTurn calls fn with the running turn, which cannot end meanwhile. The context of fn
// also ends when the turn is withdrawn. It reports false if no turn is published.
func (r *Runtime) withTurn(ctx context.Context, fn func(context.Context, *ActiveTurn)) bool {
	r.mu.Lock()
	lease := r.lease
	if lease == nil || lease.active == nil {
		r.mu.Unlock()
		return false
	}
	active := lease.active
	lease.users.Add(1)
	r.mu.Unlock()
	defer lease.users.Done()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stop := context.AfterFunc(lease.ctx, func() { cancel(context.Cause(lease.ctx)) })
	defer stop()
	fn(ctx, active)
	return true
}
