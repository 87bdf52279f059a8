package plugin

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

// Store is the installed plugins and the marketplaces, as one client sees them.
// Stores that share Files may be used at once.
type Store struct {
	// Home is luc's, and Staging a download.Staging.
	Home, Workspace, Staging, UserHome string
	Getenv                             func(string) string
	Files                              *disk.Files
	Fetcher                            download.Fetcher
	// Admits, if set, says why the marketplace at an address may not be used.
	Admits func(address string) error
}

// List returns the plugins of the user and of this workspace.
func (s Store) List(_ context.Context, where api.Where) (api.Packages, error) {
	r, err := s.read()
	list, wishes := api.Packages{Packages: []api.Package{}}, s.projectWishes()
	for _, id := range sortedKeys(r.Plugins) {
		p := r.Plugins[id]
		on := wishes.decide(id, p, s.Workspace)
		forUser, forProject := p.has(everywhere), p.has(s.Workspace) || on && !p.isOn(s.Workspace)
		if forUser && where.Scope != api.ForProject || forProject && where.Scope != api.ForUser {
			described := p.describe(s.Home, id, s.Workspace)
			described.Disabled = !on
			list.Packages = append(list.Packages, described)
		}
	}
	return list, err
}

// Enable switches a plugin on or off. Without a scope, one that is installed only
// for projects is switched for this one.
func (s Store) Enable(_ context.Context, params api.EnableParams) (result api.Package, err error) {
	err = s.update(func(r records) error {
		id, err := r.find(params.Name)
		if err != nil {
			return err
		}
		p := r.Plugins[id]
		if params.Scope == "" && !p.has(everywhere) {
			params.Scope = api.ForProject
		}
		s.turn(p, params.Scope, params.Enabled)
		result = p.describe(s.Home, id, s.Workspace)
		result.Disabled = !s.projectWishes().decide(id, p, s.Workspace)
		return nil
	})
	return result, err
}

// turn makes a choice for the user hold in this workspace too.
func (s Store) turn(p installed, scope api.InstallScope, on bool) {
	if scope == api.ForProject {
		p.On[s.Workspace] = on
		return
	}
	delete(p.On, s.Workspace)
	p.On[everywhere] = on
}

// Uninstall removes a plugin for the user or for this workspace. Its files and its
// data go once no other workspace has it on.
func (s Store) Uninstall(_ context.Context, params api.Named) (result api.Package, err error) {
	err = s.update(func(r records) error {
		id, err := r.find(params.Name)
		if err != nil {
			return err
		}
		p := r.Plugins[id]
		result = p.describe(s.Home, id, s.Workspace)
		switch {
		case params.Scope == api.ForProject && !p.has(s.Workspace):
			return notFound("%s is not installed for this project; `luc plugin disable %[1]s --scope project` switches it off here", id)
		case params.Scope == api.ForUser && !p.has(everywhere):
			return notFound("%s is installed only for projects; use --scope project", id)
		case params.Scope != api.ForProject && p.has(everywhere):
			maps.DeleteFunc(p.On, func(key string, on bool) bool { return key == everywhere || !on })
		case params.Scope == "" && !p.has(s.Workspace): // its workspaces may be gone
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
	return result, s.update(func(r records) error {
		if _, ok := r.Plugins[result.Name]; ok {
			return nil
		}
		return errors.Join(os.RemoveAll(pluginCopies(s.Home, result.Name)), os.RemoveAll(dataDir(s.Home, result.Name)))
	})
}

// find returns the id of the installed plugin that an id or a unique name means.
func (r records) find(name string) (string, error) {
	var ids []string
	for _, id := range sortedKeys(r.Plugins) {
		if id == name || strings.HasPrefix(id, name+"@") || r.Plugins[id].Name == name {
			ids = append(ids, id)
		}
	}
	switch len(ids) {
	case 0:
		return "", notFound("no plugin %q is installed; `luc plugin list` shows those that are", name)
	case 1:
		return ids[0], nil
	}
	return "", ambiguous(name, ids)
}

func (s Store) projectWishes() wishes { return readWishes(&disk.Tracker{}, s.projectSettings()) }

func (s Store) projectSettings() []string {
	return []string{filepath.Join(s.Workspace, ".claude", "settings.json"), filepath.Join(s.Workspace, ".claude", "settings.local.json")}
}

func (s Store) read() (records, error) { return readRecords(&disk.Tracker{}, s.Home) }

// update changes the records. Their lock also guards the store's folders.
func (s Store) update(change func(records) error) error {
	path, err := disk.Resolve("/", s.UserHome, recordsPath(s.Home))
	if err != nil {
		return err
	}
	// The file is private, since a marketplace's address may hold a password.
	return s.Files.UpdateUnder(0o077, path, func(current []byte) ([]byte, error) {
		r, err := parseRecords(path, current)
		if err == nil {
			err = change(r)
		}
		if err != nil {
			return nil, err
		}
		data, err := json.MarshalIndent(r, "", "  ")
		return append(data, '\n'), err
	})
}

// addCopy moves a tree into a folder of copies, and returns its name there. Of the
// others only the current one stays, which running turns may still use.
func addCopy(tree, copies, current string) (name string, err error) {
	if err := os.MkdirAll(copies, 0o700); err != nil {
		return "", err
	}
	old, _ := os.ReadDir(copies)
	for _, entry := range old {
		if entry.Name() != current {
			_ = os.RemoveAll(filepath.Join(copies, entry.Name())) // the next copy tries again
		}
	}
	name = strings.ToLower(rand.Text()[:10])
	if err = os.Rename(tree, filepath.Join(copies, name)); errors.Is(err, syscall.EXDEV) {
		err = download.Copy(tree, filepath.Join(copies, name), download.Options{Links: true})
	}
	return name, err
}

func refuse(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, format, args...)
}

func notFound(format string, args ...any) error { return api.Errorf(api.CodeNotFound, format, args...) }

func ambiguous(name string, ids []string) error {
	return refuse("%q may mean %s; name one of them", name, strings.Join(ids, " or "))
}
