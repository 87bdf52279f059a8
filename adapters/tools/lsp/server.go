package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	// maxCrashes is how many crashes within limits.crashWindow keep a server from being started again.
	maxCrashes = 3
	// maxTimeouts is how many calls in a row a server may leave unanswered before it is killed.
	maxTimeouts = 3
)

var errTimeout = errors.New("it gave no answer in time; it may still be loading the workspace, so try once more, or use Grep")

// server is a language server in one workspace, through all its runs.
type server struct {
	definition
	pool      *Pool
	workspace string
	// client is the current run, or nil.
	client atomic.Pointer[client]

	// lock is a mutex that a context can interrupt. It guards the fields below, and the use of the client.
	lock     chan struct{}
	crashes  []crash
	timeouts int
}

type crash struct {
	at    time.Time
	cause error
}

func newServer(p *Pool, d definition, workspace string) *server {
	return &server{definition: d, pool: p, workspace: workspace, lock: make(chan struct{}, 1)}
}

func (s *server) running() bool {
	c := s.client.Load()
	return c != nil && c.lost() == nil
}

// stopClient ends the current run, without waiting.
func (s *server) stopClient() {
	if c := s.client.Swap(nil); c != nil {
		go c.close()
	}
}

// use runs work with a client that knows the files as they are now. If the server dies
// meanwhile, work runs once more with a new client. If env is nil, no server is started.
func (s *server) use(ctx context.Context, env *tool.Env, work func(*client) error) error {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return s.explain(context.Cause(ctx))
	}
	mayRetry := env != nil
	for {
		c, err := s.currentClient(ctx, env)
		if err != nil {
			return err
		}
		err = c.waitUntilReady(ctx)
		if err == nil {
			err = work(c)
		}
		switch {
		case err == nil:
			s.timeouts = 0
			return nil
		case errors.Is(err, errTimeout):
			s.timeouts++
			if s.timeouts >= maxTimeouts {
				c.end(errors.New("it stopped answering"))
				err = errors.New("it has stopped answering, and was ended; the next call starts it again")
			}
		case c.lost() != nil && mayRetry:
			mayRetry = false
			continue
		}
		_, refused := errors.AsType[*responseError](err)
		if logged := c.inbox.lastLoggedError.Load(); refused && logged != nil {
			err = fmt.Errorf("%w (the last error that it logged: %s)", err, *logged)
		}
		return s.explain(err)
	}
}

// explain adds the server's name to an error, unless the call's input is at fault.
func (s *server) explain(err error) error {
	if _, ok := errors.AsType[inputError](err); ok {
		return err
	}
	if refusal, ok := errors.AsType[*responseError](err); ok && refusal.code == jsonrpc2.CodeMethodNotFound {
		return fmt.Errorf("%s does not offer this operation", s.title())
	}
	return fmt.Errorf("%s failed: %w", s.title(), err)
}

// currentClient returns a client that has been told of every change to the files, or
// that has just been started.
func (s *server) currentClient(ctx context.Context, env *tool.Env) (*client, error) {
	c := s.client.Load()
	if c != nil && c.lost() != nil {
		s.crashes = append(s.crashes, crash{time.Now(), c.lost()})
		s.client.Store(nil)
		c = nil
	}
	l, err := s.nextLaunch(c, env)
	if err != nil {
		return nil, err
	}
	files, err := scan(ctx, s.workspace, s.watches)
	if err != nil {
		return nil, s.explain(err)
	}
	if c != nil {
		changes := files.changesSince(c.files)
		if c.canCatchUp(changes) {
			select {
			case <-c.ready:
			case <-ctx.Done():
				return nil, s.explain(context.Cause(ctx))
			}
			c.files = files
			c.catchUp(changes)
			return c, nil
		}
		s.stopClient()
	}
	c, err = startClient(s.pool, s.definition, l, files)
	if err != nil {
		return nil, s.explain(err)
	}
	s.timeouts = 0
	s.client.Store(c)
	return c, nil
}

// nextLaunch returns how the server would be started now. While the server has a
// client c, a restart repeats that client's launch.
func (s *server) nextLaunch(c *client, env *tool.Env) (*launch, error) {
	if c != nil {
		return c.launch, nil
	}
	if env == nil || s.pool.alive.Err() != nil {
		return nil, s.explain(errStopped)
	}
	window := s.pool.limits.crashWindow
	s.crashes = slices.DeleteFunc(s.crashes, func(c crash) bool { return time.Since(c.at) > window })
	if len(s.crashes) >= maxCrashes {
		pause := (window - time.Since(s.crashes[0].at)).Round(time.Second)
		return nil, fmt.Errorf("%s has failed %d times, and is not started again for %v; use Grep. The last time: %w",
			s.title(), len(s.crashes), pause, s.crashes[len(s.crashes)-1].cause)
	}
	return newLaunch(s.definition, env)
}
