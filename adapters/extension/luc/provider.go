package luc

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

func parseProvider(f *manifestFile) (asset.Found, error) {
	d, err := provider.ParseManifest(f.path, f.data)
	if err != nil {
		return asset.Found{}, err
	}
	models := strings.Join(slices.Sorted(maps.Keys(d.Models)), ", ")
	return f.asset(api.KindProvider, d.ID, models, describeProvider(d), asset.Content{Definition: d}), nil
}

// describeProvider names all that a provider contacts, runs and is given, but no secret.
func describeProvider(d provider.Definition) string {
	var parts []string
	add := func(label string, items ...string) {
		if text := strings.Join(items, ", "); text != "" {
			parts = append(parts, label+" "+text)
		}
	}
	switch p := d.Program; {
	case p != nil:
		add("runs", fmt.Sprintf("%q", append([]string{p.Command}, p.Args...)))
		add("sets", slices.Sorted(maps.Keys(p.Env))...)
	case d.BaseURL == "":
		add("contacts", string(d.Wire))
	default:
		add("contacts", tool.PublicURL(strings.TrimSpace(d.BaseURL)))
	}
	add("sends the key in", d.KeyVariable)
	add("gets a key from", d.KeyCommand)
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(d.Headers)) {
		// The expansion serves only to list the variables.
		os.Expand(d.Headers[name], func(variable string) string {
			variables = append(variables, variable)
			return ""
		})
	}
	add("sends the headers", slices.Sorted(maps.Keys(d.Headers))...)
	add("sends the variables", variables...)
	return strings.Join(parts, "; ")
}
