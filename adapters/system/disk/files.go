package disk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/engine/tool"
)

// Files changes files, one change at a time for each file. A daemon has a single Files.
type Files struct {
	journal journal

	mu    sync.Mutex
	locks map[string]*fileLock
}

// fileLock is held across I/O, so it never covers more than one file.
type fileLock struct {
	held  chan struct{}
	users int // guarded by Files.mu
}

// NewFiles returns a Files that holds no locks.
func NewFiles() *Files {
	return &Files{locks: map[string]*fileLock{}}
}

// OpenFiles returns a Files that notes its temporary files in dir, which no other
// process uses now. It first clears up after a process that was killed.
func OpenFiles(dir string) *Files {
	f := NewFiles()
	f.journal = journal(dir)
	select {
	case <-f.sweep():
	case <-time.After(sweepWait):
	}
	return f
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
	return f.UpdateWith(context.Background(), Options{Umask: umask}, path, change)
}

// Options say how an update may create things.
type Options struct {
	// Umask applies besides the process's.
	Umask fs.FileMode
	// Roots are resolved folders that are never made again if they are gone, and
	// nor are the folders above them.
	Roots []string
}

// CheckRoots returns an error if a write to path would have to make one of the Roots.
func (o Options) CheckRoots(path string) error {
	for _, root := range o.Roots {
		if !tool.Within(path, root) {
			continue
		}
		_, err := os.Lstat(root)
		if errors.Is(err, fs.ErrNotExist) {
			return rootGone(root)
		}
	}
	return nil
}

func rootGone(root string) error {
	return fmt.Errorf("the session's folder %s was renamed or deleted, so nothing was written; stop and tell the user", root)
}

// UpdateWith is Update with options. Once ctx has ended it starts no write, however
// long the disk has kept it waiting.
func (f *Files) UpdateWith(ctx context.Context, options Options, path string, change func(current []byte) ([]byte, error)) error {
	unlock, err := f.lockAll(ctx, []string{path})
	if err != nil {
		return err
	}
	defer unlock()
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
	err = writer{options, f.journal}.commit(ctx, path, current, next)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// lockAll locks files by name, and by inode if they have other names. It takes the locks
// in one order, so that no two updates wait for each other.
func (f *Files) lockAll(ctx context.Context, paths []string) (unlock func(), err error) {
	var held []func()
	unlock = func() {
		for _, release := range held {
			release()
		}
	}
	take := func(keys []string) error {
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			release, err := f.lock(ctx, key)
			if err != nil {
				unlock()
				return err
			}
			held = append(held, release)
		}
		return nil
	}
	var names, inodes []string
	for _, path := range paths {
		names = append(names, strings.ToLower(path)) // some file systems ignore case
	}
	if err := take(names); err != nil {
		return nil, err
	}
	for _, path := range paths {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) == nil && stat.Nlink > 1 {
			inodes = append(inodes, inodeKey(&stat))
		}
	}
	if err := take(inodes); err != nil {
		return nil, err
	}
	return unlock, nil
}

func inodeKey(stat *unix.Stat_t) string { return fmt.Sprintf("inode %d %d", stat.Dev, stat.Ino) }

func (f *Files) lock(ctx context.Context, key string) (unlock func(), err error) {
	f.mu.Lock()
	l := f.locks[key]
	if l == nil {
		l = &fileLock{held: make(chan struct{}, 1)}
		f.locks[key] = l
	}
	l.users++
	f.mu.Unlock()

	leave := func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		l.users--
		if l.users == 0 {
			delete(f.locks, key)
		}
	}
	select {
	case l.held <- struct{}{}:
		return func() {
			<-l.held
			leave()
		}, nil
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}

// Same reports whether two contents are equal, where nil, no file, differs from
// an empty file.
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
