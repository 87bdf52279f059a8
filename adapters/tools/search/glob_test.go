package search

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestGlob(t *testing.T) {
	tr := newTree(t, map[string]string{"a.go": "", "é.md": "", "src/b.go": "", "src/b.ts": "", "src/[id]/c.go": ""})
	for pattern, want := range map[string][]string{
		"*.go":         {"a.go"},
		"./**/*.go":    {"a.go", "src/[id]/c.go", "src/b.go"},
		"*/*.{go,ts}":  {"src/b.go", "src/b.ts"},
		"{src/b,a}.go": {"a.go", "src/b.go"},
		"?.md":         {"é.md"},
		"src/*":        {"src/[id]/", "src/b.go", "src/b.ts"},
		"src/":         {"src/[id]/", "src/b.go", "src/b.ts"},
		"*/":           {"src/"},
		"**/":          {"src/", "src/[id]/"},
		"**/s?c":       {"src/"},
		"src/**/*":     {"src/[id]/c.go", "src/b.go", "src/b.ts"},
		"src/b.ts":     {"src/b.ts"},
		`src/\[id\]/*`: {"src/[id]/c.go"},
	} {
		tr.gives("Glob", input{"pattern": pattern}, want...)
	}
	tr.gives("Glob", input{"pattern": "*", "path": "src/[id]"}, "src/[id]/c.go")
	for pattern, want := range map[string]string{
		"*.ts": "Use **/", "nowhere/*": "does not exist", "": "error: empty", "[a": "error: malformed",
		"*/../../*": `error: ".."`, "{..,a}/*": `error: ".."`, strings.Repeat("{a,a}", 40): "error: combinations",
	} {
		tr.says("Glob", input{"pattern": pattern}, want)
	}
	tr.says("Glob", input{"pattern": "*", "path": "scr"}, "error: does not exist. Did you mean src/?")
	tr.gives("Glob", input{"pattern": "A.GO", "case_sensitive": false}, "a.go")
	tr.put(".gitignore", "src\n")
	tr.gives("Glob", input{"pattern": "**/*.ts", "respect_git_ignore": false}, "src/b.ts")
	tr.says("Glob", input{"pattern": "*", "path": "a.go"}, "error: not a directory")
}

func TestEffectsNameTheRootThatIsWalked(t *testing.T) {
	tr := newTree(t, map[string]string{"here/a": "x", "there/b": "x"})
	tr.must(os.Symlink("../there", tr.path("here/link")))
	tr.env.Dir = tr.path("here")
	check := func(name string, in input) {
		call, err := tr.prepare(name, in)
		tr.must(err)
		if !slices.Equal(call.Effects.Reads, []string{tr.path("there")}) || !call.Effects.Harmless() {
			t.Errorf("%s %v declares %+v", name, in, call.Effects)
		}
		tr.gives(name, in, tr.path("there/b"))
	}
	for _, way := range []string{"../there", tr.path("there"), "link", "~/there", "link/../there"} {
		check("Glob", input{"pattern": way + "/**"})
		check("Glob", input{"pattern": "**", "path": way})
		check("Grep", input{"pattern": "x", "path": way})
	}
	tr.says("Glob", input{"pattern": "*/b"}, "No files match")
	tr.says("Grep", input{"pattern": "x", "glob": "../there/*"}, "No matches")
}

func TestGlobFindsNamesWithBraces(t *testing.T) {
	tr := newTree(t, map[string]string{"{{project.name}}/a": "", "{x}/b": "", "x/c": ""})
	tr.gives("Glob", input{"pattern": "{{project.name}}/*"}, "{{project.name}}/a")
	tr.gives("Glob", input{"pattern": "{x}/*"}, "x/c", "{x}/b")
}
