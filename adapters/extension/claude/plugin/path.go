package plugin

import (
	"cmp"
	"strings"

	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// pathExtension adds a folder to the PATH of the model's commands. It goes last, so that
// a plugin cannot stand in for a program that the permission rules know.
func pathExtension(dir string) hook.Extension {
	extend := func(environ []string) []string {
		path := cmp.Or(tool.Getenv(environ, "PATH"), "/usr/bin:/bin")
		return tool.Setenv(environ, "PATH", path+":"+dir)
	}
	return func(hook.Session) hook.Instance { return hook.Instance{Environ: extend} }
}

func describePath(dir string, programs []asset.Entry) string {
	names := make([]string, len(programs))
	for i, program := range programs {
		names[i] = program.Name
	}
	return "through PATH, the programs in " + dir + ": " + strings.Join(names, ", ")
}
