package download

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	os.Exit(m.Run())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || api.CodeOf(err) == api.CodeInternal {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

// plant writes files. Content that starts with #! is executable, and with -> a link.
func plant(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "->"); ok {
			check(t, os.Symlink(target, path))
		} else if strings.HasPrefix(content, "#!") {
			check(t, os.WriteFile(path, []byte(content), 0o755))
		} else {
			check(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return dir
}

// harvest is the reverse of plant.
func harvest(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		if target, err := os.Readlink(filepath.Join(dir, name)); err == nil {
			files[name] = "->" + target
			return nil
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		if info, _ := d.Info(); strings.HasPrefix(string(content), "#!") != (info.Mode()&0o100 != 0) {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
		files[name] = string(content)
		return err
	}))
	return files
}
