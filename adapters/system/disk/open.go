package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// MaxSize is the size of the largest file that is loaded or changed.
const MaxSize = 16 << 20

var (
	// ErrTooLarge reports content of more than MaxSize bytes.
	ErrTooLarge = errors.New("larger than the limit of 16 MiB; use a shell command for it")
	// ErrRelinked reports a link in a path that had none when it was resolved.
	ErrRelinked = errors.New("a symbolic link has appeared in this path since it was checked; try again")
)

// Open opens the regular file at a resolved path. It follows no link, and never
// waits as the opening of a FIFO or a device can.
func Open(path string) (*os.File, fs.FileInfo, error) {
	// Merely opening a device can have effects, so look first.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, nil, notRegular(path, info)
	}
	fd, err := OpenFD(path, unix.O_RDONLY)
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(fd), path)
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = notRegular(path, info)
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// OpenFD opens a resolved path without following a link in any part of it. It
// is for callers that know the file's type and open too many to afford Open.
func OpenFD(path string, flags int) (int, error) {
	for {
		fd, err := openNoLinks(path, flags|unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOCTTY)
		switch {
		case err == nil:
			return fd, nil
		case errors.Is(err, unix.EINTR):
			continue
		case errors.Is(err, unix.ELOOP):
			err = ErrRelinked
		}
		return -1, &fs.PathError{Op: "open", Path: path, Err: err}
	}
}

func notRegular(path string, info fs.FileInfo) error {
	kind := "a device"
	switch info.Mode().Type() {
	case fs.ModeDir:
		kind = "a directory"
	case fs.ModeNamedPipe:
		kind = "a named pipe"
	case fs.ModeSocket:
		kind = "a socket"
	}
	return fmt.Errorf("%s is %s, not a regular file", path, kind)
}

// Load returns the content of the file at a resolved path: nil if there is no
// file, and an empty slice if it is empty.
func Load(path string) ([]byte, error) {
	file, info, err := Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info.Size() <= MaxSize {
		data, err := ReadUpTo(file, info.Size(), MaxSize+1)
		if err != nil || len(data) <= MaxSize {
			return data, err
		}
	}
	return nil, fmt.Errorf("%s is %w", path, ErrTooLarge)
}

// ReadUpTo reads at most limit bytes. The expected size is only a hint, since
// files grow and some report no size.
func ReadUpTo(r io.Reader, expected, limit int64) ([]byte, error) {
	buf := bytes.NewBuffer(make([]byte, 0, min(expected, limit)+bytes.MinRead))
	_, err := buf.ReadFrom(io.LimitReader(r, limit))
	return buf.Bytes(), err
}
