// Package asset is the registries that every extension format feeds, and the
// layered lookup over them.
package asset

import (
	"context"
	"io/fs"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// Files is how loaders read, so that a change to anything they looked at can be
// noticed. Paths are absolute, and links are followed. What is not there gives
// fs.ErrNotExist.
type Files interface {
	// ReadFile refuses what is no regular file, is over 4 MiB, or is a link to a
	// file with another extension.
	ReadFile(path string) ([]byte, error)
	// ReadDir lists a folder by name, or returns nothing.
	ReadDir(path string) []Entry
	Stat(path string) (fs.FileInfo, error)
}

// Entry is a name in a folder.
type Entry struct {
	Name  string
	IsDir bool
}

// Asset is one thing that a loader has found. The loader sets Kind, Name,
// Description, Source and Runs; the lookup sets the rest.
//
// Runs must be set, whole, for anything that executes, contacts or grants
// something: a project's asset with Runs waits for trust.
type Asset struct {
	api.Asset
	Content
	// Untrusted, if set, stands in for Content until the workspace is trusted. It runs
	// and grants nothing.
	Untrusted *Content
	// Digest changes with the content of the asset's file.
	Digest string
}

// Content is what an asset provides. At most one field is set.
type Content struct {
	// Extension is for whatever runs in a session: a tool, a hook, a policy or a host.
	Extension hook.Extension
	// Skill is for a skill or a Markdown command, and Command for any other command.
	Skill   *Skill
	Command *hook.Command
	Agent   *Agent
	Prompt  *Prompt
	View    *api.View
	Theme   *api.Theme
	// Definition is for what only its own adapter understands, such as an MCP server.
	Definition Definition
}

// Definition is an adapter's own description of a server or a provider. The
// adapter gets it back through Definitions.
type Definition interface {
	AssetKind() api.AssetKind
}

// Found is what a loader returns. One bad file costs one asset, and gives one
// diagnostic with its line.
type Found struct {
	Assets      []Asset
	Diagnostics []api.Diagnostic
	// Unused names the keys that have no effect in luc. They are no faults.
	Unused []api.Diagnostic
}

// Add appends what another loader has found.
func (f *Found) Add(more Found) {
	f.Assets = append(f.Assets, more.Assets...)
	f.Diagnostics = append(f.Diagnostics, more.Diagnostics...)
	f.Unused = append(f.Unused, more.Unused...)
}

// Skill is text that is loaded on demand, by the model or as a command.
type Skill struct {
	ArgumentHint string
	// Dir holds files that the model may read. It is empty if there are none.
	Dir               string
	ForUser, ForModel bool
	// Always, or one of Triggers in a prompt, makes luc remind the model of it.
	Always   bool
	Triggers []string
	// Hooks, if set, join a session when it is expanded there.
	Hooks hook.Extension
	// Expand returns the text with its arguments, variables, commands and files filled in.
	Expand func(ctx context.Context, s hook.Session, arguments string) (hook.Expansion, error)
}

// Agent describes a kind of subagent.
type Agent struct {
	Prompt string
	// Tools restricts it, unless it is nil. Both hold names and rules.
	Tools, DisallowedTools []string
	// Model is empty to inherit, an alias such as sonnet, or an id.
	Model                string
	Mode                 api.PermissionMode
	MaxTurns             int
	Skills               []string
	Background, Worktree bool
	// Hooks, if set, joins the subagent's session.
	Hooks hook.Extension
}

// Prompt is text for the system prompt.
type Prompt struct {
	Text string
	// Base says that it replaces luc's own.
	Base bool
	// Matches, if set, says which models it is for.
	Matches func(provider, model string) bool
}
