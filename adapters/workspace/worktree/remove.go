package worktree

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/api"
)

// Remove removes a worktree whatever it holds, with its reservation, git's record and the branch luc/name, unless
// another worktree is on that branch. A crash leaves the whole worktree or nothing at its path, and a repeat does the rest.
func (g Git) Remove(ctx context.Context, w api.Worktree) error {
	var err error
	r, ok := g.owner(w)
	switch {
	case ok:
		err = r.removeOwn(ctx, w.Path, branchPrefix+w.Name)
	case !exists(w.Path) || Unfinished(w.Path) || isOrphan(w.Path):
		err = errors.Join(moveToTrash(w.Path), removeFile(markerOf(w.Path)))
	default:
		err = refuse("%s is no longer a git worktree, so it is left as it is", w.Path)
	}
	if err != nil {
		return err
	}
	return emptyTrash(w.Path)
}

// owner returns the repository that a worktree belongs to, unless that has gone.
func (g Git) owner(w api.Worktree) (*repository, bool) {
	if filepath.IsAbs(w.From) {
		from, ok := g.rootedAt(w.From)
		if ok && from.Root != w.Path {
			return from, true
		}
	}
	tree, ok := g.rootedAt(w.Path) // w.From may be a worktree that has gone
	if !ok {
		return nil, false
	}
	found, ok := git.Find(tree.Identity())
	return &repository{g, found}, ok
}

// isOrphan reports whether a folder is a worktree of a repository that has gone.
func isOrphan(path string) bool {
	pointer, _ := disk.Load(filepath.Join(path, ".git")) // "" points nowhere
	gitDir, ok := strings.CutPrefix(strings.TrimSpace(string(pointer)), "gitdir: ")
	if !filepath.IsAbs(gitDir) {
		gitDir = filepath.Join(path, gitDir)
	}
	return ok && filepath.Base(filepath.Dir(gitDir)) == "worktrees" && !exists(gitDir)
}

func (r *repository) removeOwn(ctx context.Context, path, branch string) error {
	lock, err := r.lockPlace(ctx, path)
	if err != nil {
		return err
	}
	defer lock.Close()
	own, others, err := r.list(ctx, path)
	if err != nil {
		return err
	}
	_, intact := r.gitDir(path)
	_, isRepository := r.rootedAt(path)
	halfMade := Unfinished(path) && (own != nil || !isRepository)
	if exists(path) && !halfMade && (own == nil || !intact) {
		return r.notAWorktree(path)
	}
	return r.remove(ctx, path, branch, own, others)
}

func (r *repository) notAWorktree(path string) error {
	return refuse("%s is no longer a worktree of %s, so it is left as it is", path, r.Root)
}

// remove moves a worktree to the trash, and removes what git knows of it. The caller holds the lock.
func (r *repository) remove(ctx context.Context, path, branch string, own *record, others []record) error {
	tip, err := r.commit(ctx, branchRefs+branch)
	if err != nil {
		return err
	}
	err = moveToTrash(path)
	if err != nil {
		return err
	}
	if own != nil {
		_, err = r.git(ctx, "worktree", "remove", "--force", "--force", path)
		if err != nil {
			return err
		}
	}
	usedElsewhere := slices.ContainsFunc(others, func(w record) bool { return w.branch == branch })
	if tip != "" && !usedElsewhere {
		_, err = r.git(ctx, "branch", "--quiet", "-D", branch)
		if err != nil {
			return err
		}
	}
	return removeFile(markerOf(path))
}

// moveToTrash renames a worktree, and what its checkout has left beside it.
func moveToTrash(path string) error {
	for _, from := range append(foldersSetAside(path), beside(path, stagingSuffix), path) {
		err := os.Rename(from, beside(path, trashSuffix+rand.Text()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// emptyTrash deletes the trash of a worktree, and the project's folder if that is then empty.
func emptyTrash(path string) error {
	for _, trash := range allBeside(path, trashSuffix) {
		err := removeAll(trash)
		if err != nil {
			return err
		}
	}
	_ = unix.Rmdir(filepath.Dir(path)) // it fails if other worktrees are there
	return nil
}

// Sweep deletes what removals that were cut short have left in root/PROJECT, and the folders of projects without a worktree.
func Sweep(root string) error {
	var failures []error
	for _, project := range subfolders(root) {
		entries, _ := os.ReadDir(project) // it may have gone meanwhile
		for _, item := range entries {
			if strings.HasPrefix(item.Name(), ".") && strings.Contains(item.Name(), trashSuffix) {
				failures = append(failures, removeAll(filepath.Join(project, item.Name())))
			}
		}
		_ = unix.Rmdir(project) // it fails if worktrees are there
	}
	return errors.Join(failures...)
}

// removeAll is os.RemoveAll, also for folders that are read-only.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, item fs.DirEntry, err error) error {
		if err == nil && item.IsDir() {
			_ = os.Chmod(name, 0o700) // the removal reports what stays
		}
		return nil
	})
	return os.RemoveAll(path)
}
