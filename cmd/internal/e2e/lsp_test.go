package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func lspAt(operation, path string, line int, symbol string) scripted.Call {
	return scripted.Tool("LSP", obj{"operation": operation, "file_path": path, "line": line, "symbol": symbol})
}

func lspOn(operation, path string) scripted.Call {
	return scripted.Tool("LSP", obj{"operation": operation, "file_path": path})
}

func lspSearch(query string) scripted.Call {
	return scripted.Tool("LSP", obj{"operation": "symbols", "query": query})
}

// lspWorld has a model that makes each call in a reply of its own.
func lspWorld(t *testing.T, steps ...scripted.Call) *world {
	t.Parallel()
	var replies []reply
	for _, step := range steps {
		replies = append(replies, calls(step))
	}
	return newWorld(t, append(replies, say("done"))...)
}

// goplsWorld has a module with one old error.
func goplsWorld(t *testing.T, steps ...scripted.Call) *world {
	if _, err := exec.LookPath("gopls"); err != nil {
		t.Skip("gopls is not on the PATH; .ci/run installs it")
	}
	w := lspWorld(t, steps...)
	w.put("go.mod", "module example.com/shop\n\ngo 1.22\n")
	w.put("price/price.go", "package price\n\n// Total adds the tax.\nfunc Total(net int) int { return net * 2 }\n\nvar old int = \"old\"\n")
	w.put("cart.go", "\ufeffpackage shop\r\n\r\nimport \"example.com/shop/price\"\r\n\r\nvar label, sum = \"🛒🛒é\", price.Total(3)\r\n")
	return w
}

// lspResults runs the model's calls, and returns what it was told of each.
func (w *world) lspResults(mode string) []string {
	w.t.Helper()
	w.luc(0, "-p", "-n", "s", "--permission-mode", mode, "--approvals", "deny", "go")
	return w.texts(w.requestCount(), "tool")
}

func TestGoplsAnswersUnasked(t *testing.T) {
	w := goplsWorld(t,
		lspAt("definition", "cart.go", 5, "price.Total"),
		scripted.Tool("LSP", obj{"operation": "findReferences", "filePath": "cart.go", "line": 5, "character": 31}),
		lspAt("hover", "cart.go", 5, "Total"), lspOn("symbols", "price/price.go"), lspSearch("total"),
		lspOn("diagnostics", "price/price.go"), lspOn("diagnostics", "cart.go"))
	got := w.lspResults("plan")
	const declaration = "price/price.go:4:6: func Total(net int) int { return net * 2 }"
	equal(t, "definition", got[0], declaration)
	equal(t, "references", got[1], "cart.go:5:31: var label, sum = \"🛒🛒é\", price.Total(3)\n"+declaration)
	has(t, got[2], "func price.Total(net int) int", "Total adds the tax.")
	has(t, got[3], "4: function Total", "6: variable old")
	has(t, got[4], "price/price.go:4:6: function ")
	has(t, got[5], `price/price.go:6:15: error: cannot use "old"`)
	equal(t, "a clean file", got[6], "No errors or warnings.")
}

func TestGoplsFindsWhatAnEditBroke(t *testing.T) {
	w := goplsWorld(t,
		write("early.go", "package shop\n\nvar early = missing\n"),
		lspOn("symbols", "price/price.go"),
		edit("price/price.go", "package price\n", "package price\n\n\n"),
		edit("price/price.go", "(net int) int { return net * 2 }", "(net, tax int) int { return nett }"),
		write("price/new.go", "package price\n\nvar fresh string = 1\n"),
		write("fresh/fresh.go", "package fresh\n\nvar _ = unknown\n"),
		bash(`rm early.go cart.go && printf 'package shop\nimport "example.com/shop/price"\nvar a = price.Total(1, 2)\n' > till.go`),
		lspAt("references", "price/price.go", 6, "Total"))
	got := w.lspResults("auto")
	lacks(t, got[0], "<hook>")
	lacks(t, got[2], "<hook>")
	has(t, got[3], "New errors after this edit, from gopls:\nprice/price.go:6:39: undefined: nett\ncart.go:5:", "not enough arguments")
	lacks(t, got[3], `"old" (untyped`, "missing")
	has(t, got[4], "price/new.go:3:20: cannot use 1")
	lacks(t, got[4], "nett")
	has(t, got[5], "from gopls:\nfresh/fresh.go:3:9: undefined: unknown\n</hook>")
	has(t, got[7], "till.go:3:15: var a")
	lacks(t, got[7], "cart.go")
	equal(t, "hooks, for the four edits with a server", len(w.stored("s", "hook.ran")), 8)
}

