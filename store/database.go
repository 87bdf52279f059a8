package store

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
	"os"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"
)

// database is bbolt with a watch on its two header pages. Left alone, it takes an
// empty file for a new one, silently drops the last commit if one header is bad,
// and panics with its locks held if both are.
type database struct {
	*bolt.DB
	file      *os.File
	committed atomic.Uint64 // the id of the last transaction
}

func (db *database) View(fn func(*bolt.Tx) error) error {
	if _, err := db.lastCommit(); err != nil {
		return err
	}
	return db.DB.View(fn)
}

func (db *database) Update(fn func(*bolt.Tx) error) error {
	last, err := db.lastCommit()
	if err != nil {
		return err
	}
	if err := db.checkFreelist(last); err != nil {
		return err
	}
	var id int
	err = db.DB.Update(func(tx *bolt.Tx) error {
		id = tx.ID()
		return fn(tx)
	})
	if err == nil {
		db.committed.Store(uint64(id))
	}
	return err
}

func (db *database) Close() (err error) {
	if db.DB != nil {
		err = db.DB.Close()
	}
	_ = db.file.Close() // it was only read
	return err
}

// checkFreelist looks at the one page that a commit frees unchecked: bbolt would
// run out of memory on a wrong length.
func (db *database) checkFreelist(h header) error {
	const overflowAt = 12
	var page [overflowAt + 4]byte
	if _, err := db.file.ReadAt(page[:], int64(h.freelist)*pageSize); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if binary.NativeEndian.Uint64(page[:]) != h.freelist || h.freelist+uint64(binary.NativeEndian.Uint32(page[overflowAt:])) >= h.pages {
		return damageError("the list of free pages is corrupt")
	}
	return nil
}

// lastCommit needs only one sound header: the other may be being written.
func (db *database) lastCommit() (header, error) {
	committed := db.committed.Load()
	headers, err := readHeaders(db.file)
	if err != nil {
		return header{}, err
	}
	for _, h := range headers {
		if h.sound && h.transaction >= committed {
			return h, nil
		}
	}
	return header{}, damageError("a header page is corrupt")
}

func checkHeaders(f *os.File) error {
	headers, err := readHeaders(f)
	if err != nil {
		return err
	}
	info, err := f.Stat()
	if err != nil {
		return err
	}
	for _, h := range headers {
		if !h.sound {
			return damageError("a header page is corrupt")
		}
		if h.pages*pageSize > uint64(info.Size()) {
			return damageError("its end is cut off")
		}
	}
	return nil
}

type header struct {
	sound                        bool
	freelist, pages, transaction uint64
}

func readHeaders(f *os.File) (headers [2]header, err error) {
	const metaStart, freelistAt, pagesAt, transactionAt, checksumAt = 16, 32, 40, 48, 56
	var data [pageSize + metaStart + checksumAt + 8]byte
	if n, err := f.ReadAt(data[:], 0); errors.Is(err, io.EOF) {
		return headers, damageError("it is only %d bytes long", n)
	} else if err != nil {
		return headers, err
	}
	for i := range headers {
		meta, sum := data[i*pageSize+metaStart:], fnv.New64a()
		sum.Write(meta[:checksumAt])
		number := func(at int) uint64 { return binary.NativeEndian.Uint64(meta[at:]) }
		headers[i] = header{sum.Sum64() == number(checksumAt), number(freelistAt), number(pagesAt), number(transactionAt)}
	}
	return headers, nil
}
