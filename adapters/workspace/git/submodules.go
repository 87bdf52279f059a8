package git

import (
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"os"
	"slices"
	"strings"
)

// hashSize returns the size of an object's name, which git takes from no included file.
func hashSize(settings []setting) (int, error) {
	format := "sha1"
	version := ""
	for _, s := range settings {
		switch {
		case s.included:
		case s.is("extensions", "objectformat"):
			format = s.value
		case s.is("core", "repositoryformatversion"):
			version = s.value
		}
	}
	switch {
	case format == "sha1":
		return sha1.Size, nil
	case format == "sha256" && version == "1":
		return sha256.Size, nil
	}
	return 0, errIndex
}

// checkedOutSubmodules checks the submodules that the index lists and that have a work tree.
func (a *audit) checkedOutSubmodules(r Repository, label string, settings []setting) {
	var own index
	size, err := hashSize(settings)
	if err == nil {
		own, err = readIndex(r.Dir, "index", size)
	}
	a.noteUnchecked(label, "index", err)
	paths := own.gitlinks
	if own.shared != "" {
		shared, err := readIndex(r.Dir, own.shared, size)
		a.noteUnchecked(label, "the shared index", err)
		paths = append(paths, shared.gitlinks...)
	}
	for _, path := range paths {
		if !a.countFile() {
			return
		}
		root, err := resolve(r.Root, path)
		if err != nil {
			a.noteUnchecked(label, path, err)
			continue
		}
		if sub, err := openWorkTree(root); err == nil {
			a.repository(sub, a.submoduleLabel(label, path))
		}
	}
}

// storedSubmodules checks the git directories at or below dir/name of submodules that
// are not checked out. They have no Root.
func (a *audit) storedSubmodules(label, dir, name string) {
	path, err := resolve(dir, name)
	if err != nil {
		a.noteUnchecked(label, name, err)
		return
	}
	if !a.countFile() {
		return
	}
	if sub, err := open("", path); err == nil {
		if !slices.ContainsFunc(a.visited, func(r Repository) bool { return r.Dir == sub.Dir }) {
			a.repository(sub, a.submoduleLabel(label, strings.TrimPrefix(name, "modules/")))
		}
		return
	}
	entries, err := os.ReadDir(path)
	a.noteUnchecked(label, name, errors.Unwrap(err))
	for _, e := range entries {
		if !e.Type().IsRegular() {
			a.storedSubmodules(label, dir, name+"/"+e.Name())
		}
	}
}

func (a *audit) submoduleLabel(label, path string) string {
	return label + "submodule " + showName(a.relative(path)) + ": "
}
