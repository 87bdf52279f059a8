// Package install installs, checks and packs Luc packages. It never runs a package's code.
package install

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// Store is the packages of one user and one project. Any number of stores may work on the same
// folders at once. The Cwd in the parameters of its methods must be absolute.
type Store struct {
	// Home is luc's folder.
	Home string
	// Workspace is the project's folder.
	Workspace string
	// Staging is the path of a staging.Area.
	Staging string
	// UserHome is what ~ stands for.
	UserHome string
	Files    *disk.Files
	Fetcher  download.Fetcher
	// Load finds the assets in a package's folder.
	Load func(files asset.Files, dir string) asset.Found
}

// List returns the user's packages and then the project's.
func (s Store) List(_ context.Context, where api.Where) (api.Packages, error) {
	list := api.Packages{Packages: []api.Package{}}
	directories, err := s.directories(where.Scope)
	for _, d := range directories {
		unlock := d.records.RLock()
		list.Packages = append(list.Packages, d.list()...)
		unlock()
	}
	return list, err
}

// Inspect describes an installed package. Without a scope, the project's package wins over the user's.
func (s Store) Inspect(_ context.Context, named api.Named) (api.Contents, error) {
	directories, err := s.directories(named.Scope)
	if err != nil {
		return api.Contents{}, err
	}
	for _, d := range slices.Backward(directories) {
		if contents, ok := s.inspect(d, named.Name); ok {
			return contents, nil
		}
	}
	return api.Contents{}, api.Errorf(api.CodeNotFound, "%s is not installed; `luc pkg list` shows what is", named.Name)
}

func (s Store) inspect(d directory, name string) (api.Contents, bool) {
	unlock := d.records.RLock()
	defer unlock()
	found := d.find(name)
	if len(found) == 0 {
		return api.Contents{}, false
	}
	last := found[len(found)-1]
	_, contents := s.describe(last.Dir)
	contents.Package = last
	contents.Installed = true
	return contents, true
}

// Remove removes a package by its module, in any letter case, or by its folder's name.
func (s Store) Remove(_ context.Context, named api.Named) (api.Package, error) {
	d, err := s.directory(named.Scope)
	if err != nil {
		return api.Package{}, err
	}
	notInstalled := api.Errorf(api.CodeNotFound,
		"%s is not installed for the %s; `luc pkg list` shows the modules and their scopes", named.Name, d.scope)
	// Look first, because an update would create the directory.
	unlock := d.records.RLock()
	found := d.find(named.Name)
	unlock()
	if len(found) == 0 {
		return api.Package{}, notInstalled
	}
	err = d.update(func(all *records, work string) error {
		found = d.find(named.Name)
		if len(found) == 0 {
			return notInstalled
		}
		for _, p := range found {
			all.Packages = slices.DeleteFunc(all.Packages, func(r record) bool { return r.folder() == filepath.Base(p.Dir) })
		}
		return discard(found, work)
	})
	if err != nil {
		return api.Package{}, err
	}
	return found[len(found)-1], nil
}

// describe says what the package in dir holds, with paths relative to dir.
func (s Store) describe(dir string) (manifest, api.Contents) {
	m, faults := readManifest(dir)
	contents := api.Contents{
		Package: api.Package{Name: m.Module, Version: m.Version, Description: m.Description},
		Assets:  []api.Asset{}, Diagnostics: []api.Diagnostic{},
	}
	relative := strings.NewReplacer(dir+"/", "", dir, ".").Replace
	found := s.Load(new(disk.Tracker), dir)
	for _, a := range found.Assets {
		a.Source = relative(a.Source)
		a.Runs = relative(a.Runs)
		contents.Assets = append(contents.Assets, a.Asset)
	}
	for _, d := range append(faults, found.Diagnostics...) {
		d.Source = relative(d.Source)
		d.Message = relative(d.Message)
		contents.Diagnostics = append(contents.Diagnostics, d)
	}
	return m, contents
}

func invalid(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, format, args...)
}
