package worktree

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	maxName      = 64
	alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

// Create makes the worktree parent/name, on a new branch luc/name that starts at the
// repository's HEAD. Both paths are absolute, and an empty name is replaced by a random name.
//
// A worktree that is there already is returned as it is, with the branch that it is
// on, if any. A branch luc/name that has outlived its worktree is checked out again,
// and so is a worktree whose checkout was cut short.
// Stage is api.StageCheckedOut if this call made the worktree. copyPatterns is as in CheckOut.
func (g Git) Create(ctx context.Context, repository, parent, name string, copyPatterns []string) (api.Worktree, error) {
	name = cmp.Or(name, randomName())
	if !isValidName(name) {
		return api.Worktree{}, refuse("%.80q cannot name a worktree; use up to %d letters, digits, - and _, "+
			"with single dots between them, and start with a letter or digit", name, maxName)
	}
	r, parent, err := g.findWithParent(repository, parent)
	if err != nil {
		return api.Worktree{}, err
	}
	head, err := r.startingCommit(ctx)
	if err != nil {
		return api.Worktree{}, err
	}
	w := r.worktreeIn(parent, name, head)
	tip, err := r.ensure(ctx, &w, copyPatterns)
	if err != nil {
		return api.Worktree{}, err
	}
	if tip == head || tip == "" {
		return w, nil
	}
	base, err := optional(r.git(ctx, "merge-base", head, tip))
	w.Base = cmp.Or(base, tip)
	return w, err
}

// CheckOut makes a worktree that was reserved, cut short or removed, and leaves a whole one as it is. It
// fills the submodules that the checkout has, and copies the ignored files that match copyPatterns or
// the checkout's .worktreeinclude.
func (g Git) CheckOut(ctx context.Context, w api.Worktree, copyPatterns []string) error {
	r, err := g.open(w.From)
	if err != nil {
		return err
	}
	w.Branch = cmp.Or(w.Branch, branchPrefix+w.Name)
	_, err = r.ensure(ctx, &w, copyPatterns)
	return err
}

// findWithParent returns a repository, and the resolved path of the folder for its worktrees.
func (g Git) findWithParent(dir, parent string) (*repository, string, error) {
	parent, err := disk.Resolve("", "", parent)
	if err != nil {
		return nil, "", err
	}
	if strings.ContainsFunc(parent, unicode.IsControl) {
		return nil, "", refuse("git cannot list a worktree in %q; use a path without control characters", parent)
	}
	r, err := g.find(dir)
	return r, parent, err
}

func (r *repository) startingCommit(ctx context.Context) (string, error) {
	head, err := r.commit(ctx, "HEAD")
	if err == nil && head == "" {
		err = refuse("%s has no commit to start a worktree from; commit your files first", r.Root)
	}
	return head, err
}

func (r *repository) worktreeIn(parent, name, base string) api.Worktree {
	return api.Worktree{Name: name, Path: filepath.Join(parent, name), Branch: branchPrefix + name, Base: base, From: r.Root}
}

func randomName() string { return strings.ToLower(rand.Text()[:8]) }

// isValidName accepts what is safe as a folder's name, a branch's and an argument.
func isValidName(name string) bool {
	startsWell := strings.IndexAny(name, alphanumeric) == 0
	onlyAllowed := strings.Trim(name, alphanumeric+"-_.") == ""
	gitRefuses := strings.Contains(name, "..") || strings.HasSuffix(name, ".") || strings.HasSuffix(name, ".lock")
	return len(name) <= maxName && startsWell && onlyAllowed && !gitRefuses
}

// checkout is the making of one worktree.
type checkout struct {
	// tip is the commit that the worktree is at.
	tip string
	// added says that git's record is new and no file is there yet, and newBranch that the branch is new.
	added, newBranch bool
	// reserved says that the marker was there before.
	reserved bool
	// marker is the locked marker, or nil if the worktree is whole.
	marker io.Closer
}

