package resolve

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/luc-harness/luc/adapters/workspace/instructions"
	"github.com/luc-harness/luc/adapters/workspace/memory"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/tool"
)

// Instructions reads what the user and the project have written down for the model.
func (res *Resolved) Instructions() agent.Instructions {
	notes := memory.Folder{Dir: res.Places.Memory}
	all := agent.Instructions{
		For:       func(string) ([]agent.InstructionFile, []string) { return nil, nil },
		MemoryDir: notes.Dir,
		MemoryIndex: func() agent.InstructionFile {
			return agent.InstructionFile{Path: filepath.Join(notes.Dir, memory.IndexName), Text: notes.Index()}
		},
	}
	if managed := res.Settings.ManagedInstructions; managed != "" {
		all.Files = []agent.InstructionFile{{Path: "the managed settings", Text: managed}}
	}
	if res.Options.Bare {
		return all
	}
	set := instructionLoader(res).Load()
	all.Files = append(all.Files, instructionFiles(set.Files)...)
	all.Problems = set.Problems
	all.For = func(path string) ([]agent.InstructionFile, []string) {
		files, problems := set.For(path)
		return instructionFiles(files), problems
	}
	return all
}

func instructionLoader(res *Resolved) instructions.Loader {
	r := res.resolver
	managedDirs := config.ManagedDirs(res.Client.Getenv)
	policy := sync.OnceValue(res.Policy)
	userDirs := []string{r.claudeDir(res.Client), r.Places.Config, r.Places.Home}
	return instructions.Loader{
		Home:      res.Places.Homes[0],
		Global:    slices.Concat(managedDirs, userDirs),
		Workspace: res.Session.Workspace,
		Cwd:       res.Session.Cwd,
		Skipped: func(path string) bool {
			managed := slices.ContainsFunc(managedDirs, func(dir string) bool { return tool.Within(path, dir) })
			matches := func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) }
			ofUser := slices.ContainsFunc(userDirs, func(dir string) bool { return tool.Within(path, dir) }) && !tool.Within(path, res.Session.Workspace)
			leftOut := slices.Contains(res.Options.SkipSources, config.SourceOf(path, !ofUser))
			return !managed && (leftOut || slices.ContainsFunc(res.Settings.Restrictions.SkippedInstructions, matches))
		},
		Readable: func(path string) bool { // whatever the mode, since nobody asked for this read
			read := permission.Request{Tool: "Read", Effects: tool.Effects{Reads: []string{path}}, Mode: api.ModeDefault}
			return policy().Decide(read).Action == api.ActionAllow
		},
	}
}

func instructionFiles(files []instructions.File) []agent.InstructionFile {
	var converted []agent.InstructionFile
	for _, file := range files {
		converted = append(converted, agent.InstructionFile(file))
	}
	return converted
}

// MemoryDir is named after the repository, so that its worktrees share it.
func (r *Resolver) MemoryDir(repository string) string {
	name := strings.Trim(filepath.Base(strings.TrimSuffix(repository, "/.git")), "./")
	return filepath.Join(r.Places.State, "memory", fmt.Sprintf("%.60s-%.6x", name, sha256.Sum256([]byte(repository))))
}
