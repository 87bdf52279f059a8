package worktree

import (
	"context"
	"os"
	"strings"

	"github.com/luc-harness/luc/adapters/workspace/git"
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
	out, err := r.git(ctx, r.Root, "worktree", "list", "--porcelain")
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
	return !os.IsNotExist(err)
}
