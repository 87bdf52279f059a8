package session

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/internal/snapshot"
	"github.com/tidwall/gjson"
)

// A snapshot is a session's state as of one event. Loading starts from the newest, and a rewind from the
// newest before its target, so neither costs the whole history. Snapshots only save time: one that is
// missing, damaged or from another build of luc is made again from the log.
const (
	snapshotPrefix = "state-"
	// snapshotAfterTurn is how much of the log a turn's end may leave without a snapshot.
	snapshotAfterTurn = 256 << 10
	// Older snapshots lie at least leastSpacing of the log apart, and spacingFactor times their own size.
	leastSpacing  = 2 << 20
	spacingFactor = 4
	// maxSnapshotBytes bounds the memory and the time, under a session's lock, that one takes.
	maxSnapshotBytes = 16 << 20
)

// snapshotCounts says when the next snapshot is due. It is part of the state.
type snapshotCounts struct {
	// sinceNewest and sinceKept count the bytes of events after the newest snapshot, and after the newest that stays.
	sinceNewest, sinceKept int
	// size is that of the newest.
	size int
	// temporary is the newest, if the next is to replace it.
	temporary uint64
	// eventTime is that of the last event, which tells this log from another with the same id.
	eventTime time.Time
}

func (c *snapshotCounts) count(e api.Event) {
	const overhead = 200
	c.sinceNewest += overhead + len(e.Data)
	c.sinceKept += overhead + len(e.Data)
	c.eventTime = e.Time
}

func (c *snapshotCounts) spaced() bool { return c.sinceKept >= max(leastSpacing, spacingFactor*c.size) }

// snapshots reads and writes those of one session.
type snapshots struct {
	id    string
	log   Log
	blobs Blobs
}

func snapshotName(seq uint64) string { return fmt.Sprint(snapshotPrefix, seq) }

// seqs returns the events that have a snapshot, the oldest first.
func (s snapshots) seqs() (seqs []uint64) {
	for _, name := range s.log.Derived().Names(s.id) {
		digits, isSnapshot := strings.CutPrefix(name, snapshotPrefix)
		if seq, err := strconv.ParseUint(digits, 10, 64); isSnapshot && err == nil {
			seqs = append(seqs, seq)
		}
	}
	slices.Sort(seqs)
	return seqs
}

// newest returns the state of the newest snapshot that is wanted, or else that of an empty log.
func (s snapshots) newest(wanted func(seq uint64) bool) *state {
	for _, seq := range slices.Backward(s.seqs()) {
		if !wanted(seq) {
			continue
		}
		if st := s.read(seq); st != nil {
			return st
		}
		s.log.Derived().Remove(s.id, snapshotName(seq))
	}
	return newState(s.id, s.blobs)
}

func (s snapshots) read(seq uint64) *state {
	data, isOurs := bytes.CutPrefix(s.log.Derived().Get(s.id, snapshotName(seq)), s.header())
	if !isOurs {
		return nil
	}
	st, err := snapshot.Decode[state](data)
	if err != nil || !HasEvent(s.log, s.id, seq, st.snapshots.eventTime) {
		return nil
	}
	st.summary.ID = s.id // a fork has those of its source
	st.window.SetImageLoader(imageLoader(s.blobs))
	st.snapshots.size = len(data)
	return st
}

// header begins each file, since only the build that wrote a snapshot can read it.
func (s snapshots) header() []byte { return []byte(s.log.Derived().Build() + "\n") }

// HasEvent reports whether a session's log has an event of some time at a seq.
func HasEvent(log Log, id string, seq uint64, at time.Time) bool {
	page, err := log.Read(id, seq-1, 1)
	return err == nil && len(page) == 1 && gjson.GetBytes(page[0], "time").Time().Equal(at)
}

// snapshotIsDue reports whether a state is to be saved. atRest says that the session may not be used again for a while.
func (st *state) snapshotIsDue(atRest bool) bool {
	return st.snapshots.spaced() || atRest && st.snapshots.sinceNewest >= snapshotAfterTurn
}

// take encodes a state whose conversation is up to date. write saves that, and may be called without
// the session's lock once the log has all of the state's events.
func (s snapshots) take(st *state) (write func()) {
	counts := &st.snapshots
	replaced := counts.temporary
	seq := st.summary.LastSeq
	counts.temporary = seq
	counts.sinceNewest = 0
	if counts.spaced() {
		counts.temporary = 0
		counts.sinceKept = 0
	}
	data, err := snapshot.Encode(st, maxSnapshotBytes)
	if err != nil {
		counts.size = maxSnapshotBytes
		counts.temporary = replaced
		return func() {}
	}
	counts.size = len(data)
	return func() {
		derived := s.log.Derived()
		if derived.Put(s.id, snapshotName(seq), append(s.header(), data...)) == nil && replaced != 0 && replaced != seq {
			derived.Remove(s.id, snapshotName(replaced))
		}
	}
}

// shareWith gives a fork the snapshots up to the event that it was made at.
func (s snapshots) shareWith(fork string, upTo uint64) {
	for _, seq := range s.seqs() {
		if seq <= upTo {
			s.log.Derived().Share(s.id, fork, snapshotName(seq))
		}
	}
}
