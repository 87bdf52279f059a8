package hook

import (
	"context"
	"encoding/json"
	"io/fs"
	"iter"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Session is what an extension may know and ask of its session. The functions
// are safe for concurrent use, during a turn or between two.
type Session struct {
	// ID is empty for a look at the extensions that no session takes.
	ID string
	// Dir and Workspace are as in tool.Env.
	Dir, Workspace string
	// Agent is set in a subagent's session.
	Agent Agent
	// StateDir is the session's own folder and ProjectDir its workspace's, both
	// private and outside the repository. They may have to be made.
	StateDir, ProjectDir string
	// Facts returns what may change from turn to turn.
	Facts func() Facts
	// Processes starts programs that live until they or the session end.
	Processes tool.Processes
	// Shared returns the one value that the session's instances have under a key,
	// made at the first call. A reload starts afresh.
	Shared func(key string, create func() any) any

	// Events yields the log after a seq, up to all that has happened so far.
	Events func(after uint64) iter.Seq2[api.Event, error]
	// Report tells the user of a fault. One without a message takes back those of its source.
	Report func(api.Diagnostic)
	// Act performs a client action on behalf of an extension. One that is not
	// blocking returns at once. A dialog may wait for as long as ctx lasts.
	Act func(ctx context.Context, by string, action api.ClientAction) (api.ActionResult, error)
	// Invoke takes a call through the whole pipeline, unseen by the model. With
	// unasked, one that needs an approval is denied instead.
	Invoke func(ctx context.Context, by, tool string, input json.RawMessage, unasked bool) (api.ToolFinished, error)
	// Grant adds allow rules for the rest of the running turn. Bad ones are passed over.
	Grant func(by string, rules []string)
	// Forbid is Grant for deny rules. They hold for the turn's subagents too.
	Forbid func(by string, rules []string)
	// Consult makes one request without tools, billed to the running turn. An
	// empty model is the turn's.
	Consult func(ctx context.Context, model, system, prompt string) (string, error)
	// Delegate has a subagent of a type do a task, and returns its last reply.
	Delegate func(ctx context.Context, agentType, model, prompt string) (string, error)
	// Wake gives the model a message: in the running turn, else in a new one.
	Wake func(text string)
	// Extend adds an extension to the session, once for each key.
	Extend func(key string, e Extension)
}

// Facts are a session's circumstances now.
type Facts struct {
	// Model is "provider/model".
	Model string
	Mode  api.PermissionMode
	// Environ is the client's environment without provider keys.
	Environ []string
	// Getenv reads the whole of it, for a key that a manifest names.
	Getenv func(string) string
	Umask  fs.FileMode
}
