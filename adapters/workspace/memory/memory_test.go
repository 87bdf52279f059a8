package memory

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk"
)

func TestAnIndexThatCannotBeReadSaysWhy(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	path := filepath.Join(dir, IndexName)
	if err := errors.Join(err, os.WriteFile(path, nil, 0o600), os.Truncate(path, disk.MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	if got := (Folder{Dir: dir}).Index(); !strings.Contains(got, disk.ErrTooLarge.Error()) {
		t.Errorf("got %q", got)
	}
}
