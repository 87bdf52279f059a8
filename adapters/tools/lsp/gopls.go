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

// goplsLoadsFromDisk tries to make gopls load a file without luc opening it, and reports
// whether that worked. For an open file, gopls would lint every dependency before it tells
// of an error, which can take minutes. Opening go.mod instead makes gopls load the module.
func (c *client) goplsLoadsFromDisk(ctx context.Context, path string, s source) bool {
	_, watched := c.files.stamps[path]
	if !watched || c.isOpen(path) || !c.hasCommand(goplsCommand) || !isInDefaultBuild(s) {
		return false
	}
	goMod := c.goModOf(path)
	if goMod == "" {
		return false
	}
	if _, err := c.open(goMod); err != nil {
		return false
	}
	// A hover makes gopls load a new package. It fails for a file of another operating system.
	_, err := c.call(ctx, "textDocument/hover", location{path: path}.params())
	return err == nil || ctx.Err() != nil
}

// goModOf returns the go.mod of the workspace's module that a file belongs to, or "".
func (c *client) goModOf(path string) string {
	for dir := filepath.Dir(path); len(dir) >= len(c.launch.workspace); dir = filepath.Dir(dir) {
		goMod := filepath.Join(dir, "go.mod")
		if _, found := c.files.stamps[goMod]; found {
			return goMod
		}
		name := filepath.Base(dir)
		ignoredByGo := name == "testdata" || name == "vendor" || strings.HasPrefix(name, "_")
		if ignoredByGo || dir == "/" {
			break
		}
	}
	return ""
}

// isInDefaultBuild reports whether a Go file needs neither cgo nor a tag that this system
// lacks. gopls would load any other file too, but say nothing of it until it is open.
func isInDefaultBuild(s source) bool {
	hasTag := func(tag string) bool {
		return tag == runtime.GOOS || tag == runtime.GOARCH || tag == "unix" || strings.HasPrefix(tag, "go1.")
	}
	for line := range strings.Lines(s.text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(strings.TrimPrefix(line, "import "), `"C"`) {
			return false
		}
		if expression, err := constraint.Parse(line); err == nil && !expression.Eval(hasTag) {
			return false
		}
	}
	return true
}

// goplsDiagnostics returns the diagnostics of a file's whole module. An open file may
// belong to no module, so it is also asked about by itself.
func (c *client) goplsDiagnostics(ctx context.Context, path string) (diagnosticsByFile, error) {
	files := []string{uriOf(path)}
	// The builds of the recent files, for another operating system say, may hold this file too.
	for _, other := range c.recent {
		files = append(files, uriOf(other))
	}
	for _, d := range c.documents {
		files = append(files, uriOf(d.path))
	}
	if _, err := c.command(ctx, goplsCommand, object{"Files": files}); err != nil {
		return nil, err
	}
	found := c.inbox.diagnostics()
	var err error
	if c.isOpen(path) {
		found[path], err = c.pullDiagnostics(ctx, path)
	}
	return found, err
}
