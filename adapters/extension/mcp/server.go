package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/luc-harness/luc/adapters/system/rescue"
)

const (
	// startLimit leaves time for npx or docker to fetch the server.
	startLimit = 2 * time.Minute
	// A server that has run for healthyAfter has its failures forgotten.
	healthyAfter = time.Minute
	firstBackoff = 2 * time.Second
	lastBackoff  = 5 * time.Minute
)

// server is one launch over time: it connects when it is needed, and again after
// it has stopped, and keeps its catalog in between.
type server struct {
	launch
	pool    *Pool
	alive   context.Context
	stop    context.CancelCauseFunc
	callers callers
	// challenge holds the WWW-Authenticate headers of a refusal, until a login.
	challenge atomic.Pointer[[]string]

	mu       sync.Mutex
	link     *link // nil while it is down
	catalog  *catalog
	failure  error // why the last link ended; nil once another is up
	failures int
	retryAt  time.Time
	sluggish bool // the last start took longer than a turn waits
}

// link is one connection, from its start to its end.
type link struct {
	alive context.Context
	end   context.CancelCauseFunc
	// Turns wait for the start until patience, and for a relisting until its own.
	began, patience time.Time
	// wait is how long a turn waits for a first start.
	wait time.Duration
	// settled is closed when the start is over. Then one of session and err is set.
	settled chan struct{}
	session *sdk.ClientSession
	err     error

	changed   chan struct{} // the server has announced new lists
	relisting *relisting    // guarded by the server's mu
}

func newServer(p *Pool, l launch) *server {
	s := &server{launch: l, pool: p}
	s.alive, s.stop = context.WithCancelCause(p.alive)
	return s
}

// start returns the present link, or a new one. It fails during a back-off.
func (s *server) start() (*link, error) {
	s.mu.Lock()
	present := s.link
	s.mu.Unlock()
	if present != nil && s.alive.Err() == nil {
		return present, nil
	}
	wait := s.pool.wait() // outside the lock, since it reads the settings
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	switch {
	case s.alive.Err() != nil:
		return nil, errStopped
	case s.link != nil:
		return s.link, nil
	case now.Before(s.retryAt):
		return nil, s.failure
	}
	l := &link{began: now, wait: wait, settled: make(chan struct{}), changed: make(chan struct{}, 1)}
	if !s.sluggish {
		l.patience = now.Add(wait)
	}
	l.alive, l.end = context.WithCancelCause(s.alive)
	if !s.pool.spawn(func() { s.run(l) }) {
		return nil, errStopped
	}
	s.link = l
	return l, nil
}

// connection waits for a link that is up.
func (s *server) connection(ctx context.Context) (*link, error) {
	l, err := s.start()
	if err != nil {
		return nil, err
	}
	select {
	case <-l.settled:
		return l, l.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *server) run(l *link) {
	limit := time.AfterFunc(startLimit, func() { l.end(fmt.Errorf("it did not answer within %v", startLimit)) })
	var session *sdk.ClientSession
	err := rescue.Run(func() (err error) {
		if session, err = s.dial(l); err != nil {
			return err
		}
		return s.relist(l.alive, l, session)
	})
	limit.Stop()
	if err != nil {
		l.end(err)
		l.err = s.explain(context.Cause(l.alive))
		s.drop(l, l.err)
		close(l.settled)
		return
	}
	s.mu.Lock()
	if l.session, s.sluggish = session, false; s.link == l {
		s.failure = nil
	}
	s.mu.Unlock()
	close(l.settled)

	s.pool.work.Go(func() { s.follow(l) })
	if err = session.Wait(); err == nil {
		err = errors.New("it closed the connection")
	}
	s.drop(l, err)
	l.end(err)
}

// drop makes way for a new link, unless that was done before. One that was up may
// be replaced at once the first time; after that the back-off doubles.
func (s *server) drop(l *link, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != l {
		return
	}
	now, wasUp := time.Now(), l.session != nil
	s.link, s.sluggish = nil, !wasUp && now.Sub(l.began) > l.wait
	if wasUp && errors.Is(cause, errSessionLost) {
		return
	}
	if wasUp && now.Sub(l.began) > healthyAfter {
		s.failures = 0
	}
	if s.failure, s.failures = s.explain(cause), s.failures+1; !wasUp || s.failures > 1 {
		s.retryAt = now.Add(min(firstBackoff<<min(s.failures-1, 10), lastBackoff))
	}
}

func (s *server) dropped(l *link) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.link != l
}

func (s *server) forgive() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures, s.retryAt, s.sluggish = 0, time.Time{}, false
}

// condition is a server at one moment.
type condition struct {
	catalog      *catalog // nil until it has been up
	starting, up bool
	failure      error
}

func (s *server) condition() condition {
	s.mu.Lock()
	defer s.mu.Unlock()
	up := s.link != nil && s.link.session != nil
	return condition{s.catalog, s.link != nil && !up, up, s.failure}
}

// settle waits, for a bounded time, until the catalog is as good as it will get:
// for a relisting, and if first is set for the first start.
func (s *server) settle(ctx context.Context, l *link, first bool) {
	s.mu.Lock()
	first = first && s.catalog == nil
	s.mu.Unlock()
	if first {
		await(ctx, l.settled, l.patience)
	}
	s.mu.Lock()
	r, up := l.relisting, l.session != nil
	s.mu.Unlock()
	if r != nil && up {
		await(ctx, r.done, r.patience)
	}
}

func await(ctx context.Context, done <-chan struct{}, deadline time.Time) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	select {
	case <-done:
	case <-ctx.Done():
	}
}
