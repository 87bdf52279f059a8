package store

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/luc-harness/luc/api"
)

// logOf returns the events of a session whose notes have some sizes.
func logOf(id string, sizes []int) (events [][]byte) {
	for i, size := range sizes {
		events = append(events, notes(id, i+1, i+1, size)...)
	}
	return events
}

func storedEvents(s *Store) (n int) {
	check(s.writer.await(write{check: func(*bolt.Tx) error { return nil }, apply: func(tx *bolt.Tx) error {
		for _, id := range allSuffixes(bucket(tx, eventsBucket), nil) {
			n += len(allSuffixes(bucket(tx, eventsBucket).Bucket([]byte(id)), nil))
		}
		return nil
	}}))
	return n
}

func TestForksStayWholeThroughDeletionsCollectionsAndRepairs(t *testing.T) {
	for seed := range uint64(5) {
		s := openIn(t, t.TempDir())
		random := rand.New(rand.NewPCG(seed, 0))
		create(s, idle("root"))
		logs := map[string][]int{"root": {1}}
		for step := range 80 {
			ids := slices.Sorted(maps.Keys(logs))
			id := ids[random.IntN(len(ids))]
			switch n := random.IntN(20); {
			case n < 8:
				logs[id] = append(slices.Clip(logs[id]), step)
				check(add(s, idle(id), len(logs[id]), notes(id, len(logs[id]), len(logs[id]), step)))
			case n < 13:
				fork := idle(fmt.Sprint("fork", step))
				fork.LastSeq = uint64(len(logs[id]) - random.IntN(min(3, len(logs[id]))))
				check(s.Share(fork, id, nil))
				logs[fork.ID] = logs[id][:fork.LastSeq]
			case n < 17 && len(logs) > 1:
				check(s.Delete(id))
				delete(logs, id)
				if _, err := s.Read(id, 0, 1); api.CodeOf(err) != api.CodeNotFound {
					t.Fatalf("seed %d: reading the deleted %s gave %v", seed, id, err)
				}
			case n == 17:
				must(s.Collect())
			case n == 18:
				check(os.WriteFile(repairMarkerPath(s.path), nil, 0o600))
				s = openAgain(t, s)
			}
			for id, sizes := range logs {
				wantLog(t, s, id, logOf(id, sizes))
			}
			if t.Failed() {
				t.Fatalf("seed %d, step %d", seed, step)
			}
		}
		for id := range logs {
			check(s.Delete(id))
		}
		if left := storedEvents(s); left != 0 {
			t.Errorf("seed %d: %d events outlast every session", seed, left)
		}
	}
}

func TestADeletedSourceKeepsOnlyWhatItsForkShares(t *testing.T) {
	s := openIn(t, t.TempDir())
	check(add(s, idle("source"), 9, notes("source", 1, 9, 1)))
	fork := idle("fork")
	fork.LastSeq = 4
	check(s.Share(fork, "source", nil))
	check(s.Derived().Put("source", "name", []byte("text")))
	check(s.Delete("source"))
	if left := storedEvents(s); left != 4 || s.Derived().Get("source", "name") != nil {
		t.Errorf("%d events are left, and the derived files %v", left, s.Derived().Names("source"))
	}
	check(s.Derived().Put("source", "late", []byte("text")))
	if err := add(s, idle("source"), 5, notes("source", 5, 5, 1)); err == nil || len(s.Derived().Names("source")) > 0 {
		t.Error("the deleted session could be written to")
	}
}
