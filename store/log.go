package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"os"

	bolt "go.etcd.io/bbolt"

	"github.com/luc-harness/luc/api"
)

// pageBytes is about the most that one Read returns.
const pageBytes = 1 << 20

// Append adds encoded events to a session's log, all or none, and calls done
// from another goroutine once they are on disk. It does not wait, and the
// events may for a few milliseconds, unless Flush is called.
//
// summary describes the session after the events, so the last of them has seq
// summary.LastSeq. refs are ids, such as those of blobs, that Owners should find
// the session by. Events that would leave a gap, as after a failed commit, are
// refused.
func (s *Store) Append(summary api.Session, events [][]byte, refs []string, done func(error)) {
	s.writer.submit(write{
		check: func(tx *bolt.Tx) error {
			if isDeleted(tx, summary.ID) {
				return checkNew(tx, summary.ID)
			}
			if last := lastSeq(tx, summary.ID); last+uint64(len(events)) != summary.LastSeq {
				return fmt.Errorf("the log of session %s ends at event %d, not where these events begin", summary.ID, last)
			}
			return nil
		},
		apply: func(tx *bolt.Tx) error { return appendEvents(tx, summary, events, refs) },
		size:  func(tx *bolt.Tx) int { return appendSize(tx, summary.ID, events) },
		done:  done,
	})
}

// appendSize counts the log's last few events too: bbolt keeps up to four in one
// node, however large they are, and writes the whole node again.
func appendSize(tx *bolt.Tx, id string, events [][]byte) (size int) {
	const perNode = 4
	for _, event := range events {
		size += len(event)
	}
	if log := bucket(tx, eventsBucket).Bucket([]byte(id)); log != nil {
		cursor := log.Cursor()
		key, value := cursor.Last()
		for i := 0; i < perNode && key != nil; i++ {
			size += len(value)
			key, value = cursor.Prev()
		}
	}
	return size
}

// Flush has all that was appended committed without delay. It does not wait.
func (s *Store) Flush() { s.writer.flush() }

func appendEvents(tx *bolt.Tx, summary api.Session, events [][]byte, refs []string) error {
	log, err := bucket(tx, eventsBucket).CreateBucketIfNotExists([]byte(summary.ID))
	if err != nil {
		return damageError("%v", err)
	}
	log.FillPercent = 1 // keys only ever grow
	seq := summary.LastSeq - uint64(len(events))
	for _, event := range events {
		seq++
		if err := log.Put(seqKey(seq), encodeRecord(kindEvent, event)); err != nil {
			return err
		}
	}
	if err := log.SetSequence(seq); err != nil {
		return err
	}
	if err := putRefs(tx, summary.ID, refs); err != nil {
		return err
	}
	return putSummary(tx, summary)
}

// Read returns up to limit encoded events, starting with seq after+1. It
// returns fewer if they are large, and none only at the end of the log.
func (s *Store) Read(id string, after uint64, limit int) (events [][]byte, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		if isDeleted(tx, id) || bucket(tx, eventsBucket).Bucket([]byte(id)) == nil {
			return missingError(tx, id)
		}
		holder, last, err := holderOf(tx, id, after+1)
		if err != nil {
			return err
		}
		log := bucket(tx, eventsBucket).Bucket([]byte(holder))
		if log == nil {
			return damageError("the start of session %s is missing", id)
		}
		last = cmp.Or(last, lastSeq(tx, id))
		size := 0
		cursor := log.Cursor()
		key, value := cursor.Seek(seqKey(after + 1))
		for seq := after; seq < last && len(events) < limit && size < pageBytes; seq++ {
			if !bytes.Equal(key, seqKey(seq+1)) {
				return damageError("event %d of session %s is missing", seq+1, id)
			}
			event, err := payloadOf(kindEvent, value)
			if err != nil {
				return err
			}
			events = append(events, asEventOf(id, holder, event))
			size += len(event)
			key, value = cursor.Next()
		}
		return nil
	})
	return events, err
}

// Delete removes a session, and the blobs that no other session refers to.
func (s *Store) Delete(id string) error {
	var orphans []string
	err := s.writer.await(write{
		check: func(tx *bolt.Tx) error {
			if isDeleted(tx, id) || lastSeq(tx, id) == 0 {
				return notFound(id)
			}
			return nil
		},
		apply: func(tx *bolt.Tx) (err error) {
			if err := deleteSummary(tx, id); err != nil {
				return err
			}
			orphans, err = deleteRefs(tx, id)
			if err != nil {
				return err
			}
			return bucket(tx, deletedBucket).Put([]byte(id), encodeRecord(kindDeleted, []byte(id)))
		},
	})
	if err != nil {
		return err
	}
	s.freeLogsSoon()
	s.noteDeletion(id)
	s.derived.removeIfGone(id)
	for _, ref := range orphans {
		s.Blobs.Remove(ref)
	}
	return nil
}

// noteDeletion may fail, as on a full disk: it only makes a second copy.
func (s *Store) noteDeletion(id string) {
	if f, err := os.OpenFile(deletionsPath(s.path), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = f.Write(encodeRecord(kindDeleted, []byte(id)))
		_ = f.Close()
	}
}

func lastSeq(tx *bolt.Tx, id string) uint64 {
	if log := bucket(tx, eventsBucket).Bucket([]byte(id)); log != nil {
		last := log.Sequence()
		key, _ := log.Cursor().Last()
		if key == nil { // a fork that has no event of its own yet
			if b, _ := baseOf(tx, id); b.Seq == last && last > 0 {
				return last
			}
		}
		if !bytes.Equal(key, seqKey(last)) {
			panic("the log of session " + id + " does not end where it should") // as bbolt would; see guard
		}
		return last
	}
	return 0
}

func seqKey(seq uint64) []byte { return binary.BigEndian.AppendUint64(nil, seq) }

// missingError tells a session that does not exist from one that has lost a part.
func missingError(tx *bolt.Tx, id string) error {
	hasPart := bucket(tx, eventsBucket).Bucket([]byte(id)) != nil || bucket(tx, sessionsBucket).Get([]byte(id)) != nil
	if hasPart && !isDeleted(tx, id) {
		return damageError("a part of session %s is missing", id)
	}
	return notFound(id)
}

func notFound(ref string) error {
	return api.Errorf(api.CodeNotFound, "there is no session %.80q; run `luc sessions list --all` to see the names and ids", ref)
}
