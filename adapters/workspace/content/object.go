package content

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
)

const (
	version   = 1
	kindWhole = 0
	kindDelta = 1

	idBytes        = 16
	maxHeaderBytes = 2 + idBytes
	// maxChain stops a Read of objects that form a cycle. It is well above maxDeltas, since a
	// chain grows when a damaged object in it is replaced by a delta.
	maxChain = 1024
)

// object is one stored file, decrypted and still compressed.
type object struct {
	id string
	// base is empty for a whole object.
	base string
	body []byte
	// used is when it was last written or reused.
	used time.Time
}

func isID(id string) bool {
	return len(id) == 2*idBytes && strings.Trim(id, "0123456789abcdef") == ""
}

// seal returns the bytes of an object's file.
func (k *keys) seal(o object) []byte {
	header := []byte{version, kindWhole}
	if o.base != "" {
		header, _ = hex.AppendDecode([]byte{version, kindDelta}, []byte(o.base)) // the base was read, so its id is valid
	}
	return k.cipher.Seal(header, nil, o.body, append([]byte(o.id), header...))
}

// unseal is the reverse of seal. It overwrites sealed.
func (k *keys) unseal(id string, sealed []byte) (object, error) {
	base, length, err := parseHeader(sealed)
	if err != nil {
		return object{}, err
	}
	text := sealed[length:]
	body, err := k.cipher.Open(text[:0], nil, text, append([]byte(id), sealed[:length]...))
	if err != nil {
		return object{}, ErrDamaged
	}
	return object{id: id, base: base, body: body}, nil
}

// parseHeader returns the base that the start of an object's file names, and the header's length.
func parseHeader(sealed []byte) (base string, length int, err error) {
	switch {
	case len(sealed) < 2:
		return "", 0, ErrDamaged
	case sealed[0] > version:
		return "", 0, fmt.Errorf("%w, or a newer luc saved it", ErrDamaged)
	case sealed[0] == version && sealed[1] == kindWhole:
		return "", 2, nil
	case sealed[0] == version && sealed[1] == kindDelta && len(sealed) >= maxHeaderBytes:
		return hex.EncodeToString(sealed[2:maxHeaderBytes]), maxHeaderBytes, nil
	}
	return "", 0, ErrDamaged
}

// readChain returns an object, its base, and so on. The last is a whole object.
func (s *Store) readChain(keys *keys, id string) ([]object, error) {
	if !isID(id) {
		return nil, ErrGone
	}
	var chain []object
	for id != "" {
		if len(chain) == maxChain {
			return nil, ErrDamaged
		}
		link, err := s.readObject(keys, id)
		if err != nil {
			return nil, err
		}
		chain = append(chain, link)
		id = link.base
	}
	return chain, nil
}

func (s *Store) readObject(keys *keys, id string) (object, error) {
	file, err := os.Open(s.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return object{}, ErrGone
	}
	if err != nil {
		return object{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return object{}, err
	}
	if info.Size() > MaxBytes+MaxBytes/100 {
		return object{}, ErrDamaged
	}
	sealed, err := readUpTo(file, info.Size())
	if err != nil {
		return object{}, err
	}
	read, err := keys.unseal(id, sealed)
	read.used = info.ModTime()
	return read, err
}

// readBase returns the id of an object's base, or "" if it is whole, damaged or gone.
func (s *Store) readBase(id string) (string, error) {
	file, err := os.Open(s.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	header, err := readUpTo(file, maxHeaderBytes)
	if err != nil {
		return "", err
	}
	base, _, _ := parseHeader(header) // a damaged object needs no base
	return base, nil
}

func readUpTo(file io.Reader, size int64) ([]byte, error) {
	data := make([]byte, size)
	n, err := io.ReadFull(file, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return data[:n], err
}
