// Package task is the work beside a turn: subagents, their teams and background
// jobs, and the tools with which the model directs them. All that it knows is in
// the sessions' logs, apart from the handles of running jobs.
package task

import (
	"context"
	"encoding/json"
	"io"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// Desk is what one turn's tools work with.
type Desk struct {
	*Keeper
	Turn *session.Turn
	// Caller plans the turns of subagents, and Options returns what they inherit now.
	Caller  session.Caller
	Options func() api.TurnOptions
	// Denied are the deny rules that this session has beyond the settings.
	Denied []string
	// MaxDepth is how many levels of subagents there may be below a user's session.
	MaxDepth int
	// Types are the assets that hold an asset.Agent.
	Types []asset.Asset
	// Model returns the model that a subagent gets for a name, which may be empty.
	Model func(name string) string
	// Isolate returns a session's place in a new worktree.
	Isolate func(context.Context) (api.SessionUpdated, error)
}

// Tools returns the desk's. Making them touches only Types.
func (d Desk) Tools() []tool.Tool {
	return []tool.Tool{
		d.agentTool(), deferred(d.outputTool()), deferred(d.stopTool()),
		deferred(d.createTool()), deferred(d.getTool()), deferred(d.listTool()), deferred(d.updateTool()),
		deferred(d.sendTool()), deferred(d.teamCreateTool()), deferred(d.teamDeleteTool()), deferred(d.sleepTool()),
	}
}

func deferred(t tool.Tool) tool.Tool {
	t.Deferred = true
	return t
}

// plain returns a tool that touches nothing but sessions.
func plain[In any](name, description, schema string, run func(context.Context, In) (string, error)) tool.Tool {
	return tool.New(api.ToolSpec{Name: name, Description: description, InputSchema: json.RawMessage(schema)}, func(_ *tool.Env, in In) (tool.Call, error) {
		return tool.Call{Effects: tool.Effects{Ordered: true}, Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			text, err := run(ctx, in)
			return tool.Result{Text: text}, err
		}}, nil
	})
}

// withLead calls fn with the session that keeps the shared list: a member's
// parent, else the turn's own.
func (d Desk) withLead(fn func(*session.Session) error) error {
	if own := d.Turn.Session; own.Subagent != nil && own.Subagent.Name != "" {
		return d.Sessions.With(own.ParentID, fn)
	}
	return fn(d.Turn.Own())
}
