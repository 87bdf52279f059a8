package lsp

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// maxEntries is how many files and folders a scan looks at.
const maxEntries = 200_000

// These are the protocol's kinds of change to a file.
const (
	created = 1
	changed = 2
	deleted = 3
)

// fileScan is the state of those files in a workspace that matter to a server.
type fileScan struct {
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

// scan records the state of the wanted files below root. It follows no links.
func scan(ctx context.Context, root string, wanted func(path string) bool) (fileScan, error) {
	files := fileScan{stamps: map[string]stamp{}}
	entries := 0
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		entries++
		if entries > maxEntries {
			files.partial = true
			return fs.SkipAll
		}
		if err != nil || path == root {
			return nil // What cannot be read is of no use to a server.
		}
		if entry.IsDir() {
			if isSkippedDir(entry.Name()) {
				return fs.SkipDir
			}
			return context.Cause(ctx)
		}
		var stat unix.Stat_t
		if entry.Type().IsRegular() && wanted(path) && unix.Lstat(path, &stat) == nil {
			files.stamps[path] = stamp{stat.Ino, stat.Size, stat.Ctim}
		}
		return nil
	})
	return files, err
}

// isSkippedDir reports whether a folder is hidden, or holds installed packages or caches.
func isSkippedDir(name string) bool {
	return strings.HasPrefix(name, ".") || name == "node_modules" || name == "site-packages" || name == "__pycache__"
}

// changesSince returns the kind of change for each file that has changed.
func (s fileScan) changesSince(before fileScan) map[string]int {
	changes := map[string]int{}
	for path, now := range s.stamps {
		if was, existed := before.stamps[path]; !existed {
			changes[path] = created
		} else if was != now {
			changes[path] = changed
		}
	}
	for path := range before.stamps {
		if _, seen := s.stamps[path]; seen {
			continue
		}
		// A partial scan may have stopped before it reached the file.
		var stat unix.Stat_t
		if !s.partial || unix.Lstat(path, &stat) != nil {
			changes[path] = deleted
		}
	}
	return changes
}
