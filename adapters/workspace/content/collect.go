package content

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// grace is how long Collect leaves content alone after it was written or reused, since a call
// may be about to record it.
const grace = 10 * time.Minute

// Report is what a collection has done.
type Report struct {
	// Removed counts objects, and Freed their bytes.
	Removed int
	Freed   int64
	// Size is what the store takes now. The first group and recent content can keep it over the limit.
	Size int64
	// DroppedGroups is how many groups at the end were given up to fit the limit.
	DroppedGroups int
}

// stored is what a folder's listing says of an object.
type stored struct {
	space int64
	used  time.Time
}

// spaceFor returns how much of a disk a file of some size takes.
func spaceFor(size int64) int64 { return (size + blockBytes - 1) / blockBytes * blockBytes }

// Size returns how many bytes of the disk the content takes, without any folder that cannot be
// read. Only the first call looks at the disk.
func (s *Store) Size() int64 {
	var total int64
	for index := range s.shards {
		shard := &s.shards[index]
		shard.Lock()
		if !shard.measured {
			_ = s.measure(index, map[string]stored{}) // Collect reports such an error
		}
		total += shard.size
		shard.Unlock()
	}
	return total
}

// measure adds a shard's objects to found, and sets its size. The caller holds the shard's lock.
func (s *Store) measure(index int, found map[string]stored) error {
	shard := &s.shards[index]
	shard.size = 0
	shard.measured = false
	prefix := fmt.Sprintf("%02x", index)
	entries, err := os.ReadDir(filepath.Join(s.dir, prefix))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		id := prefix + entry.Name()
		if !isID(id) || !entry.Type().IsRegular() {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		found[id] = stored{space: spaceFor(info.Size()), used: info.ModTime()}
		shard.size += found[id].space
	}
	shard.measured = true
	return nil
}

// Collect removes content. Live has groups of ids, from the most to the least valuable. What no
// group has is removed, and then whole groups from the end until the store fits maxBytes. The
// first group always stays. So does what was written or reused in the last minutes, and whatever
// is needed to read the content that stays.
func (s *Store) Collect(live [][]string, maxBytes int64) (Report, error) {
	var report Report
	err := s.collect(live, maxBytes, &report)
	report.Size = s.Size()
	if err != nil {
		return report, fmt.Errorf("cannot remove old checkpoints: %w", err)
	}
	return report, nil
}

func (s *Store) collect(live [][]string, maxBytes int64, report *Report) error {
	cutoff := time.Now().Add(-grace)
	unwanted := map[string]stored{}
	for index := range s.shards {
		s.shards[index].Lock()
		err := s.measure(index, unwanted)
		s.shards[index].Unlock()
		if err != nil {
			return err
		}
	}
	var recent []string
	for id, found := range unwanted {
		if found.used.After(cutoff) {
			recent = append(recent, id)
		}
	}

	var kept int64
	for i, group := range append([][]string{recent}, live...) {
		needed, space, err := s.neededFor(group, unwanted)
		if err != nil {
			return err
		}
		// The recent content and the first group stay whatever they take, and so does a group that adds nothing.
		if i > 1 && space > 0 && kept+space > maxBytes {
			report.DroppedGroups = len(live) - (i - 1)
			break
		}
		kept += space
		for id := range needed {
			delete(unwanted, id)
		}
	}

	for id := range unwanted {
		err := s.removeIfUnused(id, cutoff, report)
		if err != nil {
			return err
		}
	}
	return nil
}

// neededFor returns those of the candidates that are in a group or are bases of these, and their space.
func (s *Store) neededFor(group []string, candidates map[string]stored) (needed map[string]bool, space int64, err error) {
	needed = map[string]bool{}
	for _, id := range group {
		for !needed[id] {
			found, ok := candidates[id]
			if !ok {
				break
			}
			needed[id] = true
			space += found.space
			id, err = s.readBase(id)
			if err != nil {
				return nil, 0, err
			}
		}
	}
	return needed, space, nil
}

// removeIfUnused removes an object, unless a call has used it since the collection began.
func (s *Store) removeIfUnused(id string, cutoff time.Time, report *Report) error {
	s.removal.Lock()
	defer s.removal.Unlock()
	shard := s.shard(id)
	shard.Lock()
	defer shard.Unlock()
	info, err := os.Lstat(s.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || info.ModTime().After(cutoff) {
		return err
	}
	err = os.Remove(s.path(id))
	if err != nil {
		return err
	}
	shard.size -= spaceFor(info.Size())
	report.Removed++
	report.Freed += spaceFor(info.Size())
	return nil
}
