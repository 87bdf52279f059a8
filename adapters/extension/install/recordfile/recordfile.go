// Package recordfile changes the JSON file in which an installer records what it has installed.
// The file's lock also guards the installed folders beside it.
package recordfile

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/luc-harness/luc/adapters/system/disk"
)

// File is a JSON file that holds a T.
type File[T any] struct {
	// Path is resolved. Update refuses a symbolic link that has appeared in it since.
	Path  string
	Umask fs.FileMode
	Files *disk.Files
	// Parse decodes the file's content, which is nil if there is no file yet.
	Parse func(path string, data []byte) (T, error)
}

// Update calls change under the exclusive lock, and saves the records unless change fails.
func (f File[T]) Update(change func(records *T) error) error {
	unlock := f.lockFolder(syscall.LOCK_EX)
	defer unlock()
	return f.Files.UpdateUnder(f.Umask, f.Path, func(current []byte) ([]byte, error) {
		records, err := f.Parse(f.Path, current)
		if err != nil {
			return nil, err
		}
		if err := change(&records); err != nil {
			return nil, err
		}
		data, err := json.MarshalIndent(records, "", "  ")
		return append(data, '\n'), err
	})
}

// RLock keeps updates out until unlock is called.
func (f File[T]) RLock() (unlock func()) { return f.lockFolder(syscall.LOCK_SH) }

// lockFolder keeps out the daemons of other homes, which may share a project's folder. If the folder
// is missing, or its file system has no such locks, updates still take turns through disk.Files.
func (f File[T]) lockFolder(how int) (unlock func()) {
	dir, err := os.OpenFile(filepath.Dir(f.Path), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return func() {}
	}
	for {
		if err := syscall.Flock(int(dir.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return func() { dir.Close() }
		}
	}
}
