package resolve

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/workspace/worktree"
	"github.com/luc-harness/luc/api"
)

const (
	// worktreeOwner owns the git commands that make and remove worktrees.
	worktreeOwner = "worktree"
	// worktreeWait bounds the making or removing of a worktree that no client or call waits for.
	worktreeWait = 10 * time.Minute
)

func (res *Resolved) worktreeGit() worktree.Git {
	processes := res.resolver.Processes.For(proc.Owner{Session: worktreeOwner})
	return worktree.Git{Processes: processes, Environ: res.Providers.Environ(), Umask: res.Client.Umask}
}

// WorktreesDir holds all worktrees. It lies outside the repositories, so that no search or build there meets one.
func (r *Resolver) WorktreesDir() string { return filepath.Join(r.Places.Home, "worktrees") }

// worktreesOf returns the folder of a workspace's worktrees.
func (r *Resolver) worktreesOf(home string) string {
	project := fmt.Sprintf("%.60s-%.4x", strings.Trim(filepath.Base(home), "./"), sha256.Sum256([]byte(home)))
	return filepath.Join(r.WorktreesDir(), project)
}

// checkGit refuses a repository whose git configuration names a program that the user has not accepted.
func (res *Resolved) checkGit(dir string) error {
	if hazard := res.gitHazard(dir); hazard != "" {
		return api.Errorf(api.CodeUntrusted,
			"git could run a program that this repository's git configuration names (%s); `luc trust` accepts that", hazard)
	}
	return nil
}

// Enter returns a session's place in a worktree, which it makes if need be.
func (s system) Enter(ctx context.Context, from api.Session, name string) (api.SessionUpdated, error) {
	if err := s.checkGit(from.Workspace); err != nil {
		return api.SessionUpdated{}, err
	}
	w, err := s.worktreeGit().Create(ctx, from.Workspace, s.resolver.worktreesOf(from.Home()), name, s.Settings.Worktree.Copy)
	if err != nil {
		return api.SessionUpdated{}, err
	}
	if s.Settings.Worktree.Setup == "" {
		w.Stage = ""
	}
	place := placeIn(w, from)
	resolved, err := filepath.EvalSymlinks(place.Cwd)
	if err != nil || resolved != place.Cwd || !disk.IsDir(place.Cwd) { // the folder is not committed
		place.Cwd = w.Path
	}
	return place, nil
}

// ReserveWorktree returns the resolved session's place in a new worktree, which has no files yet.
// It passes over the paths that taken reports.
func (res *Resolved) ReserveWorktree(ctx context.Context, name string, taken func(path string) bool) (api.SessionUpdated, error) {
	from := res.Session
	if err := res.checkGit(from.Workspace); err != nil {
		return api.SessionUpdated{}, err
	}
	git := res.worktreeGit()
	for {
		w, err := git.Reserve(ctx, from.Workspace, res.resolver.worktreesOf(from.Home()), name)
		if err != nil {
			return api.SessionUpdated{}, err
		}
		if !taken(w.Path) {
			w.Stage = api.StageReserved
			return placeIn(w, from), nil
		}
		// It stays reserved until the end, so that the next try gets another name.
		defer git.Remove(context.WithoutCancel(ctx), w) //nolint:errcheck // gc removes what is left
	}
}

// FindCommit returns the id of the commit that a branch, tag or other ref names in the resolved session's repository.
func (res *Resolved) FindCommit(ctx context.Context, ref string) (string, error) {
	if err := res.checkGit(res.Session.Workspace); err != nil {
		return "", err
	}
	return res.worktreeGit().FindCommit(ctx, res.Session.Workspace, ref)
}

// placeIn returns the place in a worktree that is like a session's place now.
func placeIn(w api.Worktree, from api.Session) api.SessionUpdated {
	w.From = from.Home()
	w.FromCwd = from.Cwd
	if from.Worktree != nil {
		w.FromCwd = from.Worktree.FromCwd
	}
	below, _ := filepath.Rel(from.Workspace, from.Cwd) // both are absolute
	return api.SessionUpdated{Cwd: filepath.Join(w.Path, below), Workspace: w.Path, Worktree: &w}
}

// Leave removes a worktree if nothing would be lost, and says whether it was removed or kept.
func (s system) Leave(ctx context.Context, w api.Worktree) (string, error) {
	kept, err := s.RemoveIfEmpty(ctx, w)
	if kept == "" && err == nil {
		return "The worktree held no changes, and was removed.", nil
	}
	return kept, err
}

// RemoveIfEmpty removes a worktree if nothing would be lost. Otherwise kept says why it stays.
func (res *Resolved) RemoveIfEmpty(ctx context.Context, w api.Worktree) (kept string, err error) {
	if user := res.resolver.Sessions.WorkingIn(w.Path, res.Session.ID); user != "" {
		return fmt.Sprintf("The worktree is kept at %s, on the branch %s, since the session %s is using it.", w.Path, w.Branch, user), nil
	}
	if res.gitHazard(w.Path) != "" {
		return fmt.Sprintf("The worktree is kept at %s, on the branch %s.", w.Path, w.Branch), nil
	}
	kept, err = res.worktreeGit().Leave(ctx, w)
	if kept == "" {
		res.resolver.Trackers.Forget(w.Path)
	}
	return kept, err
}

func (s system) LeaveAtEnd(w api.Worktree) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), worktreeWait)
	defer cancel()
	return withDeadline(w.Path, func() (string, error) { return s.Leave(ctx, w) })
}

// awaitsCheckout reports whether a session's worktree has no files, which its next turn then makes.
func awaitsCheckout(s api.Session) bool {
	w := s.Worktree
	return w != nil && (w.Stage == api.StageReserved || w.Discarded() || worktree.Missing(*w))
}
