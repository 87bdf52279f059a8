// Package auth stores providers' keys: in the keychain where there is one,
// else in a file that only the user can read. That file also lists the keys in the
// keychain, so that choosing a provider need not ask it.
package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/luc-harness/luc/adapters/provider/auth/keychain"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

// version is the format of the file.
const version = 1

// Entry is one provider's key.
type Entry struct {
	// Key is empty if it is in the keychain.
	Key string `json:"key,omitempty"`
	// BaseURL, if set, is the only place that the key may be sent to.
	BaseURL string `json:"base_url,omitempty"`
	// Secret says that it is a tool's, such as a site's password, and no provider's.
	Secret bool `json:"secret,omitempty"`
}

type file struct {
	Version   int              `json:"version"`
	Providers map[string]Entry `json:"providers"`
}

// Store is the keys as one client reaches them.
type Store struct {
	// Path is the file, with links resolved.
	Path     string
	Files    *disk.Files
	Keychain keychain.Keychain
}

// Entries returns what is stored, by provider.
func (s Store) Entries() (map[string]Entry, error) {
	text, err := disk.Load(s.Path)
	if err != nil {
		return nil, err
	}
	f, err := s.decode(text)
	return f.Providers, err
}

// Read returns an entry's key.
func (s Store) Read(ctx context.Context, provider string, e Entry) (string, error) {
	if e.Key != "" {
		return e.Key, nil
	}
	key, err := s.Keychain.Get(ctx, provider)
	if err != nil {
		return "", fmt.Errorf("%w; unlock the keychain that it was put in, or run `luc auth set %s` again", err, provider)
	}
	return key, nil
}

// Set stores a key, and reports whether that is in the keychain.
func (s Store) Set(ctx context.Context, provider string, e Entry) (inKeychain bool, err error) {
	switch err := s.Keychain.Set(ctx, provider, e.Key); {
	case err == nil:
		e.Key = ""
	case !errors.Is(err, keychain.ErrUnavailable):
		return false, err
	}
	return e.Key == "", s.change(func(entries map[string]Entry) { entries[provider] = e })
}

// Unset removes a key from both places, and reports whether there was one.
func (s Store) Unset(ctx context.Context, provider string) (found bool, err error) {
	entries, err := s.Entries()
	if err != nil {
		return false, err
	}
	e, listed := entries[provider]
	err = s.Keychain.Delete(ctx, provider)
	stranded := listed && e.Key == "" && errors.Is(err, keychain.ErrUnavailable)
	if err != nil && !errors.Is(err, keychain.ErrNotFound) && !errors.Is(err, keychain.ErrUnavailable) {
		return false, err
	}
	found = listed || err == nil
	if err = s.change(func(entries map[string]Entry) { delete(entries, provider) }); err == nil && stranded {
		err = errors.New("luc no longer uses the key, but it is still in a keychain that cannot be reached from here; run this again on the desktop")
	}
	return found, err
}

func (s Store) change(edit func(map[string]Entry)) error {
	return s.Files.UpdateUnder(0o077, s.Path, func(text []byte) ([]byte, error) {
		f, err := s.decode(text)
		if err != nil {
			return nil, err
		}
		edit(f.Providers)
		return json.MarshalIndent(f, "", "  ")
	})
}

func (s Store) decode(text []byte) (file, error) {
	f := file{version, map[string]Entry{}}
	if text != nil && (json.Unmarshal(text, &f) != nil || f.Version != version || f.Providers == nil) {
		return f, api.Errorf(api.CodeBadConfig, "%s is damaged or from a newer luc; upgrade luc, or remove the file and store the keys again", s.Path)
	}
	return f, nil
}
