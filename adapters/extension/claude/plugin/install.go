package plugin

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

// Install says what a plugin holds, and with the digest that this gave, installs it
// or replaces the version that is there. All workspaces share one copy of a plugin.
func (s Store) Install(ctx context.Context, params api.InstallParams) (api.Contents, error) {
	r, err := s.read()
	if err != nil {
		return api.Contents{}, err
	}
	o, err := s.resolve(r, params)
	if err != nil {
		return api.Contents{}, err
	}
	c, err := s.stage(ctx, o, params.Accept)
	if err != nil {
		return api.Contents{}, err
	}
	defer c.staged.Close()
	c.Scope = cmp.Or(params.Scope, api.ForUser)
	if params.Accept != "" {
		err = s.commit(c, func(p installed) {
			c.Disabled = c.startsOff && !p.isOn(s.Workspace)
			s.turn(p, c.Scope, !c.Disabled)
		})
		return c.Contents, err
	}
	p := r.Plugins[c.Name]
	if s.holds(c, p) && p.isOn(s.Workspace) && (c.Scope == api.ForUser && p.On[everywhere] || c.Scope == api.ForProject && p.has(s.Workspace)) {
		c.Dir, c.InstalledAt, c.Installed = p.locate(s.Home, c.Name).Dir, p.InstalledAt, true
	}
	if !o.remote {
		return c.Contents, nil // the second call reads it again, and notices a change
	}
	return c.Contents, c.staged.Keep()
}

// candidate is a plugin that waits in the staging folder, laid out like a copy.
type candidate struct {
	api.Contents
	staged *download.Staged
	// name is that of its folder.
	name string
	// startsOff says that it asks to be off until the user enables it.
	startsOff bool
}

// stage fetches and examines an offer. The caller closes what is staged.
func (s Store) stage(ctx context.Context, o offer, accept string) (*candidate, error) {
	staged, err := download.Staging(s.Staging).Stage(o.id()+" "+o.from.address(), accept, func(tree, scratch string) (api.Package, error) {
		files := filepath.Join(tree, ".files")
		if err := os.Mkdir(tree, 0o755); err != nil {
			return api.Package{}, err
		}
		revision, err := s.obtain(ctx, o.from, files, scratch)
		if err != nil {
			return api.Package{}, err
		}
		name, err := o.nameOf(files)
		if err == nil && o.entry.text != nil {
			err = os.WriteFile(filepath.Join(tree, entryFile), o.entry.text, 0o600)
		}
		if err == nil {
			err = os.Rename(files, filepath.Join(tree, name))
		}
		return api.Package{Name: name, Revision: revision}, err
	})
	if err != nil {
		return nil, err
	}
	c := s.examine(o, staged)
	if len(c.Assets) < 2 && o.marketplace == direct && !exists(filepath.Join(staged.Dir, c.name, manifestFile)) && !exists(filepath.Join(staged.Dir, c.name, "bin")) {
		staged.Close()
		return nil, refuse("%s is no plugin: it has neither %s nor commands, agents, skills, hooks, MCP servers or language servers that load", o.shown, manifestFile)
	}
	return c, nil
}

// nameOf returns the name that Load will give the plugin in dir.
func (o offer) nameOf(dir string) (string, error) {
	if o.marketplace == direct && exists(filepath.Join(dir, catalogFile)) && !exists(filepath.Join(dir, manifestFile)) {
		return "", refuse("%s is a marketplace; add it with `luc plugin marketplace add`, and install a plugin by its name", o.shown)
	}
	var own declaration
	if !o.entry.standsAlone() {
		own, _ = readDeclaration(&disk.Tracker{}, filepath.Join(dir, manifestFile)) // Load reports its faults
	}
	name := cmp.Or(own.Name, o.entry.Name, o.from.name())
	if err := checkName(name); err != nil {
		return "", refuse("the plugin needs a name in %s: %v", manifestFile, err)
	}
	return name, nil
}

// examine describes a staged plugin without the place where it waits.
func (s Store) examine(o offer, staged *download.Staged) *candidate {
	name := staged.Package.Name
	id := cmp.Or(o.entry.Name, name) + "@" + o.marketplace
	at := Located{ID: id, Dir: filepath.Join(staged.Dir, name), Entry: filepath.Join(staged.Dir, entryFile), DataDir: dataDir(s.Home, id)}
	l := load(&disk.Tracker{}, at, false)
	c := &candidate{staged: staged, name: name, startsOff: l.startsOff, Contents: api.Contents{
		Package: api.Package{
			Name: id, Version: l.version, Description: l.description,
			Source: o.shown, SourceType: o.from.sort(), Revision: staged.Package.Revision,
		},
		Assets: []api.Asset{}, Diagnostics: []api.Diagnostic{}, Digest: staged.Digest, Remote: o.remote,
	}}
	inText := strings.NewReplacer(at.Dir, "${CLAUDE_PLUGIN_ROOT}")
	inPath := strings.NewReplacer(at.Dir+"/", "", at.Dir, ".", at.Entry, "its entry in "+o.marketplace)
	for _, a := range l.found.Assets {
		a.Source, a.Runs = inPath.Replace(a.Source), inText.Replace(a.Runs)
		c.Assets = append(c.Assets, a.Asset)
	}
	for _, d := range l.found.Diagnostics {
		d.Source, d.Message = inPath.Replace(d.Source), inPath.Replace(d.Message)
		c.Diagnostics = append(c.Diagnostics, d)
	}
	return c
}

// holds reports whether the installed copy is the candidate.
func (s Store) holds(c *candidate, p installed) bool {
	return p.Digest == c.Digest && exists(p.locate(s.Home, c.Name).Dir)
}

// commit installs a candidate, and lets turn say where it is on.
func (s Store) commit(c *candidate, turn func(installed)) error {
	return s.update(func(r records) (err error) {
		for id := range r.Plugins {
			if id != c.Name && strings.EqualFold(id, c.Name) { // some file systems would give them one folder
				return refuse("%s is installed, which differs from %s only in letter case; uninstall it first", id, c.Name)
			}
		}
		p, ok := r.Plugins[c.Name]
		if !ok {
			p.On = map[string]bool{}
		}
		if !s.holds(c, p) {
			if p.Copy, err = addCopy(c.staged.Dir, pluginCopies(s.Home, c.Name), p.Copy); err != nil {
				return err
			}
			p.InstalledAt = time.Now().UTC().Truncate(time.Second)
		}
		p.Name, p.Digest, p.Version, p.Description = c.name, c.Digest, c.Version, c.Description
		p.Source, p.SourceType, p.Revision = c.Source, c.SourceType, c.Revision
		turn(p)
		r.Plugins[c.Name] = p
		c.Dir, c.InstalledAt, c.Installed = p.locate(s.Home, c.Name).Dir, p.InstalledAt, true
		return os.MkdirAll(dataDir(s.Home, c.Name), 0o700)
	})
}
