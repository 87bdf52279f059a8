package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// version is the format of the database. A change to it needs a migration and a
// new fixture under testdata.
const version = 1

const pageSize = 4096 // fixed, so that a file can be checked before it is opened

// markerOf names the file whose presence says that damage was met while the
// database was open.
func markerOf(path string) string { return path + ".needs-repair" }

func open(path string) (*bolt.DB, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := build(path, initialize, nil); err != nil {
			return nil, err
		}
	}
	if cause, err := os.ReadFile(markerOf(path)); err == nil {
		return nil, damage("%s", strings.TrimPrefix(string(cause), ErrDamaged.Error()+": "))
	}
	if err := checkHeaders(path); err != nil {
		return nil, err
	}
	var db *bolt.DB
	err := guard(func() (err error) {
		db, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second, InitialMmapSize: 64 << 20})
		if err != nil {
			return err
		}
		db.AllocSize = 1 << 20
		return db.View(func(tx *bolt.Tx) error {
			recorded, err := payloadOf(kindVersion, bucket(tx, metaBucket).Get([]byte("version")))
			if err != nil {
				return err
			}
			return checkVersion(recorded)
		})
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, errors.New("another program holds it open; close that program")
	}
	if err != nil && db != nil {
		_ = db.Close()
	}
	return db, err
}

func checkVersion(recorded []byte) error {
	if string(recorded) != strconv.Itoa(version) {
		return fmt.Errorf("a newer luc wrote it (format %s; this one reads %d); upgrade luc", recorded, version)
	}
	return nil
}

// checkHeaders finds what bbolt would pass over: it takes an empty file for a
// new one, and with one bad header page it silently drops the last commit.
func checkHeaders(path string) error {
	const metaStart, pageCountAt, checksumAt = 16, 40, 56
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	for page := range int64(2) {
		meta := make([]byte, checksumAt+8)
		if _, err := f.ReadAt(meta, page*pageSize+metaStart); err != nil {
			return damage("it is only %d bytes long", info.Size())
		}
		sum := fnv.New64a()
		sum.Write(meta[:checksumAt])
		if sum.Sum64() != binary.NativeEndian.Uint64(meta[checksumAt:]) {
			return damage("a header page is corrupt")
		}
		if binary.NativeEndian.Uint64(meta[pageCountAt:])*pageSize > uint64(info.Size()) {
			return damage("its end is cut off")
		}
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
		return bucket(tx, metaBucket).Put([]byte("version"), seal(kindVersion, []byte(strconv.Itoa(version))))
	})
}

// build fills a new database beside path and then moves it there, so that a
// crash leaves either the old file or the whole new one. ready, if set, runs
// just before the move.
func build(path string, fill func(*bolt.DB) error, ready func() error) error {
	draft := path + ".new"
	_ = os.Remove(draft)
	defer os.Remove(draft)
	db, err := bolt.Open(draft, 0o600, &bolt.Options{PageSize: pageSize, NoSync: true, NoGrowSync: true})
	if err != nil {
		return err
	}
	err = guard(func() error { return fill(db) })
	if err = errors.Join(err, db.Sync(), db.Close()); err != nil {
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
