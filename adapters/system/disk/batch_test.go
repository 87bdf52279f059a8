package disk

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
)

// mixedBatch is an edit, a move into a new folder and the removal of an empty file.
func mixedBatch(t *testing.T) (dir string, paths []string, next map[string]Content) {
	dir = tempDir(t)
	must(t, os.WriteFile(dir+"/edited", []byte("old"), 0o644))
	must(t, os.WriteFile(dir+"/script", []byte("run"), 0o700))
	must(t, os.WriteFile(dir+"/empty", nil, 0o600))
	return dir, []string{dir + "/script", dir + "/new/er/script", dir + "/edited", dir + "/empty"}, map[string]Content{
		dir + "/edited":        {Data: []byte("new")},
		dir + "/new/er/script": {Data: []byte("run"), MovedFrom: dir + "/script"},
	}
}

func wantPermissions(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if info.Mode().Perm() != want {
		t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
	}
}

func wantGone(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func wantNoneOfBatch(t *testing.T, dir string) {
	t.Helper()
	wantFile(t, dir+"/edited", "old")
	wantFile(t, dir+"/script", "run")
	wantPermissions(t, dir+"/script", 0o700)
	wantPermissions(t, dir+"/empty", 0o600)
	wantGone(t, dir+"/new")
}

func wantAllOfBatch(t *testing.T, dir string) {
	t.Helper()
	wantFile(t, dir+"/edited", "new")
	wantFile(t, dir+"/new/er/script", "run")
	wantPermissions(t, dir+"/new/er/script", 0o700)
	wantGone(t, dir+"/script", dir+"/empty")
}

func wantNoNotes(t *testing.T, journal string) {
	t.Helper()
	notes, err := os.ReadDir(journal)
	if err != nil || len(notes) > 0 {
		t.Errorf("the journal holds %v, %v", notes, err)
	}
}

func TestUpdateAllChangesEveryFile(t *testing.T) {
	dir, paths, next := mixedBatch(t)
	must(t, OpenFiles(dir+"/journal").UpdateAll(t.Context(), Options{}, paths, func(map[string][]byte) (map[string]Content, error) {
		return next, nil
	}))
	wantAllOfBatch(t, dir)
	wantNoNotes(t, dir+"/journal")
}

func TestUpdateAllUndoesItsWritesWhenTheLastFails(t *testing.T) {
	dir, paths, next := mixedBatch(t)
	err := OpenFiles(dir+"/journal").UpdateAll(t.Context(), Options{}, paths, func(map[string][]byte) (map[string]Content, error) {
		return next, os.WriteFile(dir+"/empty", []byte("someone's work"), 0o600)
	})
	if err == nil || !strings.Contains(err.Error(), "changed by another program just now; no file was changed") {
		t.Errorf("got %v", err)
	}
	wantNoneOfBatch(t, dir)
	wantFile(t, dir+"/empty", "someone's work")
	wantNoNotes(t, dir+"/journal")
}

func TestABatchThatWasCutShortIsUndone(t *testing.T) {
	cutAfter := func(steps int) string {
		dir, paths, next := mixedBatch(t)
		current, err := LoadAll(paths)
		must(t, err)
		b, err := newBatch(paths, current, next)
		must(t, err)
		notes := journal(dir + "/journal")
		_, err = notes.recordBatch(b)
		must(t, err)
		for _, s := range b.Steps[:steps] {
			must(t, s.do(t.Context(), writer{journal: notes}))
		}
		return dir
	}
	recoverIn := func(dir string) {
		f := NewFiles()
		f.journal = journal(dir + "/journal")
		<-f.sweep()
		wantNoNotes(t, dir+"/journal")
	}
	for steps := range 4 {
		dir := cutAfter(steps)
		recoverIn(dir)
		wantNoneOfBatch(t, dir)
	}

	dir := cutAfter(4)
	recoverIn(dir)
	wantAllOfBatch(t, dir)

	dir = cutAfter(3)
	must(t, os.WriteFile(dir+"/edited", []byte("later work"), 0o644))
	recoverIn(dir)
	wantFile(t, dir+"/edited", "later work")
	wantFile(t, dir+"/script", "run")
}

func TestLoadAllRefusesTwoNamesOfOneFile(t *testing.T) {
	dir, _, _ := mixedBatch(t)
	must(t, os.Link(dir+"/edited", dir+"/same"))
	_, err := LoadAll([]string{dir + "/edited", dir + "/same"})
	if err == nil || !strings.Contains(err.Error(), "are the same file") {
		t.Errorf("got %v", err)
	}
}
