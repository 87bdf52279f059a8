package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"

	bolt "go.etcd.io/bbolt"

	"github.com/luc-harness/luc/api"
)

// A fork shares the start of its source's log, and stores only what follows. The source's events stay
// for as long as some log starts with them, also once the source is deleted.

// base says that a session's events up to Seq are those of Source.
type base struct {
	Session string `json:"session"`
	Source  string `json:"source"`
	Seq     uint64 `json:"seq"`
}

// baseOf returns a session's base. Its Seq is 0 if there is none.
func baseOf(tx *bolt.Tx, id string) (b base, err error) {
	bases := bucket(tx, basesBucket)
	if bases == nil {
		return b, nil
	}
	return decodeBase(bases.Get([]byte(id)))
}

func decodeBase(record []byte) (b base, err error) {
	if record == nil {
		return b, nil
	}
	payload, err := payloadOf(kindBase, record)
	if err == nil && json.Unmarshal(payload, &b) != nil {
		err = damageError("the record of a fork's source is corrupt")
	}
	return b, err
}

// holderOf returns the session in whose bucket an event of a session lies, and the last of the events
// from there on that lie there too. That is 0 for a session's own.
func holderOf(tx *bolt.Tx, id string, seq uint64) (holder string, upTo uint64, err error) {
	for {
		b, err := baseOf(tx, id)
		if err != nil || b.Seq == 0 || seq > b.Seq {
			return id, upTo, err
		}
		id = b.Source
		upTo = b.Seq
	}
}

// asEventOf returns a copy of one session's event as that of another.
func asEventOf(id, holder string, event []byte) []byte {
	const field = `"session_id":"`
	return bytes.Replace(event, []byte(field+holder), []byte(field+id), 1)
}

// Share makes a new session whose log is the first summary.LastSeq events of another. refs are as in
// Append. A database is in format 2 from its first such session on.
func (s *Store) Share(summary api.Session, source string, refs []string) error {
	return s.writer.await(write{
		check: func(tx *bolt.Tx) error {
			if isDeleted(tx, source) || lastSeq(tx, source) < summary.LastSeq {
				return notFound(source)
			}
			return checkNew(tx, summary.ID)
		},
		apply: func(tx *bolt.Tx) error {
			holder, _, err := holderOf(tx, source, summary.LastSeq)
			if err != nil {
				return err
			}
			bases, err := tx.CreateBucketIfNotExists([]byte(basesBucket))
			if err != nil {
				return err
			}
			record, _ := json.Marshal(base{Session: summary.ID, Source: holder, Seq: summary.LastSeq}) // plain values
			return errors.Join(
				bucket(tx, metaBucket).Put([]byte("version"), encodeRecord(kindVersion, []byte(strconv.Itoa(versionWithForks)))),
				bases.Put([]byte(summary.ID), encodeRecord(kindBase, record)),
				appendEvents(tx, summary, nil, refs),
			)
		},
	})
}

// checkNew refuses the id of a session that exists, or did.
func checkNew(tx *bolt.Tx, id string) error {
	if isDeleted(tx, id) || bucket(tx, eventsBucket).Bucket([]byte(id)) != nil {
		return api.Errorf(api.CodeInvalidParams, "the id %s has been that of another session; choose a new one", id)
	}
	return nil
}

func isDeleted(tx *bolt.Tx, id string) bool { return bucket(tx, deletedBucket).Get([]byte(id)) != nil }

// freeLogs removes the events of deleted sessions that no other log starts with. It is a write of
// its own, so that a deletion need not wait for it. If a crash comes first, the next call makes up for it.
func freeLogs(tx *bolt.Tx) error {
	for {
		needed := map[string]uint64{}
		if bases := bucket(tx, basesBucket); bases != nil {
			for _, record := range suffixes(bases, nil, nil) {
				b, err := decodeBase(record)
				if err != nil {
					return err
				}
				needed[b.Source] = max(needed[b.Source], b.Seq)
			}
		}
		freedBase := false
		for _, id := range allSuffixes(bucket(tx, eventsBucket), nil) {
			if !isDeleted(tx, id) {
				continue
			}
			hadBase, err := cutLog(tx, id, needed[id])
			if err != nil {
				return err
			}
			freedBase = freedBase || hadBase
		}
		if !freedBase { // else its source may be free now
			return nil
		}
	}
}

// cutLog removes a log's events after a seq. With 0 it removes the log, and reports whether that had a base.
func cutLog(tx *bolt.Tx, id string, keep uint64) (freedBase bool, err error) {
	if keep == 0 {
		bases := bucket(tx, basesBucket)
		if freedBase = bases != nil && bases.Get([]byte(id)) != nil; freedBase {
			err = bases.Delete([]byte(id))
		}
		return freedBase, errors.Join(err, bucket(tx, eventsBucket).DeleteBucket([]byte(id)))
	}
	log := bucket(tx, eventsBucket).Bucket([]byte(id))
	if log.Sequence() <= keep {
		return false, nil
	}
	for seq := log.Sequence(); seq > keep; seq-- {
		if err := log.Delete(seqKey(seq)); err != nil {
			return false, err
		}
	}
	return false, log.SetSequence(keep)
}

// freeLogsSoon has freeLogs run, and does not wait for that.
func (s *Store) freeLogsSoon() {
	s.writer.submit(write{check: func(*bolt.Tx) error { return nil }, apply: freeLogs, done: func(error) {}})
}
