package staging

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/api"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if api.CodeOf(err) != api.CodeInvalidParams || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

// plant writes the file x in dir, and returns dir.
func plant(t *testing.T, dir, content string) string {
	check(t, os.WriteFile(filepath.Join(dir, "x"), []byte(content), 0o644))
	return dir
}

// read returns what plant wrote.
func read(t *testing.T, dir string) string {
	data, err := os.ReadFile(filepath.Join(dir, "x"))
	check(t, err)
	return string(data)
}

func TestStagingGivesWhatWasShown(t *testing.T) {
	staging, content := Area(filepath.Join(t.TempDir(), "staging")), ""
	fill := func(dir, scratch string) (api.Package, error) {
		return api.Package{Revision: content}, download.Copy(plant(t, scratch, content), dir, download.Options{})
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
	if got := read(t, staged.Dir); got != "shown" || staged.Package.Revision != "shown" {
		t.Errorf("got %q of %q", got, staged.Package.Revision)
	}
	staged.Close()

	plant(t, staging.keptPath("source", show())+"/tree", "tampered")
	_, err = staging.Stage("source", digest, fill)
	refused(t, err, "not those that were shown")

	check(t, os.Chtimes(staging.keptPath("source", show()), time.Time{}, time.Now().Add(-2*maxAge)))
	content = "shown"
	staged, err = staging.Stage("another source", digest, fill)
	check(t, err)
	staged.Close()
	if left, _ := os.ReadDir(string(staging)); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}
