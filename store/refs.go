package store

import (
	"errors"

	bolt "go.etcd.io/bbolt"
)

func byRef(ref string) []byte    { return []byte("r" + ref + "\x00") }
func bySession(id string) []byte { return []byte("s" + id + "\x00") }

// putRefs stores each pair of session and ref under two keys, one to find it by
// either.
func putRefs(tx *bolt.Tx, id string, refs []string) error {
	for _, ref := range refs {
		b := bucket(tx, refsBucket)
		if err := errors.Join(b.Put(append(byRef(ref), id...), nil), b.Put(append(bySession(id), ref...), nil)); err != nil {
			return err
		}
	}
	return nil
}

// deleteRefs forgets a session's refs and returns those that no other has.
func deleteRefs(tx *bolt.Tx, id string) (orphans []string, err error) {
	b := bucket(tx, refsBucket)
	for _, ref := range allSuffixes(b, bySession(id)) {
		if err := errors.Join(b.Delete(append(byRef(ref), id...)), b.Delete(append(bySession(id), ref...))); err != nil {
			return nil, err
		}
		if len(allSuffixes(b, byRef(ref))) == 0 {
			orphans = append(orphans, ref)
		}
	}
	return orphans, nil
}

// Owners returns the ids of the sessions whose log mentions ref.
func (s *Store) Owners(ref string) (ids []string, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		ids = allSuffixes(bucket(tx, refsBucket), byRef(ref))
		return nil
	})
	return ids, err
}

func allSuffixes(b *bolt.Bucket, prefix []byte) (found []string) {
	for suffix := range suffixes(b, prefix, nil) {
		found = append(found, string(suffix))
	}
	return found
}
