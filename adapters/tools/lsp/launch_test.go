package lsp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBuiltInServersAreKeptOutOfTheRepository(t *testing.T) {
	w := newWorld(t, "pull")
	u, bin := w.user(), tempDir(t)
	u.install(bin, "pyright-langserver")
	w.put(".venv/bin/pyright-langserver", "#!/bin/sh\nexit 9\n")
	must(t, os.Symlink(w.dir, bin+"/link"))
	u.env.Environ = append(u.env.Environ, "PYTHONPATH=.::"+bin+"/link", "NODE_PATH=/lib:"+w.dir)
	environ := "\n" + u.hoverIn("a.py", "environ")
	has(t, environ, "\nPATH="+bin+"\n", "\nNODE_PATH=/lib\n", "\nPWD=/\n")
	equal(t, strings.Contains(environ, "PYTHONPATH"), false)
}

func TestNoServerIsTakenFromTheRepository(t *testing.T) {
	w := newWorld(t, "pull")
	u, bin := w.user(), tempDir(t)
	must(t, os.Symlink(w.put("server", "#!/bin/sh\n"), bin+"/gopls"))
	u.env.Environ = append(u.env.Environ, "PATH="+bin)
	has(t, u.hoverIn("a.go", "x"), "inside the workspace", "go install")
	w.settings["fake"] = ServerSettings{Command: []string{"./server"}, Extensions: []string{".fake"}}
	has(t, u.hover("x"), "inside the workspace", "lsp.servers.fake.command")
	equal(t, w.starts.Load(), 0)
}

func TestTypeScriptRunsOnlyWithATSServerOfItsOwn(t *testing.T) {
	w := newWorld(t, "pull")
	u, prefix := w.user(), tempDir(t)
	u.install(prefix+"/node_modules/.bin", "typescript-language-server")
	provide := func(dir string) string {
		w.put(filepath.Join(dir, "node_modules/typescript/package.json"), `{"version": "6.0.3"}`)
		return w.put(filepath.Join(dir, "node_modules/typescript/lib/tsserver.js"), "")
	}
	provide(w.dir)
	has(t, u.hoverIn("a.ts", "heard"), "no TypeScript with a tsserver outside the workspace", "npm install -g")
	tsserver := provide(prefix)
	has(t, u.hoverIn("a.ts", "heard"), `"path":"`+tsserver+`"`, `"disableAutomaticTypingAcquisition":true`)
}

func TestSettingsOverlayTheBuiltIns(t *testing.T) {
	w := newWorld(t, "pull")
	u := w.user()
	w.settings["pyright"] = ServerSettings{Extensions: []string{"*.star"}}
	w.settings["typescript"] = ServerSettings{Disabled: true}
	w.settings["gopls"] = ServerSettings{Command: []string{"gopls", "-v"}}
	w.settings["half"] = ServerSettings{Extensions: []string{".half"}}
	for name, foreign := range map[string]string{"a.star": "", "a.GO": "the language server gopls (gopls -v)"} {
		call, err := u.prepare(object{"operation": "symbols", "file_path": name})
		must(t, err)
		equal(t, call.Effects.ServedBy, foreign)
		equal(t, call.Effects.ReadOnly() && call.Effects.AfterWrites, true)
		equal(t, strings.Join(call.Effects.Reads, " "), filepath.Join(w.dir, name))
	}
	has(t, u.hoverIn("a.py", "x"), "no language server is set up for a.py")
	has(t, u.hoverIn("a.ts", "x"), "no language server is set up for a.ts")
	has(t, u.hoverIn("a.half", "x"), "set lsp.servers.half.command")
}
