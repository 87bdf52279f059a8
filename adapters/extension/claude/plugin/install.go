package plugin

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/extension/install/staging"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

// Install says what a plugin holds. With Accept, it installs exactly those files, in place of any
// other version. All workspaces share one copy of a plugin.
func (s Store) Install(ctx context.Context, params api.InstallParams) (api.Contents, error) {
	r, err := s.readRecords()
	if err != nil {
		return api.Contents{}, err
	}
	plugin, err := s.resolve(r, params)
	if err != nil {
		return api.Contents{}, err
	}
	c, err := s.stage(ctx, plugin, params.Accept)
	if err != nil {
		return api.Contents{}, err
	}
	defer c.tree.Close()
	c.Scope = cmp.Or(params.Scope, api.ForUser)
	if params.Accept != "" {
		err = s.commit(c, func(p pluginRecord) bool { return !c.disabledByDefault || p.isOn(s.Workspace) })
		return c.Contents, err
	}
	if p := r.Plugins[c.Name]; s.isInstalled(c, p) && p.isEnabledFor(c.Scope, s.Workspace) {
		s.markInstalled(c, p)
	}
	if !plugin.remote {
		return c.Contents, nil // The second call reads a local source again, and so notices a change.
	}
	return c.Contents, c.tree.Keep()
}

// candidate is a plugin that waits in the staging area, laid out like an installed copy.
type candidate struct {
	api.Contents
	tree *staging.Tree
	// folder is the name of the plugin's folder in the tree.
	folder            string
	disabledByDefault bool
}

// stage fetches and describes a plugin. The caller must close the candidate's tree.
func (s Store) stage(ctx context.Context, plugin resolved, accept string) (*candidate, error) {
	key := plugin.id() + " " + plugin.from.address()
	tree, err := staging.Area(s.Staging).Stage(key, accept, func(dir, scratch string) (api.Package, error) {
		return s.fetchCopy(ctx, plugin, dir, scratch)
	})
	if err != nil {
		return nil, err
	}
	c := s.describe(plugin, tree)
	root := filepath.Join(tree.Dir, c.folder)
	hasComponents := len(c.Assets) > 1 || exists(filepath.Join(root, "bin")) // The first asset is the plugin itself.
	if plugin.marketplace == localMarketplace && !hasComponents && !exists(filepath.Join(root, manifestFile)) {
		tree.Close()
		return nil, invalid("%s is no plugin: it has neither %s nor commands, agents, skills, hooks, "+
			"MCP servers or language servers that load", plugin.shown, manifestFile)
	}
	return c, nil
}

// fetchCopy creates dir with the plugin's folder and its marketplace entry in it. It returns the plugin's name and revision.
func (s Store) fetchCopy(ctx context.Context, plugin resolved, dir, scratch string) (api.Package, error) {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return api.Package{}, err
	}
	unnamed := filepath.Join(dir, ".files")
	revision, err := sourceFetcher{s.Fetcher}.fetch(ctx, plugin.from, unnamed, scratch)
	if err != nil {
		return api.Package{}, err
	}
	name, err := plugin.nameOf(unnamed)
	if err != nil {
		return api.Package{}, err
	}
	if plugin.entry.text != nil {
		if err := os.WriteFile(filepath.Join(dir, entryFile), plugin.entry.text, 0o600); err != nil {
			return api.Package{}, err
		}
	}
	return api.Package{Name: name, Revision: revision}, os.Rename(unnamed, filepath.Join(dir, name))
}

// nameOf returns the name that Load will give the plugin in dir.
func (plugin resolved) nameOf(dir string) (string, error) {
	if plugin.marketplace == localMarketplace && exists(filepath.Join(dir, catalogFile)) && !exists(filepath.Join(dir, manifestFile)) {
		return "", invalid("%s is a marketplace; add it with `luc plugin marketplace add`, and install a plugin by its name", plugin.shown)
	}
	var own declaration
	if !plugin.entry.replacesManifest() {
		own, _ = readDeclaration(&disk.Tracker{}, filepath.Join(dir, manifestFile)) // Load reports its faults.
	}
	name := cmp.Or(own.Name, plugin.entry.Name, plugin.from.name())
	if err := checkName(name); err != nil {
		return "", invalid("the plugin needs a name in %s: %v", manifestFile, err)
	}
	return name, nil
}

