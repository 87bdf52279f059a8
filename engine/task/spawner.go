// Package task is the work beside a turn: subagents, their teams and background
// jobs, and the tools with which the model directs them. All that it knows is in
// the sessions' logs, apart from the handles of running jobs.
package task

import (
	"context"
	"io"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// Spawner starts and directs the subagents of one turn, and makes the tools for that.
type Spawner struct {
	Jobs *Jobs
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

// Tools returns the tools. Making them reads only Types, so that a Spawner without a
// turn can list them.
func (sp Spawner) Tools() []tool.Tool {
	return []tool.Tool{
		alsoCalled(sp.agentTool(), "task"),
		forJobs(alsoCalled(sp.outputTool(), "bash_output")),
		deferred(forJobs(alsoCalled(sp.stopTool(), "kill_shell", "kill_bash")), tool.AnySession),
		deferred(sp.createTool(), tool.EveryTeamMember),
		deferred(sp.getTool(), tool.EveryTeamMember),
		deferred(sp.listTool(), tool.EveryTeamMember),
		deferred(sp.updateTool(), tool.EveryTeamMember),
		deferred(sp.sendTool(), tool.EveryTeamMember),
		deferred(sp.teamCreateTool(), tool.MainSession),
		deferred(sp.teamDeleteTool(), tool.MainSession),
		deferred(sp.sleepTool(), tool.AnySession),
	}
}

func deferred(t tool.Tool, audience tool.Audience) tool.Tool {
	t.Deferred = true
	t.Audience = audience
	return t
}

// forJobs marks a tool that whoever runs commands needs, since a slow command becomes a job.
func forJobs(t tool.Tool) tool.Tool {
	t.GoesWith = "Bash"
	return t
}

func alsoCalled(t tool.Tool, aliases ...string) tool.Tool {
	t.Aliases = aliases
	return t
}

// sessionTool returns a tool that touches nothing but sessions.
func sessionTool[In any](name, description string, run func(context.Context, In) (string, error)) tool.Tool {
	return tool.New(api.ToolSpec{Name: name, Description: description}, func(_ *tool.Env, in In) (tool.Call, error) {
		return tool.Call{Effects: tool.Effects{Ordered: true}, Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			text, err := run(ctx, in)
			return tool.Result{Text: text}, err
		}}, nil
	})
}

// withLead calls fn with the session that keeps the shared list: a member's
// parent, else the turn's own.
func (sp Spawner) withLead(fn func(*session.Session) error) error {
	if own := sp.Turn.Session; own.Subagent != nil && own.Subagent.Name != "" {
		return sp.Jobs.Sessions.With(own.ParentID, fn)
	}
	return fn(sp.Turn.Own())
}
