package download

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/luc-harness/luc/api"
)

func TestStagingGivesWhatWasShown(t *testing.T) {
	staging, content := Staging(filepath.Join(t.TempDir(), "staging")), ""
	fill := func(dir, scratch string) (api.Package, error) {
		return api.Package{Revision: content}, Copy(plant(t, scratch, map[string]string{"x": content}), dir, Options{})
	}
	show := func() string {
		content = "shown"
		staged, err := staging.Stage("source", "", fill)
		check(t, err)
		defer staged.Close()
		check(t, staged.Keep())
		content = "changed"
		return staged.Digest
	}
	show()
	digest := show()
	_, err := staging.Stage("another source", digest, fill)
	refused(t, err, "not those that were shown")
	staged, err := staging.Stage("source", digest, fill)
	check(t, err)
	if got := harvest(t, staged.Dir); got["x"] != "shown" || staged.Package.Revision != "shown" {
		t.Errorf("got %q of %q", got, staged.Package.Revision)
	}
	staged.Close()

	plant(t, staging.shelf("source", show()), map[string]string{"tree/x": "tampered"})
	_, err = staging.Stage("source", digest, fill)
	refused(t, err, "not those that were shown")

	check(t, os.Chtimes(staging.shelf("source", show()), time.Time{}, time.Now().Add(-2*shelfLife)))
	content = "shown"
	staged, err = staging.Stage("another source", digest, fill)
	check(t, err)
	staged.Close()
	if left, _ := os.ReadDir(string(staging)); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}
