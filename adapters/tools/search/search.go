// Package search provides the tools Glob and Grep.
package search

import (
	"cmp"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/tool"
)

// Tools returns Glob and Grep.
func Tools() []tool.Tool {
	return []tool.Tool{globTool(), grepTool()}
}

// resolve resolves path, by default ".", as seen from dir.
func resolve(env *tool.Env, dir, path string) (string, error) {
	return disk.Locate(dir, env.Getenv("HOME"), cmp.Or(path, "."))
}

// below returns path relative to dir if it lies below it, and else unchanged.
func below(dir, path string) string {
	switch {
	case path == dir || !tool.Within(path, dir):
		return path
	case dir == "/":
		return path[1:]
	}
	return path[len(dir)+1:]
}
