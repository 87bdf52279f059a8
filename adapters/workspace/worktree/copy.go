package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/adapters/workspace/gitignore"
	"github.com/luc-harness/luc/adapters/workspace/pathname"
	"github.com/luc-harness/luc/engine/tool"
)

const includeFile = ".worktreeinclude"

// copyIgnored copies the ignored files of source that match the patterns or its .worktreeinclude,
// and marks them as saved. Each is written at the path staging and then moved.
func (r *repository) copyIgnored(ctx context.Context, source *repository, patterns []string, staging string) error {
	included, err := disk.Load(filepath.Join(source.Root, includeFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s in %s cannot be read: %w", includeFile, source.Root, err)
	}
	var rules *gitignore.Rules
	rules = rules.With("/", []byte(strings.Join(patterns, "\n"))).With("/", included)
	if rules == nil {
		return nil
	}
	ignored, err := source.ignoredPaths(ctx, r)
	if err != nil {
		return err
	}
	c := copier{
		from: source.Root, to: r.Root, staging: staging, rules: rules,
		chosen: map[string]bool{}, folders: map[string]bool{".": true},
	}
	err = removeAll(staging)
	for _, path := range ignored {
		if err == nil {
			err = c.visit(ctx, path, c.matchesAbove(path))
		}
	}
	if err == nil {
		err = c.restrictFolders()
	}
	if err != nil {
		return fmt.Errorf("an ignored file could not be copied; mend it, or take it out of worktree.copy and %s: %w", includeFile, err)
	}
	if len(c.chosen) == 0 {
		return nil
	}
	holdings, err := r.holdings(ctx, "")
	if err != nil {
		return err
	}
	holdings = slices.DeleteFunc(holdings, func(h holding) bool { return !c.isCopy(h) })
	return r.writeMark(copied, savedState{Holdings: holdings})
}

// ignoredPaths returns the ignored files, and the folders with nothing else, also in the submodules that are filled in target.
func (r *repository) ignoredPaths(ctx context.Context, target *repository) ([]string, error) {
	changes, err := r.status(ctx, gitcmd.Options{}, "all")
	if err != nil {
		return nil, err
	}
	index, err := target.indexEntries(ctx, gitcmd.Options{})
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, change := range changes {
		_, tracked := index[change.path]
		if change.staged == '!' && !tracked {
			paths = append(paths, filepath.Clean(change.path))
		}
	}
	for _, name := range index.paths(entry.isSubmodule) {
		from, inSource := r.rootedAt(filepath.Join(r.Root, name))
		to, inTarget := r.rootedAt(filepath.Join(target.Root, name))
		if !inSource || !inTarget {
			continue
		}
		inner, err := from.ignoredPaths(ctx, to)
		if err != nil {
			return nil, err
		}
		for _, path := range inner {
			paths = append(paths, filepath.Join(name, path))
		}
	}
	return paths, nil
}

// copier copies from one work tree to another. Its paths are relative to both.
type copier struct {
	from, to, staging string
	rules             *gitignore.Rules
	// chosen has the paths that match. folders says of each folder that was needed whether the target has it.
	chosen, folders map[string]bool
	// made has the new folders, outer ones first.
	made []string
}

func (c *copier) matchesAbove(path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if c.rules.Ignores("/"+dir, true) {
			return true
		}
	}
	return false
}

// visit copies what matches at or below an ignored path. matched says that a folder above it matches.
func (c *copier) visit(ctx context.Context, path string, matched bool) error {
	source := filepath.Join(c.from, path)
	holdsWorktrees := tool.Within(source, filepath.Dir(c.to)) && !tool.Within(c.from, filepath.Dir(c.to))
	if ctx.Err() != nil || holdsWorktrees || strings.EqualFold(filepath.Base(path), ".git") {
		return ctx.Err()
	}
	info, err := os.Lstat(source)
	if err != nil {
		return nil // it has gone meanwhile
	}
	matched = matched || c.rules.Ignores("/"+path, info.IsDir())
	if !info.IsDir() {
		if !matched {
			return nil
		}
		return c.copy(path, info)
	}
	children, err := os.ReadDir(source)
	if matched && err == nil {
		_, err = c.makeFolder(path)
	}
	if matched && err != nil {
		return err
	}
	for _, child := range children {
		name := filepath.Join(path, child.Name())
		if matched || child.IsDir() || c.rules.Ignores("/"+name, false) {
			err = c.visit(ctx, name, matched)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// copy copies a file or link, unless something is in its place or in that of a folder above it.
func (c *copier) copy(path string, info fs.FileInfo) error {
	isLink := info.Mode()&fs.ModeSymlink != 0
	if !isLink && !info.Mode().IsRegular() {
		return nil
	}
	ok, err := c.makeFolder(filepath.Dir(path))
	if !ok || err != nil {
		return err
	}
	c.chosen[path] = true
	source := filepath.Join(c.from, path)
	target := filepath.Join(c.to, path)
	if exists(target) {
		return nil
	}
	if isLink {
		destination, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return os.Symlink(destination, target)
	}
	err = copyFile(source, c.staging)
	if err != nil {
		return err
	}
	return os.Rename(c.staging, target)
}

// makeFolder reports false if a file or a link is in the way.
func (c *copier) makeFolder(dir string) (bool, error) {
	ok, known := c.folders[dir]
	if known {
		return ok, nil
	}
	ok, err := c.makeFolder(filepath.Dir(dir))
	if !ok || err != nil {
		return false, err
	}
	target := filepath.Join(c.to, dir)
	info, err := os.Lstat(target)
	if err == nil {
		c.folders[dir] = info.IsDir()
		return info.IsDir(), nil
	}
	c.folders[dir] = true
	c.made = append(c.made, dir)
	return true, os.Mkdir(target, 0o700)
}

// restrictFolders gives the new folders their modes, which may forbid writing.
func (c *copier) restrictFolders() error {
	for _, dir := range slices.Backward(c.made) {
		info, err := os.Lstat(filepath.Join(c.from, dir))
		if err == nil {
			err = os.Chmod(filepath.Join(c.to, dir), info.Mode().Perm())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isCopy tells the copies from what someone has saved in a worktree whose making was cut short.
func (c *copier) isCopy(h holding) bool {
	path, isFolder := strings.CutSuffix(pathname.Unquote(h.Path), "/")
	if isFolder {
		return h.Kind == ignoredPath && c.folders[path]
	}
	return c.chosen[path] && h.State == fingerprint(filepath.Join(c.from, path))
}

// copyFile makes a new file with the content, the permissions and the time of another, which is not a link.
func copyFile(from, to string) error {
	source, err := os.OpenFile(from, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return cmp.Or(err, target.Chmod(info.Mode().Perm()), target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
