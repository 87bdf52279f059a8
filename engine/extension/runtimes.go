// Package extension is the life of a session's running extensions: when they start,
// what they may ask of the session, and when they are replaced or closed.
package extension

import (
	"context"
	"maps"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// Setup is all that decides which extensions a session runs, and what they are told.
type Setup struct {
	// Session has the model and the permission mode that hold now.
	Session api.Session
	Client  session.ClientEnv
	// Caller and Options are for the turns that extensions start.
	Caller  session.Caller
	Options api.TurnOptions

	Assets *asset.Registry
	// Reloads is how many reloads there had been when the assets were read.
	Reloads                       int64
	HooksEnabled, PoliciesEnabled bool
	// AgentHooks, if set, are those of a subagent's type.
	AgentHooks hook.Extension

	Secrets tool.Secrets
	// Environ and Getenv are as in hook.Facts.
	Environ  func() []string
	Getenv   func(string) string
	Adapters Adapters

	// hosted is what clients have registered for the session, or for the user's session above it.
	hosted session.Hosted
}

// Adapters is what a runtime needs from outside the engine, under one Setup.
type Adapters interface {
	// Home returns a session's private folders, and what starts its extensions' programs.
	Home(s api.Session) (stateDir, projectDir string, processes tool.Processes)
	// StartBuiltins starts luc's own extensions. No reload replaces them, so that an open
	// browser outlasts one. They read their settings from current.
	StartBuiltins(s hook.Session, current func() Adapters) []hook.Instance
	// Prepare runs before a session's other extensions start.
	Prepare(s hook.Session, reloaded bool)
	// Servers returns the MCP servers as one extension, or nil if there are none.
	Servers() hook.Extension
	// Hosted returns the extensions for the tools and hooks of a client.
	Hosted(set api.Hosting, ask hook.AskClient) []hook.Extension
	// ReplaceTool returns a manifest's tool so that its calls are also judged as those
	// of the built-in tool that it replaces.
	ReplaceTool(builtIn, replacement tool.Tool) tool.Tool
}

// Runtimes holds the Runtime of each session that has one. It is safe for concurrent use.
type Runtimes struct {
	Sessions *session.Registry
	Log      session.Log
	// Panicked is told of a panic on a goroutine that belongs to no turn and no request.
	Panicked func(cause any, stack []byte)
	Clients  Clients

	mu        sync.RWMutex
	bySession map[string]*Runtime
}

// Find returns a session's runtime, or nil.
func (rs *Runtimes) Find(sessionID string) *Runtime {
	rs.mu.RLock()
	defer rs.mu.RUnlock()
	return rs.bySession[sessionID]
}

// Lease starts a session's extensions for a turn. Until the lease is released, nobody
// else can change their setup or close them. ctx is the turn's.
func (rs *Runtimes) Lease(ctx context.Context, setup Setup, turn *session.Turn) *Lease {
	lease := &Lease{turn: turn}
	lease.ctx, lease.cancel = context.WithCancelCause(ctx)
	lease.Runtime = rs.acquire(setup, lease)
	lease.Configure(setup)
	return lease
}

// Inspect starts a session's extensions for a client that only reads. It never replaces
// the environment that a turn has left them. If the session has no id, the caller must
// close the runtime.
func (rs *Runtimes) Inspect(setup Setup) *Runtime {
	r := rs.acquire(setup, nil)
	r.configure(setup, nil, true)
	return r
}

// Use is Inspect for a client that acts through the extensions. Unless a turn is
// running, they take that client's environment.
func (rs *Runtimes) Use(setup Setup) *Runtime {
	r := rs.acquire(setup, nil)
	r.configure(setup, nil, false)
	return r
}

// acquire returns a runtime that is not closing, held by lease if that is not nil.
func (rs *Runtimes) acquire(setup Setup, lease *Lease) *Runtime {
	for {
		r := rs.findOrAdd(setup)
		if r.hold(lease) {
			return r
		}
		_ = rs.Sessions.With(r.sessionID, (*session.Session).Sync) // so that it has seen its last turn end
		r.Close()
	}
}

func (rs *Runtimes) findOrAdd(setup Setup) *Runtime {
	id := setup.Session.ID
	if r := rs.Find(id); r != nil {
		return r
	}
	r := newRuntime(rs, setup)
	if id == "" {
		return r
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if first := rs.bySession[id]; first != nil {
		return first
	}
	if rs.bySession == nil {
		rs.bySession = map[string]*Runtime{}
	}
	rs.bySession[id] = r
	return r
}

func (rs *Runtimes) remove(r *Runtime) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.bySession[r.sessionID] == r {
		delete(rs.bySession, r.sessionID)
	}
}

// Observe passes a session's event to its extensions. It does not block.
func (rs *Runtimes) Observe(e api.Event, p api.Payload) {
	r := rs.Find(e.SessionID)
	if r == nil {
		return
	}
	if instances := r.Instances(); instances != nil {
		instances.observe(e, p)
	}
	if _, ended := p.(api.TurnEnded); ended {
		if last := r.lastTurnID.Load(); last != nil && *last == e.TurnID {
			go rs.contain(r.Close)
		}
	}
}

// CloseIf closes the runtimes of some sessions together, and returns the wait for that.
func (rs *Runtimes) CloseIf(chosen func(sessionID string) bool) (wait func()) {
	rs.mu.RLock()
	all := slices.Collect(maps.Values(rs.bySession))
	rs.mu.RUnlock()
	var closing sync.WaitGroup
	for _, r := range all {
		if chosen(r.sessionID) {
			closing.Go(func() { rs.contain(r.Close) })
		}
	}
	return closing.Wait
}

// contain runs fn so that a panic ends only that.
func (rs *Runtimes) contain(fn func()) {
	defer func() {
		if cause := recover(); cause != nil {
			rs.Panicked(cause, debug.Stack())
		}
	}()
	fn()
}
