package lsp

import (
	"context"
	"go/build/constraint"
	"path/filepath"
	"runtime"
	"strings"
)

// goplsCommand publishes the diagnostics of a file's module, and then answers.
const goplsCommand = "gopls.diagnose_files"

// readsItself reports whether the server is a gopls that knows a file from the
// disk. For an open one it would lint every dependency before it tells of an
// error, which can take minutes. Opening go.mod instead makes it load the module.
func (c *client) readsItself(ctx context.Context, path string, s source) bool {
	if _, watched := c.tree.stamps[path]; !watched || c.isOpen(path) || !c.hasCommand(goplsCommand) || !plainlyBuilt(s) {
		return false
	}
	for dir := filepath.Dir(path); len(dir) >= len(c.launch.workspace); dir = filepath.Dir(dir) {
		if _, found := c.tree.stamps[filepath.Join(dir, "go.mod")]; found {
			if _, err := c.open(filepath.Join(dir, "go.mod")); err != nil {
				return false
			}
			_, err := c.call(ctx, "textDocument/hover", place{path: path}.params()) // which loads a new package, and fails for another system's file
			return err == nil || ctx.Err() != nil
		}
		if name := filepath.Base(dir); name == "testdata" || name == "vendor" || strings.HasPrefix(name, "_") || dir == "/" {
			break
		}
	}
	return false
}

// plainlyBuilt reports whether a Go file needs neither cgo nor a tag that this
// system lacks. gopls would load such a one, but say nothing of it until it is open.
func plainlyBuilt(s source) bool {
	holds := func(tag string) bool {
		return tag == runtime.GOOS || tag == runtime.GOARCH || tag == "unix" || strings.HasPrefix(tag, "go1.")
	}
	for line := range strings.Lines(s.text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(strings.TrimPrefix(line, "import "), `"C"`) {
			return false
		}
		if expression, err := constraint.Parse(line); err == nil && !expression.Eval(holds) {
			return false
		}
	}
	return true
}

// askGopls covers the file's module. An open file may be none of that's, so it is asked about too.
func (c *client) askGopls(ctx context.Context, path string) (findings, error) {
	files := []string{uriOf(path)}
	for _, other := range c.recent { // whose builds, for another system say, may hold the file too
		files = append(files, uriOf(other))
	}
	for _, d := range c.documents {
		files = append(files, uriOf(d.path))
	}
	if _, err := c.command(ctx, goplsCommand, object{"Files": files}); err != nil {
		return nil, err
	}
	found := c.board.all()
	var err error
	if c.isOpen(path) {
		found[path], err = c.pull(ctx, path)
	}
	return found, err
}
