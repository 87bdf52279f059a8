package plugin

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/extension/install/staging"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// localMarketplace is the marketplace in the id of a plugin that was installed without one.
const localMarketplace = "local"

// AddMarketplace adds a marketplace, or fetches it again if it was added before.
func (s Store) AddMarketplace(ctx context.Context, params api.SourceParams) (api.Marketplace, error) {
	if params.Scope == api.ForProject {
		return api.Marketplace{}, invalid("a marketplace is the user's; give the scope when you install a plugin")
	}
	from, err := parseSource(params.Source, params.Cwd, s.UserHome)
	if err != nil {
		return api.Marketplace{}, err
	}
	if dir, ok := strings.CutSuffix(from.Path, "/"+catalogFile); ok {
		from = source{Kind: localFolder, Path: dir}
	}
	return s.register(ctx, "", from.address(), from)
}

// register records the marketplace at an address, and takes its files from a source, which may be
// another copy of it. If name is empty, the marketplace goes by the name that it gives itself.
func (s Store) register(ctx context.Context, name, address string, from source) (api.Marketplace, error) {
	if s.Admits != nil {
		if err := s.Admits(address); err != nil {
			return api.Marketplace{}, err
		}
	}
	m := marketplaceRecord{Source: address}
	dir := from.Path
	var tree *staging.Tree // It stays nil for a local folder, which is read where it is.
	if from.Kind != localFolder || from.Path != address {
		var err error
		tree, err = staging.Area(s.Staging).Stage(address, "", func(dir, scratch string) (api.Package, error) {
			return api.Package{}, sourceFetcher{s.Fetcher}.fetchMarketplace(ctx, from, dir, scratch)
		})
		if err != nil {
			return api.Marketplace{}, err
		}
		defer tree.Close()
		dir = tree.Dir
	}
	c, err := readCatalog(dir)
	if err != nil {
		return api.Marketplace{}, api.Errorf(api.CodeOf(err), "%s cannot be used as a marketplace: %v", m.shown(), err)
	}
	if name == "" {
		name = c.name
	}
	err = s.updateRecords(func(r *records) (err error) {
		old, ok := r.Marketplaces[name]
		switch {
		case strings.EqualFold(name, localMarketplace) || strings.EqualFold(name, "inline"):
			return invalid("luc keeps the name %q for plugins without a marketplace; rename the marketplace", name)
		case ok && old.withoutCredentials() != m.withoutCredentials():
			return invalid("there is a marketplace %s already, from %s; `luc plugin marketplace remove %[1]s` makes room for this one",
				name, old.shown())
		case tree != nil:
			m.Copy, err = addCopy(tree, marketplaceCopies(s.Home, name), old.Copy)
		}
		r.Marketplaces[name] = m
		return err
	})
	return c.describe(name, m), err
}

// RemoveMarketplace forgets a marketplace. Its plugins stay installed.
func (s Store) RemoveMarketplace(_ context.Context, params api.Named) (result api.Marketplace, err error) {
	err = s.updateRecords(func(r *records) error {
		m, ok := r.Marketplaces[params.Name]
		if !ok {
			return unknownMarketplace(params.Name)
		}
		result = s.describeMarketplace(params.Name, m)
		delete(r.Marketplaces, params.Name)
		return nil
	})
	if err != nil {
		return api.Marketplace{}, err
	}
	// The files go in a second step, so that the records never name a copy that is gone.
	return result, s.updateRecords(func(r *records) error {
		if _, ok := r.Marketplaces[params.Name]; ok {
			return nil
		}
		return os.RemoveAll(marketplaceCopies(s.Home, params.Name))
	})
}

// UpdateMarketplace fetches a marketplace again. If that fails, it stays as it was.
// Installed plugins do not change.
func (s Store) UpdateMarketplace(ctx context.Context, params api.Named) (api.Marketplaces, error) {
	r, err := s.readRecords()
	if err != nil {
		return api.Marketplaces{}, err
	}
	m, ok := r.Marketplaces[params.Name]
	if !ok {
		return api.Marketplaces{}, unknownMarketplace(params.Name)
	}
	updated, err := s.refetch(ctx, params.Name, m)
	if err != nil {
		return api.Marketplaces{}, api.Errorf(api.CodeOf(err), "%s was not updated: %v", params.Name, err)
	}
	return api.Marketplaces{Marketplaces: []api.Marketplace{updated}}, nil
}

func (s Store) refetch(ctx context.Context, name string, m marketplaceRecord) (api.Marketplace, error) {
	from, err := parseSource(m.Source, "/", s.UserHome)
	if err != nil {
		return api.Marketplace{}, err
	}
	return s.register(ctx, name, m.Source, from)
}

// ListMarketplaces returns the marketplaces with the plugins that they offer.
func (s Store) ListMarketplaces(context.Context, api.Where) (api.Marketplaces, error) {
	r, err := s.readRecords()
	list := api.Marketplaces{Marketplaces: []api.Marketplace{}}
	for _, name := range sortedKeys(r.Marketplaces) {
		list.Marketplaces = append(list.Marketplaces, s.describeMarketplace(name, r.Marketplaces[name]))
	}
	return list, err
}

// describeMarketplace lists no plugins for a marketplace that cannot be read. UpdateMarketplace says why.
func (s Store) describeMarketplace(name string, m marketplaceRecord) api.Marketplace {
	c, _ := readCatalog(m.dir(s.Home, name))
	return c.describe(name, m)
}

func (m marketplaceRecord) shown() string { return shownAddress(m.Source) }

// withoutCredentials returns the same text for two addresses that differ only in their credentials.
func (m marketplaceRecord) withoutCredentials() string {
	return strings.NewReplacer(tool.Redacted+"@", "", "?"+tool.Redacted, "").Replace(m.shown())
}

func unknownMarketplace(name string) error {
	return notFound("there is no marketplace %q; `luc plugin marketplace list` shows those that there are, "+
		"and `luc plugin marketplace add` adds one", name)
}

// UnusedInMarketplaces names the keys that have no effect at the top of the marketplaces
// that have been added. home is luc's folder.
func UnusedInMarketplaces(files asset.Files, home string) (found asset.Found) {
	r, _ := readRecords(files, home) // Enabled reports faults in the records.
	for _, name := range sortedKeys(r.Marketplaces) {
		path := filepath.Join(r.Marketplaces[name].dir(home, name), catalogFile)
		data, _ := files.ReadFile(path) // UpdateMarketplace says why it cannot be read.
		var keys []string
		gjson.ParseBytes(configfile.Text(data)).ForEach(func(key, _ gjson.Result) bool {
			keys = append(keys, key.Str)
			return true
		})
		keys = configfile.UnusedAmong(keys, "name", "plugins", "metadata", "owner", "description", "version")
		if len(keys) > 0 {
			found.Unused = append(found.Unused, configfile.Unused(api.KindPlugin, path, 0, "the marketplace "+name, keys...))
		}
	}
	return found
}
