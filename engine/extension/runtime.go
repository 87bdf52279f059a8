package extension

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/session"
)

// Runtime is one session's extensions, running. It outlasts turns, and ends when
// the session is closed or leaves memory.
type Runtime struct {
	Faults *Faults

	runtimes  *Runtimes
	sessionID string
	// builtins are luc's own extensions, which outlast every reload.
	builtins []hook.Instance
	// ctx ends when the runtime is closed, and closed is closed once the extensions have ended.
	ctx    context.Context
	cancel context.CancelFunc
	closed chan struct{}
	// instances and lastTurnID are read while an event is delivered, so they have no lock.
	instances atomic.Pointer[Instances]
	// lastTurnID, once set, is the turn with whose end the runtime closes.
	lastTurnID atomic.Pointer[string]
	// replacing is held while the instances are replaced or closed.
	replacing sync.Mutex

	mu    sync.Mutex
	setup Setup
	// setByTurn says that some turn has given the runtime its setup, not only clients that read.
	setByTurn bool
	// lease is that of the running turn, or nil.
	lease          *Lease
	closing        bool
	sessionStarted bool
}

func newRuntime(runtimes *Runtimes, setup Setup) *Runtime {
	r := &Runtime{Faults: &Faults{}, runtimes: runtimes, sessionID: setup.Session.ID, setup: setup, closed: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.builtins = setup.Adapters.StartBuiltins(newHookSession(r, setup), func() Adapters { return r.Setup().Adapters })
	return r
}

// Setup returns the setup that the extensions work with now.
func (r *Runtime) Setup() Setup {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.setup
}

// TurnClient returns the client of the session's last turn, if there has been a turn.
func (r *Runtime) TurnClient() (client session.ClientEnv, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.setup.Client, r.setByTurn
}

// Instances returns the extensions as they run now. It is nil only before the first setup.
func (r *Runtime) Instances() *Instances { return r.instances.Load() }

// hold reports false if the runtime is on its way out. A turn must never use such
// a runtime: its guards would not run.
func (r *Runtime) hold(lease *Lease) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if lease == nil && r.lease != nil {
		return !r.closing
	}
	if r.closing || r.lastTurnID.Load() != nil {
		return false
	}
	r.lease = lease
	return true
}

// configure takes over a setup, and replaces the instances if it calls for others. lease
// is nil for a client outside any turn, whose setup counts only while no turn runs.
// With keepEnvironment, it counts only if it has the environment of the last turn too.
func (r *Runtime) configure(setup Setup, lease *Lease, keepEnvironment bool) {
	hosted, err := session.With(r.runtimes.Sessions, setup.Session.Family(), (*session.Session).Hosted)
	if err != nil { // there is no such session, or none of its calls can run
		hosted = r.Setup().hosted
	}
	setup.hosted = hosted
	r.replacing.Lock()
	defer r.replacing.Unlock()
	old := r.Instances()

	r.mu.Lock()
	otherEnvironment := func() bool { return !maps.Equal(r.setup.Client.Variables, setup.Client.Variables) }
	wouldChangeEnvironment := keepEnvironment && r.setByTurn && otherEnvironment()
	counts := r.lease == lease && !wouldChangeEnvironment
	if old != nil && (!counts || r.closing) {
		r.mu.Unlock()
		return
	}
	// What a reader has started runs in that client's environment, which is not the turn's.
	startedByAnother := lease != nil && !r.setByTurn && otherEnvironment()
	if counts {
		r.setup = setup
		r.setByTurn = r.setByTurn || lease != nil
	}
	setup = r.setup
	r.mu.Unlock()

	reloaded := old != nil && old.key != keyOf(setup)
	if old != nil && !reloaded && !startedByAnother {
		return
	}
	if old != nil {
		old.close(hook.Reloading)
		r.Faults.clear()
	}
	r.instances.Store(startInstances(r, setup, old, reloaded))
}

// MarkSessionStarted reports whether the hooks of the session's start are yet to run.
// It reports that once.
func (r *Runtime) MarkSessionStarted() (first bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	first = !r.sessionStarted
	r.sessionStarted = true
	return first
}

// RunSessionEndHooks runs the hooks of the session's end, if those of its start have run.
func (r *Runtime) RunSessionEndHooks(reason string) {
	r.mu.Lock()
	started := r.sessionStarted
	r.sessionStarted = false
	r.mu.Unlock()
	if instances := r.Instances(); started && instances != nil {
		instances.Hooks().Run(context.Background(), nil, hook.Event{Point: hook.SessionEnd, Source: reason})
	}
}

// Close returns when the extensions have ended, or at once if a turn holds them.
func (r *Runtime) Close() {
	r.mu.Lock()
	if r.lease != nil {
		r.mu.Unlock()
		return
	}
	first := !r.closing
	r.closing = true
	r.mu.Unlock()
	if first {
		r.endExtensions()
	}
	<-r.closed
}

func (r *Runtime) endExtensions() {
	defer close(r.closed)
	defer r.runtimes.remove(r)
	r.RunSessionEndHooks("other")
	r.replacing.Lock()
	defer r.replacing.Unlock()
	r.cancel()
	if instances := r.Instances(); instances != nil {
		instances.close(hook.Ending)
	}
	for _, builtin := range r.builtins {
		if builtin.Close != nil {
			builtin.Close(hook.Ending)
		}
	}
}
