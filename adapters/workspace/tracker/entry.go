package tracker

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/content"
	"github.com/luc-harness/luc/adapters/workspace/index"
	"github.com/luc-harness/luc/api"
)

const (
	permissionBits = 0o7777
	whyChanging    = "it kept changing while it was read"
)

// entry is what was at a path when it was last looked at. Its zero value says that nothing was.
type entry struct {
	// FileState has no Content if the entry is Borrowed, or not covered.
	api.FileState
	Stamp uint64
	// Racy says that an equal Stamp proves nothing.
	Racy bool
	// Copied is the size of the content, if a copy of it is kept.
	Copied int64
	// Borrowed says that the content is git's object, which the tree of the path's source has.
	Borrowed bool
	object   string
	// Why says why it is not covered, if it is not.
	Why string
}

// entryOf returns the entry for stat data that was taken at the given time or later, without any content.
func entryOf(stat index.Stat, taken time.Time, maxBytes int64) entry {
	e := entry{Stamp: stampOf(stat)}
	switch {
	case stat.IsDir():
		e.FileState = api.FileState{Kind: api.KindDirectory, Mode: stat.Mode & permissionBits}
	case stat.IsLink():
		e.Kind = api.KindLink
	case stat.IsFile():
		e.FileState = api.FileState{Kind: api.KindFile, Mode: stat.Mode & permissionBits}
		if stat.Size > maxBytes {
			e.Why = "it is larger than the limit of " + sizeText(maxBytes)
		}
	default:
		e.Why = "it is a pipe, a socket or a device"
	}
	e.Racy = e.hasContent() && stat.Racy(taken)
	return e
}

// stampOf leaves out the times of what has no content.
func stampOf(stat index.Stat) uint64 {
	if stat.IsFile() || stat.IsLink() {
		return stat.Stamp()
	}
	return index.Stat{Mode: stat.Mode}.Stamp()
}

func (e entry) exists() bool { return e != entry{} }

// withoutPlaceholder takes the folder that the sandbox mounts over, in place of a protected path that
// does not exist, for nothing. Such a folder is sticky, though only its owner can write to it.
func (e entry) withoutPlaceholder() entry {
	if e.Kind == api.KindDirectory && e.Mode&unix.S_ISVTX != 0 && e.Mode&0o022 == 0 {
		return entry{}
	}
	return e
}

func (e entry) hasContent() bool {
	return e.Why == "" && (e.Kind == api.KindFile || e.Kind == api.KindLink)
}

// matches reports whether stat data proves that the entry still holds.
func (e entry) matches(stat index.Stat) bool { return !e.Racy && e.Stamp == stampOf(stat) }

func sizeText(size int64) string {
	if size > 0 && size%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", size>>20)
	}
	return fmt.Sprintf("%d bytes", size)
}

// cause returns an error's text without the path, which is named beside it.
func cause(err error) string {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	if ok {
		return pathErr.Err.Error()
	}
	return err.Error()
}

// isGone reports whether an error means that nothing is at a path. Nothing is behind a link.
func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, disk.ErrRelinked)
}

// files reads the files of one workspace, and never through a link.
type files struct {
	paths
	Settings
	contents *content.Store
}

func (f files) openParent(path string) (dir int, name string, err error) {
	absolute := f.absolute(path)
	dir, err = disk.OpenFD(filepath.Dir(absolute), unix.O_RDONLY|unix.O_DIRECTORY)
	return dir, filepath.Base(absolute), err
}

func (f files) stat(path string) (index.Stat, error) {
	if path == index.Root { // its parent need not be readable
		return index.StatAt(unix.AT_FDCWD, f.root)
	}
	dir, name, err := f.openParent(path)
	if err != nil {
		return index.Stat{}, err
	}
	defer unix.Close(dir)
	return index.StatAt(dir, name)
}

// holds reports whether stat data proves that an entry is still what is at a path.
func (f files) holds(path string, e entry) bool {
	stat, err := f.stat(path)
	if err != nil {
		return isGone(err) && !e.exists()
	}
	return e.matches(stat)
}

// read returns what is at a path, and its content, which is not kept yet.
func (f files) read(path string) (e entry, data []byte) {
	const attempts = 3
	for range attempts {
		taken := time.Now()
		stat, err := f.stat(path)
		if isGone(err) {
			return entry{}, nil
		}
		if err != nil {
			return entry{Stamp: stampOf(stat), Why: "it cannot be read: " + cause(err)}, nil
		}
		e = entryOf(stat, taken, f.MaxFileBytes)
		if !e.hasContent() {
			return e, nil
		}
		data, err = f.readContent(path, stat)
		if !f.holds(path, entry{Stamp: e.Stamp}) {
			continue
		}
		if err != nil {
			e.Why = "it cannot be read: " + cause(err)
		}
		return e, data
	}
	e.Why = whyChanging
	e.Racy = true
	return e, nil
}

func (f files) readContent(path string, stat index.Stat) ([]byte, error) {
	absolute := f.absolute(path)
	if stat.IsLink() {
		target, err := os.Readlink(absolute)
		return []byte(target), err
	}
	fd, err := disk.OpenFD(absolute, unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), absolute)
	defer file.Close()
	return disk.ReadUpTo(file, stat.Size, stat.Size)
}
