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

// server is one launch over time. It connects when it is needed, and again after its
// connection has ended, and it keeps its catalog in between.
type server struct {
	launch
	pool  *Pool
	alive context.Context
	stop  context.CancelCauseFunc
	calls activeCalls
	// challenge holds the WWW-Authenticate headers of the server's last refusal, until a login.
	challenge atomic.Pointer[[]string]

	mu      sync.Mutex
	conn    *connection // nil while the server is down
	catalog *catalog
	// failure is why the last connection ended. It is nil once a new connection is up.
	failure  error
	failures int
	retryAt  time.Time
	// slowStart says that the last start failed after more time than a turn waits. Turns
	// do not wait for the next start.
	slowStart bool
}

// connection is one run of a server, from its start to its end.
type connection struct {
	alive context.Context
	end   context.CancelCauseFunc
	began time.Time
	// startWait is how long a turn waits for a first start.
	startWait time.Duration
	// waitUntil is when turns stop waiting for this start. It is zero if they do not wait.
	waitUntil time.Time
	// started is closed when the start is over. Then either session or err is set.
	started chan struct{}
	session *sdk.ClientSession
	err     error

	// listsChanged gets a value when the server announces new tools or prompts.
	listsChanged chan struct{}
	// refresh is set while the catalog is out of date. The server's mu guards it.
	refresh *refresh
}

func newServer(p *Pool, l launch) *server {
	s := &server{launch: l, pool: p}
	s.alive, s.stop = context.WithCancelCause(p.alive)
	return s
}

// start returns the current connection, or begins a new one. It does not wait, and it
// fails during a back-off.
func (s *server) start() (*connection, error) {
	s.mu.Lock()
	current := s.conn
	s.mu.Unlock()
	if current != nil && s.alive.Err() == nil {
		return current, nil
	}
	wait := s.pool.startWait() // This reads the settings, so it is done outside the lock.
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	switch {
	case s.alive.Err() != nil:
		return nil, errStopped
	case s.conn != nil:
		return s.conn, nil
	case now.Before(s.retryAt):
		return nil, s.failure
	}
	c := &connection{began: now, startWait: wait, started: make(chan struct{}), listsChanged: make(chan struct{}, 1)}
	if !s.slowStart {
		c.waitUntil = now.Add(wait)
	}
	c.alive, c.end = context.WithCancelCause(s.alive)
	if !s.pool.spawn(func() { s.run(c) }) {
		return nil, errStopped
	}
	s.conn = c
	return c, nil
}

// connect starts the server if need be, and waits until its connection is up.
func (s *server) connect(ctx context.Context) (*connection, error) {
	c, err := s.start()
	if err != nil {
		return nil, err
	}
	select {
	case <-c.started:
		return c, c.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// run is the life of a connection.
func (s *server) run(c *connection) {
	session, err := s.dialAndList(c)
	if err != nil {
		c.end(err)
		c.err = s.publicError(context.Cause(c.alive))
		s.drop(c, c.err)
		close(c.started)
		return
	}
	s.mu.Lock()
	c.session = session
	s.slowStart = false
	if s.conn == c {
		s.failure = nil
	}
	s.mu.Unlock()
	close(c.started)

	s.pool.work.Go(func() { s.keepCatalogFresh(c) })
	err = session.Wait()
	if err == nil {
		err = errors.New("it closed the connection")
	}
	s.drop(c, err)
	c.end(err)
}

// dialAndList connects and reads the catalog, within startLimit.
func (s *server) dialAndList(c *connection) (session *sdk.ClientSession, err error) {
	timer := time.AfterFunc(startLimit, func() { c.end(fmt.Errorf("it did not answer within %v", startLimit)) })
	defer timer.Stop()
	defer rescue.To(func(panicked error) { err = panicked })
	session, err = s.dial(c)
	if err != nil {
		return nil, err
	}
	return session, s.readCatalog(c.alive, c, session)
}

// drop makes way for a new connection, unless c has been dropped before. The first
// connection that fails after it was up may be replaced at once. After that, the back-off
// doubles with each failure.
func (s *server) drop(c *connection, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != c {
		return
	}
	if ended := context.Cause(c.alive); ended != nil {
		cause = ended // Whoever reads a connection that luc has closed sees only that it is closed.
	}
	now := time.Now()
	age := now.Sub(c.began)
	wasUp := c.session != nil
	s.conn = nil
	s.slowStart = !wasUp && age > c.startWait
	if wasUp && errors.Is(cause, errSessionLost) {
		return // A server that forgets a session has not failed.
	}
	if wasUp && age > healthyAfter {
		s.failures = 0
	}
	s.failure = s.publicError(cause)
	s.failures++
	if !wasUp || s.failures > 1 {
		doublings := min(s.failures-1, 10)
		s.retryAt = now.Add(min(firstBackoff<<doublings, lastBackoff))
	}
}

func (s *server) isDropped(c *connection) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conn != c
}

func (s *server) resetBackoff() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = 0
	s.retryAt = time.Time{}
	s.slowStart = false
}

// status is a server's state at one moment.
type status struct {
	catalog  *catalog // nil until the server has been up
	starting bool
	up       bool
	failure  error
}

func (s *server) status() status {
	s.mu.Lock()
	defer s.mu.Unlock()
	up := s.conn != nil && s.conn.session != nil
	return status{catalog: s.catalog, starting: s.conn != nil && !up, up: up, failure: s.failure}
}

// problems returns what the user should be told about the server.
func (s status) problems() []string {
	switch {
	case s.failure != nil:
		return []string{s.failure.Error()}
	case s.catalog != nil:
		return s.catalog.warnings
	case s.starting:
		return []string{"it has not answered yet; its tools are added when it does"}
	}
	return nil
}

// waitForFirstStart waits, for a bounded time, for a server that has no catalog yet.
func (s *server) waitForFirstStart(ctx context.Context, c *connection) {
	if s.status().catalog == nil {
		waitFor(ctx, c.started, c.waitUntil)
	}
}

// waitForRefresh waits, for a bounded time, for lists that the server has said have changed.
func (s *server) waitForRefresh(ctx context.Context, c *connection) {
	s.mu.Lock()
	refresh := c.refresh
	up := c.session != nil
	s.mu.Unlock()
	if refresh != nil && up {
		waitFor(ctx, refresh.done, refresh.waitUntil)
	}
}

// waitFor returns when done is closed, the deadline has passed, or ctx has ended.
func waitFor(ctx context.Context, done <-chan struct{}, deadline time.Time) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	select {
	case <-done:
	case <-ctx.Done():
	}
}
