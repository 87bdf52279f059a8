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
	"github.com/luc-harness/luc/engine/session"
)

const (
	// worktreeOwner owns the git commands that make and remove worktrees.
	worktreeOwner = "worktree"
	// worktreeWait bounds the making or removing of a worktree that no client or call waits for.
	worktreeWait = 10 * time.Minute
)

func (s system) git() worktree.Git {
	processes := s.resolver.Processes.For(proc.Owner{Session: worktreeOwner})
	return worktree.Git{Processes: processes, Environ: s.Providers.Environ(), Umask: s.Client.Umask}
}

// Enter returns a session's place in a worktree, which lies outside the repository so
// that no search or build there meets it.
func (s system) Enter(ctx context.Context, from api.Session, name string) (api.SessionUpdated, error) {
	if hazard := s.gitHazard(from.Workspace); hazard != "" {
		return api.SessionUpdated{}, api.Errorf(api.CodeUntrusted,
			"a checkout could run a program that this repository's git configuration names (%s); `luc trust` accepts that", hazard)
	}
	home := from.Home()
	project := fmt.Sprintf("%.60s-%.4x", strings.Trim(filepath.Base(home), "./"), sha256.Sum256([]byte(home)))
	w, err := s.git().Create(ctx, from.Workspace, filepath.Join(s.resolver.Places.Home, "worktrees", project), name, s.Settings.Worktree.Copy)
	if err != nil {
		return api.SessionUpdated{}, err
	}
	w.Stage = ""
	w.From = home
	w.FromCwd = from.Cwd
	if from.Worktree != nil {
		w.FromCwd = from.Worktree.FromCwd
	}
	below, _ := filepath.Rel(from.Workspace, from.Cwd) // both are absolute
	cwd := filepath.Join(w.Path, below)
	if resolved, err := filepath.EvalSymlinks(cwd); err != nil || resolved != cwd || !disk.IsDir(cwd) { // the folder is not committed
		cwd = w.Path
	}
	return api.SessionUpdated{Cwd: cwd, Workspace: w.Path, Worktree: &w}, nil
}

// Leave removes a worktree if nothing would be lost, and says whether it was removed or kept.
func (s system) Leave(ctx context.Context, w api.Worktree) (string, error) {
	if user := s.resolver.Sessions.WorkingIn(w.Path, s.Session.ID); user != "" {
		return fmt.Sprintf("The worktree is kept at %s, on the branch %s, since the session %s is using it.", w.Path, w.Branch, user), nil
	}
	if s.gitHazard(w.Path) != "" {
		return fmt.Sprintf("The worktree is kept at %s, on the branch %s.", w.Path, w.Branch), nil
	}
	kept, err := s.git().Leave(ctx, w)
	if kept == "" && err == nil {
		return "The worktree held no changes, and was removed.", nil
	}
	return kept, err
}

func (s system) LeaveAtEnd(w api.Worktree) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), worktreeWait)
	defer cancel()
	return withDeadline(w.Path, func() (string, error) { return s.Leave(ctx, w) })
}

// restoreWorktree makes a session's worktree anew if it was removed for holding no changes.
// If that fails, the caller finds the directory gone.
func (r *Resolver) restoreWorktree(client session.ClientEnv, s api.Session, options api.TurnOptions) {
	w := s.Worktree
	if w == nil {
		return
	}
	missing, _ := withDeadline(w.Path, func() (bool, error) { // a worktree that does not answer is not missing
		return !exists(w.Path) || worktree.Unfinished(w.Path), nil
	})
	if !missing {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), worktreeWait)
	defer cancel()
	origin := api.Session{Cwd: w.FromCwd, Workspace: w.From}
	if res, err := r.ResolveQuickly(client, origin, options); err == nil {
		_, _ = system{res}.Enter(ctx, origin, w.Name)
	}
}
