package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/api"
)

// Leave removes a worktree and its branch luc/name, if nothing would be lost.
// Otherwise it changes nothing, and kept says what is there and where. No other
// branch is ever removed. A worktree that is gone already is no error.
func (g Git) Leave(ctx context.Context, w api.Worktree) (kept string, err error) {
	found, ok := git.Find(w.Path)
	if ok && found.Root == w.Path { // w.From may be a worktree that has gone
		found, ok = git.Find(found.Identity())
	} else {
		found, ok = git.Find(w.From)
	}
	if !ok {
		return "", refuse("%s is no longer a git repository, so %s is left as it is", w.From, w.Path)
	}
	r, err := g.lock(ctx, found)
	if err != nil {
		return "", err
	}
	defer r.release()
	return r.leave(ctx, w.Path, branchPrefix+w.Name)
}

func (r *repository) leave(ctx context.Context, path, branch string) (kept string, err error) {
	own, others, err := r.list(ctx, path)
	if err != nil {
		return "", err
	}
	var work, tips []string
	if exists(path) {
		gitDir, intact := r.gitDir(path)
		if own == nil || !intact {
			return "", refuse("%s is no longer a worktree of %s, so it is left as it is", path, r.Root)
		}
		work, err = r.uncommitted(ctx, path, gitDir)
		if err != nil {
			return "", err
		}
		tips, err = r.privateCommits(ctx, *own)
		if err != nil {
			return "", err
		}
	}
	if own != nil {
		tips = append(tips, own.head)
		if own.locked {
			work = append(work, "a lock (git worktree unlock lifts it)")
		}
	}
	tip, err := r.commit(ctx, branchRefs+branch)
	if err != nil {
		return "", err
	}
	commits, err := r.commitsOnlyAt(ctx, append(tips, tip), branch, others)
	if err != nil {
		return "", err
	}
	work = appendCount(work, "unmerged commit", commits)
	if len(work) > 0 {
		return describeKept(path, branch, own, work), nil
	}
	if own != nil {
		if _, err := r.git(ctx, r.Root, "worktree", "remove", path); err != nil {
			return "", err
		}
	}
	usedElsewhere := slices.ContainsFunc(others, func(w record) bool { return w.branch == branch })
	if tip != "" && !usedElsewhere {
		_, err = r.git(ctx, r.Root, "branch", "--quiet", "-D", branch)
	}
	return "", err
}

// describeKept tells the user what was kept, and which work was the reason.
func describeKept(path, branch string, own *record, work []string) string {
	var place string
	switch {
	case own == nil:
		place = fmt.Sprintf("The worktree %s is gone, but its branch %s is kept", path, branch)
	case own.branch == branch:
		place = fmt.Sprintf("The worktree %s is kept, on the branch %s", path, branch)
	case own.branch == "":
		place = fmt.Sprintf("The worktree %s is kept, on a detached HEAD at %.12s (it was made on %s)", path, own.head, branch)
	default:
		place = fmt.Sprintf("The worktree %s is kept, on the branch %s (it was made on %s)", path, own.branch, branch)
	}
	if own != nil && !exists(path) {
		place += ", though its folder is missing"
	}
	return place + ". It has " + strings.Join(work, "; ") + "."
}
