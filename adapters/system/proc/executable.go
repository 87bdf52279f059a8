package proc

import (
	"errors"
	"io"
	"math"
	"os"
	"runtime"
	"sync"
)

// executable finds the running binary, even after it was deleted or replaced.
type executable struct {
	dir  string   // where a copy may go
	held *os.File // the binary as it was at the start; nil if path cannot change
	err  error

	mu     sync.Mutex
	path   string
	copied bool
}

func ownExecutable(dir string) *executable {
	if runtime.GOOS == "linux" {
		return &executable{path: "/proc/self/exe"}
	}
	path, err := os.Executable()
	if err != nil {
		return &executable{err: err}
	}
	return holdExecutable(path, dir)
}

func holdExecutable(path, dir string) *executable {
	held, err := os.Open(path)
	return &executable{dir: dir, path: path, held: held, err: err}
}

// locate returns a path that runs the binary.
func (e *executable) locate() (string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.held == nil || e.unchanged() {
		return e.path, e.err
	}
	if err := os.MkdirAll(e.dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(e.dir, "supervisor-")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, io.NewSectionReader(e.held, 0, math.MaxInt64))
	err = errors.Join(err, file.Chmod(0o700), file.Close())
	if err != nil {
		os.Remove(file.Name())
		return "", err
	}
	e.path = file.Name()
	e.copied = true
	return e.path, nil
}

func (e *executable) unchanged() bool {
	now, err := os.Stat(e.path)
	if err != nil || e.copied {
		return err == nil
	}
	then, err := e.held.Stat()
	return err == nil && os.SameFile(then, now)
}

func (e *executable) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.held != nil {
		e.held.Close()
	}
	if e.copied {
		os.Remove(e.path)
	}
}
