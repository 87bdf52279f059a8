package resolve

import (
	"context"

	"github.com/luc-harness/luc/adapters/workspace/worktree"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/workspace"
	engine "github.com/luc-harness/luc/engine/worktree"
)

// Worktree returns a worktree as the engine uses it.
func (res *Resolved) Worktree(w api.Worktree) engine.Worktree {
	return engine.Worktree{
		Worktree: w,
		Git:      res.WorktreeGit(),
		Own:      res.checkpointsAt(w.Path),
		Checkout: res.checkpointsAt(w.From),
		Locks:    &res.resolver.checkouts,
		Setup:    res.Settings.Worktree.Setup,
	}
}

// WorktreeGit returns the client's git, as the engine uses it for worktrees.
func (res *Resolved) WorktreeGit() engine.Git { return checkedGit{res} }

// checkedGit runs git only where its configuration names no program that the user has not accepted.
type checkedGit struct{ res *Resolved }

// inRepository calls fn with git, if that may run in dir.
func inRepository[R any](g checkedGit, dir string, fn func(worktree.Git) (R, error)) (R, error) {
	if err := g.res.checkGit(dir); err != nil {
		var none R
		return none, err
	}
	return fn(g.res.worktreeGit())
}

func (g checkedGit) run(dir string, fn func(worktree.Git) error) error {
	if err := g.res.checkGit(dir); err != nil {
		return err
	}
	return fn(g.res.worktreeGit())
}

func (g checkedGit) Missing(w api.Worktree) bool { return worktree.Missing(w) }

func (g checkedGit) CheckOut(ctx context.Context, w api.Worktree) error {
	g.res.resolver.Trackers.Forget(w.Path)
	return g.run(w.From, func(git worktree.Git) error { return git.CheckOut(ctx, w, g.res.Settings.Worktree.Copy) })
}

func (g checkedGit) Remove(ctx context.Context, w api.Worktree) error {
	g.res.resolver.Trackers.Forget(w.Path)
	return g.run(w.From, func(git worktree.Git) error { return git.Remove(ctx, w) })
}

func (g checkedGit) Leave(ctx context.Context, w api.Worktree) (string, error) {
	return inRepository(g, w.From, func(git worktree.Git) (string, error) { return git.Leave(ctx, w) })
}

func (g checkedGit) MergeBase(ctx context.Context, w api.Worktree) (string, error) {
	return inRepository(g, w.Path, func(git worktree.Git) (string, error) { return git.MergeBase(ctx, w) })
}

func (g checkedGit) Compare(ctx context.Context, dir, commit string) (workspace.Difference, error) {
	return inRepository(g, dir, func(git worktree.Git) (workspace.Difference, error) {
		return git.Compare(ctx, dir, commit, g.res.resolver.Contents.Put, int64(g.res.Settings.Checkpoints.MaxFileBytes))
	})
}

func (g checkedGit) StatesAt(ctx context.Context, dir, commit string, paths []string) (map[string]api.FileState, error) {
	return inRepository(g, dir, func(git worktree.Git) (map[string]api.FileState, error) {
		return git.StatesAt(ctx, dir, commit, paths, g.res.resolver.Contents.Put)
	})
}

func (g checkedGit) CheckCommit(ctx context.Context, dir string, paths []string) error {
	return g.run(dir, func(git worktree.Git) error { return git.CheckCommit(ctx, dir, paths) })
}

func (g checkedGit) Commit(ctx context.Context, dir string, files []workspace.Version, message string) (string, error) {
	return inRepository(g, dir, func(git worktree.Git) (string, error) { return git.Commit(ctx, dir, files, message) })
}

func (g checkedGit) MarkPrepared(ctx context.Context, w api.Worktree) error {
	return g.run(w.Path, func(git worktree.Git) error { return git.MarkSaved(ctx, w, worktree.Prepared) })
}

func (g checkedGit) MarkApplied(ctx context.Context, w api.Worktree, applied bool) error {
	if !applied {
		return g.res.worktreeGit().Unmark(w, worktree.Applied)
	}
	return g.run(w.Path, func(git worktree.Git) error { return git.MarkSaved(ctx, w, worktree.Applied) })
}
