package proc

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLookPath(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for name, mode := range map[string]os.FileMode{"a/prog": 0o600, "b/prog/x": 0o700, "c/prog": 0o700, "prog": 0o700} {
		if os.MkdirAll(filepath.Dir(name), 0o700) != nil || os.WriteFile(name, nil, mode) != nil {
			t.Fatal("cannot write " + name)
		}
	}
	for _, c := range []struct{ name, pathList, dir, want string }{
		{"prog", dir + "/a:" + dir + "/b:/none:" + dir + "/c:" + dir, "/", dir + "/c/prog"},
		{"prog", ".::c", dir, ""},
		{"sh", "", dir, ""},
		{"", dir, dir, ""},
		{"./prog", "", dir + "/c", dir + "/c/prog"},
		{"./prog", "", "/none", ""},
		{"c/prog", "", "", ""},
		{dir + "/prog", "", "/", dir + "/prog"},
		{dir + "/a/prog", "", "/", ""},
	} {
		if got, err := LookPath(c.name, c.pathList, c.dir); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
