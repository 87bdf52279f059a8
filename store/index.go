package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	bolt "go.etcd.io/bbolt"

	"github.com/luc-harness/luc/api"
)

// An index key is a group, then a position: the time of the session's last use,
// inverted so that the newest comes first, and its id. Its value is empty unless
// the session is hidden.
const (
	groupSize = 16
	timeSize  = 8
)

func group(kind, value string) []byte {
	sum := sha256.Sum256([]byte(kind + "\x00" + value))
	return sum[:groupSize:groupSize]
}

func position(s api.Session) []byte {
	return append(binary.BigEndian.AppendUint64(nil, ^uint64(s.UpdatedAt.UnixNano())), s.ID...)
}

func indexKeys(s api.Session) [][]byte {
	keys := [][]byte{group("workspace", ""), group("workspace", s.Home())}
	if s.Name != "" {
		keys = append(keys, group("name", s.Name))
	}
	if s.Group != "" {
		keys = append(keys, group("group", s.Group))
	}
	if s.Worktree != nil {
		keys = append(keys, group("worktree", s.Worktree.Path))
	}
	if s.Resumes {
		keys = append(keys, group("resumes", ""))
	}
	discarding := s.Worktree != nil && s.Worktree.Stage == api.StageDiscarding
	if s.Status != api.StatusIdle || s.Queued > 0 || s.Tasks > 0 || s.Restoring || s.Waiting != nil || discarding {
		keys = append(keys, group("active", ""))
	}
	for i := range keys {
		keys[i] = append(keys[i], position(s)...)
	}
	return keys
}

// suffixes yields what follows prefix in each key that has it, from prefix+from
// on, with the key's value.
func suffixes(b *bolt.Bucket, prefix, from []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) {
		cursor := b.Cursor()
		for key, value := cursor.Seek(slices.Concat(prefix, from)); key != nil && bytes.HasPrefix(key, prefix); key, value = cursor.Next() {
			if !yield(key[len(prefix):], value) {
				return
			}
		}
	}
}

func getSummary(tx *bolt.Tx, id string) (s api.Session, err error) {
	value := bucket(tx, sessionsBucket).Get([]byte(id))
	if value == nil {
		return s, missingError(tx, id)
	}
	payload, err := payloadOf(kindSummary, value)
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(payload, &s); err != nil {
		return s, damageError("%v", err)
	}
	s.LastSeq = lastSeq(tx, id)
	if s.LastSeq == 0 {
		return s, damageError("the events of session %s are missing", id)
	}
	return s, nil
}

// putSummary leaves out LastSeq, which the log knows, so that most appends
// touch no page of the indexes.
func putSummary(tx *bolt.Tx, s api.Session) error {
	s.LastSeq = 0
	payload, err := api.Encode(s)
	if err != nil {
		return err
	}
	record := encodeRecord(kindSummary, payload)
	old := bucket(tx, sessionsBucket).Get([]byte(s.ID))
	if bytes.Equal(record, old) {
		return nil
	}
	if old != nil {
		if err := deleteSummary(tx, s.ID); err != nil {
			return err
		}
	}
	var mark []byte
	if s.Origin.Hidden() {
		mark = []byte{1}
	}
	for _, key := range indexKeys(s) {
		if err := bucket(tx, indexBucket).Put(key, mark); err != nil {
			return err
		}
	}
	return bucket(tx, sessionsBucket).Put([]byte(s.ID), record)
}

func deleteSummary(tx *bolt.Tx, id string) error {
	s, err := getSummary(tx, id)
	if err != nil {
		return err
	}
	for _, key := range indexKeys(s) {
		if err := bucket(tx, indexBucket).Delete(key); err != nil {
			return err
		}
	}
	return bucket(tx, sessionsBucket).Delete([]byte(id))
}

// Find returns the session with the given id, name or unique id prefix. A name
// that several have means the most recently used.
func (s *Store) Find(ref string) (found api.Session, err error) {
	const shown = 4
	if ref == "" { // it is a prefix of every id
		return found, notFound(ref)
	}
	err = s.view(func(tx *bolt.Tx) error {
		found, err = getSummary(tx, ref)
		if api.CodeOf(err) != api.CodeNotFound {
			return err
		}
		var ids []string
		for at := range suffixes(bucket(tx, indexBucket), group("name", ref), nil) {
			ids = append(ids, string(at[timeSize:]))
			break
		}
		if len(ids) == 0 {
			for rest := range suffixes(bucket(tx, sessionsBucket), []byte(ref), nil) {
				ids = append(ids, ref+string(rest))
				if len(ids) == shown {
					break
				}
			}
		}
		switch len(ids) {
		case 0:
			return notFound(ref)
		case 1:
			found, err = getSummary(tx, ids[0])
			return err
		}
		return api.Errorf(api.CodeInvalidParams, "%q fits several sessions; give an id, such as %s", ref, strings.Join(ids, ", "))
	})
	return found, err
}

// List returns a page of the sessions of the workspace p.Cwd, or of all if that is empty.
func (s *Store) List(p api.ListParams) (api.SessionPage, error) {
	from, err := hex.DecodeString(p.Cursor)
	if err != nil {
		return api.SessionPage{}, api.Errorf(api.CodeInvalidParams, "cursor must be the next_cursor of an earlier page")
	}
	if p.Group != "" {
		return s.page(group("group", p.Group), from, p)
	}
	return s.page(group("workspace", p.Cwd), from, p)
}

// Active returns the sessions that have an open turn, queued input, running tasks, or a change
// to files that has begun and not ended.
func (s *Store) Active() ([]api.Session, error) { return s.all(group("active", "")) }

// Resumable returns the background sessions that are to go on.
func (s *Store) Resumable() ([]api.Session, error) { return s.all(group("resumes", "")) }

// InWorktree returns the sessions whose worktree is, or was, at a path. Those that only a
// release without this index has written to are missing.
func (s *Store) InWorktree(path string) ([]api.Session, error) { return s.all(group("worktree", path)) }

func (s *Store) all(group []byte) ([]api.Session, error) {
	page, err := s.page(group, nil, api.ListParams{Limit: -1, Hidden: true})
	return page.Sessions, err
}

func (s *Store) page(group, from []byte, p api.ListParams) (api.SessionPage, error) {
	page := api.SessionPage{Sessions: []api.Session{}}
	err := s.view(func(tx *bolt.Tx) error {
		for at, mark := range suffixes(bucket(tx, indexBucket), group, from) {
			if len(mark) > 0 && !p.Hidden {
				continue
			}
			if len(page.Sessions) == p.Limit {
				page.NextCursor = hex.EncodeToString(at)
				break
			}
			summary, err := getSummary(tx, string(at[timeSize:]))
			if api.CodeOf(err) == api.CodeNotFound {
				return damageError("the index names a session that is not there")
			}
			if err != nil {
				return err
			}
			if summary.Origin == api.OriginCopying && p.Limit >= 0 { // only recovery is to see it
				continue
			}
			if p.Admits(summary) && (p.Cwd == "" || p.Cwd == summary.Home()) {
				page.Sessions = append(page.Sessions, summary)
			}
		}
		return nil
	})
	return page, err
}
