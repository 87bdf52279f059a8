// Package store keeps sessions on disk: one append-only event log each, in
// bbolt, with indexes that are derived from it and blobs beside it.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"

	bolt "go.etcd.io/bbolt"

	"github.com/luc-harness/luc/api"
)

// The buckets of the database.
const (
	metaBucket     = "meta"     // "version"
	eventsBucket   = "events"   // session id -> bucket of big-endian seq -> event; its sequence is the last seq
	sessionsBucket = "sessions" // session id -> summary
	indexBucket    = "index"    // see indexKeys
	refsBucket     = "refs"     // see putRefs
	deletedBucket  = "deleted"  // session id; keeps salvage from bringing it back
	basesBucket    = "bases"    // session id -> base
)

// ErrDamaged is in the chain of every error that comes from a damaged file. Its
// code tells clients to come again: the store is repaired by then.
var ErrDamaged = api.Errorf(api.CodeUnavailable, "the session database is damaged")

func damageError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// Store is the open database. It is safe for concurrent use.
type Store struct {
	// Blobs holds what is too large for the log.
	Blobs Blobs
	// Repair describes the salvage that Open had to make, if any.
	Repair string

	derived DerivedFiles
	path    string
	dir     fs.FileInfo // the folder, as it was opened
	writer  *writer
	swap    sync.RWMutex // held exclusively to replace or close db
	db      *database
	once    sync.Once
	damaged chan struct{}
}

// Open opens or creates the store in dir. A damaged database is set aside, and
// what can be read from it is kept. build is for DerivedFiles.Build.
func Open(dir, build string) (*Store, error) {
	s := &Store{Blobs: Blobs{filepath.Join(dir, "blobs")}, path: filepath.Join(dir, "luc.db"), damaged: make(chan struct{})}
	if err := os.MkdirAll(s.Blobs.dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	s.dir = folder
	s.derived = DerivedFiles{store: s, dir: filepath.Join(dir, "derived"), build: build}
	db, err := open(s.path)
	if errors.Is(err, ErrDamaged) {
		_ = os.RemoveAll(s.derived.dir) // they may tell of events that are lost
		s.Repair, err = salvage(s.path, err)
		if err == nil {
			db, err = open(s.path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", s.path, err)
	}
	s.db = db
	s.writer = startWriter(s.update)
	return s, nil
}

// Derived returns the files that are worked out from the logs. Its type is that of session.DerivedFiles.
func (s *Store) Derived() interface {
	Build() string
	Names(id string) []string
	Get(id, name string) []byte
	Put(id, name string, data []byte) error
	Share(from, to, name string)
	Remove(id, name string)
} {
	return s.derived
}

// Damaged is closed when a read or write meets damage, or the file is lost. The owner should then
// close the store and open it again, which repairs it.
func (s *Store) Damaged() <-chan struct{} { return s.damaged }

// Close finishes the writes that are queued and closes the database.
func (s *Store) Close() error {
	s.writer.close()
	s.swap.Lock()
	defer s.swap.Unlock()
	select {
	case <-s.damaged:
		// A panic may have left bbolt's locks held, and the file is done with.
		go func() { _ = guard(s.db.Close) }()
		return nil
	default:
		return s.db.Close()
	}
}

// view runs a read. It must be short, and copy out what it keeps.
func (s *Store) view(fn func(*bolt.Tx) error) error {
	return s.transact(func() error { return s.db.View(fn) })
}

func (s *Store) update(fn func(*bolt.Tx) error) error {
	select {
	case <-s.damaged:
		return damageError("it takes no writes until it is repaired")
	default:
	}
	if err := s.transact(func() error { return s.db.Update(fn) }); err != nil {
		return err
	}
	return s.checkFileInPlace()
}

// checkFileInPlace makes sure that what was just committed is in the file at the store's
// path. If that was deleted, it is written again from the one that is still open.
func (s *Store) checkFileInPlace() error {
	held, err := s.db.file.Stat()
	if err != nil {
		return err
	}
	found, err := os.Stat(s.path)
	if err == nil && os.SameFile(held, found) {
		return nil
	}
	dir, dirErr := os.Stat(filepath.Dir(s.path))
	switch {
	case dirErr != nil || !os.SameFile(dir, s.dir): // the path may be another daemon's by now
		return fmt.Errorf("the state folder %s was deleted", filepath.Dir(s.path))
	case errors.Is(err, fs.ErrNotExist):
		err = s.compact()
	case err == nil:
		err = fmt.Errorf("%s was replaced by another file", s.path)
	}
	if err != nil {
		return s.requestReopen(err)
	}
	return nil
}

// requestReopen asks the owner to close the store and open it again, as damage does,
// though the file needs no repair.
func (s *Store) requestReopen(cause error) error {
	s.once.Do(func() { close(s.damaged) })
	return api.Errorf(api.CodeUnavailable, "the session database must be opened again: %v", cause)
}

func (s *Store) transact(fn func() error) error {
	s.swap.RLock()
	defer s.swap.RUnlock()
	err := guard(fn)
	if errors.Is(err, ErrDamaged) {
		s.once.Do(func() {
			// Without the marker, the next reader meets the damage and tries again.
			_ = os.WriteFile(repairMarkerPath(s.path), []byte(err.Error()), 0o600)
			close(s.damaged)
		})
	}
	return err
}

// guard turns the panics and faults with which bbolt meets a damaged page into
// errors.
func guard(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damageError("%v", cause)
		}
	}()
	return fn()
}

func bucket(tx *bolt.Tx, name string) *bolt.Bucket { return tx.Bucket([]byte(name)) }
