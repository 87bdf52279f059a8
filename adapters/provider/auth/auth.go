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
	// Secret marks an entry that is for a tool, such as a site's password, and not for a provider.
	Secret bool `json:"secret,omitempty"`
}

type file struct {
	Version   int              `json:"version"`
	Providers map[string]Entry `json:"providers"`
}

// Store gives one client access to the stored keys.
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

// Set stores a key, and reports whether it went into the keychain.
func (s Store) Set(ctx context.Context, provider string, e Entry) (inKeychain bool, err error) {
	err = s.Keychain.Set(ctx, provider, e.Key)
	if err == nil {
		e.Key = ""
	} else if !errors.Is(err, keychain.ErrUnavailable) {
		return false, err
	}
	return e.Key == "", s.update(func(entries map[string]Entry) { entries[provider] = e })
}

// Unset removes a key from the keychain and from the file, and reports whether either had it.
func (s Store) Unset(ctx context.Context, provider string) (found bool, err error) {
	entries, err := s.Entries()
	if err != nil {
		return false, err
	}
	e, inFile := entries[provider]

	err = s.Keychain.Delete(ctx, provider)
	noKeychain := errors.Is(err, keychain.ErrUnavailable)
	if err != nil && !noKeychain && !errors.Is(err, keychain.ErrNotFound) {
		return false, err
	}
	found = inFile || err == nil

	if err := s.update(func(entries map[string]Entry) { delete(entries, provider) }); err != nil {
		return found, err
	}
	if inFile && e.Key == "" && noKeychain {
		return found, errors.New("luc no longer uses the key, but it is still in a keychain that cannot be reached from here; " +
			"run this again on the desktop")
	}
	return found, nil
}

func (s Store) update(edit func(map[string]Entry)) error {
	return s.Files.UpdateUnder(0o077, s.Path, func(text []byte) ([]byte, error) {
		f, err := s.decode(text)
		if err != nil {
			return nil, err
		}
		edit(f.Providers)
		return json.MarshalIndent(f, "", "  ")
	})
}

// decode parses the file. A nil text stands for a file that does not exist.
func (s Store) decode(text []byte) (file, error) {
	f := file{Version: version, Providers: map[string]Entry{}}
	if text == nil {
		return f, nil
	}
	if json.Unmarshal(text, &f) != nil || f.Version != version || f.Providers == nil {
		const format = "%s is damaged or from a newer luc; upgrade luc, or remove the file and store the keys again"
		return f, api.Errorf(api.CodeBadConfig, format, s.Path)
	}
	return f, nil
}
