package disk

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempDir(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func linkedTree(t testing.TB) string {
	dir := tempDir(t)
	must(t, os.MkdirAll(dir+"/real/sub", 0o755))
	must(t, os.WriteFile(dir+"/real/file", nil, 0o644))
	for link, target := range map[string]string{
		"rel": "real/sub", "abs": dir + "/real", "chain": "rel", "dangling": "abs/new/file", "loop": "pool", "pool": "loop",
	} {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	return dir
}

func TestResolve(t *testing.T) {
	dir := linkedTree(t)
	for path, want := range map[string]string{
		".":                  "",
		"real//./file":       "/real/file",
		dir + "/abs/file":    "/real/file",
		"chain/not/yet":      "/real/sub/not/yet",
		"dangling":           "/real/new/file",
		"rel/../file":        "/real/file",
		"missing/../rel/x":   "/real/sub/x",
		"real/file/below":    "/real/file/below",
		"~":                  "/real",
		"~/sub":              "/real/sub",
		"~name":              "/~name",
		"/../.." + dir + "/": "",
	} {
		if got, err := Resolve(dir, dir+"/abs", path); err != nil || got != dir+want {
			t.Errorf("Resolve(%q) = %q, %v; want %q", path, got, err, dir+want)
		}
	}
	for path, want := range map[string]string{
		"": "empty", "a\x00b": "NUL", "~/x": "HOME", "loop/x": "loop", strings.Repeat("n", 5000): "too long",
	} {
		if _, err := Resolve(dir, "", path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Resolve(%.20q): got %v, want %q", path, err, want)
		}
	}
}

func FuzzResolve(f *testing.F) {
	dir := linkedTree(f)
	f.Add("chain/../../dangling")
	f.Add("~/../rel/.")
	f.Fuzz(func(t *testing.T, path string) {
		if filepath.IsAbs(path) {
			path = dir + path
		}
		got, err := Resolve(dir, dir, path)
		if err != nil {
			return
		}
		if again, err := Resolve("", "", got); err != nil || again != got || got != filepath.Clean(got) {
			t.Fatalf("%q resolves to %q, and that to %q, %v", path, got, again, err)
		}
		if want, err := filepath.EvalSymlinks(dir + "/" + path); err == nil && path[0] != '~' && want != got {
			t.Fatalf("%q resolves to %q, want %q", path, got, want)
		}
	})
}
