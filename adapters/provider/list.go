package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/catalog"
	"github.com/luc-harness/luc/api"
)

// List returns the models of every provider that is set up, or only of the provider with the given id.
func (p *Pool) List(ctx context.Context, only string, s Setup) (api.Models, error) {
	list := api.Models{Models: []api.Model{}}
	providers, err := s.providersToList(only)
	if err != nil {
		return list, err
	}
	for _, d := range providers {
		models, err := p.modelsOf(ctx, d, s)
		list.Models = append(list.Models, models...)
		if err != nil {
			list.Problems = append(list.Problems, fmt.Sprintf("%s: %v", d.ID, err))
		}
	}
	return list, nil
}

func (s Setup) providersToList(only string) ([]Definition, error) {
	all := s.Definitions()
	if only != "" {
		if !slices.ContainsFunc(all, func(d Definition) bool { return strings.EqualFold(d.ID, only) }) {
			return nil, s.NoSuchProvider(only)
		}
		d, _, err := s.resolve(only + "/MODEL")
		return []Definition{d}, err
	}
	var listed []Definition
	for _, d := range all {
		// A local server is always usable, but is asked only if the user has pointed to it.
		_, inSettings := s.Providers[d.ID]
		if s.isUsable(d) && (!d.local || inSettings || s.isSetUp(d) || s.EnvironmentURL(d) != "") {
			listed = append(listed, d)
		}
	}
	return listed, nil
}

// modelsOf returns a provider's models, sorted. It may return some models along with an error.
func (p *Pool) modelsOf(ctx context.Context, d Definition, s Setup) ([]api.Model, error) {
	choice, err := p.newChoice(d, d.DefaultModel, s)
	if err != nil {
		return nil, err
	}
	named, _ := cutLongWindow(s.expandAlias(d, s.variable(d.modelVariable)))
	var ids []string
	switch {
	case len(d.Models) > 0:
		ids = slices.Collect(maps.Keys(d.Models))
	case choice.localServer != nil:
		choice.localServer.Key, _ = choice.fetchKey(ctx) // The server says so if it needs a key.
		ids, err = choice.localServer.Models(ctx)
		ids = append(ids, named)
	default:
		ids = append(catalog.Models(d.ID), cmp.Or(named, s.defaultModel(d)))
	}

	slices.Sort(ids)
	var models []api.Model
	for _, id := range slices.Compact(ids) {
		if id != "" {
			info := s.modelInfo(d, "", id)
			models = append(models, api.Model{ID: d.ID + "/" + id, ContextWindow: info.Window, Price: info.Price})
		}
	}
	return models, err
}

// NoSuchProvider returns the error for an id that nothing defines.
func (s Setup) NoSuchProvider(id string) error {
	var ids []string
	for _, d := range s.Definitions() {
		ids = append(ids, d.ID)
	}
	return fmt.Errorf("there is no provider %.40q; the providers are: %s", id, strings.Join(ids, ", "))
}
