package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// The formats of the database. The second is the first with basesBucket, and the first fork makes that.
// A new format needs a migration and a new fixture under testdata.
const (
	firstVersion     = 1
	versionWithForks = 2
)

const pageSize = 4096 // fixed, so that a file can be checked before it is opened

// repairMarkerPath names the file whose presence says that damage was met while the
// database was open.
func repairMarkerPath(path string) string { return path + ".needs-repair" }

// deletionsPath names the file that repeats the records of deleted sessions, since
// damage can take those and spare the freed pages that hold the events.
func deletionsPath(path string) string { return path + ".deleted" }

func open(path string) (*database, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := buildAndReplace(path, initialize, nil); err != nil {
			return nil, err
		}
	}
	if cause, err := os.ReadFile(repairMarkerPath(path)); err == nil {
		return nil, damageError("%s", cmp.Or(strings.TrimPrefix(string(cause), ErrDamaged.Error()+": "), "a repair was asked for"))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	db := &database{file: file}
	err = guard(func() (err error) {
		if err := checkHeaders(file); err != nil {
			return err
		}
		db.DB, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second, InitialMmapSize: 64 << 20})
		if err != nil {
			return err
		}
		db.AllocSize = 1 << 20
		return db.View(func(tx *bolt.Tx) error {
			db.committed.Store(uint64(tx.ID()))
			recorded, err := payloadOf(kindVersion, bucket(tx, metaBucket).Get([]byte("version")))
			if err != nil {
				return err
			}
			return checkVersion(recorded)
		})
	})
	if err == nil {
		return db, nil
	}
	_ = db.Close()
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, errors.New("another program holds it open; close that program, which `lsof` names")
	}
	return nil, err
}

func checkVersion(recorded []byte) error {
	if string(recorded) != strconv.Itoa(firstVersion) && string(recorded) != strconv.Itoa(versionWithForks) {
		return fmt.Errorf("a newer luc wrote it (format %s; this one reads %d); upgrade luc", recorded, versionWithForks)
	}
	return nil
}

func initialize(db *bolt.DB) error {
	return db.Update(func(tx *bolt.Tx) error {
		for _, name := range []string{metaBucket, eventsBucket, sessionsBucket, indexBucket, refsBucket, deletedBucket} {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		return bucket(tx, metaBucket).Put([]byte("version"), encodeRecord(kindVersion, []byte(strconv.Itoa(firstVersion))))
	})
}

// buildAndReplace fills a new database beside path and then moves it there, so that a
// crash leaves either the old file or the whole new one. ready, if set, runs
// just before the move.
func buildAndReplace(path string, fill func(*bolt.DB) error, ready func() error) error {
	draft := path + ".new"
	_ = os.Remove(draft)
	defer os.Remove(draft)
	db, err := bolt.Open(draft, 0o600, &bolt.Options{PageSize: pageSize, NoSync: true, NoGrowSync: true})
	if err != nil {
		return err
	}
	err = guard(func() error { return fill(db) })
	err = errors.Join(err, db.Sync(), db.Close())
	if err != nil {
		return err
	}
	if ready != nil {
		if err := ready(); err != nil {
			return err
		}
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
