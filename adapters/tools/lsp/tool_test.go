package lsp

import (
	"os"
	"testing"
)

func TestPositionsCountCharactersAndServersUTF16(t *testing.T) {
	w := newWorld(t, "pull")
	u := w.user()
	w.put("a.fake", "\ufeff😀é total subtotal pkg.total 😀 total! BAD\r\nODD\r\n")
	for _, c := range []struct {
		character    int
		symbol, want string
	}{{4, "", "total"}, {0, "subtotal", "subtotal"}, {0, "pkg.total", "total"}, {30, "total", "total!"}, {99, "é", "é"}} {
		equal(t, u.call(object{"operation": "hover", "filePath": "a.fake", "line": 1, "character": c.character, "symbol": c.symbol}), c.want)
	}
	equal(t, u.call(object{"operation": "diagnostics", "file_path": "a.fake"}),
		"a.fake:1:38: error: bad at line 1 | 😀é total subtotal pkg.total 😀 total! BAD\na.fake:2:1: warning: odd | ODD")
}

func TestBadCallsSayWhy(t *testing.T) {
	w := newWorld(t, "pull")
	u := w.user()
	w.put("a.fake", "one\ntwo\n")
	w.put("binary.fake", "\x00")
	for want, in := range map[string]object{
		`there is no operation "rename"`: {"operation": "rename"},
		"needs a file_path and a line":   {"operation": "goToDefinition", "file_path": "a.fake", "symbol": "one"},
		"needs the symbol's name":        {"operation": "hover", "file_path": "a.fake", "line": 1},
		"give a query":                   {"operation": "workspaceSymbol", "filePath": "a.fake"},
		"file_path and filePath differ":  {"operation": "symbols", "file_path": "a.fake", "filePath": "b.fake"},
		"there is no such file":          {"operation": "documentSymbol", "file_path": "b.fake"},
		"is not a text file":             {"operation": "symbols", "file_path": "binary.fake"},
		"the file ends at line 2":        {"operation": "hover", "file_path": "a.fake", "line": 3, "character": 1},
		"line 1 has only 3: one":         {"operation": "hover", "file_path": "a.fake", "line": 1, "character": 9},
		"is: one\nLines that have it: 2": {"operation": "hover", "file_path": "a.fake", "line": 1, "symbol": "two"},
		"does not offer this operation":  {"operation": "find_references", "file_path": "a.fake", "line": 1, "symbol": "one"},
	} {
		has(t, u.call(in), "error: ", want)
	}
}

func TestResultsShowOnlyWhatTheSessionMaySee(t *testing.T) {
	w := newWorld(t, "pull")
	u, outside := w.user(), tempDir(t)
	u.env.Dir += "/sub"
	definition := func(target string) string {
		return u.call(object{"operation": "definition", "file_path": w.put("sub/a.fake", target), "line": 1, "character": 1})
	}
	equal(t, definition(w.put("b.txt", "  shown")), "../b.txt:1:1: shown")
	equal(t, definition(w.put(outside+"/lib.fake", "code")), outside+"/lib.fake:1:1: code")
	equal(t, definition(w.put(outside+"/notes", "private")), outside+"/notes:1:1:")
	secret := w.put("secret.fake", "key")
	must(t, os.Symlink(secret, w.dir+"/link.fake"))
	equal(t, definition(secret), "Nothing was found.")
	equal(t, definition(w.dir+"/link.fake"), "Nothing was found.")
	has(t, u.hover(secret), "rules hide")
}

func TestASearchAsksTheServerOfEachLanguage(t *testing.T) {
	w := newWorld(t, "pull")
	u, search := w.user(), object{"operation": "symbols", "query": "f"}
	has(t, u.call(search), "error: the workspace has no file")
	w.put("a.fake", "text")
	w.put("a.go", "package a")
	u.refuses = true
	has(t, u.call(search), "error: ", "refused the language server fake", "go install")
	equal(t, w.starts.Load(), 0)
	u.refuses = false
	has(t, u.call(search), "a.fake:1:1: function f | text\n(.go files were not searched: ")
}

func TestAnOutlineLeavesOutLocalValues(t *testing.T) {
	w := newWorld(t, "pull")
	path := w.put("a.fake", "var top\nfunc f\n var local\n func inner\n")
	equal(t, w.user().call(object{"operation": "symbols", "file_path": path}),
		"1: variable top | var top\n2: function f | func f\n  4: function inner | func inner")
}
