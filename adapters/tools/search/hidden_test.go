package search

import (
	"io"
	"os"
	"strings"
	"testing"
)

func treeWithSecrets(t *testing.T) tree {
	tr := newTree(t, map[string]string{
		".gitignore": "ignored.key\n", "ignored.key": "text", "a.key": "text", "b.key": "other",
		"main.go": "text", "src/lib.go": "text", "vault/inner.go": "text",
	})
	tr.env.Hidden = func(path string) bool {
		if path == tr.path("vault/inner.go") {
			t.Error("the search entered a hidden directory")
		}
		return strings.HasSuffix(path, ".key") || path == tr.path("vault")
	}
	return tr
}

func TestHiddenPathsArePassedOverAndCounted(t *testing.T) {
	tr := treeWithSecrets(t)
	all := ignoredNote("1 path") + "\n[Passed over 2 files and 1 directory because of permission rules.]"
	tr.gives("Glob", input{"pattern": "**"}, ".gitignore", "main.go", "src/lib.go", all)
	// The count is the same whether or not a hidden file matches.
	tr.gives("Grep", input{"pattern": "text", "output_mode": "content"}, "main.go:1:text", "src/lib.go:1:text", all)
	tr.gives("Grep", input{"pattern": "absent"}, "No matches.", all)
	tr.gives("Grep", input{"pattern": "text", "head_limit": 1}, "main.go",
		"[Truncated at head_limit: found 2 files. Narrow the search, or continue with offset=1.]", all)
}

func TestOnlyWhatWouldBeIncludedCountsAsPassedOver(t *testing.T) {
	tr := treeWithSecrets(t)
	tr.gives("Glob", input{"pattern": "*.go"}, "main.go")
	tr.gives("Glob", input{"pattern": "s*/*.go"}, "src/lib.go")
	tr.gives("Glob", input{"pattern": "{src,lib}/**"}, "src/lib.go")
	tr.gives("Glob", input{"pattern": "{src/lib,x/y}.go"}, "src/lib.go", "[Passed over 1 directory because of permission rules.]")
	tr.gives("Grep", input{"pattern": "text", "type": "go", "glob": "!vault"}, "main.go", "src/lib.go")
}

func TestLinkIsJudgedByItsTargetToo(t *testing.T) {
	tr := treeWithSecrets(t)
	for name, target := range map[string]string{
		"file": "../a.key", "chain": "file", "dir": "../vault", "dangling": "../gone.key", "own.key": "lib.go", "plain": "lib.go",
	} {
		tr.must(os.Symlink(target, tr.path("src/"+name)))
	}
	tr.gives("Glob", input{"pattern": "src/*"}, "src/lib.go", "src/plain", "[Passed over 5 files because of permission rules.]")
	tr.gives("Grep", input{"pattern": "text", "path": "src/chain"}, hiddenRoot)
}

func TestHiddenRootIsNotSearched(t *testing.T) {
	tr := treeWithSecrets(t)
	tr.gives("Glob", input{"pattern": "vault/*"}, hiddenRoot)
	for _, path := range []string{"vault", "a.key", "absent.key"} {
		tr.gives("Grep", input{"pattern": "text", "path": path}, hiddenRoot)
	}
}

func TestHiddenIsReadWhenTheCallRuns(t *testing.T) {
	for name, in := range everything() {
		tr := newTree(t, map[string]string{"secret": "text"})
		call, err := tr.prepare(name, in)
		tr.must(err)
		tr.env.Hidden = func(path string) bool { return path == tr.path("secret") }
		result, err := call.Run(t.Context(), io.Discard)
		if err != nil || strings.Contains(result.Text, "secret") || !strings.Contains(result.Text, "Passed over 1 file ") {
			t.Errorf("%s gave %q, %v", name, result.Text, err)
		}
	}
}
