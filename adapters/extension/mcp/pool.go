package mcp

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/extension/mcp/internal/oauth"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/tool"
)

const defaultWait, defaultIdle = 10 * time.Second, 30 * time.Minute

// Options are what a Pool works with.
type Options struct {
	// Processes must outlive the sessions.
	Processes tool.Processes
	// Transport returns the way to the network for a client's environment.
	// Without it no proxy is used.
	Transport func(getenv func(string) string) http.RoundTripper
	Files     *disk.Files
	// StateDir is a folder of its own, for OAuth tokens. It is made when needed.
	StateDir string
	// Version is luc's.
	Version string
	// Wait bounds how long a turn waits for a first start. The default is 10 s.
	Wait func() time.Duration
	// IdleAfter is how long a server outlives its last session. The default is 30 min.
	IdleAfter time.Duration
}

// Pool runs one server for all the sessions whose configuration, workspace and
// environment match. It is safe for concurrent use.
type Pool struct {
	options Options
	vault   oauth.Vault
	alive   context.Context
	stop    context.CancelCauseFunc
	work    sync.WaitGroup // what Close waits for

	mu     sync.Mutex
	leases map[string]*lease // by launch.key
	logins map[string]*oauth.Flow
}

// lease counts the users of a server.
type lease struct {
	server *server
	users  int
	idle   *time.Timer
}

// NewPool returns a pool that has started nothing.
func NewPool(o Options) *Pool {
	o.IdleAfter, o.Version = cmp.Or(o.IdleAfter, defaultIdle), cmp.Or(o.Version, "dev")
	if o.Transport == nil {
		direct := &http.Transport{IdleConnTimeout: time.Minute}
		o.Transport = func(func(string) string) http.RoundTripper { return direct }
	}
	p := &Pool{options: o, vault: oauth.Vault{Files: o.Files, Dir: o.StateDir}, leases: map[string]*lease{}, logins: map[string]*oauth.Flow{}}
	p.alive, p.stop = context.WithCancelCause(context.Background())
	return p
}

// Retry lets every server that has failed start again at its next use.
func (p *Pool) Retry() {
	for _, s := range p.servers() {
		s.forgive()
	}
}

// Close ends every server and login, and returns when the processes are gone.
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

func (p *Pool) wait() time.Duration {
	if p.options.Wait == nil {
		return defaultWait
	}
	return cmp.Or(p.options.Wait(), defaultWait)
}

// spawn runs work that Close waits for, unless the pool is closed.
func (p *Pool) spawn(work func()) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.alive.Err() == nil {
		p.work.Go(work)
	}
	return p.alive.Err() == nil
}

func (p *Pool) servers() (all []*server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.leases {
		all = append(all, l.server)
	}
	return all
}

// acquire returns the server of a launch, started or not. It must be released.
func (p *Pool) acquire(l launch) *server {
	p.mu.Lock()
	defer p.mu.Unlock()
	held := p.leases[l.key]
	if held == nil {
		held = &lease{server: newServer(p, l)}
		p.leases[l.key] = held
	}
	if held.users++; held.idle != nil {
		held.idle.Stop()
		held.idle = nil
	}
	return held.server
}

func (p *Pool) release(s *server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	held := p.leases[s.key]
	if held.users--; held.users > 0 || p.alive.Err() != nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(p.options.IdleAfter, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if held.idle == timer { // else it was taken again meanwhile
			delete(p.leases, s.key)
			s.stop(errStopped)
		}
	})
	held.idle = timer
}
