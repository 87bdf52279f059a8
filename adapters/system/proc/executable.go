package proc

import (
	"errors"
	"io"
	"math"
	"os"
	"runtime"
	"sync"
)

// image finds the running binary, even after it was deleted or replaced.
type image struct {
	dir  string   // where a copy may go
	held *os.File // the binary as it was at the start; nil if path cannot change
	err  error

	mu     sync.Mutex
	path   string
	copied bool
}

func ownImage(dir string) *image {
	if runtime.GOOS == "linux" {
		return &image{path: "/proc/self/exe"}
	}
	path, err := os.Executable()
	if err != nil {
		return &image{err: err}
	}
	return holdImage(path, dir)
}

func holdImage(path, dir string) *image {
	held, err := os.Open(path)
	return &image{dir: dir, path: path, held: held, err: err}
}

// locate returns a path that runs the binary.
func (i *image) locate() (string, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.held == nil || i.unchanged() {
		return i.path, i.err
	}
	if err := os.MkdirAll(i.dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(i.dir, "supervisor-")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, io.NewSectionReader(i.held, 0, math.MaxInt64))
	if err = errors.Join(err, file.Chmod(0o700), file.Close()); err != nil {
		os.Remove(file.Name())
		return "", err
	}
	i.path, i.copied = file.Name(), true
	return i.path, nil
}

func (i *image) unchanged() bool {
	now, err := os.Stat(i.path)
	if err != nil || i.copied {
		return err == nil
	}
	then, err := i.held.Stat()
	return err == nil && os.SameFile(then, now)
}

func (i *image) close() {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.held != nil {
		i.held.Close()
	}
	if i.copied {
		os.Remove(i.path)
	}
}
