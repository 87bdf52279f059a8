package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestASearchFindsAFileOrSaysThatItPassedItOver(t *testing.T) {
	t.Parallel()
	grep := func(pattern, key, value string) scripted.Call {
		return scripted.Tool("Grep", obj{"pattern": pattern, key: value})
	}
	glob := func(pattern string) scripted.Call { return scripted.Tool("Glob", obj{"pattern": pattern}) }
	cases := []struct {
		call scripted.Call
		want string
	}{
		{grep("needle", "path", "out"), "out/a.js\nout/deep/b.js"},
		{glob("out/**/*.js"), "out/a.js\nout/deep/b.js"},
		{grep("needle", "path", "venv"), "venv/lib.py"},
		{grep("needle", "path", "src"), "src/a.go\n[Passed over 1 path that git ignores"},
		{glob("app/[id]/*.tsx"), "app/[id]/page.tsx"},
		{glob("**/[[...slug]]/[pq]age.tsx"), "app/[[...slug]]/page.tsx"},
		{glob("{{project.name}}/*"), "{{project.name}}/setup.py"},
		{grep("needle", "glob", "app/[id]/*.tsx"), "app/[id]/page.tsx"},
		{grep("needle", "glob", "My Notes/*.md"), "My Notes/a.md"},
		{grep("needle", "glob", "*.nothing"), "no file fits"},
		{grep("needle", "path", "links"), "2 links (links/file, links/folder)"},
		{glob("links/**/*.go"), "1 link (links/folder)"},
		{grep("needle", "path", "links/folder"), "src/a.go"},
		{grep("needle", "path", "logs"), "logs/hole.txt\nlogs/stray.txt"},
		{read("logs/stray.txt"), "2→needle"},
		{grep("needle", "path", "data"), "2 binary files (data/program, data/utf16)"},
		{grep("café", "path", "old"), "1 non-UTF-8 file (old/latin1)"},
	}
	var all []scripted.Call
	for _, c := range cases {
		all = append(all, c.call)
	}
	w := newWorld(t, calls(all...), say("done"))
	for _, name := range []string{
		"out/a.js", "out/deep/b.js", "venv/lib.py", "src/a.go", "src/a.tmp", "app/[id]/page.tsx",
		"app/[[...slug]]/page.tsx", "{{project.name}}/setup.py", "My Notes/a.md",
	} {
		w.put(name, "needle\n")
	}
	w.put(".gitignore", "out/*\n!out/.gitkeep\n*.tmp\n")
	w.put("venv/.gitignore", "*\n")
	w.put("logs/stray.txt", "start\x00\nneedle\n")
	w.put("logs/hole.txt", "start\n"+strings.Repeat("\x00", 4096)+"needle\n")
	w.put("data/program", "\x7fELF\x02\x01\x01\x00\x00needle")
	w.put("data/utf16", "n\x00e\x00e\x00d\x00l\x00e\x00")
	w.put("old/latin1", "caf\xe9\n")
	must(t, os.Mkdir(w.path("links"), 0o755))
	must(t, os.Symlink("../src", w.path("links/folder")))
	must(t, os.Symlink("../src/a.go", w.path("links/file")))
	w.auto("go")
	results := w.texts(2, "tool")
	for i, c := range cases {
		has(t, results[i], c.want)
	}
}

func TestARuleFileAppliesBelowAFolderWithBrackets(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(read("app/[id]/page.tsx")), say("done"))
	w.put("app/[id]/page.tsx", "x")
	w.put(".claude/rules/pages.md", "---\npaths: ['app/[id]/**']\n---\nTHE RULE\n")
	w.auto("go")
	has(t, string(w.rawRequest(2).Body), "THE RULE")
}
