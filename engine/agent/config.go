// Package agent builds a turn: its models, its prompt, its tools and the rules that
// run between its requests. It works from a Config, which is resolved once and never changed.
package agent

import (
	"context"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/checkpoint"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/mode"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/worktree"
)

// Resolver reads what a turn depends on from outside the engine. A prompt from a client
// arrives with its Config. The engine asks for one only for a turn that it starts itself,
// and after a reload or a move.
type Resolver interface {
	// ConfigFor returns the Config of a session whose directory is ready for a turn.
	ConfigFor(client session.ClientEnv, s api.Session, options api.TurnOptions) (*Config, error)
	// Reloads counts how often a user has asked for the settings to be read again.
	Reloads() int64
}

// Config is all that one client's settings, trust and environment mean for one session.
type Config struct {
	Client       session.ClientEnv
	Settings     Settings
	Restrictions Restrictions
	// Notes tell the user what was left out.
	Notes   []string
	Secrets tool.Secrets
	// Reloads is what Resolver.Reloads said when the assets were read.
	Reloads int64

	Assets      *asset.Registry
	Diagnostics []api.Diagnostic
	// ScreensPrompts says that some extension may add to a prompt or change it.
	ScreensPrompts bool
	// Agent is the type of a subagent's session, and zero for any other.
	Agent  asset.Agent
	Skills Skills

	// Rules are the permission rules beyond the built-in ones.
	Rules []permission.Rule
	// Getenv reads the client's environment with the variables of the settings on top.
	// Environ returns it for commands, without the keys of providers.
	Getenv  func(string) string
	Environ func() []string

	// SelectModel finds a model by its name, or the default for "". It reads variables
	// only through getenv. An exec adapter reaches its session through extensions.
	SelectModel func(name string, getenv func(string) string, extensions func() (hook.Session, error)) (ModelChoice, error)
	// LoadInstructions reads the instruction files and the memory.
	LoadInstructions func() Instructions
	// Checkpoints returns what records the changes in the workspace.
	Checkpoints func() checkpoint.Workspace
	// Worktree returns the session's worktree, as it stands now.
	Worktree func(api.Worktree) worktree.Worktree
	// Notify, if set, tells the user of a session that nobody watches. It does not block.
	Notify func(s api.Session, news string)
	// Reload reads the settings and extensions again, for every session.
	Reload func() (api.Reloaded, error)

	Tools      Tools
	System     System
	Extensions extension.Adapters
}

// Settings are the user's settings that shape a turn.
type Settings struct {
	// Model is for sessions that name none.
	Model          string
	FallbackModels []string
	Effort         api.Effort
	Temperature    *float64

	MaxTokens, ThinkingBudget int
	Retries                   int
	RetryDelay                time.Duration

	MaxTurns, MaxRepeats, MaxVerifyAttempts, MaxStopBlocks int
	MaxCostUSD                                             float64
	MaxTime                                                time.Duration

	Compacts                                     bool
	ReserveTokens, KeepRecentTokens, MaxMessages int

	SavedOutputBytes               int
	MaxSubagents, MaxSubagentDepth int
	HooksEnabled, PoliciesEnabled  bool
}

// Restrictions are what managed settings forbid. A string names the setting that
// forbids, and is empty if none does.
type Restrictions struct {
	NoAuto, NoPrompts string
	// Sandbox turns the sandbox on, and NeedsSandbox forbids turns without it.
	Sandbox, NeedsSandbox string
	// UnknownPolicy is a program that computes further restrictions, which luc does not run.
	UnknownPolicy string
	// HasAllowedModels says that RefusesModel depends on whether a model was named.
	HasAllowedModels bool
	RefusesModel     func(route api.Route, named bool) string
	// Effort returns the level that may be asked for in place of the given level.
	Effort func(api.Effort) api.Effort
}

// Forbidden is the error for what a restriction rules out. what ends with its verb.
func Forbidden(what, source string) error {
	return api.Errorf(api.CodeBadConfig, "%s forbidden here (%s); do without, or have that setting changed", what, source)
}

// Skills is how the model learns of the skills.
type Skills struct {
	// Catalog lists them. Shorten returns the list within so many bytes, and what that loses.
	Catalog string
	Shorten func(room int) (text, lost string)
	// Hint returns the reminder of skills that a prompt calls for, or "".
	Hint func(prompt string) string
}

// Instructions is what the user and the project have written down for the model.
type Instructions struct {
	Files []InstructionFile
	// Problems tell the user what was left out.
	Problems []string
	// For returns the further files that apply to a path.
	For func(path string) (files []InstructionFile, problems []string)
	// MemoryDir is empty if the memory is off. MemoryIndex reads its index as it is now.
	MemoryDir   string
	MemoryIndex func() InstructionFile
}

// InstructionFile is one file of instructions.
type InstructionFile struct{ Path, Text string }

// Tools is luc's own tools.
type Tools struct {
	// Standalone are the tools that need no turn, and ForTurn makes the others.
	Standalone *tool.Set
	ForTurn    func(ToolContext) []tool.Tool
	// Catalog has them all, to read their declarations from. Its tools cannot be called.
	Catalog *tool.Set
	// Unusable are those that lack a setting. The model is not told of them.
	Unusable map[string]bool
}

// ToolContext is what the tools of one turn are made with. Making them calls nothing in it.
type ToolContext struct {
	Turn    *session.Turn
	Spawner task.Spawner
	Hooks   hook.Session
	Options api.TurnOptions
	// Session returns the session with the model and the permission mode that hold now.
	Session func() api.Session
	// Specs returns the tools that the model is told of.
	Specs func() []api.ToolSpec
}

// System is the machine, as a turn uses it.
type System interface {
	mode.Worktrees
	// LeaveAtEnd is Leave for a worktree that no call waits for.
	LeaveAtEnd(w api.Worktree) (string, error)
	// Authority returns what the calls of a turn are judged by and confined with.
	Authority(turnID string) loop.Authority
	// ToolEnv returns the surroundings of those calls.
	ToolEnv(turnID string) tool.Env
	// Overview describes the top of the session's directory, and git's state.
	Overview() string
	// EndProcesses ends the processes that a turn has started.
	EndProcesses(turnID string)
	// WarmSandbox prepares the session's sandbox.
	WarmSandbox()
	// DirectoryID tells a directory from another that takes its place. It is empty if there is none.
	DirectoryID(path string) string
	// ServerStates describes the MCP servers, or the server with a name.
	ServerStates(ctx context.Context, s hook.Session, name string, connect bool) []api.ServerState
}

// DirectoryGone is the error for a session whose directory no longer exists.
func DirectoryGone(s api.Session) error {
	return api.Errorf(api.CodeInvalidParams,
		"the session's directory %s is gone; point it to another with `luc sessions move %s DIR`", s.Cwd, s.ID)
}

// HoldsSecret refuses a command that would be stored, and so run, with a secret cut out.
func HoldsSecret(what string) error {
	return api.Errorf(api.CodeInvalidParams,
		"the command of %s holds the value of a secret, which luc does not store; name its variable instead, as in '$GITHUB_TOKEN'", what)
}
