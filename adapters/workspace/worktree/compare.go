package worktree

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/adapters/workspace/pathname"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/workspace"
)

// Compare returns how the work tree whose root is dir differs from a commit, and keeps the content from
// before with put. It writes nothing to the repository.
func (g Git) Compare(
	ctx context.Context, dir, commit string, put func([]byte) (string, error), maxFileBytes int64,
) (workspace.Difference, error) {
	r, err := g.open(dir)
	if err != nil {
		return workspace.Difference{}, err
	}
	c := comparison{keeper: keeper{put: put, maxBytes: maxFileBytes, states: map[string]api.FileState{}}, uncovered: map[string]string{}}
	c.result.Head, err = r.commit(ctx, "HEAD")
	if err != nil {
		return workspace.Difference{}, err
	}
	commit, err = r.resolve(ctx, commit)
	if err != nil {
		return workspace.Difference{}, err
	}
	err = c.compare(ctx, r, commit, "")
	if err != nil {
		return workspace.Difference{}, err
	}
	for _, path := range c.tooLarge {
		c.uncovered[path] = fmt.Sprintf("in the commit it is larger than the limit of %d bytes", maxFileBytes)
	}
	for _, path := range slices.Sorted(maps.Keys(c.uncovered)) {
		c.result.Uncovered = append(c.result.Uncovered, api.Uncovered{Path: path, Why: c.uncovered[path]})
	}
	c.result.Before = c.states
	return c.result, nil
}

// comparison gathers a Difference from a work tree and its submodules.
type comparison struct {
	keeper
	result    workspace.Difference
	uncovered map[string]string
}

// compare adds one repository, whose paths start with prefix.
func (c *comparison) compare(ctx context.Context, r *repository, commit, prefix string) error {
	tree, err := r.treeEntries(ctx, commit)
	if err != nil {
		return err
	}
	index, err := r.indexEntries(ctx, gitcmd.Options{})
	if err != nil {
		return err
	}
	changes, err := r.statusAgainst(ctx, commit, tree, index)
	if err != nil {
		return err
	}
	leftOut, err := r.leftOutBySparseCheckout(ctx, index)
	if err != nil {
		return err
	}
	var differing []string
	for _, change := range changes {
		path, isFolder := strings.CutSuffix(change.path, "/")
		quoted := pathname.Quote(prefix + path)
		switch {
		case change.unstaged == ' ' || leftOut[path] || tree[path].isSubmodule():
		case change.unstaged == '!' && isFolder:
			c.result.IgnoredFolders = append(c.result.IgnoredFolders, quoted)
		case change.unstaged == '!' && !index[path].isFile():
			c.result.IgnoredFiles = append(c.result.IgnoredFiles, quoted)
		case isFolder || change.unstaged == 'T' && exists(filepath.Join(r.Root, path, ".git")):
			c.uncovered[quoted] = "it is a git repository of its own"
		default:
			differing = append(differing, path)
		}
	}
	for path, e := range index {
		switch {
		case e.object == tree[path].object:
		case leftOut[path]:
			c.uncovered[pathname.Quote(prefix+path)] = "it has changed, but the sparse checkout leaves it out"
		case e.isSubmodule() && !tree[path].isSubmodule():
			c.uncovered[pathname.Quote(prefix+path)] = "it is a submodule that was added"
		case !tree[path].isFile() && isFileOrLink(filepath.Join(r.Root, path)): // it may be in an ignored folder
			differing = append(differing, path)
		}
	}
	for _, path := range tree.paths(entry.isSubmodule) {
		err = c.compareSubmodule(ctx, r, prefix, path, tree[path].object, index[path].object)
		if err != nil {
			return err
		}
	}
	return c.keep(ctx, r, tree, prefix, differing)
}

// statusAgainst returns the status as it would be with a commit in the index, and no file hidden from git.
func (r *repository) statusAgainst(ctx context.Context, commit string, tree, index entries) ([]change, error) {
	scratch, err := os.MkdirTemp("", "luc-git-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	options, err := r.indexOf(ctx, commit, scratch)
	if err != nil {
		return nil, err
	}
	hidden := slices.DeleteFunc(index.paths(entry.isUnwatched), func(path string) bool { return !tree[path].isFile() })
	err = r.watch(ctx, options, hidden)
	if err != nil {
		return nil, err
	}
	return r.status(ctx, options, "all")
}

// leftOutBySparseCheckout returns the files that are absent without having been deleted.
func (r *repository) leftOutBySparseCheckout(ctx context.Context, index entries) (map[string]bool, error) {
	absent := map[string]bool{}
	for path, e := range index {
		if e.skipWorktree && !exists(filepath.Join(r.Root, path)) {
			absent[path] = true
		}
	}
	if len(absent) == 0 {
		return absent, nil
	}
	sparse, err := optional(r.git(ctx, "config", "--bool", "core.sparseCheckout"))
	if sparse != "true" {
		clear(absent)
	}
	return absent, err
}

// compareSubmodule adds a submodule that the commit has. staged is what the index has at its path.
func (c *comparison) compareSubmodule(ctx context.Context, r *repository, prefix, path string, before, staged object) error {
	quoted := pathname.Quote(prefix + path)
	root := filepath.Join(r.Root, path)
	sub, filled := r.rootedAt(root)
	switch {
	case !staged.isSubmodule():
		c.uncovered[quoted] = "it is a submodule that was removed"
		return nil
	case !filled && !isEmpty(root):
		c.uncovered[quoted] = "it is a submodule that is not checked out, but has files"
		return nil
	case !filled && staged != before:
		c.uncovered[quoted] = "it is a submodule that was moved to another commit"
		return nil
	case !filled:
		return nil
	}
	head, err := sub.commit(ctx, "HEAD")
	if err != nil {
		return err
	}
	if head != before.id || staged != before {
		c.uncovered[quoted] = "it is a submodule that was moved to another commit"
		known, err := sub.commit(ctx, before.id)
		if known == "" {
			return err
		}
	}
	return c.compare(ctx, sub, before.id, prefix+path+"/")
}

func isFileOrLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && !info.IsDir()
}

// MergeBase returns the commit from which a worktree's changes are measured. That is w.Base,
// unless the worktree has since taken in newer commits of the checkout.
func (g Git) MergeBase(ctx context.Context, w api.Worktree) (string, error) {
	tree, err := g.open(w.Path)
	if err != nil {
		return "", err
	}
	from, ok := g.rootedAt(w.From)
	if !ok || from.Common != tree.Common {
		return w.Base, nil
	}
	ours, err := tree.commit(ctx, "HEAD")
	if err != nil || ours == "" || ours == w.Base {
		return w.Base, err
	}
	theirs, err := from.commit(ctx, "HEAD")
	if err != nil || theirs == "" {
		return w.Base, err
	}
	shared, err := optional(tree.git(ctx, "merge-base", ours, theirs))
	if err != nil || shared == "" || shared == w.Base {
		return w.Base, err
	}
	older, err := optional(tree.git(ctx, "merge-base", shared, w.Base))
	if err != nil || older != w.Base {
		return w.Base, err
	}
	return shared, nil
}
