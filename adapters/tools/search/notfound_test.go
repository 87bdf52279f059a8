package search

import (
	"os"
	"strings"
	"testing"
)

func TestNotFoundNamesWhatWasMeant(t *testing.T) {
	tr := newTree(t, map[string]string{
		"README.md": "", "src/button.tsx": "", "src/handler.go": "", "lib/api/index.js": "", "web/index.js": "", "docs/guide/a": "",
		"prod.key": "", "vault/notes.txt": "", "asks.txt": "",
	})
	tr.must(os.Symlink("prod.key", tr.path("link.txt")))
	tr.env.Hidden = func(path string) bool { return strings.HasSuffix(path, ".key") || path == tr.path("vault") }
	tr.env.Readable = func(path string) bool { return path != tr.path("asks.txt") }
	for missing, want := range map[string]string{
		"readme.md": "README.md", "README": "README.md", "src/button.ts": "src/button.tsx", "src/button.js": "src/button.tsx",
		"src/hanlder.go": "src/handler.go", "handler.go": "src/handler.go", "scr/handler.go": "src/handler.go",
		"api/index.js": "lib/api/index.js or web/index.js", "guide": "docs/guide/",
		"nothing.go": "", "prod.ke": "", "src/prod.key": "", "notes.txt": "", "asks.md": "", "link.md": "",
	} {
		if want != "" {
			want = " Did you mean " + want + "?"
		}
		got := NotFound(t.Context(), tr.env, tr.path(missing)).Error()
		if got != tr.path(missing)+" does not exist."+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestListFolder(t *testing.T) {
	tr := treeWithSecrets(t)
	tr.put("ignored/f", "")
	tr.put(".gitignore", "ignored\n")
	tr.must(os.Symlink("src", tr.path("to-src")))
	const guarded = "[Passed over 3 files and 1 directory because of permission rules.]"
	for _, c := range []struct {
		first, limit int
		want         string
	}{
		{1, 0, ".gitignore\nignored/\nmain.go\nsrc/\nto-src/\n"},
		{2, 2, "ignored/\nmain.go\n[Items 2-3 of 5. Continue with offset=4.]\n"},
	} {
		got, err := ListFolder(t.Context(), tr.env, tr.env.Dir, c.first, c.limit)
		if err != nil || got.Text != tr.env.Dir+" is a folder with 5 items.\n"+c.want+guarded {
			t.Errorf("got %q, %v", got.Text, err)
		}
	}
}
