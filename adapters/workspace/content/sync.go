package content

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
)

// maxUnsynced is how many paths are remembered for Sync before a Put calls it.
const maxUnsynced = 50_000

// unsynced is the files and folders that a power cut could still lose.
type unsynced struct {
	// syncing makes a Sync wait for an earlier one, which may have taken its paths.
	syncing sync.Mutex
	mu      sync.Mutex
	paths   map[string]bool
}

func (u *unsynced) add(paths ...string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.paths == nil {
		u.paths = map[string]bool{}
	}
	for _, path := range paths {
		u.paths[path] = true
	}
}

func (u *unsynced) isFull() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return len(u.paths) >= maxUnsynced
}

func (u *unsynced) take() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	paths := slices.Collect(maps.Keys(u.paths))
	u.paths = nil
	return paths
}

// Sync makes all that was put so far durable. It costs nothing if nothing is new.
func (s *Store) Sync() error {
	s.unsynced.syncing.Lock()
	defer s.unsynced.syncing.Unlock()
	paths := s.unsynced.take()
	if len(paths) == 0 {
		return nil
	}
	err := syncAll(s.dir, paths)
	if err != nil {
		s.unsynced.add(paths...)
		return fmt.Errorf("cannot write the copies of files to disk: %w", err)
	}
	return nil
}

// withEach calls do with each of some files or folders that is still there.
func withEach(paths []string, do func(*os.File) error) error {
	for _, path := range paths {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		err = errors.Join(do(file), file.Close())
		if err != nil {
			return err
		}
	}
	return nil
}
