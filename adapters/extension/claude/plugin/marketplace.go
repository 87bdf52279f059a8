package plugin

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// direct stands for the marketplace of a plugin that was installed from none.
const direct = "local"

// AddMarketplace adds a marketplace, or fetches again one that is there.
func (s Store) AddMarketplace(ctx context.Context, params api.SourceParams) (api.Marketplace, error) {
	if params.Scope == api.ForProject {
		return api.Marketplace{}, refuse("a marketplace is the user's; give the scope when you install a plugin")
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

// register reads the marketplace at an address from a source, and records it under
// its own name unless it is given one.
func (s Store) register(ctx context.Context, name, address string, from source) (api.Marketplace, error) {
	if s.Admits != nil {
		if err := s.Admits(address); err != nil {
			return api.Marketplace{}, err
		}
	}
	m, dir := known{Source: address}, from.Path
	inPlace := from.Kind == localFolder && from.Path == address
	if !inPlace {
		staged, err := download.Staging(s.Staging).Stage(address, "", func(dir, scratch string) (api.Package, error) {
			return api.Package{}, s.obtainMarketplace(ctx, from, dir, scratch)
		})
		if err != nil {
			return api.Marketplace{}, err
		}
		defer staged.Close()
		dir = staged.Dir
	}
	c, err := readCatalog(dir)
	if err != nil {
		return api.Marketplace{}, api.Errorf(api.CodeOf(err), "%s cannot be used as a marketplace: %v", m.shown(), err)
	}
	if name == "" {
		name = c.name
	}
	err = s.update(func(r records) (err error) {
		old, ok := r.Marketplaces[name]
		switch {
		case strings.EqualFold(name, direct) || strings.EqualFold(name, "inline"):
			return refuse("luc keeps the name %q for plugins without a marketplace; rename the marketplace", name)
		case ok && old.place() != m.place():
			return refuse("there is a marketplace %s already, from %s; `luc plugin marketplace remove %[1]s` makes room for this one", name, old.shown())
		case !inPlace:
			m.Copy, err = addCopy(dir, marketplaceCopies(s.Home, name), old.Copy)
		}
		r.Marketplaces[name] = m
		return err
	})
	return c.describe(name, m), err
}

// obtainMarketplace also takes a URL of the marketplace.json alone.
func (s Store) obtainMarketplace(ctx context.Context, from source, dir, scratch string) error {
	if from.Kind != "archive" || !strings.EqualFold(filepath.Ext(from.withoutQuery()), ".json") {
		_, err := s.obtain(ctx, from, dir, scratch)
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, metaDir), 0o755); err != nil {
		return err
	}
	return s.download(ctx, from, filepath.Join(dir, catalogFile))
}

// RemoveMarketplace forgets a marketplace. Its plugins stay installed.
func (s Store) RemoveMarketplace(_ context.Context, params api.Named) (result api.Marketplace, err error) {
	err = s.update(func(r records) error {
		m, ok := r.Marketplaces[params.Name]
		if !ok {
			return noMarketplace(params.Name)
		}
		result = s.describeMarketplace(params.Name, m)
		delete(r.Marketplaces, params.Name)
		return nil
	})
	if err != nil {
		return api.Marketplace{}, err
	}
	return result, s.update(func(r records) error {
		if _, ok := r.Marketplaces[params.Name]; ok {
			return nil
		}
		return os.RemoveAll(marketplaceCopies(s.Home, params.Name))
	})
}

// UpdateMarketplace fetches a marketplace again. If that fails, it stays as it was.
// Installed plugins do not change.
func (s Store) UpdateMarketplace(ctx context.Context, params api.Named) (api.Marketplaces, error) {
	r, err := s.read()
	if err != nil {
		return api.Marketplaces{}, err
	}
	m, ok := r.Marketplaces[params.Name]
	if !ok {
		return api.Marketplaces{}, noMarketplace(params.Name)
	}
	var updated api.Marketplace
	from, err := parseSource(m.Source, "/", s.UserHome)
	if err == nil {
		updated, err = s.register(ctx, params.Name, m.Source, from)
	}
	if err != nil {
		return api.Marketplaces{}, api.Errorf(api.CodeOf(err), "%s was not updated: %v", params.Name, err)
	}
	return api.Marketplaces{Marketplaces: []api.Marketplace{updated}}, nil
}

// ListMarketplaces returns the marketplaces with the plugins that they offer.
func (s Store) ListMarketplaces(context.Context, api.Where) (api.Marketplaces, error) {
	r, err := s.read()
	list := api.Marketplaces{Marketplaces: []api.Marketplace{}}
	for _, name := range sortedKeys(r.Marketplaces) {
		list.Marketplaces = append(list.Marketplaces, s.describeMarketplace(name, r.Marketplaces[name]))
	}
	return list, err
}

// describeMarketplace lists no plugins for one that cannot be read. An update says why.
func (s Store) describeMarketplace(name string, m known) api.Marketplace {
	c, _ := readCatalog(m.dir(s.Home, name))
	return c.describe(name, m)
}

func (m known) shown() string { return shownAddress(m.Source) }

// place is the same for two sources that differ only in their credentials.
func (m known) place() string {
	return strings.NewReplacer(tool.Redacted+"@", "", "?"+tool.Redacted, "").Replace(m.shown())
}

func noMarketplace(name string) error {
	return notFound("there is no marketplace %q; `luc plugin marketplace list` shows those that there are, and `luc plugin marketplace add` adds one", name)
}

// UnusedInMarketplaces names the keys that have no effect at the top of the marketplaces
// that have been added. Home is luc's.
func UnusedInMarketplaces(files asset.Files, home string) (found asset.Found) {
	r, _ := readRecords(files, home) // Enabled reports its faults
	for _, name := range sortedKeys(r.Marketplaces) {
		path := filepath.Join(r.Marketplaces[name].dir(home, name), catalogFile)
		data, _ := files.ReadFile(path) // an update says why it cannot be read
		var keys []string
		gjson.ParseBytes(configfile.Text(data)).ForEach(func(key, _ gjson.Result) bool {
			keys = append(keys, key.Str)
			return true
		})
		if keys = configfile.Without(keys, "name", "plugins", "metadata", "owner", "description", "version"); len(keys) > 0 {
			found.Unused = append(found.Unused, configfile.Unused(api.KindPlugin, path, 0, "the marketplace "+name, keys...))
		}
	}
	return found
}
