package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// sweepWait is how long a daemon's start waits for the removal of leftovers. One of them
// may lie on a mount that does not answer.
const sweepWait = time.Second

// journal is a folder with a link to each temporary file that is being written, under the
// same name. A daemon that is killed leaves both, and the next one removes both. The
// empty journal records nothing.
type journal string

// record notes a temporary file before it is made, and returns the function that drops
// the note. A note that cannot be made is no reason to fail a write.
func (j journal) record(temp string) (drop func()) {
	if j == "" {
		return func() {}
	}
	note := filepath.Join(string(j), filepath.Base(temp))
	err := os.Symlink(temp, note)
	if errors.Is(err, fs.ErrNotExist) {
		_ = os.Mkdir(string(j), 0o700)
		_ = os.Symlink(temp, note)
	}
	return func() { _ = os.Remove(note) }
}

// sweep removes the temporary files that an earlier daemon has left.
func (j journal) sweep() {
	notes, _ := os.ReadDir(string(j)) // no folder, no notes
	if len(notes) == 0 {
		return
	}
	var removing sync.WaitGroup
	for _, note := range notes {
		removing.Go(func() { removeLeftover(filepath.Join(string(j), note.Name())) })
	}
	done := make(chan struct{})
	go func() {
		removing.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(sweepWait):
	}
}

// removeLeftover keeps the note of a file that cannot be removed now, for the next daemon.
func removeLeftover(note string) {
	temp, err := os.Readlink(note)
	if err != nil || filepath.Base(temp) != filepath.Base(note) {
		return
	}
	err = os.Remove(temp)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(note)
	}
}
