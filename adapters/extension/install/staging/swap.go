package staging

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/luc-harness/luc/adapters/extension/install/download"
)

// MoveTo moves the tree's files to dir, which must not exist. To another file system they are copied.
func (t *Tree) MoveTo(dir string) error {
	err := os.Rename(t.Dir, dir)
	if errors.Is(err, syscall.EXDEV) {
		return download.Copy(t.Dir, dir, download.Options{Links: true})
	}
	return err
}

// Swap moves the folder next to target, on the same file system. Whatever was at target ends up
// at next, for the caller to remove. Where the file system can exchange two names, there is no
// moment at which target is missing.
func Swap(next, target string) error {
	if _, err := os.Lstat(target); errors.Is(err, fs.ErrNotExist) {
		return os.Rename(next, target)
	}
	if exchange(next, target) == nil {
		return nil
	}
	old := next + ".old"
	if err := os.Rename(target, old); err != nil {
		return err
	}
	if err := os.Rename(next, target); err != nil {
		return errors.Join(err, os.Rename(old, target))
	}
	return os.Rename(old, next)
}
