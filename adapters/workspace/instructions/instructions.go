// Package instructions finds what users and projects tell the model in
// AGENTS.md, CLAUDE.md and folders of rules.
package instructions

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/luc-harness/luc/engine/tool"
)

// File is one file of instructions. Its path is resolved, and its text is valid
// UTF-8 with LF.
type File struct{ Path, Text string }

// Loader says where to look. All paths are absolute.
type Loader struct {
	Home string
	// Global are the user's own folders, in order. Each may hold AGENTS.md,
	// CLAUDE.md and rules/.
	Global         []string
	Workspace, Cwd string
	// Readable decides about every file that a project reaches by an import or
	// a link. Nil refuses them all.
	Readable func(resolvedPath string) bool
	// Skipped, if set, picks the files that the settings leave out.
	Skipped func(path string) bool
}

// Set is the instructions of one turn. It is safe for concurrent use.
type Set struct {
	// Files go from general to specific, with imports after their importer. No
	// two have the same path or text.
	Files []File
	// Problems tell the user, in a line each, what was left out and what to do.
	Problems []string

	loader  Loader
	visited map[string]bool // resolved paths
	texts   map[string]bool // the texts of Files, without the space around them
	rules   []rule
}

// Load reads the global folders, and then each folder from the root down to Cwd.
func (l Loader) Load() Set {
	l.Workspace = resolveFolder(l.Workspace)
	l.Cwd = resolveFolder(l.Cwd)
	s := search{Set: Set{loader: l, visited: map[string]bool{}, texts: map[string]bool{}}}
	for _, dir := range l.Global {
		s.addConfigFolder(dir, origin{global: true, base: l.Workspace})
	}
	for _, dir := range foldersBetween("/", l.Cwd) {
		s.addFolder(dir)
	}
	return s.Set
}

// For returns what applies, besides Files, once the file at a resolved path has
// been read or changed: the instructions of the workspace's folders above it,
// and the rules whose paths match it. Calls may repeat each other's results.
func (set Set) For(path string) (files []File, problems []string) {
	s := search{Set: Set{loader: set.loader, visited: maps.Clone(set.visited), texts: maps.Clone(set.texts)}}
	s.addMatchingRules(set.rules, path)
	for _, dir := range foldersBetween(set.loader.Workspace, filepath.Dir(path)) {
		if !tool.Within(set.loader.Cwd, dir) {
			s.addFolder(dir)
			s.addMatchingRules(s.rules, path)
			s.rules = nil
		}
	}
	return s.Files, s.Problems
}

// foldersBetween lists the folders from top down to bottom, or none if bottom is not within top.
func foldersBetween(top, bottom string) (dirs []string) {
	if !filepath.IsAbs(top) || !filepath.IsAbs(bottom) || !tool.Within(bottom, top) {
		return nil
	}
	for ; len(bottom) > len(top); bottom = filepath.Dir(bottom) {
		dirs = append(dirs, bottom)
	}
	dirs = append(dirs, top)
	slices.Reverse(dirs)
	return dirs
}
