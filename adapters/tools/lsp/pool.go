// Package lsp gives the model real language servers: the LSP tool, and the
// errors that an edit has introduced.
package lsp

import (
	"context"
	"sync"
	"time"

	"github.com/luc-harness/luc/engine/tool"
)

// limits are how long things may take.
type limits struct {
	// answer is for a call of the tool, and edit for each of the checks around an edit.
	answer, edit time.Duration
	// loading is for a server to say that it has found the workspace's files.
	loading time.Duration
	// idle is how long a server outlives its last use.
	idle time.Duration
	// grudge is how long a crash counts against a server.
	grudge time.Duration
}

// Pool runs one server of a kind for all the sessions in a workspace. It is safe
// for concurrent use.
type Pool struct {
	processes tool.Processes
	limits    limits
	alive     context.Context
	stop      context.CancelCauseFunc
	work      sync.WaitGroup // what Close waits for

	mu     sync.Mutex
	leases map[leaseKey]*lease
}

type leaseKey struct{ workspace, definition string }

// lease counts the users of a server.
type lease struct {
	server *server
	users  int
	idle   *time.Timer
}

// NewPool returns a pool that has started nothing. processes must outlive the sessions.
func NewPool(processes tool.Processes) *Pool {
	p := &Pool{processes: processes, leases: map[leaseKey]*lease{}, limits: limits{
		answer: time.Minute, edit: 5 * time.Second, loading: 15 * time.Second, idle: 10 * time.Minute, grudge: 3 * time.Minute,
	}}
	p.alive, p.stop = context.WithCancelCause(context.Background())
	return p
}

// Close ends every server, and returns when the processes are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stop(errStopped)
	for _, l := range p.leases {
		if l.idle != nil {
			l.idle.Stop()
		}
	}
	p.mu.Unlock()
	p.work.Wait()
}

// with lends a workspace's server, started or not.
func (p *Pool) with(workspace string, d definition, use func(*server) error) error {
	key := leaseKey{workspace, d.key()}
	p.mu.Lock()
	if p.alive.Err() != nil {
		p.mu.Unlock()
		return errStopped
	}
	held := p.leases[key]
	if held == nil {
		held = &lease{server: &server{pool: p, definition: d, workspace: workspace, turn: make(chan struct{}, 1)}}
		p.leases[key] = held
	}
	if held.users++; held.idle != nil {
		held.idle.Stop()
		held.idle = nil
	}
	p.work.Add(1)
	p.mu.Unlock()
	defer p.release(key, held)
	return use(held.server)
}

func (p *Pool) release(key leaseKey, held *lease) {
	defer p.work.Done()
	p.mu.Lock()
	defer p.mu.Unlock()
	if held.users--; held.users > 0 || p.alive.Err() != nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(p.limits.idle, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if held.idle == timer { // else it was taken again meanwhile
			delete(p.leases, key)
			held.server.retire()
		}
	})
	held.idle = timer
}

// anyRunning is quick.
func (p *Pool) anyRunning() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.leases {
		if l.server.running() {
			return true
		}
	}
	return false
}

// runningAround returns the innermost workspace that holds a file and has the server running, or "".
func (p *Pool) runningAround(path string, d definition) (workspace string) {
	wanted := d.key()
	p.mu.Lock()
	defer p.mu.Unlock()
	for key, l := range p.leases {
		if key.definition == wanted && len(key.workspace) > len(workspace) && tool.Within(path, key.workspace) && l.server.running() {
			workspace = key.workspace
		}
	}
	return workspace
}