// describe loads a staged plugin and says what it holds, without mention of the staging area.
func (s Store) describe(plugin resolved, tree *staging.Tree) *candidate {
	name := tree.Package.Name
	id := cmp.Or(plugin.entry.Name, name) + "@" + plugin.marketplace
	at := Located{ID: id, Dir: filepath.Join(tree.Dir, name), Entry: filepath.Join(tree.Dir, entryFile), DataDir: dataDir(s.Home, id)}
	l := load(&disk.Tracker{}, at, false)
	c := &candidate{tree: tree, folder: name, disabledByDefault: l.disabledByDefault, Contents: api.Contents{
		Package: api.Package{
			Name: id, Version: l.version, Description: l.description,
			Source: plugin.shown, SourceType: plugin.from.sourceType(), Revision: tree.Package.Revision,
		},
		Assets: []api.Asset{}, Diagnostics: []api.Diagnostic{}, Digest: tree.Digest, Remote: plugin.remote,
	}}
	inText := strings.NewReplacer(at.Dir, "${CLAUDE_PLUGIN_ROOT}")
	inPath := strings.NewReplacer(at.Dir+"/", "", at.Dir, ".", at.Entry, "its entry in "+plugin.marketplace)
	for _, a := range l.found.Assets {
		a.Source = inPath.Replace(a.Source)
		a.Runs = inText.Replace(a.Runs)
		c.Assets = append(c.Assets, a.Asset)
	}
	for _, d := range l.found.Diagnostics {
		d.Source = inPath.Replace(d.Source)
		d.Message = inPath.Replace(d.Message)
		c.Diagnostics = append(c.Diagnostics, d)
	}
	return c
}

// isInstalled reports whether the installed copy has the candidate's files.
func (s Store) isInstalled(c *candidate, p pluginRecord) bool {
	return p.Digest == c.Digest && exists(p.locate(s.Home, c.Name).Dir)
}

func (s Store) markInstalled(c *candidate, p pluginRecord) {
	c.Dir = p.locate(s.Home, c.Name).Dir
	c.InstalledAt = p.InstalledAt
	c.Installed = true
}

// commit installs a candidate for its scope. The function enable gets the plugin's record,
// with the choices that were made before, and says whether the plugin is to be on.
func (s Store) commit(c *candidate, enable func(pluginRecord) bool) error {
	return s.updateRecords(func(r *records) error {
		for id := range r.Plugins {
			if id != c.Name && strings.EqualFold(id, c.Name) { // Some file systems would give the two the same folder.
				return invalid("%s is installed, which differs from %s only in letter case; uninstall it first", id, c.Name)
			}
		}
		p, ok := r.Plugins[c.Name]
		if !ok {
			p.On = map[string]bool{}
		}
		if !s.isInstalled(c, p) {
			name, err := addCopy(c.tree, pluginCopies(s.Home, c.Name), p.Copy)
			if err != nil {
				return err
			}
			p.Copy = name
			p.InstalledAt = time.Now().UTC().Truncate(time.Second)
		}
		p.Name = c.folder
		p.Digest = c.Digest
		p.Version = c.Version
		p.Description = c.Description
		p.Source = c.Source
		p.SourceType = c.SourceType
		p.Revision = c.Revision
		c.Disabled = !enable(p)
		p.setEnabled(c.Scope, s.Workspace, !c.Disabled)
		r.Plugins[c.Name] = p
		s.markInstalled(c, p)
		return os.MkdirAll(dataDir(s.Home, c.Name), 0o700)
	})
}
