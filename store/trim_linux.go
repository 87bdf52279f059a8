package store

import (
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// Trim takes the pages that have been read out of this process's memory. They
// stay in the system's cache for as long as that has room.
func (s *Store) Trim() {
	_ = s.view(func(tx *bolt.Tx) error { // which keeps the mapping in place
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, tx.DB().Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED)
		return nil
	})
}
