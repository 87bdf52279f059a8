package worktree

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const maxName = 64

// Create makes the worktree parent/name, on a new branch luc/name that starts at the
// repository's HEAD. Both paths are absolute, and an empty name is replaced by a random name.
//
// A worktree that is there already is returned as it is, with the branch that it is
// on, if any. A branch luc/name that has outlived its worktree is checked out again,
// and so is a worktree whose checkout was cut short.
func (g Git) Create(ctx context.Context, repository, parent, name string) (api.Worktree, error) {
	name = cmp.Or(name, strings.ToLower(rand.Text()[:8]))
	if !isValidName(name) {
		return api.Worktree{}, refuse("%.80q cannot name a worktree; use up to %d letters, digits, - and _, "+
			"with single dots between them, and start with a letter or digit", name, maxName)
	}
	from, err := disk.Resolve("", "", repository)
	if err != nil {
		return api.Worktree{}, err
	}
	parent, err = disk.Resolve("", "", parent)
	if err != nil {
		return api.Worktree{}, err
	}
	if strings.ContainsFunc(parent, unicode.IsControl) {
		return api.Worktree{}, refuse("git cannot list a worktree in %q; use a path without control characters", parent)
	}
	found, ok := git.Find(from)
	if !ok {
		return api.Worktree{}, refuse("a worktree needs a git repository, and %s is in none; run `git init` and commit first", from)
	}
	r, err := g.lock(ctx, found)
	if err != nil {
		return api.Worktree{}, err
	}
	defer r.release()
	w := api.Worktree{Name: name, Path: filepath.Join(parent, name), Branch: branchPrefix + name, From: found.Root}
	if err := r.ensure(ctx, &w); err != nil {
		return api.Worktree{}, err
	}
	return w, nil
}

// isValidName accepts what is safe as a folder's name, a branch's and an argument.
func isValidName(name string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	startsWell := strings.IndexAny(name, alphanumeric) == 0
	onlyAllowed := strings.Trim(name, alphanumeric+"-_.") == ""
	gitRefuses := strings.Contains(name, "..") || strings.HasSuffix(name, ".") || strings.HasSuffix(name, ".lock")
	return len(name) <= maxName && startsWell && onlyAllowed && !gitRefuses
}

// ensure makes the worktree w if need be, and fills in its Branch and Base.
func (r *repository) ensure(ctx context.Context, w *api.Worktree) error {
	head, err := r.commit(ctx, "HEAD")
	if err != nil {
		return err
	}
	if head == "" {
		return refuse("a worktree starts from a commit, and %s has none yet; commit first", r.Root)
	}
	own, _, err := r.list(ctx, w.Path)
	if err != nil {
		return err
	}
	if r.halfMade(*w, own) {
		err = r.setAside(ctx, w.Path, own)
		if err != nil {
			return err
		}
		own = nil
	}
	var tip string
	_, intact := r.gitDir(w.Path)
	switch {
	case !exists(w.Path):
		tip, err = r.add(ctx, *w, head, own)
		if err != nil {
			return err
		}
	case own == nil || !intact:
		return refuse("%s exists and is no worktree of %s; choose another name", w.Path, r.Root)
	case own.lockReason == "initializing":
		return refuse("git was stopped while it made %s, so files are missing; "+
			"choose another name, or run `git worktree remove -ff` on it", w.Path)
	default:
		tip = own.head
		w.Branch = own.branch
	}
	if err := finishCheckout(w.Path); err != nil {
		return err
	}
	if tip == head || tip == "" {
		w.Base = head
		return nil
	}
	base, err := r.gitOptional(ctx, r.Root, "merge-base", head, tip)
	w.Base = cmp.Or(base, tip)
	return err
}

// add checks w out and returns its commit. stale is git's record of an earlier
// worktree in that place, whose folder was deleted.
func (r *repository) add(ctx context.Context, w api.Worktree, head string, stale *record) (tip string, err error) {
	if stale != nil && stale.branch != "" { // the record of a detached HEAD may be all that holds a commit
		if _, err := r.git(ctx, r.Root, "worktree", "remove", w.Path); err != nil {
			return "", err
		}
	}
	tip, err = r.commit(ctx, branchRefs+w.Branch)
	if err != nil {
		return "", err
	}
	resumed := Unfinished(w.Path)
	err = r.markUnfinished(w.Path)
	if err != nil {
		return "", err
	}
	args := []string{"worktree", "add", "--quiet", "--no-checkout", w.Path, w.Branch}
	if tip == "" {
		args = []string{"worktree", "add", "--quiet", "--no-checkout", "-b", w.Branch, w.Path, head}
	}
	// The files come in a step of their own. A `worktree add` that is told to stop goes on to
	// delete them, and might do so while the next daemon is already checking them out again.
	_, err = r.git(ctx, r.Root, args...)
	added := err == nil
	if added {
		_, err = r.git(ctx, w.Path, "reset", "--hard", "--quiet", "--no-recurse-submodules")
	}
	if err == nil {
		return cmp.Or(tip, head), nil
	}

	// Undo what was made, even if the failure was the end of ctx.
	ctx = context.WithoutCancel(ctx)
	if added {
		_, _ = r.git(ctx, r.Root, "worktree", "remove", "--force", w.Path)
	}
	if exists(w.Path) {
		return "", err
	}
	if tip == "" {
		_, _ = r.git(ctx, r.Root, "update-ref", "-d", branchRefs+w.Branch, head)
	}
	if !resumed {
		_ = os.Remove(markerOf(w.Path))
	}
	return "", err
}

// makeParent makes the folder for the worktrees. If that is new and lies inside the work
// tree, a .gitignore keeps it out of the status and of commits.
func (r *repository) makeParent(dir string) error {
	if exists(dir) {
		return nil
	}
	if err := os.MkdirAll(dir, 0o777&^r.Umask); err != nil {
		return err
	}
	if !tool.Within(dir, r.Root) && !tool.Within(dir, r.Identity()) {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o666&^r.Umask)
}
