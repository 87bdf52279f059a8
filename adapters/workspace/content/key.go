package content

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

const keyBytes = 32

// keys are what is derived from a store's secret.
type keys struct {
	secret []byte
	forIDs []byte
	cipher cipher.AEAD
}

func deriveKeys(secret []byte) (*keys, error) {
	forIDs, err := hkdf.Key(sha256.New, secret, nil, "luc content id", keyBytes)
	if err != nil {
		return nil, err
	}
	forCipher, err := hkdf.Key(sha256.New, secret, nil, "luc content cipher", keyBytes)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(forCipher)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	return &keys{secret: secret, forIDs: forIDs, cipher: aead}, nil
}

func (k *keys) id(data []byte) string {
	mac := hmac.New(sha256.New, k.forIDs)
	mac.Write(data)
	return hex.EncodeToString(mac.Sum(nil)[:idBytes])
}

// keyFile is the file that holds a store's secret.
type keyFile struct {
	path string

	mu   sync.Mutex
	keys *keys
}

// load returns the keys, and makes a secret if there is none. A failure is not remembered, since
// a full disk may get room again.
func (f *keyFile) load() (*keys, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.keys != nil {
		return f.keys, nil
	}
	secret, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		secret = make([]byte, keyBytes)
		rand.Read(secret)
		err = f.save(secret)
		if err == nil {
			secret, err = os.ReadFile(f.path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot get the key for checkpoints: %w", err)
	}
	if len(secret) != keyBytes {
		return nil, fmt.Errorf("%s is damaged: restore it, or delete it, which gives up the checkpoints so far", f.path)
	}
	f.keys, err = deriveKeys(secret)
	return f.keys, err
}

// saveIfMissing saves the secret that was loaded, if its file is gone.
func (f *keyFile) saveIfMissing() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, err := os.Lstat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return f.save(f.keys.secret)
	}
	return err
}

// save writes a secret whole and durably, unless the file is there already.
func (f *keyFile) save(secret []byte) error {
	dir := filepath.Dir(f.path)
	err := os.MkdirAll(dir, 0o700)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, "key-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(secret)
	err = errors.Join(err, draft.Sync(), draft.Close())
	if err != nil {
		return err
	}
	err = os.Link(draft.Name(), f.path)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncAll(dir, []string{dir, filepath.Dir(dir)})
}
