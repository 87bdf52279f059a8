package plugin

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/tool"
)

// copyFolder copies a plugin that lies within a folder, such as its marketplace's.
// Plugins share files by linking to other places in there, so such a link is
// replaced by what it points to.
func copyFolder(from, within, dir string) error {
	root, err := filepath.EvalSymlinks(from)
	if err != nil {
		return notFound("there is no folder %s", from)
	}
	within, err = filepath.EvalSymlinks(within)
	if err != nil || !tool.Within(root, within) {
		return invalid("%s is a link that leads out of its marketplace; put a copy in its place", from)
	}
	shared := map[string]string{} // The targets of the links that are replaced, by name.
	err = download.Copy(root, dir, download.Options{Links: true, Skip: func(name string) bool {
		target, err := filepath.EvalSymlinks(filepath.Join(root, name))
		if err == nil && tool.Within(target, within) && !tool.Within(target, root) && !tool.Within(root, target) {
			shared[name] = target
		}
		return isLeftover(name) || shared[name] != ""
	}})
	if err != nil {
		return err
	}
	var size treeSize
	for _, name := range sortedKeys(shared) {
		if err := size.add(shared[name]); err != nil {
			return err
		}
		if err := copyShared(shared[name], filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// isLeftover recognises what git, Python and Claude Code leave in a plugin's folder.
func isLeftover(name string) bool {
	return slices.Contains([]string{".git", "__pycache__", ".in_use", ".orphaned_at"}, filepath.Base(name))
}

func copyShared(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return download.Copy(from, to, download.Options{Links: true, Skip: isLeftover})
	}
	data, err := disk.Load(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, info.Mode().Perm()&0o755|0o600)
}

// treeSize adds up what is copied through links, so that many links to one folder cannot fill the disk.
type treeSize struct{ bytes, entries int64 }

func (t *treeSize) add(path string) error {
	return filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil {
			t.bytes += info.Size()
		}
		t.entries++
		if t.entries > download.MaxEntries || t.bytes > download.MaxBytes {
			return invalid("what the plugin links to is over the limit of %d files or %d MiB", download.MaxEntries, download.MaxBytes>>20)
		}
		return nil
	})
}
