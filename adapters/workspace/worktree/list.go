package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/api"
)

// record is what `git worktree list` says about a worktree. branch is empty on a detached
// HEAD, and head on a branch without a commit.
type record struct {
	path, head, branch string
	locked             bool
	lockReason         string
}

// list returns the linked worktree at path, if there is one, and all the others.
func (r *repository) list(ctx context.Context, path string) (own *record, others []record, err error) {
	out, err := r.git(ctx, "worktree", "list", "--porcelain")
	if err != nil {
		return nil, nil, err
	}
	for i, w := range parseList(out) {
		if w.path == path && i > 0 { // the first is the main work tree
			own = &w
		} else {
			others = append(others, w)
		}
	}
	return own, others, nil
}

func parseList(text string) (all []record) {
	for paragraph := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
		var w record
		for line := range strings.SplitSeq(paragraph, "\n") {
			key, value, _ := strings.Cut(line, " ")
			switch {
			case key == "worktree":
				w.path = value
			case key == "HEAD" && strings.Trim(value, "0") != "":
				w.head = value
			case key == "branch":
				w.branch = strings.TrimPrefix(value, branchRefs)
			case key == "locked":
				w.locked = true
				w.lockReason = value
			}
		}
		all = append(all, w)
	}
	return all
}

// gitDir returns the git directory of a linked worktree of r. A listed folder
// without its .git would pass for part of the repository around it.
func (r *repository) gitDir(path string) (dir string, ok bool) {
	found, ok := git.Find(path)
	return found.Dir, ok && found.Root == path && found.Common == r.Common && found.Dir != r.Common
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !os.IsNotExist(err) && !errors.Is(err, unix.ENOTDIR)
}

// isEmpty reports whether a path is an empty folder, or nothing.
func isEmpty(path string) bool {
	entries, err := os.ReadDir(path)
	return len(entries) == 0 && (err == nil || !exists(path))
}

// List returns the worktrees and reservations in root/PROJECT/NAME. From is empty if it cannot be told,
// and is the main work tree for one that was made from another worktree.
func List(root string) []api.Worktree {
	var all []api.Worktree
	for _, project := range subfolders(root) {
		entries, _ := os.ReadDir(project) // what cannot be read cannot be offered
		for _, item := range entries {
			name, isMarker := markedName(item.Name())
			path := filepath.Join(project, name)
			if isMarker && !exists(path) || item.IsDir() && isValidName(item.Name()) {
				all = append(all, describe(path))
			}
		}
	}
	return all
}

func describe(path string) api.Worktree {
	w := api.Worktree{Name: filepath.Base(path), Path: path, Branch: branchPrefix + filepath.Base(path)}
	found, ok := git.Find(path)
	if ok && found.Root == path && found.Identity() != path {
		w.From = found.Identity()
		w.Branch = cmp.Or(found.Branch(), w.Branch)
	}
	if Unfinished(path) {
		from, _ := os.ReadFile(markerOf(path))
		w.From = cmp.Or(w.From, string(from))
		w.Stage = api.StageReserved
	}
	return w
}

// subfolders returns the resolved paths of the folders in dir.
func subfolders(dir string) (folders []string) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir) // what was read before an error holds
	for _, item := range entries {
		if item.IsDir() {
			folders = append(folders, filepath.Join(dir, item.Name()))
		}
	}
	return folders
}
