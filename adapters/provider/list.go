package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/provider/catalog"
	"github.com/luc-harness/luc/adapters/provider/probe"
	"github.com/luc-harness/luc/api"
)

// windows remembers the local servers that do not tell their window. One that
// does is asked at every turn, since it may have been started anew with another.
type windows struct{ silent expiring[string, bool] }

func (w *windows) get(ctx context.Context, server probe.Server, id string) int {
	key := server.Base.String() + " " + id
	if _, fresh := w.silent.load(key); fresh {
		return 0
	}
	tokens := server.Window(ctx, id)
	if tokens == 0 && ctx.Err() == nil {
		w.silent.store(key, true, time.Minute)
	}
	return tokens
}

// List returns the models of every provider that is set up, or of the one named.
func (p *Pool) List(ctx context.Context, only string, s Setup) (list api.Models, err error) {
	list.Models = []api.Model{}
	all := s.Definitions()
	if only != "" {
		d, _, err := s.resolve(only + "/MODEL")
		if !slices.ContainsFunc(all, func(d Definition) bool { return strings.EqualFold(d.ID, only) }) {
			err = s.NoSuchProvider(only)
		}
		if err != nil {
			return list, err
		}
		all = []Definition{d}
	}
	for _, d := range all {
		_, configured := s.Providers[d.ID]
		if only == "" && (!s.supplies(d) || d.local && !s.selects(d) && !configured && s.EnvironmentURL(d) == "") {
			continue
		}
		models, err := p.modelsOf(ctx, d, s)
		if list.Models = append(list.Models, models...); err != nil {
			list.Problems = append(list.Problems, fmt.Sprintf("%s: %v", d.ID, err))
		}
	}
	return list, nil
}

func (p *Pool) modelsOf(ctx context.Context, d Definition, s Setup) (models []api.Model, err error) {
	c, err := p.choose(d, d.DefaultModel, s)
	if err != nil {
		return nil, err
	}
	ids := slices.Collect(maps.Keys(d.Models))
	switch chosen := s.env().get(d.modelVariable); {
	case len(ids) > 0:
	case c.server != nil:
		if c.key != nil {
			c.server.Key, _ = c.key(ctx) // the server says so if it needs one
		}
		if ids, err = c.server.Models(ctx); chosen != "" {
			ids = append(ids, chosen)
		}
	default:
		ids = append(catalog.Models(d.ID), cmp.Or(chosen, d.DefaultModel))
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if info := s.info(d, "", id); id != "" {
			models = append(models, api.Model{ID: d.ID + "/" + id, ContextWindow: info.Window, Price: info.Price})
		}
	}
	return models, err
}

// NoSuchProvider is the error for an id that nothing defines.
func (s Setup) NoSuchProvider(id string) error {
	var ids []string
	for _, d := range s.Definitions() {
		ids = append(ids, d.ID)
	}
	return fmt.Errorf("there is no provider %.40q; the providers are: %s", id, strings.Join(ids, ", "))
}
