package staging

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/luc-harness/luc/api"
)

// A project is often on another file system than the staging area. On Linux, /dev/shm is such a place.
func TestATreeIsSwappedInOnAnotherFileSystem(t *testing.T) {
	elsewhere, err := os.MkdirTemp("/dev/shm", "luc")
	if err != nil {
		t.Skip("needs /dev/shm")
	}
	defer os.RemoveAll(elsewhere)
	tree, err := Area(t.TempDir()).Stage("source", "", func(dir, _ string) (api.Package, error) {
		check(t, os.Mkdir(dir, 0o755))
		return api.Package{}, os.Symlink("x", filepath.Join(plant(t, dir, "new"), "link"))
	})
	check(t, err)
	defer tree.Close()
	target := filepath.Join(elsewhere, "target")
	check(t, os.Mkdir(target, 0o755))
	plant(t, target, "old")

	next := filepath.Join(elsewhere, "next")
	check(t, tree.MoveTo(next))
	check(t, Swap(next, target))
	link, err := os.Readlink(filepath.Join(target, "link"))
	check(t, err)
	if read(t, target) != "new" || read(t, next) != "old" || link != "x" {
		t.Errorf("the target holds %q and a link to %q, and %q was swapped out", read(t, target), link, read(t, next))
	}
}
