package worktree

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/api"
)

// A checkout can be killed at any point. While a worktree is being made, a marker lies
// beside it. Whoever finds that marker sets the half-made folder aside, checks the worktree
// out afresh, and moves into it whatever someone has saved in the old folder meanwhile.
// Each of these steps can itself be killed and taken up again.
//
// The marker also reserves the name, and whoever works on the checkout holds a lock on it.

// markerOf returns the marker of the worktree at path. No worktree can have such a name.
func markerOf(path string) string {
	return beside(path, markerSuffix)
}

// These end the names of what lies beside a worktree while it is made or removed.
const (
	markerSuffix  = "@unfinished"
	stagingSuffix = "@staging"
	trashSuffix   = "@removed-"
)

func beside(path, suffix string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+suffix)
}

// markedName returns the name of the worktree that a file is the marker of.
func markedName(file string) (name string, ok bool) {
	name, ok = strings.CutSuffix(file, markerSuffix)
	return strings.TrimPrefix(name, "."), ok && strings.HasPrefix(name, ".")
}

// allBeside returns what lies beside a worktree under a suffix and a random ending.
func allBeside(path, suffix string) (found []string) {
	neighbours, _ := os.ReadDir(filepath.Dir(path)) // without the folder there are none
	for _, neighbour := range neighbours {
		other := filepath.Join(filepath.Dir(path), neighbour.Name())
		if strings.HasPrefix(other, beside(path, suffix)) {
			found = append(found, other)
		}
	}
	return found
}

// foldersSetAside returns the half-made folders of the worktree at path.
func foldersSetAside(path string) []string { return allBeside(path, markerSuffix+"-") }

// Unfinished reports whether the making of the worktree at path was cut short, or has not begun. CheckOut finishes it.
func Unfinished(path string) bool { return exists(markerOf(path)) }

// Missing reports whether a worktree has no folder, or a checkout that was cut short.
func Missing(w api.Worktree) bool { return !exists(w.Path) || Unfinished(w.Path) }

// halfMade reports whether what is at w's place stems from a checkout that was cut short.
// own is git's record of that place, if it has one.
func (r *repository) halfMade(w api.Worktree, own *record) bool {
	if own != nil && own.head != "" && own.branch != w.Branch {
		return false // someone has put it to other use
	}
	if own != nil && own.lockReason == "initializing" { // git's own mark
		return true
	}
	gitDir, intact := r.gitDir(w.Path)
	// Git writes the index after the last file.
	checkedOut := own != nil && intact && exists(filepath.Join(gitDir, "index"))
	return Unfinished(w.Path) && !checkedOut
}

// markUnfinished writes the marker, which names the checkout that the worktree is made from.
func (r *repository) markUnfinished(path string) error {
	const attempts = 5 // the removal of the folder's last worktree takes the folder along
	var err error
	for range attempts {
		err = r.makeParent(filepath.Dir(path))
		if err == nil {
			err = os.WriteFile(markerOf(path), []byte(r.Root), 0o666&^r.Umask)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

// setAside clears the place of a half-made worktree without deleting a file.
func (r *repository) setAside(ctx context.Context, path string, own *record) error {
	err := r.markUnfinished(path)
	if err != nil {
		return err
	}
	err = os.Rename(path, markerOf(path)+"-"+rand.Text())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if own != nil {
		_, err = r.git(ctx, "worktree", "remove", "--force", "--force", path)
		return err
	}
	return nil
}

// finishCheckout takes over the work in the folders that were set aside, and removes the marker.
func finishCheckout(path string) error {
	for _, aside := range foldersSetAside(path) {
		err := os.RemoveAll(filepath.Join(aside, ".git"))
		if err == nil {
			err = moveWork(aside, path)
		}
		if err != nil {
			return fmt.Errorf("the files in %s, from a checkout that was cut short, could not be moved to %s; move or delete them: %w",
				aside, path, err)
		}
	}
	err := removeAll(beside(path, stagingSuffix))
	if err != nil {
		return err
	}
	return os.Remove(markerOf(path))
}

// moveWork moves a file or folder from the old checkout to the same place in the fresh checkout.
// A file is deleted instead if the fresh file holds all of its content.
func moveWork(from, to string) error {
	old, err := os.Lstat(from)
	if err != nil {
		return err
	}
	fresh, err := os.Lstat(to)
	switch {
	case err != nil:
		return os.Rename(from, to)
	case old.IsDir() && fresh.IsDir():
		entries, err := os.ReadDir(from)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			err = moveWork(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
			if err != nil {
				return err
			}
		}
		return os.Remove(from)
	case old.Mode().IsRegular() && fresh.Mode().IsRegular() && isStartOf(from, to):
		return os.Remove(from)
	}
	return os.Rename(from, to)
}

// isStartOf reports whether one file is a copy of another, or a copy that was cut short.
func isStartOf(part, whole string) bool {
	partFile, err := os.Open(part)
	if err != nil {
		return false
	}
	defer partFile.Close()
	wholeFile, err := os.Open(whole)
	if err != nil {
		return false
	}
	defer wholeFile.Close()

	const chunk = 32 << 10
	a := make([]byte, chunk)
	b := make([]byte, chunk)
	for {
		n, readErr := partFile.Read(a)
		_, err = io.ReadFull(wholeFile, b[:n])
		if err != nil || !bytes.Equal(a[:n], b[:n]) {
			return false
		}
		if readErr != nil {
			return errors.Is(readErr, io.EOF)
		}
	}
}
