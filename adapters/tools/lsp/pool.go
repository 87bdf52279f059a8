// Package lsp gives the model real language servers: the LSP tool, and the
// errors that an edit has introduced.
//
// A definition says how to run a kind of server. The Pool holds one server for each
// definition and workspace. A server outlasts crashes: it has a new client, with a new
// process and conn, for each run. A session has the tool and the hooks around edits.
package lsp

import (
	"context"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/system/lease"
	"github.com/luc-harness/luc/engine/tool"
)

// limits are how long things may take.
type limits struct {
	// answer bounds a call of the tool.
	answer time.Duration
	// edit bounds each of the two checks around an edit.
	edit time.Duration
	// loading bounds the wait for a server to say that it has found the workspace's files.
	loading time.Duration
	// idle is how long a server outlives its last use.
	idle time.Duration
	// crashWindow is how long a crash counts against a server.
	crashWindow time.Duration
}

// Pool runs one server of each kind for all the sessions in a workspace. It is safe
// for concurrent use.
type Pool struct {
	processes tool.Processes
	limits    limits
	servers   lease.Pool[serverKey, *server]

	// Close ends alive, and then waits for work. mu keeps new work from starting in between.
	mu    sync.Mutex
	alive context.Context
	stop  context.CancelCauseFunc
	work  sync.WaitGroup
}

type serverKey struct{ workspace, definition string }

// NewPool returns a pool that has started nothing. processes must outlive the sessions.
func NewPool(processes tool.Processes) *Pool {
	p := &Pool{processes: processes, limits: limits{
		answer:      time.Minute,
		edit:        5 * time.Second,
		loading:     15 * time.Second,
		idle:        10 * time.Minute,
		crashWindow: 3 * time.Minute,
	}}
	p.alive, p.stop = context.WithCancelCause(context.Background())
	return p
}

// Close ends every server, and returns when the processes are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stop(errStopped)
	p.mu.Unlock()
	p.servers.Close()
	p.work.Wait()
}

// withClient runs work with the client of a workspace's server. If env is nil, a server
// that is not running is not started.
func (p *Pool) withClient(ctx context.Context, workspace string, d definition, env *tool.Env, work func(*client) error) error {
	p.mu.Lock()
	if p.alive.Err() != nil {
		p.mu.Unlock()
		return errStopped
	}
	p.work.Add(1)
	p.mu.Unlock()
	defer p.work.Done()

	key := serverKey{workspace, d.key()}
	s := p.servers.Acquire(key, func() *server { return newServer(p, d, workspace) })
	defer p.servers.Release(key, p.limits.idle, s.stopClient)
	return s.use(ctx, env, work)
}

// anyRunning reports whether any server has a process. It is cheap enough to call at every edit.
func (p *Pool) anyRunning() bool {
	for _, s := range p.servers.All() {
		if s.running() {
			return true
		}
	}
	return false
}

// runningWorkspace returns the innermost workspace that holds a file and in which a
// definition's server is running. It returns "" if there is none.
func (p *Pool) runningWorkspace(path string, d definition) string {
	wanted := d.key()
	innermost := ""
	for key, s := range p.servers.All() {
		serves := key.definition == wanted && tool.Within(path, key.workspace) && s.running()
		if serves && len(key.workspace) > len(innermost) {
			innermost = key.workspace
		}
	}
	return innermost
}
