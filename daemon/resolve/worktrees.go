package daemon

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/workspace/worktree"
	"github.com/luc-harness/luc/api"
)

// worktreeOwner owns the git commands that make and remove worktrees.
const worktreeOwner = "worktree"

// worktreeWait bounds the making or removing of a worktree that no client or call waits for.
const worktreeWait = 10 * time.Minute

func (p patron) git() worktree.Git {
	return worktree.Git{Processes: p.caller.processes.For(proc.Owner{Session: worktreeOwner}), Environ: p.terms.setup.Environ(), Umask: p.caller.umask}
}

// enterWorktree returns a session's place in a worktree, which lies outside the
// repository so that no search or build there meets it.
func (p patron) enterWorktree(ctx context.Context, s api.Session, name string) (none api.SessionUpdated, err error) {
	if hazard := p.terms.places.GitHazard(s.Workspace); hazard != "" {
		return none, api.Errorf(api.CodeUntrusted, "a checkout could run a program that this repository's git configuration names (%s); `luc trust` accepts that", hazard)
	}
	home := s.Home()
	parent := filepath.Join(p.caller.own.Home, "worktrees", fmt.Sprintf("%.60s-%.4x", strings.Trim(filepath.Base(home), "./"), sha256.Sum256([]byte(home))))
	w, err := p.git().Create(ctx, s.Workspace, parent, name)
	if err != nil {
		return none, err
	}
	if w.From, w.FromCwd = home, s.Cwd; s.Worktree != nil {
		w.FromCwd = s.Worktree.FromCwd
	}
	below, _ := filepath.Rel(s.Workspace, s.Cwd) // both are absolute
	cwd := filepath.Join(w.Path, below)
	if resolved, err := filepath.EvalSymlinks(cwd); err != nil || resolved != cwd { // it is not committed
		cwd = w.Path
	} else if info, err := os.Stat(cwd); err != nil || !info.IsDir() {
		cwd = w.Path
	}
	return api.SessionUpdated{Cwd: cwd, Workspace: w.Path, Worktree: &w}, nil
}

// restoreWorktree makes a session's anew if it was removed for holding no changes.
// If that fails, the caller finds the directory gone.
func (c *caller) restoreWorktree(s api.Session, options api.TurnOptions) {
	if s.Worktree == nil {
		return
	}
	missing, _ := withDeadline(s.Worktree.Path, func() (bool, error) { // one that does not answer is not missing
		_, err := os.Lstat(s.Worktree.Path)
		return err != nil || worktree.Unfinished(s.Worktree.Path), nil
	})
	if !missing {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), worktreeWait)
	defer cancel()
	origin := api.Session{Cwd: s.Worktree.FromCwd, Workspace: s.Worktree.From}
	if t, err := c.terms(origin, options, false); err == nil {
		_, _ = patron{caller: *c, terms: t}.enterWorktree(ctx, origin, s.Worktree.Name)
	}
}

// leaveWorktree says what became of one.
func (p patron) leaveWorktree(ctx context.Context, w api.Worktree) (string, error) {
	if user := p.caller.sessions.WorkingIn(w.Path, p.session.ID); user != "" {
		return fmt.Sprintf("The worktree is kept at %s, on the branch %s, since the session %s is using it.", w.Path, w.Branch, user), nil
	}
	if hazard := p.terms.places.GitHazard(w.Path); hazard != "" {
		return fmt.Sprintf("The worktree is kept at %s, on the branch %s.", w.Path, w.Branch), nil
	}
	kept, err := p.git().Leave(ctx, w)
	if kept == "" && err == nil {
		kept = "The worktree held no changes, and was removed."
	}
	return kept, err
}

// sessionTrees is the mode.Worktrees of an attendant's session.
type sessionTrees struct{ at *attendant }

func (t sessionTrees) Enter(ctx context.Context, s api.Session, name string) (api.SessionUpdated, error) {
	return t.at.patron().enterWorktree(ctx, s, name)
}

func (t sessionTrees) Leave(ctx context.Context, w api.Worktree) (string, error) {
	return t.at.patron().leaveWorktree(ctx, w)
}
