package memory

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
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

func TestHiddenAndDeletedEntriesLeaveTheIndex(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	lastWeek := time.Now().AddDate(0, 0, -7)
	for name, content := range map[string]string{
		IndexName: "- [a](a.md)\n- [b](./b.md)\n- [c](c.md)\n",
		"a.md":    "---\nttl_days: 30\n---\nfirst\nsecond\n",
		"b.md":    "---\ndescription: old\nttl_days: 2\n---\n",
		"c.md":    "---\ndescription: off\ndisabled: true\n---\n",
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.WriteFile(path, []byte(content), 0o600), os.Chtimes(path, lastWeek, lastWeek)); err != nil {
			t.Fatal(err)
		}
	}
	folder := Folder{Dir: dir, Files: disk.NewFiles()}
	want := []api.MemoryEntry{
		{Name: "a", Path: dir + "/a.md", Description: "first"},
		{Name: "b", Path: dir + "/b.md", Description: "old", Hidden: true},
		{Name: "c", Path: dir + "/c.md", Description: "off", Hidden: true},
	}
	if got := folder.Entries(); !slices.Equal(got, want) {
		t.Errorf("the entries are %v", got)
	}
	if got := folder.Index(); got != "- [a](a.md)" {
		t.Errorf("the index is %q", got)
	}
	if err := errors.Join(folder.Delete("a"), folder.Delete("b.md"), folder.Delete("c")); err != nil {
		t.Fatal(err)
	}
	if index, err := os.ReadFile(filepath.Join(dir, IndexName)); err != nil || len(index) > 0 {
		t.Errorf("the index should be empty, but is %q, %v", index, err)
	}
	if folder.Delete("a") == nil {
		t.Error("an entry was deleted twice")
	}
}
