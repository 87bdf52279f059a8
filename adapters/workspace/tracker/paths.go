package tracker

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/workspace/index"
	"github.com/luc-harness/luc/adapters/workspace/pathname"
	"github.com/luc-harness/luc/engine/tool"
)

// paths converts the paths of one workspace. Within this package a path is relative to the
// workspace, or absolute outside it, and is not quoted.
type paths struct {
	root     string
	excluded []string
}

func (p paths) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.root, path)
}

func (p paths) relative(absolute string) string {
	if absolute == p.root {
		return index.Root
	}
	return strings.TrimPrefix(absolute, strings.TrimSuffix(p.root, "/")+"/")
}

// barred returns why a path is never read or written, or "".
func (p paths) barred(path string) string {
	for name := range strings.SplitSeq(path, "/") {
		if strings.EqualFold(name, ".git") {
			return "it is git's own"
		}
	}
	isExcluded := slices.ContainsFunc(p.excluded, func(dir string) bool {
		inWorkspaceThere := !filepath.IsAbs(path) && tool.Within(p.root, dir)
		return tool.Within(p.absolute(path), dir) && !inWorkspaceThere
	})
	if isExcluded {
		return "it is luc's own"
	}
	return ""
}

// parse reads a path as api.PathChange has it, and fails for one that is barred.
func (p paths) parse(quoted string) (string, error) {
	path := pathname.Unquote(quoted) // "" is refused below
	if path != filepath.Clean(path) || (!filepath.IsAbs(path) && !filepath.IsLocal(path)) {
		return "", errors.New("it is not a plain path")
	}
	path = p.relative(p.absolute(path))
	why := p.barred(path)
	if why != "" {
		return "", errors.New(why)
	}
	return path, nil
}

// ancestors returns the directories above a path, nearest first, without the workspace itself and /.
func ancestors(path string) []string {
	var dirs []string
	for dir := filepath.Dir(path); dir != index.Root && dir != "/"; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}
