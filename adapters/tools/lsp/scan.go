package lsp

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// maxEntries bounds a look at a workspace.
const maxEntries = 200_000

// The protocol's kinds of change to a file.
const created, changed, deleted = 1, 2, 3

// tree is the state of a workspace's files that matter to a server.
type tree struct {
	stamps map[string]stamp
	// partial says that the workspace has more than maxEntries.
	partial bool
}

// stamp differs after any change to a file.
type stamp struct {
	inode   uint64
	size    int64
	changed unix.Timespec
}

// scan looks at the files that are wanted. It enters no link, hidden folder or
// folder of installed packages.
func scan(ctx context.Context, root string, wanted func(path string) bool) (tree, error) {
	t, entries := tree{stamps: map[string]stamp{}}, 0
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if entries++; entries > maxEntries {
			t.partial = true
			return fs.SkipAll
		}
		if err != nil || path == root {
			return nil // what cannot be read has nothing to show
		}
		var stat unix.Stat_t
		switch name := entry.Name(); {
		case entry.IsDir() && (strings.HasPrefix(name, ".") || name == "node_modules" || name == "site-packages" || name == "__pycache__"):
			return fs.SkipDir
		case entry.IsDir():
			return context.Cause(ctx)
		case entry.Type().IsRegular() && wanted(path) && unix.Lstat(path, &stat) == nil:
			t.stamps[path] = stamp{stat.Ino, stat.Size, stat.Ctim}
		}
		return nil
	})
	return t, err
}

// since returns the kind of change for each file that has had one.
func (t tree) since(before tree) map[string]int {
	changes := map[string]int{}
	for path, now := range t.stamps {
		if was, existed := before.stamps[path]; !existed {
			changes[path] = created
		} else if was != now {
			changes[path] = changed
		}
	}
	for path := range before.stamps {
		var stat unix.Stat_t
		if _, exists := t.stamps[path]; !exists && (!t.partial || unix.Lstat(path, &stat) != nil) {
			changes[path] = deleted
		}
	}
	return changes
}
