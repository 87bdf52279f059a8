// Package content keeps the versions of files that checkpoints refer to, compressed and encrypted.
//
// # The format
//
// What a release has stored must open in every later one, so a change needs a new version byte.
//
// The file "key" has 32 random bytes. HKDF-SHA256 without a salt derives two keys of 32 bytes
// from them, with the infos "luc content id" and "luc content cipher". The id of some content is
// the first 16 bytes of its HMAC-SHA256 under the first key, in lower-case hex. Its object is the
// file "ab/cdef…", whose folder is the id's first two digits:
//
//	1 byte    the version, which is 1
//	1 byte    0 for a whole object, or 1 for a delta
//	16 bytes  only in a delta: the id of its base, which may be a delta too
//	the rest  the body in AES-256-GCM under the second key: 12 bytes of nonce, the text, the tag
//
// The cipher's additional data is the object's id in hex, and then the bytes before the nonce.
// The body of a whole object is a zstd frame. The body of a delta is two unsigned varints and a
// zstd frame. The numbers say how many bytes at the start and at the end of the base stay. The
// frame has what replaces the bytes between those, and may use these as the raw dictionary with
// the id 1. A frame of no content may be left out.
package content

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"
)

const (
	// MaxBytes is the size of the largest content that is kept.
	MaxBytes = 1 << 30
	// maxDeltas is how many deltas may follow a whole object, which bounds the time of a Read.
	maxDeltas = 32
	// blockBytes is the unit in which disks hand out space. A delta of anything smaller saves none.
	blockBytes = 4096
	// tinyDeltaBytes is the size of a delta that is taken without a look at how well the whole compresses.
	tinyDeltaBytes = 256
	// maxWorkers is how many calls compress or decompress at once, which bounds their memory.
	maxWorkers = 4
)

var (
	// ErrGone is the error for content that is not in the store.
	ErrGone = errors.New("luc no longer has this version of the file: old checkpoints are removed to save space")
	// ErrDamaged is the error for content that is torn or altered, or was saved with another key.
	ErrDamaged = errors.New("luc's copy of this version of the file is damaged, or the key that it was saved with is lost")
)

// Store is a workspace.Contents in a folder, which only one process uses at a time. It is safe
// for concurrent use.
type Store struct {
	dir     string
	opened  time.Time
	keyFile keyFile
	codec   codec
	workers chan struct{}
	// removal is held for writing while Collect removes an object, and for reading by calls
	// that are about to rely on one.
	removal  sync.RWMutex
	shards   [256]shard
	unsynced unsynced
}

// shard is the objects of one folder. Its lock is held from the look for an object to the end
// of its writing. So a sound object is never replaced, and deltas cannot form a cycle.
type shard struct {
	sync.Mutex
	measured bool
	size     int64
}

// Open returns the store in dir. It touches the disk only once it is used.
func Open(dir string) *Store {
	return &Store{
		dir:     dir,
		opened:  time.Now(),
		keyFile: keyFile{path: filepath.Join(dir, "key")},
		workers: make(chan struct{}, maxWorkers),
	}
}

// ID returns the id that Put would give to data, and keeps nothing. It returns "" if the key can
// be neither read nor made; Put then says why.
func (s *Store) ID(data []byte) string {
	keys, err := s.keyFile.load()
	if err != nil {
		return ""
	}
	return keys.id(data)
}

// Put keeps data, and returns its id. The data is safe from a power cut only after Sync.
func (s *Store) Put(data []byte) (id string, err error) {
	return s.PutAfter(data, "")
}

// PutAfter is Put for a file's next version, of which it may keep only what differs from the
// previous one. The previous id may be empty, or that of content which is gone.
func (s *Store) PutAfter(data []byte, previousID string) (id string, err error) {
	if len(data) > MaxBytes {
		return "", fmt.Errorf("a file of %d bytes is too large for a checkpoint: the limit is %d", len(data), MaxBytes)
	}
	keys, err := s.keyFile.load()
	if err != nil {
		return "", err
	}
	id = keys.id(data)
	err = s.put(keys, id, data, previousID)
	if err == nil && s.unsynced.isFull() {
		err = s.Sync()
	}
	if err != nil {
		return "", fmt.Errorf("cannot save a copy of the file: %w", err)
	}
	return id, nil
}

func (s *Store) put(keys *keys, id string, data []byte, previousID string) error {
	s.removal.RLock()
	defer s.removal.RUnlock()
	shard := s.shard(id)
	shard.Lock()
	defer shard.Unlock()
	s.workers <- struct{}{}
	defer func() { <-s.workers }()

	chain, err := s.readChain(keys, id)
	if err == nil {
		return s.markUsed(chain)
	}
	if !errors.Is(err, ErrGone) && !errors.Is(err, ErrDamaged) {
		return err
	}
	encoded, err := s.encode(keys, id, data, previousID)
	if err != nil {
		return err
	}
	return s.write(shard, id, keys.seal(encoded))
}

