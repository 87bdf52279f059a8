// Package search provides the tools Glob and Grep, and looks through folders for other tools.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/indexpool"
	"github.com/luc-harness/luc/engine/tool"
)

// Tools returns Glob and Grep. Without indexes, each search reads all that it needs from the disk.
func Tools(indexes *indexpool.Pool) []tool.Tool {
	return []tool.Tool{globTool(indexes), grepTool(indexes)}
}

// indexFor returns what is known of the workspace, or nil for a search that starts outside it.
func indexFor(indexes *indexpool.Pool, env *tool.Env, root string) *indexpool.Workspace {
	if !tool.Within(root, env.Workspace) {
		return nil
	}
	return indexes.Workspace(env.Workspace)
}

// resolve resolves path, by default ".", as seen from dir.
func resolve(env *tool.Env, dir, path string) (string, error) {
	return disk.Locate(dir, env.Getenv("HOME"), cmp.Or(path, "."))
}

// relativeTo returns path relative to dir if it lies below it, and else unchanged.
func relativeTo(dir, path string) string {
	switch {
	case path == dir || !tool.Within(path, dir):
		return path
	case dir == "/":
		return path[1:]
	}
	return path[len(dir)+1:]
}

// checkGlob refuses a malformed pattern, and a pattern with so many combinations of
// alternatives that matching a single name would take too long.
func checkGlob(pattern string) error {
	const maxCombinations = 1024
	if pattern == "" {
		return errors.New("the pattern is empty; **/* matches every file")
	}
	if !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf(`the glob %q is malformed; close each [ and {, or put \ before it`, pattern)
	}
	combinations := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		combinations *= strings.Count(group, ",") + 1
		if combinations > maxCombinations {
			return fmt.Errorf("the glob has over %d combinations of {} alternatives; use fewer", maxCombinations)
		}
	}
	return nil
}

func statRoot(ctx context.Context, env *tool.Env, root string) (fs.FileInfo, error) {
	info, err := os.Stat(root)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, NotFound(ctx, env, root)
	case err != nil:
		return nil, fmt.Errorf("cannot search %s: %w", root, errors.Unwrap(err))
	}
	return info, nil
}
