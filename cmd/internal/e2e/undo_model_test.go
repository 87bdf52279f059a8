package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// This file is the model that the property test holds undo against. It shares no code with luc,
// and knows only whole trees, as they were before and after each turn.

// treeEntry is a file, a link or a folder. Its zero value says that nothing is there.
type treeEntry struct {
	mode fs.FileMode
	// In a file with textPadding, top is the user's line and rest all that follows it.
	// Any other content, and a link's target, is in top alone.
	top, rest string
	exists    bool
}

// textPadding keeps the user's line of a file apart from the lines that the agent changes.
const textPadding = "\npad 1\npad 2\npad 3\npad 4\n"

func (e treeEntry) isFile() bool { return e.exists && e.mode.IsRegular() }

func (e treeEntry) String() string {
	if !e.exists {
		return "nothing"
	}
	return fmt.Sprintf("%v %.200q", e.mode, e.top+e.rest)
}

// fileTree is a workspace without its .git, by relative path.
type fileTree map[string]treeEntry

func readTree(t *testing.T, root string) fileTree {
	t.Helper()
	found := fileTree{}
	must(t, filepath.Walk(root, func(name string, info fs.FileInfo, err error) error {
		if err != nil || name == root {
			return err
		}
		if info.Name() == ".git" {
			return filepath.SkipDir
		}
		entry := treeEntry{mode: info.Mode(), exists: true}
		if entry.isFile() {
			var content []byte
			content, err = os.ReadFile(name)
			entry.top = string(content)
			firstLine, _, _ := strings.Cut(entry.top, "\n")
			if strings.HasPrefix(entry.top, firstLine+textPadding) {
				entry.rest = entry.top[len(firstLine):]
				entry.top = firstLine
			}
		} else if !info.IsDir() {
			entry.mode = fs.ModeSymlink
			entry.top, err = os.Readlink(name)
		}
		found[name[len(root)+1:]] = entry
		return err
	}))
	return found
}

func (s fileTree) paths() []string { return slices.Sorted(maps.Keys(s)) }

func (s fileTree) writeTo(t *testing.T, root string) {
	t.Helper()
	for _, name := range s.paths() {
		entry := s[name]
		target := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(target), 0o755))
		if entry.isFile() {
			must(t, os.WriteFile(target, []byte(entry.top+entry.rest), entry.mode))
		} else if !entry.mode.IsDir() {
			must(t, os.Symlink(entry.top, target))
		}
	}
}

// asInAPatch leaves out what git's format cannot hold: folders, and all of a mode but whether the owner may execute.
func (s fileTree) asInAPatch() fileTree {
	kept := fileTree{}
	for name, entry := range s {
		if !entry.mode.IsDir() {
			entry.mode &= fs.ModeSymlink | 0o100
			kept[name] = entry
		}
	}
	return kept
}

// changedPaths returns the paths at which two trees differ.
func changedPaths(a, b fileTree) []string {
	all := slices.Concat(a.paths(), b.paths())
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(name string) bool { return a[name] == b[name] })
}

// treeChange is what a turn or an undo did.
type treeChange struct{ before, after fileTree }

type entryChange struct{ before, after treeEntry }

// withoutChanges returns what should be left when changes, the oldest first, are taken out of a tree.
// A path with a conflict is as --force leaves it.
func withoutChanges(present fileTree, changes []treeChange) (left fileTree, conflicts []string) {
	byPath := map[string][]entryChange{}
	for _, change := range changes {
		for _, name := range changedPaths(change.before, change.after) {
			next := entryChange{change.before[name], change.after[name]}
			list := byPath[name]
			if len(list) > 0 && list[len(list)-1].after == next.before { // the user did nothing in between
				next.before = list[len(list)-1].before
				list = list[:len(list)-1]
			}
			if next.before != next.after {
				list = append(list, next)
			}
			byPath[name] = list
		}
	}
	left = maps.Clone(present)
	for name, list := range byPath {
		for _, change := range slices.Backward(list) {
			var clean bool
			left[name], clean = left[name].without(change)
			if !clean {
				left[name] = list[0].before
				conflicts = append(conflicts, name)
				break
			}
		}
	}
	maps.DeleteFunc(left, func(_ string, e treeEntry) bool { return !e.exists })
	for _, name := range left.paths() { // what stays needs its folders
		for folder := path.Dir(name); folder != "." && !left[folder].exists; folder = path.Dir(folder) {
			left[folder] = treeEntry{mode: fs.ModeDir | 0o755, exists: true}
			if present[folder].mode.IsDir() {
				left[folder] = present[folder]
			}
		}
	}
	slices.Sort(conflicts)
	return left, conflicts
}

// without takes one change out of an entry, unless the user has changed the same part.
func (e treeEntry) without(c entryChange) (left treeEntry, clean bool) {
	switch {
	case e == c.after || e == c.before:
		return c.before, true
	case e.mode.IsDir() && c.before.mode.IsDir():
		return e, true
	case e.mode.IsDir() && c.after.mode.IsDir() && !c.before.exists:
		return c.before, true
	case !e.isFile() || !c.before.isFile() || !c.after.isFile():
		return e, false
	}
	var topIsClean, restIsClean bool
	e.mode, _ = partWithout(e.mode, c.before.mode, c.after.mode) // a mode that the user has set stays
	e.top, topIsClean = partWithout(e.top, c.before.top, c.after.top)
	e.rest, restIsClean = partWithout(e.rest, c.before.rest, c.after.rest)
	return e, topIsClean && restIsClean
}

func partWithout[T comparable](present, before, after T) (left T, clean bool) {
	if present == after {
		return before, true
	}
	return present, before == after || present == before
}
