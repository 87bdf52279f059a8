package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	// maxCrashes is how many a server may have within limits.grudge.
	maxCrashes = 3
	// maxSilences is how many calls in a row it may leave unanswered.
	maxSilences = 3
)

var errSilent = errors.New("it gave no answer in time; it may still be loading the workspace, so try once more, or use Grep")

// server is a language server in one workspace, through all its runs.
type server struct {
	pool *Pool
	definition
	workspace string
	client    atomic.Pointer[client]

	// turn is held by its one user, who owns the rest.
	turn     chan struct{}
	crashes  []crash
	silences int
}

type crash struct {
	at    time.Time
	cause error
}

func (s *server) running() bool {
	c := s.client.Load()
	return c != nil && c.lost() == nil
}

// retire ends the present run, without waiting.
func (s *server) retire() {
	if c := s.client.Swap(nil); c != nil {
		go c.close()
	}
}

// use runs work with a client that knows the files as they are now, and once more
// if the server dies under it. Without env, no server that is down is started.
func (s *server) use(ctx context.Context, env *tool.Env, work func(*client) error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return s.explain(context.Cause(ctx))
	}
	for again := env != nil; ; again = false {
		c, err := s.prepare(ctx, env)
		if err != nil {
			return err
		}
		select {
		case <-c.ready:
			if err = c.lost(); err == nil {
				err = work(c)
			}
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		switch {
		case err == nil:
			s.silences = 0
			return nil
		case errors.Is(err, errSilent):
			if s.silences++; s.silences >= maxSilences {
				c.end(errors.New("it stopped answering"))
				err = errors.New("it has stopped answering, and was ended; the next call starts it again")
			}
		case c.lost() != nil && again:
			continue
		}
		if _, refused := errors.AsType[*refusal](err); refused && c.board.logged.Load() != nil {
			err = fmt.Errorf("%w (the last error that it logged: %s)", err, *c.board.logged.Load())
		}
		return s.explain(err)
	}
}

// explain names the server in an error that is its own.
func (s *server) explain(err error) error {
	if _, ours := errors.AsType[inputError](err); ours {
		return err
	}
	if r, ok := errors.AsType[*refusal](err); ok && r.code == codeMethodNotFound {
		return fmt.Errorf("%s does not offer this operation", s.title())
	}
	return fmt.Errorf("%s failed: %w", s.title(), err)
}

// prepare returns a client that has been told of every change, or has just been started.
func (s *server) prepare(ctx context.Context, env *tool.Env) (*client, error) {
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
		changes := files.since(c.tree)
		if c.canFollow(changes) {
			select {
			case <-c.ready:
			case <-ctx.Done():
				return nil, s.explain(context.Cause(ctx))
			}
			c.tree = files
			c.catchUp(changes)
			return c, nil
		}
		s.retire()
	}
	if c, err = startClient(s.pool, s.definition, l, files); err != nil {
		return nil, s.explain(err)
	}
	s.silences = 0
	s.client.Store(c)
	return c, nil
}

// nextLaunch returns how the server would be started now, given its present client if it has one.
func (s *server) nextLaunch(c *client, env *tool.Env) (*launch, error) {
	if c != nil {
		return c.launch, nil
	}
	if env == nil || s.pool.alive.Err() != nil {
		return nil, s.explain(errStopped)
	}
	grudge := s.pool.limits.grudge
	if s.crashes = slices.DeleteFunc(s.crashes, func(c crash) bool { return time.Since(c.at) > grudge }); len(s.crashes) >= maxCrashes {
		return nil, fmt.Errorf("%s has failed %d times, and is not started again for %v; use Grep. The last time: %w",
			s.title(), len(s.crashes), (grudge - time.Since(s.crashes[0].at)).Round(time.Second), s.crashes[len(s.crashes)-1].cause)
	}
	return newLaunch(s.definition, env)
}