// encode makes a delta if that is much smaller, and else a whole object.
func (s *Store) encode(keys *keys, id string, data []byte, previousID string) (object, error) {
	var delta []byte
	if len(data) > blockBytes {
		delta = s.deltaFrom(keys, previousID, data)
	}
	if delta != nil && len(delta) < max(tinyDeltaBytes, len(data)/1000) {
		return object{id: id, base: previousID, body: delta}, nil
	}
	whole, err := s.codec.compress(nil, data)
	if err != nil {
		return object{}, err
	}
	if delta != nil && len(whole) > blockBytes && len(delta) < len(whole)/2 {
		return object{id: id, base: previousID, body: delta}, nil
	}
	return object{id: id, body: whole}, nil
}

// deltaFrom returns the body of a delta, or nil if that base cannot serve for whatever reason.
func (s *Store) deltaFrom(keys *keys, baseID string, data []byte) []byte {
	chain, err := s.readChain(keys, baseID)
	if err != nil || len(chain) > maxDeltas {
		return nil
	}
	base, err := s.codec.expand(chain)
	if err != nil {
		return nil
	}
	delta, err := s.codec.delta(base, data)
	if err != nil || s.markUsed(chain) != nil {
		return nil
	}
	return delta
}

// write stores an object under its final name at once. Nobody relies on it before this returns,
// and the cipher's tag gives away one that was cut short.
func (s *Store) write(shard *shard, id string, sealed []byte) error {
	path := s.path(id)
	var replaced int64
	if shard.measured {
		info, err := os.Lstat(path)
		if err == nil {
			replaced = spaceFor(info.Size())
		}
	}
	err := os.WriteFile(path, sealed, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		err = s.makeFolder(filepath.Dir(path))
		if err == nil {
			err = os.WriteFile(path, sealed, 0o600)
		}
	}
	if err != nil {
		os.Remove(path)
		shard.measured = false
		return err
	}
	shard.size += spaceFor(int64(len(sealed))) - replaced
	s.unsynced.add(path, filepath.Dir(path))
	return nil
}

// makeFolder makes a shard's folder. If the user has deleted the whole store meanwhile, it saves
// the key again, without which nothing new could be read after a restart.
func (s *Store) makeFolder(folder string) error {
	err := s.keyFile.saveIfMissing()
	if err != nil {
		return err
	}
	s.unsynced.add(s.dir)
	return os.MkdirAll(folder, 0o700)
}

// Read returns the content with an id. Its error is ErrGone or ErrDamaged unless the disk fails.
func (s *Store) Read(id string) ([]byte, error) {
	if !s.exists(id) {
		return nil, ErrGone
	}
	keys, err := s.keyFile.load()
	if err != nil {
		return nil, err
	}
	s.workers <- struct{}{}
	defer func() { <-s.workers }()
	chain, err := s.readChain(keys, id)
	if err != nil {
		return nil, err
	}
	return s.codec.expand(chain)
}

// Has reports whether the content with an id is there and sound. It can stand for a Put: Collect
// then leaves that content alone for some minutes, and Sync covers it.
func (s *Store) Has(id string) bool {
	if !s.exists(id) {
		return false
	}
	keys, err := s.keyFile.load()
	if err != nil {
		return false
	}
	s.removal.RLock()
	defer s.removal.RUnlock()
	shard := s.shard(id)
	shard.Lock()
	defer shard.Unlock()
	chain, err := s.readChain(keys, id)
	return err == nil && s.markUsed(chain) == nil
}

// exists is false for an id that certainly has no object. Asking it first makes no key.
func (s *Store) exists(id string) bool {
	if !isID(id) {
		return false
	}
	_, err := os.Lstat(s.path(id))
	return !errors.Is(err, fs.ErrNotExist)
}

// markUsed renews the time of some objects, which Collect goes by. The next Sync covers them,
// since a process that was killed may have written them.
func (s *Store) markUsed(chain []object) error {
	now := time.Now()
	for _, link := range chain {
		if link.used.After(s.opened) && now.Sub(link.used) < time.Minute {
			continue
		}
		path := s.path(link.id)
		err := os.Chtimes(path, now, now)
		if err != nil {
			return err
		}
		s.unsynced.add(path, filepath.Dir(path), s.dir)
	}
	return nil
}

func (s *Store) path(id string) string { return filepath.Join(s.dir, id[:2], id[2:]) }

func (s *Store) shard(id string) *shard {
	index, _ := strconv.ParseUint(id[:2], 16, 8) // every caller has a valid id
	return &s.shards[index]
}
