package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestBinaryDeletedOrReplacedWhileRunning(t *testing.T) {
	t.Parallel()
	for _, change := range []string{`rm "$0"`, `rm "$0"; cp /usr/bin/false "$0"`} {
		path := filepath.Join(t.TempDir(), "luc")
		must(exec.Command("cp", must(os.Executable()), path).Output())
		d := startDaemon(t, superviseFlag, path)
		must(exec.Command("/bin/sh", "-c", change, path).Output())
		if got := d.ask("echo works"); got != "works" {
			t.Errorf("after %s: %s", change, got)
		}
	}
}

func TestHeldImageIsCopiedOnlyOnceItChanges(t *testing.T) {
	path, dir := filepath.Join(t.TempDir(), "luc"), filepath.Join(t.TempDir(), "state")
	install := func(content string) {
		if os.WriteFile(path+".new", []byte(content), 0o700) != nil || os.Rename(path+".new", path) != nil {
			t.Fatal("cannot install")
		}
	}
	install("old")
	held := holdExecutable(path, dir)
	if got := must(held.locate()); got != path {
		t.Errorf("got %s", got)
	}
	install("new")
	copied := must(held.locate())
	if string(must(os.ReadFile(copied))) != "old" || must(os.Stat(copied)).Mode() != 0o700 || must(held.locate()) != copied {
		t.Errorf("%s is not a lasting copy of the old binary", copied)
	}
	held.close()
	if left := must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
