package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/luc-harness/luc/api/render"
)

// git runs git for what comes before a session: checking a folder, and cloning. It never runs in
// a place where a model has worked, and never asks anyone.
type git struct {
	environ []string
	flags   []string
	// secret is left out of errors.
	secret string
}

func newGit() git {
	// These are set while a git hook runs, and would point every command at the hook's repository.
	ofHook := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}
	own := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(ofHook, name)
	})
	giveUpWhenStalled := []string{"GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=300"}
	return git{environ: slices.Concat(giveUpWhenStalled, own, []string{"GIT_TERMINAL_PROMPT=0"})}
}

// run returns what a command prints, without the last line's end.
func (g git) run(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(g.flags, []string{"-C", dir}, args)...)
	cmd.Env = g.environ
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // without a terminal, ssh cannot ask either
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // a shared connection of ssh may keep the pipes open
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return strings.TrimSuffix(string(out), "\n"), nil
	}
	message := cmp.Or(strings.TrimSpace(stderr.String()), err.Error())
	if g.secret != "" {
		message = strings.ReplaceAll(message, g.secret, "[redacted]")
	}
	return "", fmt.Errorf("git %s: %s", args[0], render.Shorten(message, 2000))
}

// commit returns the id of the commit that a ref names.
func (g git) commit(ctx context.Context, dir, ref string) (string, error) {
	return g.run(ctx, dir, "rev-parse", "--quiet", "--verify", ref+"^{commit}")
}

// origin is where a task's dir lies in its repository, and the commit that the task starts from.
type origin struct{ root, below, commit string }

func (g git) originOf(ctx context.Context, task Task) (origin, error) {
	info, err := os.Stat(task.Dir)
	if err != nil || !info.IsDir() {
		return origin{}, fmt.Errorf("there is no folder %s; a relative dir starts at the batch file's folder", task.Dir)
	}
	place, err := g.run(ctx, task.Dir, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return origin{}, fmt.Errorf("%s must be in a git repository with a commit; run `git init` and commit first (%w)", task.Dir, err)
	}
	var found origin
	found.root, found.below, _ = strings.Cut(place, "\n")
	found.commit, err = g.commit(ctx, task.Dir, cmp.Or(task.Ref, "HEAD"))
	switch {
	case err != nil && task.Ref != "":
		return origin{}, fmt.Errorf("%s has no branch, tag or commit %q; correct ref, or fetch it first", found.root, task.Ref)
	case err != nil:
		return origin{}, fmt.Errorf("%s has no commit to start a task from; commit your files first", found.root)
	case found.below == "":
		return found, nil
	}
	if _, err := g.run(ctx, found.root, "cat-file", "-e", found.commit+":"+found.below); err != nil {
		return origin{}, fmt.Errorf("a task starts from a commit, and %s is not in it; commit that folder first", task.Dir)
	}
	return found, nil
}

// CheckDirs refuses the tasks whose dir cannot be given a worktree.
func CheckDirs(ctx context.Context, tasks []Task) error {
	g := newGit()
	checked := map[[2]string]error{}
	var bad problems
	for _, task := range tasks {
		if task.Dir == "" || bad.full() {
			continue
		}
		key := [2]string{task.Dir, task.Ref}
		if _, known := checked[key]; !known {
			_, checked[key] = g.originOf(ctx, task)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if checked[key] != nil {
			bad.add(task.line, checked[key])
		}
	}
	if len(bad) > 0 {
		return refuse("nothing was started, since the batch file cannot be used:\n%v", errors.Join(bad...))
	}
	return nil
}

// clone makes a clone of a task's repo or dir below parent, at the task's commit, unless it is there
// already. It returns the folder in which the task is to work.
func (g git) clone(ctx context.Context, task Task, parent string) (cwd string, err error) {
	from := origin{root: task.Repo}
	if task.Dir != "" {
		from, err = g.originOf(ctx, task)
		if err != nil {
			return "", err
		}
	}
	clone := filepath.Join(parent, projectName(from.root))
	cwd = filepath.Join(clone, from.below)
	if _, err := os.Stat(clone); err == nil {
		return cwd, nil
	}
	// A clone gets its name when it is whole. The git of a batch that was killed may still be filling another.
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(parent, ".partial")
	if err != nil {
		return "", err
	}
	remote := task.login.passTo(g, task.Repo)
	_, err = remote.run(ctx, parent, "clone", "--quiet", "--no-checkout", "--origin", "origin", "--", from.root, partial)
	if err == nil && from.commit == "" {
		from.commit, err = remote.findInClone(ctx, partial, task.Ref)
	}
	if err == nil {
		_, err = remote.run(ctx, partial, "checkout", "--quiet", "--detach", from.commit)
	}
	if err != nil {
		return "", err
	}
	return cwd, os.Rename(partial, clone)
}

// findInClone returns the commit of a ref. It fetches one that a clone lacks, such as refs/pull/1/head.
func (g git) findInClone(ctx context.Context, clone, ref string) (string, error) {
	if ref == "" {
		id, err := g.commit(ctx, clone, "HEAD")
		if err != nil {
			return "", errors.New("the repository has no commit on its default branch; give the task a ref")
		}
		return id, nil
	}
	for _, name := range []string{ref, "origin/" + ref} {
		if id, err := g.commit(ctx, clone, name); err == nil {
			return id, nil
		}
	}
	if _, err := g.run(ctx, clone, "fetch", "--quiet", "--", "origin", ref); err != nil {
		return "", fmt.Errorf("the repository has no branch, tag or commit %q (%w)", ref, err)
	}
	return g.commit(ctx, clone, "FETCH_HEAD")
}

// projectName returns the name of a clone's folder, which the board shows.
func projectName(repo string) string {
	name := strings.TrimSuffix(filepath.Base(strings.ReplaceAll(repo, ":", "/")), ".git")
	if !isValidID(name) {
		return "repository"
	}
	return name
}
