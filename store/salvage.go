package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"time"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/api"
)

// salvage replaces a damaged database with one that holds every record whose
// checksum is still right, and returns what to tell the user. It reads the
// file as plain bytes, so it needs none of bbolt's structure. The damaged file
// is kept under another name.
func salvage(path string, cause error) (report string, err error) {
	data, unmap, err := mapFile(path)
	if err != nil {
		return "", err
	}
	defer unmap()
	aside := path + ".damaged-" + time.Now().UTC().Format("20060102T150405.000Z")
	var sessions, events, lost int
	fill := func(db *bolt.DB) error {
		deletions, _ := os.ReadFile(deletionsPath(path)) // there may be none
		found, err := scan(data, deletions)
		if err != nil {
			return err
		}
		if err := initialize(db); err != nil {
			return err
		}
		for id, r := range found {
			missing, err := r.restore(db, id)
			if err != nil {
				return err
			}
			sessions++
			events += len(r.events)
			lost += missing
		}
		return nil
	}
	if err := buildAndReplace(path, fill, func() error { return os.Link(path, aside) }); err != nil {
		return "", fmt.Errorf("%v, and could not be repaired: %w", cause.Error(), err)
	}
	_ = os.Remove(repairMarkerPath(path))
	return fmt.Sprintf("%v. luc kept it as %s and recovered %d events of %d sessions; "+
		"%d events are known to be lost, and the newest may be too. This notice ends with `luc daemon stop`",
		cause, aside, events, sessions, lost), nil
}

func mapFile(path string) (data []byte, unmap func(), err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.Size() == 0 {
		return nil, func() {}, err
	}
	data, err = unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	return data, func() { _ = unix.Munmap(data) }, err
}

// salvagedSession is what was found of one session. Freed pages hold old copies of
// records, so the newest of each counts.
type salvagedSession struct {
	summary api.Session
	events  map[uint64]foundEvent
	lastSeq uint64
	base    base
}

type foundEvent struct {
	time    time.Time
	encoded []byte
}

// records yields the sound records in the files, wherever they start.
func records(files [][]byte) iter.Seq2[kind, []byte] {
	return func(yield func(kind, []byte) bool) {
		for _, data := range files {
			for at := bytes.Index(data, []byte(magic)); at >= 0; at = bytes.Index(data, []byte(magic)) {
				if k, payload, ok := decodeRecord(data[at:]); ok && !yield(k, payload) {
					return
				}
				data = data[at+len(magic):]
			}
		}
	}
}

func scan(files ...[]byte) (map[string]*salvagedSession, error) {
	found, deleted := map[string]*salvagedSession{}, map[string]bool{}
	of := func(id string) *salvagedSession {
		if found[id] == nil {
			found[id] = &salvagedSession{events: map[uint64]foundEvent{}}
		}
		return found[id]
	}
	for k, payload := range records(files) {
		var event api.Event
		var summary api.Session
		var shared base
		switch {
		case k == kindVersion:
			if err := checkVersion(payload); err != nil {
				return nil, err
			}
		case k == kindDeleted:
			deleted[string(payload)] = true
		case k == kindBase && json.Unmarshal(payload, &shared) == nil:
			of(shared.Session).base = shared
		case k == kindSummary && json.Unmarshal(payload, &summary) == nil:
			if r := of(summary.ID); !summary.UpdatedAt.Before(r.summary.UpdatedAt) {
				r.summary = summary
			}
		case k == kindEvent && json.Unmarshal(payload, &event) == nil:
			if r := of(event.SessionID); !event.Time.Before(r.events[event.Seq].time) {
				r.events[event.Seq] = foundEvent{event.Time, payload}
				r.lastSeq = max(r.lastSeq, event.Seq)
			}
		}
	}
	for id, r := range found {
		if !deleted[id] {
			r.copyShared(id, found)
		}
	}
	for id := range deleted {
		delete(found, id)
	}
	return found, nil
}

// copyShared gives a fork the events that it shared with its sources, as its own.
func (r *salvagedSession) copyShared(id string, found map[string]*salvagedSession) {
	r.lastSeq = max(r.lastSeq, r.base.Seq)
	for b := r.base; found[b.Source] != nil; {
		source := found[b.Source]
		for seq, event := range source.events {
			if seq <= b.Seq {
				r.events[seq] = foundEvent{event.time, asEventOf(id, b.Source, event.encoded)}
			}
		}
		if source.base.Seq >= b.Seq { // a sound chain gets shorter
			return
		}
		b = source.base
	}
}

// restore writes the session with a stand-in for each lost event, so that the
// numbers that clients hold stay right. It marks the session as running: the
// engine then reads its log at start-up and corrects the summary.
func (r *salvagedSession) restore(db *bolt.DB, id string) (lost int, err error) {
	summary := r.summary
	summary.ID = id
	summary.Status = api.StatusRunning
	summary.LastSeq = max(r.lastSeq, 1)
	var events [][]byte
	var refs []string
	for seq := uint64(1); seq <= summary.LastSeq; seq++ {
		encoded := r.events[seq].encoded
		if encoded == nil {
			lost++
			encoded, err = placeholderEvent(summary, seq)
			if err != nil {
				return 0, err
			}
		}
		var event api.Event
		if json.Unmarshal(encoded, &event) == nil {
			payload, _ := event.Payload() // one that does not decode refers to nothing
			refs = append(refs, api.Refs(payload)...)
		}
		events = append(events, encoded)
	}
	return lost, db.Update(func(tx *bolt.Tx) error { return appendEvents(tx, summary, events, refs) })
}

func placeholderEvent(s api.Session, seq uint64) ([]byte, error) {
	var payload api.Payload = api.Note{Text: "This event was lost when the database was damaged."}
	if seq == 1 {
		payload = api.SessionCreated{Name: s.Name, Cwd: s.Cwd, Workspace: s.Workspace, PermissionMode: api.ModeDefault, Origin: api.OriginUser}
	}
	event, err := api.NewEvent(s.ID, "", payload)
	if err != nil {
		return nil, err
	}
	event.Seq = seq
	return event.Encode(), nil
}
