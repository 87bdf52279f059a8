package disk

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// sweepWait is how long a daemon's start waits for the removal of leftovers. One of them
// may lie on a mount that does not answer.
const sweepWait = time.Second

// journal is a folder with a link to each temporary file that is being written, under the
// same name. A daemon that is killed leaves both, and the next daemon removes both. It also
// holds what it takes to undo each write in place, and each change to several files.
// The empty journal records nothing.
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

// inPlace is a write into a file itself, which a kill can leave half done.
type inPlace struct {
	Path          string
	Current, Next []byte
}

// recordInPlace notes a write in place before it begins, and returns the function that drops the note.
func (j journal) recordInPlace(write inPlace) (drop func()) {
	if j == "" {
		return func() {}
	}
	_ = os.Mkdir(string(j), 0o700)
	note, err := os.CreateTemp(string(j), "in-place-")
	if err != nil {
		return func() {}
	}
	_ = gob.NewEncoder(note).Encode(write)
	note.Close()
	return func() { _ = os.Remove(note.Name()) }
}

// halfDone reports whether content is what the write leaves part of the way: nothing but
// the old and the new bytes, each in its place. Anything else is someone's later work.
func (w inPlace) halfDone(content []byte) bool {
	if len(content) < len(w.Current) || bytes.Equal(content, w.Current) || bytes.Equal(content, w.Next) {
		return false
	}
	for i, b := range content {
		isOld := i < len(w.Current) && b == w.Current[i]
		isNew := i < len(w.Next) && b == w.Next[i]
		if !isOld && !isNew {
			return false
		}
	}
	return true
}

// undoInPlace puts the old content back if the write that a note describes was cut short.
func undoInPlace(note string) {
	data, err := os.ReadFile(note)
	if err != nil {
		return
	}
	var write inPlace
	// A note that is incomplete means that the write never began.
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&write) == nil {
		content, _ := Load(write.Path) // a file that cannot be loaded was not left by this write
		if write.halfDone(content) {
			if err := overwrite(context.Background(), write.Path, content, write.Current); err != nil {
				return // the note stays for the next daemon
			}
		}
	}
	_ = os.Remove(note)
}

// batchNote starts the name of a note that holds a batch.
const batchNote = "batch-"

// recordBatch notes a change to several files before it begins, and returns the function that drops the note.
func (j journal) recordBatch(b batch) (drop func(), err error) {
	if j == "" || len(b.Steps) < 2 {
		return func() {}, nil
	}
	_ = os.Mkdir(string(j), 0o700)
	note, err := os.CreateTemp(string(j), batchNote)
	if err != nil {
		return nil, err
	}
	drop = func() {
		_ = os.Remove(note.Name())
		j.sync() // a note that came back after a power cut could undo a finished change
	}
	err = errors.Join(gob.NewEncoder(note).Encode(b), note.Sync(), note.Close())
	if err != nil {
		drop()
		return nil, err
	}
	j.sync()
	return drop, nil
}

func (j journal) sync() {
	folder, err := os.Open(string(j))
	if err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}

// undoBatch takes back the change that a note describes, unless all of it was done.
func (f *Files) undoBatch(note string) {
	data, err := os.ReadFile(note)
	if err != nil {
		return
	}
	var b batch
	// A note that is incomplete means that the writes never began.
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&b) == nil {
		var paths []string
		for _, s := range b.Steps {
			paths = append(paths, s.Path)
		}
		unlock, err := f.lockAll(context.Background(), paths) // the daemon may have stopped waiting for this
		if err != nil {
			return
		}
		defer unlock()
		cutShort := slices.ContainsFunc(b.Steps, func(s step) bool { return !s.done() })
		if cutShort && b.undo(writer{Options{Umask: DefaultUmask, Roots: b.oldFolders()}, f.journal}) != nil {
			return // the note stays for the next daemon
		}
	}
	_ = os.Remove(note)
}

// sweep removes the temporary files that an earlier daemon has left, and undoes its
// half-done writes. The channel is closed when that is over.
func (f *Files) sweep() <-chan struct{} {
	j := f.journal
	notes, _ := os.ReadDir(string(j)) // no folder, no notes
	var removing sync.WaitGroup
	var batches []string
	for _, note := range notes {
		path := filepath.Join(string(j), note.Name())
		switch {
		case strings.HasPrefix(note.Name(), batchNote):
			batches = append(batches, path)
		case note.Type().IsRegular():
			removing.Go(func() { undoInPlace(path) })
		default:
			removing.Go(func() { removeLeftover(path) })
		}
	}
	done := make(chan struct{})
	go func() {
		removing.Wait() // first, since a batch's files must be whole and its new folders empty
		for _, note := range batches {
			removing.Go(func() { f.undoBatch(note) })
		}
		removing.Wait()
		close(done)
	}()
	return done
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
