// Package worktree gives a session a git worktree of its own, and removes that
// again only if nothing would be lost.
package worktree

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	branchPrefix = "luc/"
	branchRefs   = "refs/heads/"
)

// Git is a client's git, as it makes and removes worktrees.
type Git gitcmd.Git

// repository is a locked repository: no other call of this package changes its worktrees
// until release is called.
type repository struct {
	Git
	git.Repository
	release func()
}

// lock waits until no other call works on the repository, because git fails when it meets a worktree that another
// git is making or removing.
func (g Git) lock(ctx context.Context, found git.Repository) (*repository, error) {
	if _, err := gitcmd.Git(g).Program(); err != nil {
		return nil, refuse("a worktree needs git, which is not on PATH; install it")
	}
	dir, err := os.Open(found.Common)
	if err != nil {
		return nil, err
	}
	locked := make(chan struct{})
	go func() {
		defer close(locked)
		// Any other error is a file system without locks, where git's own locks must do.
		for errors.Is(unix.Flock(int(dir.Fd()), unix.LOCK_EX), unix.EINTR) {
		}
	}()
	release := func() {
		<-locked
		dir.Close()
	}
	select {
	case <-locked:
		return &repository{Git: g, Repository: found, release: release}, nil
	case <-ctx.Done():
		go release()
		return nil, ctx.Err()
	}
}

// git returns what a command prints in dir, without the last line's end.
func (r *repository) git(ctx context.Context, dir string, args ...string) (string, error) {
	return gitcmd.Git(r.Git).Run(ctx, dir, args...)
}

// gitOptional is git for the commands that answer "there is none" with exit code 1. It then returns "".
func (r *repository) gitOptional(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := r.git(ctx, dir, args...)
	if f, failed := errors.AsType[*gitcmd.ExitError](err); failed && f.Exit == (tool.Exit{Code: 1}) {
		return "", nil
	}
	return out, err
}

// commit returns the id of the commit that a name stands for, or "" if there is none.
func (r *repository) commit(ctx context.Context, name string) (string, error) {
	return r.gitOptional(ctx, r.Root, "rev-parse", "--quiet", "--verify", name+"^{commit}")
}

func refuse(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, format, args...)
}
