package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	bolt "go.etcd.io/bbolt"
)

// DerivedFiles holds what was worked out from the sessions' logs, in a folder for each session. All of
// it can be worked out again, so nothing here is synced, and a file that fails its checksum is missing.
type DerivedFiles struct {
	store *Store
	dir   string
	// build tells the program that is running from any other.
	build string
}

// Build names the running program, for data that no other can read.
func (d DerivedFiles) Build() string { return d.build }

func (d DerivedFiles) path(id, name string) string {
	return filepath.Join(d.dir, filepath.Base(filepath.Join("/", id)), name)
}

// Names lists a session's files.
func (d DerivedFiles) Names(id string) (names []string) {
	entries, _ := os.ReadDir(d.path(id, "")) // no folder, no files
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Get returns the content of a file, or nil.
func (d DerivedFiles) Get(id, name string) []byte {
	record, _ := os.ReadFile(d.path(id, name)) // it then fails its checksum
	data, _ := payloadOf(kindDerived, record)
	return data
}

// Put writes a file, unless its session is gone.
func (d DerivedFiles) Put(id, name string, data []byte) error {
	if err := d.makeFolder(id); err != nil {
		return err
	}
	draft, err := os.CreateTemp(d.path(id, ""), ".draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(encodeRecord(kindDerived, data))
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	err = os.Rename(draft.Name(), d.path(id, name))
	d.removeIfGone(id) // a deletion may have passed meanwhile
	return err
}

// makeFolder never makes the state folder again, which someone may have deleted.
func (d DerivedFiles) makeFolder(id string) error {
	for _, dir := range []string{d.dir, d.path(id, "")} {
		if err := os.Mkdir(dir, 0o700); err != nil && !os.IsExist(err) {
			return err
		}
	}
	return nil
}

// Share gives a second session a file of the first, at no cost in space.
func (d DerivedFiles) Share(from, to, name string) {
	if d.makeFolder(to) == nil {
		_ = os.Link(d.path(from, name), d.path(to, name)) // without it, that is worked out again
	}
}

// Remove deletes a file, if there is one.
func (d DerivedFiles) Remove(id, name string) { _ = os.Remove(d.path(id, name)) }

// removeIfGone deletes the folder of a session that does not exist.
func (d DerivedFiles) removeIfGone(id string) {
	gone := false
	_ = d.store.view(func(tx *bolt.Tx) error { // if it cannot be told, the folder stays
		gone = bucket(tx, sessionsBucket).Get([]byte(id)) == nil
		return nil
	})
	if gone {
		_ = os.RemoveAll(d.path(id, ""))
	}
}

// removeOrphans deletes the folders that a crash has left.
func (d DerivedFiles) removeOrphans() {
	entries, _ := os.ReadDir(d.dir) // no folder, no orphans
	for _, entry := range entries {
		d.removeIfGone(entry.Name())
	}
}
