// Package worktree gives a session a git worktree of its own, and removes that
// again only if nothing would be lost.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	branchPrefix = "luc/"
	branchRefs   = "refs/heads/"
	maxListing   = 256 << 20
)

// Git runs a client's git. It turns hooks and the file system monitor off. Filters
// do run, since the files of Git LFS need them, so the caller must first see that
// the repository's Programs are trusted.
type Git struct {
	Processes tool.Processes
	Environ   []string
	Umask     fs.FileMode
}

// repository is a locked repository: no other call of this package changes its worktrees
// until release is called.
type repository struct {
	Git
	git.Repository
	program string
	release func()
}

// lock waits until no other call works on the repository, because git fails when it meets a worktree that another
// git is making or removing.
func (g Git) lock(ctx context.Context, found git.Repository) (*repository, error) {
	program, err := proc.LookPath("git", tool.Getenv(g.Environ, "PATH"), "/")
	if err != nil {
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
		return &repository{Git: g, Repository: found, program: program, release: release}, nil
	case <-ctx.Done():
		go release()
		return nil, ctx.Err()
	}
}

// git returns what a command prints in dir, without the last line's end.
func (r *repository) git(ctx context.Context, dir string, args ...string) (string, error) {
	settings := []string{"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=", "-c", "log.showSignature=false"}
	cmd := tool.Command{Path: r.program, Args: append(settings, args...), Dir: dir, Env: r.gitEnviron(), Umask: r.Umask}
	out, stderr, exit, err := proc.Capture(ctx, r.Processes, cmd, maxListing)
	if err == nil && exit != (tool.Exit{}) {
		reason := cmp.Or(strings.Join(strings.Fields(stderr), " "), exit.Signal, "it gave no reason")
		err = &exitError{exit, refuse("git %s failed in %s: %s", args[0], dir, reason)}
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// gitEnviron returns the client's environment without the variables that could lead git to
// another repository. Git then speaks English, asks nothing and takes no lock that it can do without.
func (g Git) gitEnviron() []string {
	dropped := []string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
		"GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_QUARANTINE_PATH", "GIT_CEILING_DIRECTORIES",
	}
	env := slices.DeleteFunc(slices.Clone(g.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(dropped, name)
	})
	env = tool.Setenv(env, "LC_ALL", "C")
	env = tool.Setenv(env, "GIT_TERMINAL_PROMPT", "0")
	return tool.Setenv(env, "GIT_OPTIONAL_LOCKS", "0")
}

// exitError is the error of a git command that ran and failed.
type exitError struct {
	exit tool.Exit
	error
}

func (f *exitError) Unwrap() error { return f.error }

// gitOptional is git for the commands that answer "there is none" with exit code 1. It then returns "".
func (r *repository) gitOptional(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := r.git(ctx, dir, args...)
	if f, failed := errors.AsType[*exitError](err); failed && f.exit == (tool.Exit{Code: 1}) {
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