func TestGoplsKeepsToTheRules(t *testing.T) {
	w := goplsWorld(t,
		lspAt("references", "cart.go", 5, "Total"), lspAt("hover", "cart.go", 5, "Total"), lspSearch("Total"), lspOn("symbols", "price/price.go"))
	w.configure("permission:\n  deny: [\"Read(price/**)\"]\n")
	got := w.lspResults("auto")
	has(t, got[0], "cart.go:5:31")
	lacks(t, strings.Join(got, "\n"), "net", "tax")
	equal(t, "search", got[2], "Nothing was found.")
	has(t, got[3], "denied")
}

func TestGoplsRunsNothingOfTheRepository(t *testing.T) {
	w := goplsWorld(t, lspAt("definition", "cart.go", 5, "Total"), lspOn("diagnostics", "tool/main.go"), lspOn("diagnostics", "native/native.go"))
	w.put("go.mod", "module example.com/shop\n\ngo 1.22\n\ntoolchain go1.99.0\n")
	w.put("tool/main.go", "package main\n\nfunc main() {}\n")
	w.put("native/native.go", "package native\n\n// int one(void) { return 1; }\nimport \"C\"\n\nvar One = C.one()\n")
	trap := "#!/bin/sh\necho $0 >> " + w.path("ran") + "\nexit 1\n"
	for _, name := range []string{"gopls", "go", "gopackagesdriver", "monitor"} {
		w.put("bin/"+name, trap)
	}
	for _, name := range []string{"go1.99.0", "compiler"} {
		w.put(w.Dir+"/bin/"+name, trap)
	}
	w.put(".git/config", w.file(".git/config")+"[core]\n\tfsmonitor = "+w.path("bin/monitor")+"\n")
	w = w.with("PATH="+w.path("bin")+":"+w.Dir+"/bin:"+os.Getenv("PATH"), "GOTOOLCHAIN=path", "CGO_ENABLED=1", "CC=compiler")
	got := w.lspResults("plan")
	has(t, got[0], "price/price.go:4:6")
	equal(t, "a program", got[1], "No errors or warnings.")
	lacks(t, got[2], "No errors")
	equal(t, "what ran", w.file("ran"), "(none)")
}

func TestGoplsReachesFilesOutsideTheMainBuild(t *testing.T) {
	names := []string{"nested/a.go", "price/price_windows.go", "price/testdata/a.go", "price/price_test.go", ".tools/a.go", "gen.go"}
	var steps []scripted.Call
	for _, name := range names {
		steps = append(steps, lspOn("diagnostics", name), edit(name, "first", "second"))
	}
	w := goplsWorld(t, steps...)
	w.put("nested/go.mod", "module example.com/nested\n\ngo 1.22\n")
	for _, name := range names {
		w.put(name, "package price\n\nvar _ = first\n")
	}
	w.put("gen.go", "//go:build ignore\npackage main\nvar _ = first\n")
	got := w.lspResults("auto")
	for i, name := range names {
		has(t, got[2*i], name+":3:9: error: undefined: first")
		has(t, got[2*i+1], "from gopls:\n"+name+":3:9: undefined: second\n</hook>")
	}
}

func TestGoplsSaysWhyItCannotLoadAModule(t *testing.T) {
	w := goplsWorld(t, lspOn("diagnostics", "cart.go"))
	w.put("go.mod", "module example.com/shop\n\ngo 1.99\n")
	has(t, w.lspResults("plan")[0], "gopls failed", "requires go >= 1.99")
}

func TestLanguageServersThatCannotBeUsed(t *testing.T) {
	w := lspWorld(t, lspOn("symbols", "a.go"), lspOn("symbols", "a.py"), lspOn("symbols", "a.ts"), lspOn("symbols", "a.zig"), lspOn("symbols", "a.txt"))
	for _, name := range []string{"a.go", "a.py", "a.ts", "a.zig", "a.txt", "bin/pyright-langserver"} {
		w.put(name, "x\n")
	}
	w.configure("lsp:\n  servers:\n    zig:\n      command: [zls]\n      extensions: [zig]\n")
	has(t, w.with("PATH="+w.path("bin")).luc(4, "-p", "go").Stderr, "LSP a.zig")
	got := w.texts(w.requestCount(), "tool")
	has(t, got[0], "gopls is not on the PATH", "go install golang.org/x/tools/gopls@latest")
	has(t, got[1], "inside the workspace", "npm install -g pyright")
	has(t, got[2], "npm install -g typescript-language-server typescript")
	has(t, got[3], "needs an approval", "the language server zig (zls)")
	has(t, got[4], "no language server is set up for a.txt", "lsp.servers.<name>.command")
}
