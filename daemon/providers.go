package daemon

import (
	"cmp"
	"errors"
	"net/url"
	"sync"
	"time"
	"unique"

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
	last map[string]unique.Handle[recipe]
}

// recipe is enough to make a selection again. Sessions mostly share one, so the
// idle daemon keeps no objects of theirs that would pin its heap.
type recipe struct{ model, variables string }

type selection struct {
	provider.Choice
	// variables are those that the choice was read from. They are used only
	// together, so a key never parts from its endpoint.
	variables url.Values
	borrowed  bool
}

func newProviders(pool *provider.Pool) *providers {
	return &providers{pool: pool, last: map[string]unique.Handle[recipe]{}}
}

func (p *providers) choose(sessionID, model string, env environment, idleTimeout time.Duration) (selection, error) {
	selected, err := p.from(env.get, model, idleTimeout)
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
		variables, _ := url.ParseQuery(last.Value().variables) // remember encoded them
		if borrowed, err := p.from(variables.Get, cmp.Or(model, last.Value().model), idleTimeout); err == nil {
			borrowed.borrowed = true
			return borrowed, nil
		}
	}
	return selected, api.Errorf(api.CodeNoProvider, "%v", err)
}

func (p *providers) from(getenv func(string) string, model string, idleTimeout time.Duration) (s selection, err error) {
	s.variables = url.Values{}
	s.Choice, err = p.pool.Select(model, func(name string) string {
		value := getenv(name)
		if value != "" {
			s.variables.Set(name, value)
		}
		return value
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
	p.last[sessionID] = unique.Make(recipe{s.Name + "/" + s.Model, s.variables.Encode()})
}

func (p *providers) forget(sessionID string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.last, sessionID)
}
