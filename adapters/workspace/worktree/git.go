// Package worktree gives a session a git worktree of its own, compares that with a commit,
// commits the session's changes in the user's checkout, and removes the worktree again.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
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

// repository is a work tree, with the git that runs in it.
type repository struct {
	Git
	git.Repository
}

// find returns the repository that an absolute path is in.
func (g Git) find(dir string) (*repository, error) {
	dir, err := disk.Resolve("", "", dir)
	if err != nil {
		return nil, err
	}
	found, ok := git.Find(dir)
	if !ok {
		return nil, refuse("%s is not in a git repository, which a worktree needs; run `git init` and commit first", dir)
	}
	_, err = gitcmd.Git(g).Program()
	if err != nil {
		return nil, refuse("a worktree needs git, which is not on PATH; install it")
	}
	return &repository{g, found}, nil
}

// open returns the repository whose root is dir.
func (g Git) open(dir string) (*repository, error) {
	dir, err := disk.Resolve("", "", dir)
	if err != nil {
		return nil, err
	}
	_, ok := g.rootedAt(dir)
	if !ok {
		return nil, refuse("%s is not the root of a git work tree; it may have been moved or deleted", dir)
	}
	return g.find(dir)
}

// rootedAt returns the repository whose root is dir, if there is one and no link leads there.
func (g Git) rootedAt(dir string) (*repository, bool) {
	found, ok := git.Find(dir)
	resolved, _ := filepath.EvalSymlinks(dir) // "" is no root
	return &repository{g, found}, ok && found.Root == resolved && resolved == dir
}

// git returns what a command prints in the repository's root, without the last line's end.
func (r *repository) git(ctx context.Context, args ...string) (string, error) {
	return r.gitWith(ctx, gitcmd.Options{}, args...)
}

func (r *repository) gitWith(ctx context.Context, options gitcmd.Options, args ...string) (string, error) {
	options.Dir = cmp.Or(options.Dir, r.Root)
	return gitcmd.Git(r.Git).RunWith(ctx, options, args...)
}

// optional is for the commands that answer "there is none" with exit code 1. It then returns "".
func optional(out string, err error) (string, error) {
	failure, failed := errors.AsType[*gitcmd.ExitError](err)
	if failed && failure.Exit == (tool.Exit{Code: 1}) {
		return "", nil
	}
	return out, err
}

// commit returns the id of the commit that a name stands for, or "" if there is none.
func (r *repository) commit(ctx context.Context, name string) (string, error) {
	return optional(r.git(ctx, "rev-parse", "--quiet", "--verify", name+"^{commit}"))
}

// splitNUL returns the records in the output of a command with -z.
func splitNUL(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\x00"), "\x00")
}

// joinNUL returns the input for a command with -z.
func joinNUL(records []string) string {
	if len(records) == 0 {
		return ""
	}
	return strings.Join(records, "\x00") + "\x00"
}

func refuse(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, format, args...)
}
