package disk

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func TestAnUpdateThatWasGivenUpWritesNothing(t *testing.T) {
	dir := tempDir(t)
	for _, name := range []string{"plain", "linked"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("old"), 0o644))
	}
	must(t, os.Link(dir+"/linked", dir+"/twin"))
	for _, name := range []string{"plain", "linked", "new/file"} {
		ctx, cancel := context.WithCancel(t.Context())
		err := NewFiles().UpdateWith(ctx, Options{}, filepath.Join(dir, name), func([]byte) ([]byte, error) {
			cancel()
			return []byte("new"), nil
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", name, err)
		}
	}
	wantFile(t, dir+"/plain", "old")
	wantFile(t, dir+"/linked", "old")
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) != 3 {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
}

func TestAStuckUpdateHoldsUpOnlyItsOwnFile(t *testing.T) {
	dir := tempDir(t)
	for _, name := range []string{"/a", "/b"} {
		must(t, os.WriteFile(dir+name, nil, 0o644))
		must(t, os.Link(dir+name, dir+name+"2"))
	}
	f := NewFiles()
	must(t, f.Update(dir+"/a", func(current []byte) ([]byte, error) {
		must(t, f.Update(dir+"/b", to("new")))
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		return current, ignoreCancel(f.UpdateWith(ctx, Options{}, dir+"/a2", to("new")))
	}))
	wantFile(t, dir+"/a", "")
	wantFile(t, dir+"/b2", "new")
}

func ignoreCancel(err error) error {
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func TestARootIsNeverMadeAgain(t *testing.T) {
	dir := tempDir(t)
	options := Options{Roots: []string{dir + "/gone/root"}}
	for _, name := range []string{"/gone/root/sub/file", "/gone/file"} {
		err := NewFiles().UpdateWith(t.Context(), options, dir+name, to("x"))
		_, statErr := os.Lstat(dir + "/gone")
		if err == nil || statErr == nil {
			t.Errorf("%s: %v, %v", name, err, statErr)
		}
	}
}

func TestAWriteInPlaceThatWasCutShortIsUndone(t *testing.T) {
	for found, want := range map[string]string{
		"old text, grown": "old text",
		"new text, gr":    "old text",
		"new TEXT, grown": "new TEXT, grown",
		"someone's work":  "someone's work",
		"old":             "old",
	} {
		dir := tempDir(t)
		must(t, os.WriteFile(dir+"/f", []byte(found), 0o644))
		OpenFiles(dir + "/journal").journal.recordInPlace(inPlace{dir + "/f", []byte("old text"), []byte("new TEXT, grown")})
		OpenFiles(dir + "/journal")
		wantFile(t, dir+"/f", want)
		notes, err := os.ReadDir(dir + "/journal")
		if err != nil || len(notes) > 0 {
			t.Errorf("the journal holds %v, %v", notes, err)
		}
	}
}

// A pattern never matches less for being made plain.
func FuzzPlainPattern(f *testing.F) {
	f.Add("app/[id]/*.tsx", "app/i/a.tsx")
	f.Add(`{a,[[...b]]}/\[c]`, "a/[c]")
	f.Add("{{a}}/[a-c]", "a/b")
	f.Fuzz(func(t *testing.T, glob, name string) {
		plain := PlainPattern(glob)
		if len(glob) > 30 || !isASCII(glob+name) || !doublestar.ValidatePattern(glob) {
			return
		}
		if doublestar.MatchUnvalidated(glob, name) && !doublestar.MatchUnvalidated(plain, name) {
			t.Errorf("%q matches %q, but %q does not", glob, name, plain)
		}
	})
}
