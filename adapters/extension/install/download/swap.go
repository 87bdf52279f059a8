package download

import (
	"errors"
	"io/fs"
	"os"
)

// Replace moves the folder next to target, on the same file system. What was at
// target, if anything, ends up at next for the caller to remove. Where the file
// system can exchange two names, there is no moment at which target is missing.
func Replace(next, target string) error {
	if _, err := os.Lstat(target); errors.Is(err, fs.ErrNotExist) {
		return os.Rename(next, target)
	}
	if exchange(next, target) == nil {
		return nil
	}
	aside := next + ".old"
	if err := os.Rename(target, aside); err != nil {
		return err
	}
	if err := os.Rename(next, target); err != nil {
		return errors.Join(err, os.Rename(aside, target))
	}
	return os.Rename(aside, next)
}
