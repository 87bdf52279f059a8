package disk

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/engine/tool"
)

// writer carries out one update.
type writer struct {
	Options
	journal journal
}

// commit turns the file at a resolved path from current into next. It prefers a
// rename, which nobody can see half done. It writes in place where a rename
// would part a file from its other names or its owner, or is not permitted.
func (w writer) commit(ctx context.Context, path string, current, next []byte) error {
	dir, err := w.openOrMakeDir(ctx, filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case next == nil:
		return unix.Unlinkat(dir, filepath.Base(path), 0)
	case current == nil:
		return w.replace(ctx, dir, path, next, uint32(0o666&^w.Umask), func(int) error { return nil })
	}

	old, err := OpenFD(path, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer unix.Close(old)
	var stat unix.Stat_t
	if err := unix.Fstat(old, &stat); err != nil {
		return err
	}
	if stat.Nlink <= 1 {
		err := w.replace(ctx, dir, path, next, 0o600, func(fd int) error { return copyMetadata(fd, old, &stat) })
		// EBUSY is a file that is a mount point, as in containers.
		if !errors.Is(err, fs.ErrPermission) && !errors.Is(err, unix.EBUSY) && !errors.Is(err, unix.EROFS) {
			return err
		}
	}
	dropNote := w.journal.recordInPlace(inPlace{path, current, next})
	defer dropNote()
	return overwrite(ctx, path, current, next)
}

// create puts a file with the given metadata at a resolved path, in place of any that is there.
func (w writer) create(ctx context.Context, path string, content []byte, m *metadata) error {
	dir, err := w.openOrMakeDir(ctx, filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return w.replace(ctx, dir, path, content, 0o600, m.applyTo)
}

// openOrMakeDir opens a resolved folder, and first makes it and its parents if need be.
func (w writer) openOrMakeDir(ctx context.Context, path string) (int, error) {
	const flags = unix.O_RDONLY | unix.O_DIRECTORY
	dir, err := OpenFD(path, flags)
	if !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	for _, root := range w.Roots {
		if tool.Within(root, path) {
			return -1, rootGone(root)
		}
	}
	parent, err := w.openOrMakeDir(ctx, filepath.Dir(path))
	if err != nil {
		return -1, err
	}
	defer unix.Close(parent)
	if ctx.Err() != nil {
		return -1, ctx.Err()
	}
	if err := unix.Mkdirat(parent, filepath.Base(path), uint32(0o777&^w.Umask)); err != nil && !errors.Is(err, fs.ErrExist) {
		return -1, &fs.PathError{Op: "mkdir", Path: path, Err: err}
	}
	return OpenFD(path, flags)
}

// replace writes a temporary file in dir, lets finish adjust it and renames it to path.
func (w writer) replace(ctx context.Context, dir int, path string, content []byte, mode uint32, finish func(fd int) error) error {
	name := filepath.Base(path)
	temp := ".luc-" + rand.Text() + ".tmp"
	dropNote := w.journal.record(filepath.Join(filepath.Dir(path), temp))
	defer dropNote()
	fd, err := unix.Openat(dir, temp, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), name)
	_, err = file.Write(content)
	if err == nil {
		err = finish(fd)
	}
	if err == nil {
		err = file.Sync()
	}
	err = errors.Join(err, file.Close(), ctx.Err())
	if err == nil {
		err = unix.Renameat(dir, temp, dir, name)
	}
	if err != nil {
		_ = unix.Unlinkat(dir, temp, 0)
	}
	return err
}

// copyMetadata gives fd the owner, mode and extended attributes of old.
func copyMetadata(fd, old int, want *unix.Stat_t) error {
	var have unix.Stat_t
	if err := unix.Fstat(fd, &have); err != nil {
		return err
	}
	sameOwner := have.Uid == want.Uid && have.Gid == want.Gid
	if !sameOwner && unix.Fchown(fd, int(want.Uid), int(want.Gid)) != nil {
		return fs.ErrPermission
	}
	writeAttributes(fd, readAttributes(old))
	if have.Mode != want.Mode && unix.Fchmod(fd, uint32(want.Mode)&0o7777) != nil { //nolint:unconvert // Mode is narrower on macOS.
		return fs.ErrPermission
	}
	return nil
}

// overwrite writes in place, and puts current back if that fails.
func overwrite(ctx context.Context, path string, current, next []byte) error {
	fd, err := OpenFD(path, unix.O_WRONLY)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), path)
	defer file.Close()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// Growing first makes a full disk fail before an old byte is lost.
	shared := min(len(current), len(next))
	if _, err := file.WriteAt(next[shared:], int64(shared)); err != nil {
		return errors.Join(err, file.Truncate(int64(len(current))))
	}
	if err := writeAndTruncate(file, next[:shared], len(next)); err != nil {
		if undoErr := writeAndTruncate(file, current, len(current)); undoErr != nil {
			return fmt.Errorf("%w; the old content could not be put back: %w", err, undoErr)
		}
		return err
	}
	return nil
}

func writeAndTruncate(file *os.File, start []byte, size int) error {
	if _, err := file.WriteAt(start, 0); err != nil {
		return err
	}
	if err := file.Truncate(int64(size)); err != nil {
		return err
	}
	return file.Sync()
}
