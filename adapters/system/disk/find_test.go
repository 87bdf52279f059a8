package disk

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFindFollowsLinksAndEndsInACircle(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.Mkdir(dir+"/start", 0o700))
	must(t, os.Mkdir(dir+"/other", 0o700))
	must(t, os.WriteFile(dir+"/other/a.pem", nil, 0o600))
	must(t, os.Symlink("../other", dir+"/start/there"))
	must(t, os.Symlink("../start", dir+"/other/back"))
	isKey := func(path string) bool { return filepath.Ext(path) == ".pem" }
	for glob, want := range map[string]string{"": dir + "/other/a.pem", "a.*": dir + "/other/a.pem", "[": dir + "/other/a.pem", "*.go": ""} {
		if got := Find(dir+"/start", glob, isKey); got != want {
			t.Errorf("with the glob %q: got %q, want %q", glob, got, want)
		}
	}
}
