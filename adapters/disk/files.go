package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Files changes files, one change at a time for each. A daemon has one.
type Files struct {
	mu    sync.Mutex
	locks map[string]*pathLock
	// hardLinked is held, after the path's lock, for any file with several names.
	hardLinked sync.Mutex
}

type pathLock struct {
	sync.Mutex
	users int // guarded by Files.mu
}

// NewFiles returns a Files that holds no locks.
func NewFiles() *Files {
	return &Files{locks: map[string]*pathLock{}}
}

// Update replaces the content of the file at a resolved path with what change
// makes of it. A nil slice stands for no file, both ways. If change fails or
// returns the same content, nothing is written. The path may have been approved,
// so a link that has appeared in it since is ErrRelinked, and is not followed.
//
// change runs under the file's lock. It must not modify current or call Update.
func (f *Files) Update(path string, change func(current []byte) (next []byte, err error)) error {
	return f.UpdateUnder(DefaultUmask, path, change)
}

// DefaultUmask is for files that no client's umask speaks for.
const DefaultUmask fs.FileMode = 0o022

// UpdateUnder is Update with a umask for what it creates, besides the process's.
func (f *Files) UpdateUnder(umask fs.FileMode, path string, change func(current []byte) (next []byte, err error)) error {
	defer f.lock(path)()
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) == nil && stat.Nlink > 1 {
		f.hardLinked.Lock()
		defer f.hardLinked.Unlock()
	}
	current, err := Load(path)
	if err != nil {
		return err
	}
	next, err := change(current)
	if err != nil || Same(current, next) {
		return err
	}
	if err := CheckWrite(path, next); err != nil {
		return err
	}
	// The lock does not bind other programs, and change may have waited for the disk.
	if now, err := Load(path); err != nil || !Same(now, current) {
		return errors.Join(fmt.Errorf("%s was changed by another program just now, so nothing was written", path), err)
	}
	if err := commit(path, current, next, uint32(umask)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func (f *Files) lock(path string) (unlock func()) {
	key := strings.ToLower(path) // some file systems ignore case
	f.mu.Lock()
	l := f.locks[key]
	if l == nil {
		l = &pathLock{}
		f.locks[key] = l
	}
	l.users++
	f.mu.Unlock()

	l.Lock()
	return func() {
		l.Unlock()
		f.mu.Lock()
		defer f.mu.Unlock()
		if l.users--; l.users == 0 {
			delete(f.locks, key)
		}
	}
}

// Same reports whether two contents are equal, where nil, no file, differs from
// an empty one.
func Same(a, b []byte) bool {
	return (a == nil) == (b == nil) && bytes.Equal(a, b)
}

// CheckWrite returns the reason why Update would refuse to put content at path,
// if there is one. A file without write permission is refused to root as well.
func CheckWrite(path string, content []byte) error {
	if len(content) > MaxSize {
		return fmt.Errorf("%s would be %w", path, ErrTooLarge)
	}
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("cannot write %s: %w", path, err)
	case stat.Mode&0o222 == 0 || unix.Access(path, unix.W_OK) != nil:
		return fmt.Errorf("%s is read-only (mode %04o); it must be made writable first", path, stat.Mode&0o7777)
	}
	return nil
}
