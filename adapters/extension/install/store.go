// Package install installs, checks and packs Luc packages. It runs nothing of theirs.
package install

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// Store is the packages of one user and one project. Any number may work on the same
// folders at once. Its methods take a Where whose Cwd is absolute.
type Store struct {
	// Home is luc's folder and Workspace the project's. Staging is a download.Staging.
	Home, Workspace, Staging string
	Files                    *disk.Files
	Fetcher                  download.Fetcher
	// UserHome is what ~ stands for.
	UserHome string
	// Load finds the assets in a package's folder.
	Load func(files asset.Files, dir string) asset.Found
}

// List returns the user's packages and then the project's.
func (s Store) List(_ context.Context, where api.Where) (api.Packages, error) {
	list := api.Packages{Packages: []api.Package{}}
	shelves, err := s.shelves(where.Scope)
	for _, sh := range shelves {
		unlock := sh.lock(syscall.LOCK_SH)
		list.Packages = append(list.Packages, sh.list()...)
		unlock()
	}
	return list, err
}

// Inspect describes an installed package. Without a scope, the project's comes first.
func (s Store) Inspect(_ context.Context, named api.Named) (api.Contents, error) {
	shelves, err := s.shelves(named.Scope)
	if err != nil {
		return api.Contents{}, err
	}
	for _, sh := range slices.Backward(shelves) {
		if contents, ok := s.inspect(sh, named.Name); ok {
			return contents, nil
		}
	}
	return api.Contents{}, api.Errorf(api.CodeNotFound, "%s is not installed; `luc pkg list` shows what is", named.Name)
}

func (s Store) inspect(sh shelf, name string) (api.Contents, bool) {
	defer sh.lock(syscall.LOCK_SH)()
	found := sh.find(name)
	if len(found) == 0 {
		return api.Contents{}, false
	}
	last := found[len(found)-1]
	_, contents := s.describe(last.Dir)
	contents.Package, contents.Installed = last, true
	return contents, true
}

// Remove removes a package by its module, in any letter case, or by its folder's name.
func (s Store) Remove(_ context.Context, named api.Named) (removed api.Package, err error) {
	sh, err := s.shelf(named.Scope)
	if err != nil {
		return removed, err
	}
	absent := api.Errorf(api.CodeNotFound, "%s is not installed for the %s; `luc pkg list` shows the modules and their scopes", named.Name, sh.scope)
	unlock := sh.lock(syscall.LOCK_SH)
	found := sh.find(named.Name)
	if unlock(); len(found) == 0 { // a change would make the shelf
		return removed, absent
	}
	err = sh.change(func(work string, records []record) ([]record, error) {
		if found = sh.find(named.Name); len(found) == 0 {
			return nil, absent
		}
		removed = found[len(found)-1]
		return slices.DeleteFunc(records, func(r record) bool {
			return slices.ContainsFunc(found, func(p api.Package) bool { return filepath.Base(p.Dir) == r.folder() })
		}), discard(found, work)
	})
	return removed, err
}

// shelves returns those of a scope, or all. In the user's home folder, the two are one.
func (s Store) shelves(scope api.InstallScope) ([]shelf, error) {
	first, err := s.shelf(scope)
	if err != nil {
		return nil, err
	}
	if project, err := s.shelf(api.ForProject); scope == "" && err == nil && project.dir != first.dir {
		return []shelf{first, project}, nil
	}
	return []shelf{first}, nil
}

// describe says what the package in dir holds, with paths that start from there.
func (s Store) describe(dir string) (identity, api.Contents) {
	id, faults := readIdentity(dir)
	contents := api.Contents{
		Package: api.Package{Name: id.Module, Version: id.Version, Description: id.Description},
		Assets:  []api.Asset{}, Diagnostics: []api.Diagnostic{},
	}
	relative := strings.NewReplacer(dir+"/", "", dir, ".").Replace
	found := s.Load(new(disk.Tracker), dir)
	for _, a := range found.Assets {
		a.Source, a.Runs = relative(a.Source), relative(a.Runs)
		contents.Assets = append(contents.Assets, a.Asset)
	}
	for _, d := range append(faults, found.Diagnostics...) {
		d.Source, d.Message = relative(d.Source), relative(d.Message)
		contents.Diagnostics = append(contents.Diagnostics, d)
	}
	return id, contents
}

func invalid(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, format, args...)
}