// ensure makes the worktree w if need be, fills in its Branch and Stage, and returns its commit.
func (r *repository) ensure(ctx context.Context, w *api.Worktree, copyPatterns []string) (tip string, err error) {
	c, err := r.register(ctx, w)
	if err != nil || c.marker == nil {
		return c.tip, err
	}
	defer c.marker.Close()
	if c.added {
		// The files come in a step of their own. A `worktree add` that is told to stop goes on to
		// delete them, and might do so while the next daemon is already checking them out again.
		_, err = r.gitWith(ctx, gitcmd.Options{Dir: w.Path}, "reset", "--hard", "--quiet", "--no-recurse-submodules")
		if err != nil {
			return "", errors.Join(err, r.unregister(context.WithoutCancel(ctx), *w, c))
		}
	}
	tree, err := r.open(w.Path)
	if err != nil {
		return "", err
	}
	staging := beside(w.Path, stagingSuffix)
	err = tree.fillSubmodules(ctx, r, staging)
	if err != nil {
		return "", err
	}
	err = tree.copyIgnored(ctx, r, copyPatterns, staging)
	if err != nil {
		return "", err
	}
	w.Stage = api.StageCheckedOut
	return c.tip, finishCheckout(w.Path)
}

// register does git's bookkeeping for a worktree, which is the only part of a checkout that holds the repository's lock.
func (r *repository) register(ctx context.Context, w *api.Worktree) (c checkout, err error) {
	lock, err := r.lockPlace(ctx, w.Path)
	if err != nil {
		return c, err
	}
	defer lock.Close()
	c.reserved = Unfinished(w.Path)
	own, _, err := r.list(ctx, w.Path)
	if err != nil {
		return c, err
	}
	if r.halfMade(*w, own) {
		c.reserved = true
		err = r.setAside(ctx, w.Path, own)
		if err != nil {
			return c, err
		}
		own = nil
	}
	_, intact := r.gitDir(w.Path)
	switch {
	case !exists(w.Path):
		err = r.add(ctx, *w, own, &c)
	case own == nil || !intact:
		err = refuse("%s exists and is no worktree of %s; choose another name", w.Path, r.Root)
	case own.lockReason == "initializing":
		err = refuse("git was stopped while it made %s, so files are missing; "+
			"choose another name, or run `git worktree remove -ff` on it", w.Path)
	default:
		c.tip = own.head
		w.Branch = own.branch
	}
	if err == nil && Unfinished(w.Path) {
		c.marker, err = lockFile(ctx, markerOf(w.Path))
	}
	return c, err
}

// add makes git's record of w, and its empty folder. stale is the record of an earlier
// worktree in that place, whose folder was deleted.
func (r *repository) add(ctx context.Context, w api.Worktree, stale *record, c *checkout) error {
	if stale != nil && stale.branch != "" { // the record of a detached HEAD may be all that holds a commit
		_, err := r.git(ctx, "worktree", "remove", w.Path)
		if err != nil {
			return err
		}
	}
	tip, err := r.commit(ctx, branchRefs+w.Branch)
	if err != nil {
		return err
	}
	err = r.markUnfinished(w.Path)
	if err != nil {
		return err
	}
	c.tip = cmp.Or(tip, w.Base)
	c.newBranch = tip == ""
	args := []string{"worktree", "add", "--quiet", "--no-checkout", w.Path, w.Branch}
	if c.newBranch {
		args = []string{"worktree", "add", "--quiet", "--no-checkout", "-b", w.Branch, w.Path, w.Base}
	}
	_, err = r.git(ctx, args...)
	if err != nil {
		r.undoAdd(context.WithoutCancel(ctx), w, *c)
		return err
	}
	c.added = true
	return nil
}

// unregister takes back a checkout that has failed.
func (r *repository) unregister(ctx context.Context, w api.Worktree, c checkout) error {
	lock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	_, err = r.git(ctx, "worktree", "remove", "--force", w.Path)
	r.undoAdd(ctx, w, c)
	return err
}

// undoAdd removes the branch and the marker that add has made, unless the folder is there.
func (r *repository) undoAdd(ctx context.Context, w api.Worktree, c checkout) {
	if exists(w.Path) {
		return
	}
	if c.newBranch {
		_, _ = r.git(ctx, "update-ref", "-d", branchRefs+w.Branch, w.Base)
	}
	if !c.reserved {
		_ = os.Remove(markerOf(w.Path))
	}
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
