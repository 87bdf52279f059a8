package store

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// sealedSuffix ends the id of a blob that is encrypted with AES-GCM.
const sealedSuffix = ".sealed"

// IsSealed reports whether a blob is an encrypted copy of a user's file. Only releases before
// checkpoints made such blobs.
func IsSealed(id string) bool { return strings.HasSuffix(id, sealedSuffix) }

// Open reads a blob.
func (b Blobs) Open(id string) (io.ReadCloser, error) {
	if !IsSealed(id) {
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
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w; delete it, which gives up the copies that were kept for rewinding", b.keyPath(), err)
	}
	return cipher.NewGCMWithRandomNonce(block)
}
