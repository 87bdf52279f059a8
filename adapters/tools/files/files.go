// Package files provides the tools Read, Write, Edit, MultiEdit and NotebookEdit.
package files

import (
	"fmt"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Tools returns Read, Write and Edit.
func Tools(f *disk.Files) []tool.Tool {
	return []tool.Tool{readTool(), writeTool(f), editTool(f)}
}

func locate(env *tool.Env, path string) (string, error) {
	return disk.Locate(env.Dir, env.Getenv("HOME"), path)
}

// seenVersion tells the session which version of a file the model has seen, and which lines it has not.
func seenVersion(path string, content []byte, unseen []api.LineRange) []api.FileVersion {
	return []api.FileVersion{{Path: path, SHA256: tool.Digest(content), Unseen: unseen}}
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
