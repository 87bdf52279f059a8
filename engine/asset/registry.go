package asset

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
)

// Registry is the assets that hold after the lookup. It does not change.
type Registry struct {
	// Assets are in the order of their first appearance.
	Assets []Asset
	// Held are those that wait for trust and have no stand-in.
	Held []Asset
}

type identity struct {
	kind api.AssetKind
	name string
}

func identityOf(a Asset) identity {
	if a.Kind == api.KindTool {
		return identity{a.Kind, a.Name}
	}
	return identity{a.Kind, strings.ToLower(a.Name)}
}

// NeedsTrust reports whether an asset is inactive in a workspace that is not trusted.
func NeedsTrust(a Asset) bool {
	if !a.Layer.OfProject() {
		return false
	}
	replacesPrompt := a.Prompt != nil && a.Prompt.Base
	return a.Runs != "" || replacesPrompt || a.Kind == api.KindCommand || a.Kind == api.KindView || a.Kind == api.KindAgent
}

// Resolve looks assets up, given from the lowest layer to the highest. A later
// one replaces an earlier one whole.
func Resolve(assets []Asset, trusted bool) *Registry {
	r, at := &Registry{}, map[identity]int{}
	for _, a := range assets {
		i, taken := at[identityOf(a)]
		a.Held = !trusted && NeedsTrust(a)
		if a.Held {
			if a.Untrusted == nil || taken {
				r.Held = append(r.Held, a)
				continue
			}
			a.Content = *a.Untrusted
		}
		if !taken {
			at[identityOf(a)] = len(r.Assets)
			r.Assets = append(r.Assets, a)
			continue
		}
		old := r.Assets[i]
		a.Overrides = append(slices.Clip(old.Overrides), cmp.Or(old.Source, string(old.Layer)))
		r.Assets[i] = a
	}
	return r
}

// Of returns the assets of some kinds.
func (r *Registry) Of(kinds ...api.AssetKind) (assets []Asset) {
	for _, a := range r.Assets {
		if slices.Contains(kinds, a.Kind) {
			assets = append(assets, a)
		}
	}
	return assets
}

// Definitions returns the definitions of one adapter among some assets.
func Definitions[T Definition](assets ...Asset) []T {
	var definitions []T
	for _, a := range assets {
		if definition, ok := a.Definition.(T); ok {
			definitions = append(definitions, definition)
		}
	}
	return definitions
}

// Lookup returns an asset by its name, or says why it cannot be used.
func (r *Registry) Lookup(name string, kinds ...api.AssetKind) (Asset, error) {
	if found, ok := Find(r.Assets, name, kinds...); ok {
		return found, nil
	}
	if held, ok := Find(r.Held, name, kinds...); ok {
		return Asset{}, api.Errorf(api.CodeUntrusted,
			"the %s %s is this project's, which is not trusted; `luc trust` shows what it would make active", held.Kind, held.Name)
	}
	return Asset{}, api.Errorf(api.CodeNotFound, "there is no %s %.80q; `luc inspect` lists them", kinds[0], name)
}

// Find returns the asset with a name in any letter case, of the first of the kinds
// that has one. A plugin's may be named without the plugin if no other has that name.
func Find(assets []Asset, name string, kinds ...api.AssetKind) (found Asset, ok bool) {
	for _, kind := range kinds {
		if i := slices.IndexFunc(assets, func(a Asset) bool { return a.Kind == kind && strings.EqualFold(a.Name, name) }); i >= 0 {
			return assets[i], true
		}
	}
	suffix := ":" + strings.ToLower(name)
	for _, a := range assets {
		if slices.Contains(kinds, a.Kind) && strings.HasSuffix(strings.ToLower(a.Name), suffix) {
			if ok && !strings.EqualFold(a.Name, found.Name) {
				return Asset{}, false
			}
			found = a
			ok = true
		}
	}
	return found, ok
}

// All describes the assets that hold and those that wait.
func (r *Registry) All() []api.Asset {
	all := []api.Asset{}
	for _, a := range slices.Concat(r.Assets, r.Held) {
		all = append(all, a.Asset)
	}
	return all
}

// Changes compares two lookups.
func Changes(before, after *Registry) api.Reloaded {
	changes := api.Reloaded{Added: []api.Asset{}, Changed: []api.Asset{}, Removed: []api.Asset{}}
	was := map[identity]Asset{}
	for _, a := range slices.Concat(before.Held, before.Assets) {
		was[identityOf(a)] = a
	}
	seen := map[identity]bool{}
	for _, a := range slices.Concat(after.Assets, after.Held) {
		switch old, known := was[identityOf(a)]; {
		case seen[identityOf(a)]:
		case !known:
			changes.Added = append(changes.Added, a.Asset)
		case old.Digest != a.Digest || !reflect.DeepEqual(old.Asset, a.Asset):
			changes.Changed = append(changes.Changed, a.Asset)
		}
		seen[identityOf(a)] = true
	}
	for _, a := range slices.Concat(before.Assets, before.Held) {
		if !seen[identityOf(a)] {
			changes.Removed = append(changes.Removed, a.Asset)
		}
	}
	return changes
}
