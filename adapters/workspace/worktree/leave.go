package worktree

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/luc-harness/luc/api"
)

// Leave removes a worktree and its branch luc/name, if nothing would be lost. What a Mark covers is not lost.
// Otherwise it changes nothing, and kept says what is there and where. No other
// branch is ever removed. A worktree that is gone already is no error.
func (g Git) Leave(ctx context.Context, w api.Worktree) (kept string, err error) {
	r, ok := g.owner(w)
	if !ok {
		return "", refuse("%s is no longer a git repository, so %s is left as it is", cmp.Or(w.From, "its checkout"), w.Path)
	}
	kept, err = r.leave(ctx, w.Path, branchPrefix+w.Name)
	if kept != "" || err != nil {
		return kept, err
	}
	return "", emptyTrash(w.Path)
}

func (r *repository) leave(ctx context.Context, path, branch string) (kept string, err error) {
	lock, err := r.lockPlace(ctx, path)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	own, others, err := r.list(ctx, path)
	if err != nil {
		return "", err
	}
	var work, tips, saved []string
	if exists(path) {
		_, intact := r.gitDir(path)
		if own == nil || !intact {
			return "", r.notAWorktree(path)
		}
		tree, _ := r.rootedAt(path)
		marks := tree.readMarks()
		work, err = tree.unsaved(ctx, marks)
		if err != nil {
			return "", err
		}
		tips, err = tree.privateCommits(ctx, own.head)
		if err != nil {
			return "", err
		}
		for _, mark := range marks {
			saved = append(saved, mark.Head)
		}
	}
	work = appendCount(work, "half-made folder", foldersSetAside(path))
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
	for _, other := range others {
		saved = append(saved, other.head)
	}
	commits, err := r.commitsOnlyAt(ctx, append(tips, tip), branch, saved)
	if err != nil {
		return "", err
	}
	work = appendCount(work, "unmerged commit", commits)
	if len(work) > 0 {
		return describeKept(path, branch, own, work), nil
	}
	return "", r.remove(ctx, path, branch, own, others)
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
