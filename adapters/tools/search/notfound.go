package search

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	maxSuggestions = 3
	// maxLookedAt bounds the paths of the workspace that are compared with a missing one.
	maxLookedAt = 50_000
)

// notFoundError is fs.ErrNotExist, with the paths that may have been meant.
type notFoundError struct {
	path string
	near []string
}

func (e notFoundError) Error() string {
	if len(e.near) == 0 {
		return e.path + " does not exist."
	}
	return e.path + " does not exist. Did you mean " + strings.Join(e.near, " or ") + "?"
}

func (notFoundError) Unwrap() error { return fs.ErrNotExist }

// NotFound returns the error for a path that does not exist. It names similar names in the same
// folder and the same name in other folders of the workspace, but only what a Read could show unasked.
func NotFound(ctx context.Context, env *tool.Env, path string) error {
	candidates := slices.Concat(similarNeighbours(path), namesakes(ctx, env, path))
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(b.sharedNames-a.sharedNames, len(a.path)-len(b.path), strings.Compare(a.path, b.path))
	})
	err := notFoundError{path: path}
	for _, c := range candidates {
		if len(err.near) == maxSuggestions {
			break
		}
		if mayName(env, c.path) {
			err.near = append(err.near, printable(relativeTo(env.Dir, c.path)))
		}
	}
	return err
}

// candidate is a path that may have been meant. That of a folder ends in a slash.
type candidate struct {
	path string
	// sharedNames is how many of its last folders are named like those of the missing path.
	sharedNames int
}

func newCandidate(missing, path string) candidate {
	c := candidate{path: path}
	theirs := filepath.Dir(missing)
	ours := filepath.Dir(filepath.Clean(path))
	for theirs != "/" && filepath.Base(theirs) == filepath.Base(ours) {
		c.sharedNames++
		theirs = filepath.Dir(theirs)
		ours = filepath.Dir(ours)
	}
	return c
}

// mayName reports whether the model may be told of a path, and of the target if it is a link.
func mayName(env *tool.Env, path string) bool {
	path = filepath.Clean(path)
	target, err := disk.Resolve("/", "", path)
	if err != nil || env.Readable == nil {
		return false
	}
	hidden := hiddenPaths{isHidden: env.Hidden}
	return env.Readable(path) && env.Readable(target) && !hidden.hides(path) && !hidden.hides(target)
}

// similarNeighbours finds the names in the missing path's folder that differ from its name
// by letter case, by the extension or by a typo.
func similarNeighbours(missing string) []candidate {
	dir := filepath.Dir(missing)
	wanted := strings.ToLower(filepath.Base(missing))
	neighbours, _ := readDir(dir) // a folder that cannot be listed has nothing to suggest
	stem := func(name string) string { return cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name) }
	var found []candidate
	for _, d := range neighbours {
		name := strings.ToLower(d.Name())
		similar := stem(name) == stem(wanted) || stem(name) == wanted || render.OneTypoApart(name, wanted)
		path := filepath.Join(dir, d.Name())
		if similar && path != missing {
			found = append(found, newCandidate(missing, path+folderMark(entry{path, d.Type()})))
		}
	}
	return found
}

// namesakes finds the missing path's name in the other folders of the workspace.
func namesakes(ctx context.Context, env *tool.Env, missing string) []candidate {
	const maxNamesakes = 1000
	w := newWalker(newReport(env, paging{}), func(entry) bool { return true })
	w.listsDir = w.keep
	var found []candidate
	lookedAt := 0
	for path := range w.files(ctx, env.Workspace, env.Workspace) {
		sameName := strings.EqualFold(filepath.Base(path), filepath.Base(missing))
		if sameName && filepath.Dir(filepath.Clean(path)) != filepath.Dir(missing) {
			found = append(found, newCandidate(missing, path))
		}
		lookedAt++
		if lookedAt == maxLookedAt || len(found) == maxNamesakes {
			break
		}
	}
	return found
}
