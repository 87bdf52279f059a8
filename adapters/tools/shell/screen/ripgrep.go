package screen

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/tools/shell/analysis"
)

// ripgrep screens a call of rg. It asks rg itself which files it would read, since
// that depends on ignore files, file types and the user's configuration.
func (s *screener) ripgrep(ctx context.Context, search *analysis.Search) error {
	guarded, err := s.ripgrepGuarded(ctx, search, nil)
	if err != nil || len(guarded) == 0 {
		return err
	}
	var globs []string
	for _, name := range slices.Sorted(maps.Keys(guarded)) {
		globs = append(globs, "--glob=!/"+escapeGlob(name, `\*?[]{} `))
	}
	paths := slices.Concat(slices.Collect(maps.Values(guarded))...)
	if search.At == 0 || len(globs) > maxInserted {
		s.expose(paths)
		return nil
	}
	if !s.globsAreSure(search.Ripgrep, slices.Collect(maps.Keys(guarded))) {
		left, err := s.ripgrepGuarded(ctx, search, globs)
		if err != nil || len(left) > 0 {
			s.expose(paths)
			return err
		}
	}
	if !s.leaveOut(search.At, globs, paths) {
		return nil
	}
	for name := range guarded { // the same text may run in several directories
		for _, dir := range search.Dirs {
			path, err := filepath.EvalSymlinks(joinPath(dir, name))
			if err == nil && !s.env.Hidden(path) {
				s.sameNamed = append(s.sameNamed, path)
			}
		}
	}
	return nil
}

// globsAreSure reports whether globs are certain to leave these names out. A glob cannot
// spell every name, and a glob in the user's configuration may override it.
func (s *screener) globsAreSure(search *analysis.RipgrepSearch, names []string) bool {
	isOdd := func(name string) bool {
		isPlainASCII := !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' })
		return !filepath.IsLocal(name) || filepath.Clean(name) != name || !isPlainASCII
	}
	return s.env.Getenv("RIPGREP_CONFIG_PATH") == "" && !slices.ContainsFunc(search.Roots, isOdd) && !slices.ContainsFunc(names, isOdd)
}

// ripgrepGuarded returns the guarded paths that rg would read if it were also given the
// options in more. The keys are the names that rg matches against globs.
func (s *screener) ripgrepGuarded(ctx context.Context, search *analysis.Search, more []string) (map[string][]string, error) {
	options := search.Ripgrep.Options
	follows := slices.Contains(options, "-L") || slices.Contains(options, "--follow") || s.env.Getenv("RIPGREP_CONFIG_PATH") != ""
	guarded := map[string][]string{}
	for _, dir := range search.Dirs {
		roots := slices.DeleteFunc(slices.Clone(search.Ripgrep.Roots), func(root string) bool { return !disk.IsDir(joinPath(dir, root)) })
		rg, found := s.find(search.Program, dir)
		if !found || len(roots) == 0 || !disk.IsDir(dir) {
			continue
		}
		tree := listedTree{hidden: s.env.Hidden, follows: follows, dirs: map[string]listedPath{}}
		for _, root := range roots {
			tree.dirs[strings.TrimRight(root, "/")] = listedPath{path: resolved(joinPath(dir, root))}
		}
		args := slices.Concat([]string{"--files", "--null", "--color=never", "--path-separator=/"}, options, more, []string{"--"}, roots)
		err := rg.run(ctx, args, "", 0, func(name string) {
			file := tree.judge(name, false)
			if file.guarded == "" {
				return
			}
			name = strings.TrimPrefix(strings.TrimPrefix(file.guarded, "./"), dir+"/")
			if !slices.Contains(guarded[name], file.path) {
				guarded[name] = append(guarded[name], file.path)
			}
		})
		// 1 is for no files. After 2, the search itself fails in the same places.
		err = ignoreExitUpTo(2, err)
		if err != nil {
			return nil, err
		}
	}
	return guarded, nil
}

// listedTree judges the names that rg lists, and looks at each directory only once.
type listedTree struct {
	hidden  func(path string) bool
	follows bool
	// dirs holds the directories judged so far, at first the roots. A key has no slash at its end.
	dirs map[string]listedPath
}

// listedPath is the verdict on a name that rg lists.
type listedPath struct {
	// path is resolved. If anything on the way to the name is guarded, path is the highest such thing.
	path string
	// guarded is how rg spells the guarded path, or "" if there is none.
	guarded string
}

func (t *listedTree) judge(name string, isDir bool) listedPath {
	parent, base := filepath.Split(name)
	parent = strings.TrimRight(parent, "/")
	above, known := t.dirs[parent]
	if !known && parent != "" {
		above = t.judge(parent, true)
		t.dirs[parent] = above
	}
	if above.guarded != "" {
		return above
	}
	path := joinPath(above.path, base)
	if t.follows {
		_, err := os.Readlink(path)
		if err == nil {
			path = resolved(path)
		}
	}
	switch {
	case !t.hidden(path):
		return listedPath{path: path}
	case isDir:
		return listedPath{path + "/", name}
	}
	return listedPath{path, name}
}

// resolved returns a path without links, or as it is if it has gone.
func resolved(path string) string {
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return filepath.Clean(path)
	}
	return real
}
