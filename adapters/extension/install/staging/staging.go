// Package staging holds fetched files while the user decides on them, and then moves them into place.
//
// Packages and plugins are both installed in two calls. The first fetches the files and shows
// their digest. The second accepts that digest, and must install exactly those files.
package staging

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// maxAge is how long a tree waits for the user's answer.
const maxAge = time.Hour

// Area is a folder that is used for staging and nothing else. Any number of calls may use it at once.
type Area string

// Fetch creates the folder dir with a source's files, and returns what it learned about them.
// It may use scratch, an empty folder that is removed afterwards.
type Fetch func(dir, scratch string) (api.Package, error)

// Tree is a private copy of a source's files, which belongs to one call.
type Tree struct {
	// Dir holds the files.
	Dir    string
	Digest string
	// Package is what Fetch returned.
	Package api.Package

	// root holds Dir and the saved Package. Keep renames root to keptPath.
	root     string
	keptPath string
}

// Stage returns the tree of a source, which the caller must Close. The key identifies the source,
// whatever the client's working directory. If a tree was kept under that key with the digest accept,
// Stage returns it without fetching. Unless accept is empty, files with another digest are refused.
func (a Area) Stage(key, accept string, fetch Fetch) (*Tree, error) {
	if err := os.MkdirAll(string(a), 0o700); err != nil {
		return nil, err
	}
	a.removeExpired()
	root := filepath.Join(string(a), "open-"+rand.Text())
	t := &Tree{Dir: filepath.Join(root, "tree"), root: root}
	if err := a.fill(t, key, accept, fetch); err != nil {
		t.Close()
		return nil, err
	}
	t.keptPath = a.keptPath(key, t.Digest)
	return t, nil
}

// fill gives a new tree its files and its digest.
func (a Area) fill(t *Tree, key, accept string, fetch Fetch) error {
	if accept == "" || !t.takeOver(a.keptPath(key, accept)) {
		if err := t.fetch(fetch); err != nil {
			return err
		}
	}
	digest, err := download.Digest(t.Dir)
	if err != nil {
		return err
	}
	if accept != "" && accept != digest {
		return api.Errorf(api.CodeInvalidParams, "the files are not those that were shown, so nothing was installed; start again to see them")
	}
	t.Digest = digest
	return nil
}

func (a Area) keptPath(key, digest string) string {
	return filepath.Join(string(a), "kept-"+tool.Digest([]byte(key+"\x00"+digest)))
}

// removeExpired removes the trees that nobody came back for, and what a crash left.
func (a Area) removeExpired() {
	entries, _ := os.ReadDir(string(a))
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || time.Since(info.ModTime()) <= maxAge {
			continue
		}
		// Renaming first settles a race with takeOver.
		gone := filepath.Join(string(a), "gone-"+rand.Text())
		if os.Rename(filepath.Join(string(a), entry.Name()), gone) == nil {
			_ = os.RemoveAll(gone) // The next Stage tries again.
		}
	}
}

// takeOver makes a kept tree this call's own, and reports whether it could.
func (t *Tree) takeOver(keptPath string) bool {
	if err := os.Chtimes(keptPath, time.Time{}, time.Now()); err != nil {
		return false
	}
	if err := os.Rename(keptPath, t.root); err != nil {
		return false
	}
	saved, err := os.ReadFile(t.packageFile())
	if err != nil || json.Unmarshal(saved, &t.Package) != nil {
		t.Close()
		return false
	}
	return true
}

func (t *Tree) fetch(fetch Fetch) (err error) {
	scratch := filepath.Join(t.root, "scratch")
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	t.Package, err = fetch(t.Dir, scratch)
	return err
}

func (t *Tree) packageFile() string { return filepath.Join(t.root, "package.json") }

// Keep sets the tree aside for the call that accepts its digest. Dir is then gone.
func (t *Tree) Keep() error {
	saved, err := json.Marshal(t.Package)
	if err != nil {
		return err
	}
	if err := os.WriteFile(t.packageFile(), saved, 0o600); err != nil {
		return err
	}
	err = os.Rename(t.root, t.keptPath)
	if errors.Is(err, os.ErrExist) { // The same files are already waiting.
		return nil
	}
	return err
}

// Close removes the tree, unless it was kept or moved.
func (t *Tree) Close() { _ = os.RemoveAll(t.root) }
