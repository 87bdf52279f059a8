package confine

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Placeholder stands where a read-only path does not exist, since a mount needs
// something to cover. Removing it would lift the protection of every command
// that runs, in any daemon, so each holds a shared lock and the last removes it.
//
// It is an empty folder, which git does not see, except where git itself would
// read a file. The sticky bit tells it from the real thing, also after a crash.
type Placeholder struct {
	file *os.File
	Path string
	Dir  bool
}

// fileContent returns what git takes as if there were no such file.
func fileContent(path string) (content string, isFile bool) {
	switch filepath.Base(path) {
	case "commondir":
		content = ".\n"
	case "config", "config.worktree":
	default:
		return "", false
	}
	_, err := os.Lstat(filepath.Join(filepath.Dir(path), "HEAD"))
	return content, err == nil
}

// HoldPlaceholder makes or joins the placeholder at path. It returns nil if the
// real thing is there.
func HoldPlaceholder(path string) (*Placeholder, error) {
	const attempts = 200 // another holder may be removing it
	for range attempts {
		info, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) {
			if err := createPlaceholder(path); err != nil && !errors.Is(err, fs.ErrExist) {
				return nil, err
			}
			continue
		}
		if err != nil || !isPlaceholder(info) {
			return nil, err
		}
		p, err := openPlaceholder(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, err
		case p.lock(syscall.LOCK_SH):
			return p, nil
		}
		p.file.Close()
		time.Sleep(time.Millisecond)
	}
	return nil, fmt.Errorf("another process keeps %s locked", path)
}

// IsPlaceholder reports whether path only holds the place of something that does not exist.
func IsPlaceholder(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !isPlaceholder(info) {
		return false
	}
	p, err := openPlaceholder(path)
	if err != nil {
		return false
	}
	defer p.file.Close()
	return p.Unused()
}

func isPlaceholder(info fs.FileInfo) bool {
	return info.Mode()&fs.ModeSticky != 0 && info.Mode().Perm()&0o022 == 0 && (info.IsDir() || info.Mode().IsRegular())
}

func createPlaceholder(path string) error {
	content, isFile := fileContent(path)
	if !isFile {
		return os.Mkdir(path, 0o755|fs.ModeSticky)
	}
	// Written under another name, so that git never finds it half made.
	draft, err := os.CreateTemp(filepath.Dir(path), "luc-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(content)
	if err := errors.Join(err, draft.Chmod(0o644|fs.ModeSticky), draft.Close()); err != nil {
		return err
	}
	return os.Link(draft.Name(), path)
}

func openPlaceholder(path string) (*Placeholder, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	return &Placeholder{file: file, Path: path, Dir: err == nil && info.IsDir()}, nil
}

// lock reports whether it got the lock while the placeholder is still in place.
func (p *Placeholder) lock(how int) bool {
	if syscall.Flock(int(p.file.Fd()), how|syscall.LOCK_NB) != nil {
		return false
	}
	held, heldErr := p.file.Stat()
	there, err := os.Lstat(p.Path)
	return heldErr == nil && err == nil && os.SameFile(held, there) && isPlaceholder(held)
}

// Unused reports whether nobody outside has put anything in it.
func (p *Placeholder) Unused() bool {
	if p.Dir {
		entries, err := os.ReadDir(p.Path)
		return err == nil && len(entries) == 0
	}
	want, isFile := fileContent(p.Path)
	got, err := io.ReadAll(io.NewSectionReader(p.file, 0, int64(len(want))+1))
	return isFile && err == nil && string(got) == want
}

// Release removes the placeholder if nobody else holds it. A placeholder that has
// been put to use becomes an ordinary file or folder instead.
func (p *Placeholder) Release() {
	defer p.file.Close()
	// Unlocked by hand: a child that is being forked shares the descriptor.
	defer p.lock(syscall.LOCK_UN)
	if !p.lock(syscall.LOCK_EX) {
		return
	}
	if p.Unused() && os.Remove(p.Path) == nil {
		return
	}
	if info, err := p.file.Stat(); err == nil {
		_ = p.file.Chmod(info.Mode() &^ fs.ModeSticky)
	}
}

// SweepPlaceholder releases a placeholder on behalf of a holder that died, and
// reports whether the placeholder is gone.
func SweepPlaceholder(path string) (gone bool) {
	if p, err := openPlaceholder(path); err == nil {
		p.Release()
	}
	info, err := os.Lstat(path)
	return err != nil || !isPlaceholder(info)
}
