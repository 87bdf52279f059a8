package download

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// shelfLife is how long a tree waits for the user's answer.
const shelfLife = time.Hour

// Staging is a folder, of this use alone, where fetched trees wait between the two
// calls of api.InstallParams. Any number of calls may use it at once.
type Staging string

// Staged is a tree that belongs to one call.
type Staged struct {
	// Dir holds the files. The caller may move it away.
	Dir    string
	Digest string
	// Package is what the fetch said about them.
	Package api.Package

	home, shelved string
}

// Stage returns the tree of a source, which the caller must Close. key says what the
// source is, wherever the client stands. If a tree was kept under key with the digest
// accept, that is the one. Otherwise fill makes dir, and may use scratch, an empty
// folder; a result other than what was accepted is refused.
func (s Staging) Stage(key, accept string, fill func(dir, scratch string) (api.Package, error)) (*Staged, error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return nil, err
	}
	s.sweep()
	home := filepath.Join(string(s), "open-"+rand.Text())
	t := &Staged{Dir: filepath.Join(home, "tree"), home: home}
	var err error
	if accept == "" || !t.claim(s.shelf(key, accept)) {
		err = t.fill(fill)
	}
	if err == nil {
		t.Digest, err = Digest(t.Dir)
	}
	if err == nil && accept != "" && accept != t.Digest {
		err = refuse("the files are not those that were shown, so nothing was installed; start again to see them")
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	t.shelved = s.shelf(key, t.Digest)
	return t, nil
}

func (s Staging) shelf(key, digest string) string {
	return filepath.Join(string(s), "kept-"+tool.Digest([]byte(key+"\x00"+digest)))
}

// sweep removes what nobody came back for, and what a crash left.
func (s Staging) sweep() {
	entries, _ := os.ReadDir(string(s))
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > shelfLife {
			// The rename settles a race with a claim.
			gone := filepath.Join(string(s), "gone-"+rand.Text())
			if os.Rename(filepath.Join(string(s), e.Name()), gone) == nil {
				_ = os.RemoveAll(gone) // the next sweep tries again
			}
		}
	}
}

func (t *Staged) claim(shelved string) bool {
	if os.Chtimes(shelved, time.Time{}, time.Now()) != nil || os.Rename(shelved, t.home) != nil {
		return false
	}
	note, err := os.ReadFile(t.note())
	if err != nil || json.Unmarshal(note, &t.Package) != nil {
		t.Close()
		return false
	}
	return true
}

func (t *Staged) fill(fill func(dir, scratch string) (api.Package, error)) (err error) {
	scratch := filepath.Join(t.home, "scratch")
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	t.Package, err = fill(t.Dir, scratch)
	return err
}

func (t *Staged) note() string { return filepath.Join(t.home, "package.json") }

// Keep sets the tree aside for the call that accepts its digest. Dir is then gone.
func (t *Staged) Keep() error {
	note, err := json.Marshal(t.Package)
	if err == nil {
		err = os.WriteFile(t.note(), note, 0o600)
	}
	if err == nil {
		err = os.Rename(t.home, t.shelved)
	}
	if errors.Is(err, os.ErrExist) { // the same files wait already
		return nil
	}
	return err
}

// Close removes the tree, unless it was kept or moved.
func (t *Staged) Close() { _ = os.RemoveAll(t.home) }
