package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestReplaceLandsWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	expect := func(want string, mode os.FileMode) {
		t.Helper()
		entries, _ := os.ReadDir(dir)
		content, _ := os.ReadFile(path)
		info, err := os.Stat(path)
		if err != nil || len(entries) != 1 || string(content) != want || info.Mode() != mode {
			t.Fatalf("the folder holds %v, the file %q (%v, %v); want only %q with mode %v", entries, content, info, err, want, mode)
		}
	}
	if err := Replace(path, []byte("first"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("first", 0o600)

	for _, failure := range []error{errors.New("no more"), nil} {
		err := ReplaceFrom(path, 0o644, func(w io.Writer) error {
			_, _ = io.WriteString(w, "second")
			return failure
		})
		if !errors.Is(err, failure) {
			t.Fatalf("got %v, want %v", err, failure)
		}
		if failure != nil {
			expect("first", 0o600)
		}
	}
	expect("second", 0o644)
}
