package worktree

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/engine/workspace"
)

// CheckCommit says why Commit could not commit some paths in the work tree whose root is dir.
func (g Git) CheckCommit(ctx context.Context, dir string, paths []string) error {
	r, err := g.open(dir)
	if err != nil {
		return err
	}
	plain, err := plainPaths(paths)
	if err != nil {
		return err
	}
	state, err := r.readCommitState(ctx)
	if err != nil {
		return err
	}
	return r.checkCommit(ctx, state, plain)
}

// Commit commits exactly these contents on top of HEAD, as the user and with the user's hooks, and leaves the work tree and
// the rest of the index as they are. It passes over ignored files. If HEAD has it all already, it returns HEAD.
func (g Git) Commit(ctx context.Context, dir string, files []workspace.Version, message string) (id string, err error) {
	r, err := g.open(dir)
	if err != nil {
		return "", err
	}
	versions := map[string]workspace.Version{}
	for _, file := range files {
		plain, err := plainPaths([]string{file.Path})
		if err != nil {
			return "", err
		}
		versions[plain[0]] = file
	}
	lock, err := lockFile(ctx, r.Root)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	request := digestOf(versions, message)
	state, err := r.finishPending(ctx)
	if err != nil || state.note.Request == request {
		return state.head, err
	}
	err = r.checkCommit(ctx, state, slices.Sorted(maps.Keys(versions)))
	if err != nil {
		return "", err
	}
	commitErr := r.commitVersions(ctx, state, versions, message, request)
	state, err = r.finishPending(context.WithoutCancel(ctx))
	if commitErr != nil && state.note.Request != request {
		return "", commitErr
	}
	return state.head, err
}

func (r *repository) checkCommit(ctx context.Context, s commitState, paths []string) error {
	operations := r.inProgress()
	switch {
	case len(operations) == 0:
	case operations[0].file == "index.lock":
		lock := filepath.Join(r.Dir, "index.lock")
		return refuse("a git command is running in %s; wait for it, or delete %s if there is none", r.Root, lock)
	default:
		return refuse("a %s is in progress in %s; finish or abort it first", operations[0].name, r.Root)
	}
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		_, err := r.git(ctx, "var", role)
		_, failed := errors.AsType[*gitcmd.ExitError](err)
		if failed {
			return refuse("git does not know who you are in %s; set user.name and user.email with `git config`", r.Root)
		}
		if err != nil {
			return err
		}
	}
	var staged []string
	for _, path := range paths {
		sub := cmp.Or(s.tree.submoduleAbove(path), s.index.submoduleAbove(path))
		if sub != "" {
			return refuse("%q is inside the submodule %q, which needs a commit of its own; apply without committing", path, sub)
		}
		_, lags := slices.BinarySearch(s.behind, path)
		if s.index[path].unmerged || s.index[path].object != s.tree[path].object && !lags {
			staged = append(staged, path)
		}
	}
	if len(staged) > 0 {
		return refuse("%s has staged changes in %s; commit them, or unstage them with `git restore --staged`",
			r.Root, appendCount(nil, "file", staged)[0])
	}
	return nil
}

// commitVersions runs `git commit` on a scratch index, unless there is nothing to commit.
func (r *repository) commitVersions(
	ctx context.Context, s commitState, versions map[string]workspace.Version, message, request string,
) error {
	scratch, err := os.MkdirTemp("", "luc-git-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	options, err := r.indexOf(ctx, s.head, scratch)
	if err != nil {
		return err
	}
	err = r.stage(ctx, options, s, versions, filepath.Join(scratch, "files"))
	if err != nil {
		return err
	}
	staged, err := r.indexEntries(ctx, options)
	if err != nil || maps.EqualFunc(staged, s.tree, func(a, b entry) bool { return a.object == b.object }) {
		return err
	}
	author, err := r.git(ctx, "var", "GIT_AUTHOR_IDENT")
	if err != nil {
		return err
	}
	_, date, _ := strings.Cut(author, "> ")
	head, err := r.commit(ctx, "HEAD")
	if err != nil {
		return err
	}
	if head != s.head { // the scratch index would take that commit back
		return refuse("another commit was made in %s meanwhile; try again", r.Root)
	}
	err = r.writeNote(commitNote{Request: request, Parent: s.head, AuthorDate: date})
	if err != nil {
		return err
	}
	asUser := gitcmd.Options{Index: options.Index, Input: message, AsUser: true}
	_, err = r.gitWith(ctx, asUser, "commit", "--quiet", "--date=@"+date, "--file=-")
	return err
}
