package mcp

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/extension/mcp/internal/oauth"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/lease"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	defaultWait = 10 * time.Second
	defaultIdle = 30 * time.Minute
)

// Options are what a Pool works with.
type Options struct {
	// Processes must outlive the sessions.
	Processes tool.Processes
	// Transport returns the way to the network for a client's environment.
	// Without it no proxy is used.
	Transport func(getenv func(string) string) http.RoundTripper
	Files     *disk.Files
	// StateDir is a folder that holds only OAuth tokens. It is made when needed.
	StateDir string
	// Version is luc's version, which servers are told.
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
	tokens  oauth.TokenStore
	servers lease.Pool[string, *server] // by launch.key

	// Close ends alive, and then waits for work.
	alive context.Context
	stop  context.CancelCauseFunc
	work  sync.WaitGroup

	// mu guards logins, and keeps new work from starting while Close ends alive.
	mu     sync.Mutex
	logins map[string]*oauth.Flow
}

// NewPool returns a pool that has started nothing.
func NewPool(o Options) *Pool {
	o.IdleAfter = cmp.Or(o.IdleAfter, defaultIdle)
	o.Version = cmp.Or(o.Version, "dev")
	if o.Transport == nil {
		direct := &http.Transport{IdleConnTimeout: time.Minute}
		o.Transport = func(func(string) string) http.RoundTripper { return direct }
	}
	p := &Pool{options: o, tokens: oauth.TokenStore{Files: o.Files, Dir: o.StateDir}, logins: map[string]*oauth.Flow{}}
	p.alive, p.stop = context.WithCancelCause(context.Background())
	return p
}

// Retry lets every server that has failed start again at its next use.
func (p *Pool) Retry() {
	for _, s := range p.servers.All() {
		s.resetBackoff()
	}
}

// Close ends every server and login, and returns when the processes are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stop(errStopped)
	p.mu.Unlock()
	p.servers.Close()
	p.work.Wait()
}

// startWait returns how long a turn waits for a server's first start.
func (p *Pool) startWait() time.Duration {
	if p.options.Wait == nil {
		return defaultWait
	}
	return cmp.Or(p.options.Wait(), defaultWait)
}

// spawn runs work in a goroutine that Close waits for. It returns false if the pool is closed.
func (p *Pool) spawn(work func()) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.alive.Err() != nil {
		return false
	}
	p.work.Go(work)
	return true
}

// acquire returns the server of a launch, started or not. The caller must release it.
func (p *Pool) acquire(l launch) *server {
	return p.servers.Acquire(l.key, func() *server { return newServer(p, l) })
}

func (p *Pool) release(s *server) {
	p.servers.Release(s.key, p.options.IdleAfter, func() { s.stop(errStopped) })
}
