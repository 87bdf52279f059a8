package store

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// sealedSuffix ends the id of a blob that is encrypted with AES-GCM.
const sealedSuffix = ".sealed"

// PutSealed is Put for the copy of a user's file, which may hold secrets. It is
// encrypted under a key that is kept apart from the database and the blobs.
func (b Blobs) PutSealed(data []byte) (id string, err error) {
	aead, err := b.cipher()
	if err != nil {
		return "", err
	}
	return b.put(aead.Seal(nil, nil, data, nil), sealedSuffix)
}

// Open reads a blob.
func (b Blobs) Open(id string) (io.ReadCloser, error) {
	if !strings.HasSuffix(id, sealedSuffix) {
		return os.Open(b.Path(id))
	}
	sealed, err := os.ReadFile(b.Path(id))
	if err != nil {
		return nil, err
	}
	aead, err := b.cipher()
	if err != nil {
		return nil, err
	}
	data, err := aead.Open(sealed[:0], nil, sealed, nil)
	if err != nil {
		return nil, fmt.Errorf("the blob %s is damaged, or %s is not the key that it was saved with", id, b.keyPath())
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

func (b Blobs) keyPath() string { return filepath.Join(filepath.Dir(b.dir), "copies.key") }

func (b Blobs) cipher() (cipher.AEAD, error) {
	key, err := os.ReadFile(b.keyPath())
	if errors.Is(err, fs.ErrNotExist) {
		key, err = b.makeKey()
	}
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w; delete it, which gives up the copies that were kept for rewinding", b.keyPath(), err)
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// makeKey stores a new key, whole, unless another call is first. It returns the one that holds.
func (b Blobs) makeKey() ([]byte, error) {
	key := make([]byte, 32)
	rand.Read(key)
	draft, err := b.Put(key)
	if err != nil {
		return nil, err
	}
	defer b.Remove(draft)
	if err := os.Link(b.Path(draft), b.keyPath()); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := syncDir(filepath.Dir(b.dir)); err != nil {
		return nil, err
	}
	return os.ReadFile(b.keyPath())
}
