package batch

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// The files of a task's folder.
const (
	resultFile  = "result.json"
	patchFile   = "changes.patch"
	sessionFile = "session.jsonl"
)

// Folder is where a batch keeps its results: a folder for each task, and .batch with what a later run needs.
//
//	.batch/batch.json   the batch's id and group
//	.batch/lock         held by the one `luc batch` or `luc-fleet run` that is using the folder
//	.batch/attempts/ID  a record of each time that the task was begun, with what that has cost
//	.batch/staging      results that are being written
//	.batch/earlier/ID   results that were replaced
//	.batch/clones       the clones of the tasks that are unfinished on this machine
//	.batch/fleet        the tasks that were handed to a fleet, until it has done them
type Folder struct {
	Path string `json:"-"`
	ID   string `json:"id"`
	// Group is the group of the batch's sessions.
	Group string `json:"group"`
}

// Claim opens a folder for one run, and makes it if need be. No other run can claim it until lock is closed.
func Claim(path string) (f *Folder, lock io.Closer, err error) {
	path, err = filepath.Abs(path)
	if err != nil {
		return nil, nil, err
	}
	f = &Folder{Path: path}
	if err := os.MkdirAll(f.private(), 0o777); err != nil {
		return nil, nil, refuse("cannot use %s for the results: %v", path, err)
	}
	lock, err = Lock(f.private("lock"))
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil, refuse("another batch is using %s; wait for it to end, or choose another folder", path)
	}
	if err != nil {
		return nil, nil, err
	}
	err = ReadJSON(f.private("batch.json"), f)
	if errors.Is(err, fs.ErrNotExist) {
		err = f.create()
	}
	if err != nil {
		return nil, nil, errors.Join(err, lock.Close())
	}
	return f, lock, nil
}

func (f *Folder) create() error {
	f.ID = newKey()
	name := filepath.Base(f.Path)
	if !isValidID(name) {
		name = "batch"
	}
	f.Group = name + "-" + f.ID[:4]
	if err := os.WriteFile(f.private(".gitignore"), []byte("*\n"), 0o666); err != nil {
		return err
	}
	return WriteJSON(f.private("batch.json"), f)
}

// Open opens a folder that a run has claimed.
func Open(path string) (*Folder, error) {
	f := &Folder{Path: path}
	return f, ReadJSON(f.private("batch.json"), f)
}

func (f *Folder) private(names ...string) string {
	return filepath.Join(f.Path, ".batch", filepath.Join(names...))
}

// FleetDir is where luc-fleet leaves the tasks for its workers. It exists only while they have some.
func (f *Folder) FleetDir() string { return f.private("fleet") }

// publish has write fill a new folder, and makes that the task's in one step. So a task's files are
// all there or all missing, and of two workers that did the same task, only the first leaves a result.
func (f *Folder) publish(id string, write func(dir string) error) error {
	staging := f.private("staging", newKey())
	if err := os.MkdirAll(staging, 0o777); err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := write(staging); err != nil {
		return err
	}
	err := os.Rename(staging, filepath.Join(f.Path, id))
	if _, found := f.Result(id); found {
		return nil
	}
	return err
}

// setAside makes room for a new result of a task, and keeps the old one.
func (f *Folder) setAside(id string) error {
	earlier := f.private("earlier", id)
	if err := os.MkdirAll(earlier, 0o777); err != nil {
		return err
	}
	for n := 1; ; n++ {
		place := filepath.Join(earlier, fmt.Sprint(n))
		if !exists(place) {
			return os.Rename(filepath.Join(f.Path, id), place)
		}
	}
}

// Lock takes an exclusive lock on a file, until it is closed or the process dies. If another process
// has it, the error is syscall.EWOULDBLOCK.
func Lock(path string) (io.Closer, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return file, nil
}

// ReadJSON decodes a file.
func ReadJSON(path string, value any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("%s is damaged; remove it: %w", path, err)
	}
	return nil
}

// WriteJSON replaces a file in one step.
func WriteJSON(path string, value any) error {
	partial := path + "." + newKey()
	err := writeFile(partial, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
	if err != nil {
		_ = os.Remove(partial)
		return err
	}
	return os.Rename(partial, path)
}

// writeFile makes a file, and returns once its content is on disk.
func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	err = write(buffered)
	if err == nil {
		err = errors.Join(buffered.Flush(), file.Sync())
	}
	return errors.Join(err, file.Close())
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func newKey() string { return strings.ToLower(rand.Text()) }
