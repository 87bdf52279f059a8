package disk

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// PutFile puts a file with the given permission bits at a resolved path, in one step. It takes the place of
// a file or a link, and keeps the owner and attributes of a file. Other names of the old file keep the old content.
func (f *Files) PutFile(ctx context.Context, path string, content []byte, mode uint32) error {
	dir, err := OpenFD(filepath.Dir(path), unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	kept := &metadata{UID: -1, GID: -1}
	info, err := os.Lstat(path)
	if err == nil && info.Mode().IsRegular() {
		old, err := readMetadata(path)
		if err == nil {
			kept = old
		}
	}
	kept.Mode = mode
	return writer{journal: f.journal}.replace(ctx, dir, path, content, 0o600, kept.applyTo)
}

// PutLink puts a symbolic link at a resolved path, in one step. It takes the place of a file or a link.
func (f *Files) PutLink(path, target string) error {
	dir, err := OpenFD(filepath.Dir(path), unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	temp := ".luc-" + rand.Text() + ".tmp"
	dropNote := f.journal.record(filepath.Join(filepath.Dir(path), temp))
	defer dropNote()
	err = unix.Symlinkat(target, dir, temp)
	if err != nil {
		return err
	}
	err = unix.Renameat(dir, temp, dir, filepath.Base(path))
	if err != nil {
		_ = unix.Unlinkat(dir, temp, 0)
	}
	return err
}
