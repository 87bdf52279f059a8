package store

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/luc-harness/luc/api"
)

// blobGrace protects a blob that is being written and is in no log yet.
const blobGrace = time.Hour

// Collect removes the blobs that no session refers to and rewrites the database
// without its free pages. Writes wait meanwhile; reads do not.
func (s *Store) Collect() (report api.Collected, err error) {
	report.BytesBefore = diskUsage(s.path)
	s.freeLogsSoon()
	s.derived.removeOrphans()
	if err := s.writer.await(write{alone: s.compact}); err != nil {
		return report, err
	}
	report.BytesAfter = diskUsage(s.path)
	report.BlobsRemoved, err = s.removeOrphans()
	return report, err
}

func (s *Store) compact() error {
	const transactionBytes = 16 << 20
	select {
	case <-s.damaged: // salvage needs the file as it is
		return damageError("it cannot be shrunk until it is repaired")
	default:
	}
	var replaced bool
	err := s.transact(func() error {
		if _, err := s.db.lastCommit(); err != nil {
			return err
		}
		return buildAndReplace(s.path,
			func(draft *bolt.DB) error { return bolt.Compact(draft, s.db.DB, transactionBytes) },
			func() error {
				replaced = true
				return nil
			})
	})
	if !replaced {
		return err
	}
	// The old handle may now point to a file without a name, so nothing more
	// may be written to it, even if opening the new one fails.
	s.swap.Lock()
	defer s.swap.Unlock()
	_ = s.db.Close()
	db, openErr := open(s.path)
	if openErr != nil {
		return errors.Join(err, s.requestReopen(openErr))
	}
	s.db = db
	return err
}

func (s *Store) removeOrphans() (removed int, err error) {
	entries, err := os.ReadDir(s.Blobs.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	for _, entry := range entries {
		owners, err := s.Owners(entry.Name())
		if err != nil {
			return removed, err
		}
		if info, err := entry.Info(); err == nil && len(owners) == 0 && time.Since(info.ModTime()) > blobGrace {
			s.Blobs.Remove(entry.Name())
			removed++
		}
	}
	return removed, nil
}

func diskUsage(path string) int64 {
	var stat syscall.Stat_t
	if syscall.Stat(path, &stat) != nil {
		return 0
	}
	return stat.Blocks * 512
}
