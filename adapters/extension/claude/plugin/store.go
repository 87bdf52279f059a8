package plugin

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/adapters/extension/install/recordfile"
	"github.com/luc-harness/luc/adapters/extension/install/staging"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

// Store is the installed plugins and the marketplaces, as one client sees them.
// Stores that share Files may be used at once.
type Store struct {
	// Home is luc's folder.
	Home string
	// Workspace is the project's folder.
	Workspace string
	// Staging is the path of a staging.Area.
	Staging string
	// UserHome is what ~ stands for.
	UserHome string
	Getenv   func(string) string
	Files    *disk.Files
	Fetcher  download.Fetcher
	// Admits, if set, returns the reason why the marketplace at an address may not be used.
	Admits func(address string) error
}

// List returns the plugins of the user and of this workspace.
func (s Store) List(_ context.Context, where api.Where) (api.Packages, error) {
	list := api.Packages{Packages: []api.Package{}}
	r, err := s.readRecords()
	if err != nil {
		return list, err
	}
	settings := s.projectEnabledPlugins()
	for _, id := range sortedKeys(r.Plugins) {
		p := r.Plugins[id]
		on := settings.isOn(id, p, s.Workspace)
		onBySettings := on && !p.isOn(s.Workspace)
		forUser := where.Scope != api.ForProject && p.hasScope(userScope)
		forProject := where.Scope != api.ForUser && (p.hasScope(s.Workspace) || onBySettings)
		if forUser || forProject {
			described := p.describe(s.Home, id, s.Workspace)
			described.Disabled = !on
			list.Packages = append(list.Packages, described)
		}
	}
	return list, nil
}

// Enable switches a plugin on or off. Without a scope, a plugin that is installed only
// for projects is switched for this project.
func (s Store) Enable(_ context.Context, params api.EnableParams) (result api.Package, err error) {
	err = s.updateRecords(func(r *records) error {
		id, err := r.find(params.Name)
		if err != nil {
			return err
		}
		p := r.Plugins[id]
		if params.Scope == "" && !p.hasScope(userScope) {
			params.Scope = api.ForProject
		}
		p.setEnabled(params.Scope, s.Workspace, params.Enabled)
		result = p.describe(s.Home, id, s.Workspace)
		result.Disabled = !s.projectEnabledPlugins().isOn(id, p, s.Workspace)
		return nil
	})
	return result, err
}

// Uninstall removes a plugin for the user or for this workspace. Its files and its
// data go once no other workspace has it on.
func (s Store) Uninstall(_ context.Context, params api.Named) (result api.Package, err error) {
	err = s.updateRecords(func(r *records) error {
		id, err := r.find(params.Name)
		if err != nil {
			return err
		}
		p := r.Plugins[id]
		result = p.describe(s.Home, id, s.Workspace)
		switch {
		case params.Scope == api.ForProject && !p.hasScope(s.Workspace):
			return notFound("%s is not installed for this project; `luc plugin disable %[1]s --scope project` switches it off here", id)
		case params.Scope == api.ForUser && !p.hasScope(userScope):
			return notFound("%s is installed only for projects; use --scope project", id)
		case params.Scope != api.ForProject && p.hasScope(userScope):
			// Other workspaces that have switched the plugin on keep it.
			maps.DeleteFunc(p.On, func(key string, on bool) bool { return key == userScope || !on })
		case params.Scope == "" && !p.hasScope(s.Workspace): // The workspaces that have it may no longer exist.
			clear(p.On)
		}
		if params.Scope != api.ForUser {
			delete(p.On, s.Workspace)
		}
		if len(p.On) == 0 {
			delete(r.Plugins, id)
		}
		return nil
	})
	if err != nil {
		return api.Package{}, err
	}
	// The files go in a second step, so that the records never name a copy that is gone.
	return result, s.updateRecords(func(r *records) error {
		if _, ok := r.Plugins[result.Name]; ok {
			return nil
		}
		return errors.Join(os.RemoveAll(pluginCopies(s.Home, result.Name)), os.RemoveAll(dataDir(s.Home, result.Name)))
	})
}

func (s Store) projectEnabledPlugins() enabledPlugins {
	return readEnabledPlugins(&disk.Tracker{}, s.projectSettings())
}

func (s Store) projectSettings() []string {
	return []string{filepath.Join(s.Workspace, ".claude", "settings.json"), filepath.Join(s.Workspace, ".claude", "settings.local.json")}
}

func (s Store) readRecords() (records, error) { return readRecords(&disk.Tracker{}, s.Home) }

// updateRecords changes the records under their lock, which also guards the store's folders.
func (s Store) updateRecords(change func(*records) error) error {
	path, err := disk.Resolve("/", s.UserHome, recordsPath(s.Home))
	if err != nil {
		return err
	}
	// The file is private, since a marketplace's address may hold a password.
	file := recordfile.File[records]{Path: path, Umask: 0o077, Files: s.Files, Parse: parseRecords}
	return file.Update(change)
}

// addCopy moves a staged tree into a folder of copies, and returns its name there. It removes
// the other copies except the current one, which running turns may still use.
func addCopy(tree *staging.Tree, copies, current string) (name string, err error) {
	if err := os.MkdirAll(copies, 0o700); err != nil {
		return "", err
	}
	old, _ := os.ReadDir(copies)
	for _, entry := range old {
		if entry.Name() != current {
			_ = os.RemoveAll(filepath.Join(copies, entry.Name())) // The next addCopy tries again.
		}
	}
	name = strings.ToLower(rand.Text()[:10])
	return name, tree.MoveTo(filepath.Join(copies, name))
}

func invalid(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, format, args...)
}

func notFound(format string, args ...any) error { return api.Errorf(api.CodeNotFound, format, args...) }

func ambiguous(name string, ids []string) error {
	return invalid("%q may mean %s; name one of them", name, strings.Join(ids, " or "))
}
