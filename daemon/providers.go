package daemon

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/api"
)

// maxRemembered bounds the sessions whose last provider is kept.
const maxRemembered = 4096

// providers chooses a turn's provider, and remembers each session's last one, in
// memory only, for the clients that have none.
type providers struct {
	pool *provider.Pool

	mu   sync.Mutex
	last map[string]selection
}

type selection struct {
	provider.Choice
	// variables are those that the choice was read from. They are used only
	// together, so a key never parts from its endpoint.
	variables environment
	borrowed  bool
}

func newProviders(pool *provider.Pool) *providers {
	return &providers{pool: pool, last: map[string]selection{}}
}

func (p *providers) choose(sessionID, model string, env environment, idleTimeout time.Duration) (selection, error) {
	selected, err := p.from(env, model, idleTimeout)
	if !errors.Is(err, provider.ErrNone) {
		if err != nil {
			err = api.Errorf(api.CodeBadConfig, "%v", err)
		}
		return selected, err
	}
	p.mu.Lock()
	last, known := p.last[sessionID]
	p.mu.Unlock()
	if known {
		if borrowed, err := p.from(last.variables, cmp.Or(model, last.Name+"/"+last.Model), idleTimeout); err == nil {
			borrowed.borrowed = true
			return borrowed, nil
		}
	}
	return selected, api.Errorf(api.CodeNoProvider, "%v", err)
}

func (p *providers) from(env environment, model string, idleTimeout time.Duration) (s selection, err error) {
	s.variables = environment{}
	s.Choice, err = p.pool.Select(model, func(name string) string {
		if env[name] != "" {
			s.variables[name] = env[name]
		}
		return env[name]
	}, idleTimeout)
	return s, err
}

func (p *providers) remember(sessionID string, s selection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id := range p.last {
		if len(p.last) < maxRemembered {
			break
		}
		delete(p.last, id)
	}
	p.last[sessionID] = s
}

func (p *providers) forget(sessionID string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.last, sessionID)
}
