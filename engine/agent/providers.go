package daemon

import (
	"cmp"
	"errors"
	"net/url"
	"sync"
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

func (p *providers) choose(sessionID, model string, setup provider.Setup) (selection, error) {
	selected, err := p.from(setup, model)
	if !errors.Is(err, provider.ErrNone) {
		return selected, providerError(err)
	}
	p.mu.Lock()
	last, known := p.last[sessionID]
	p.mu.Unlock()
	if known {
		variables, _ := url.ParseQuery(last.Value().variables) // remember encoded them
		setup.Getenv = variables.Get
		if borrowed, err := p.from(setup, cmp.Or(model, last.Value().model)); err == nil {
			borrowed.borrowed = true
			return borrowed, nil
		}
	}
	return selected, providerError(err)
}

func providerError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, provider.ErrNone):
		return api.Errorf(api.CodeNoProvider, "%v", err)
	}
	return api.Errorf(api.CodeBadConfig, "%v", err)
}

func (p *providers) from(setup provider.Setup, model string) (s selection, err error) {
	getenv := setup.Getenv
	s.variables, setup.Getenv = url.Values{}, func(name string) string {
		value := getenv(name)
		if value != "" {
			s.variables.Set(name, value)
		}
		return value
	}
	s.Choice, err = p.pool.Select(model, setup)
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
	p.last[sessionID] = unique.Make(recipe{s.Route().Model, s.variables.Encode()})
}

func (p *providers) forget(sessionID string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.last, sessionID)
}
