// Package hook is the contract between the engine and whatever extends a session:
// the points at which it may step in, and what it may ask of the session. Every
// extension format comes down to an Extension.
package hook

import (
	"context"
	"encoding/json"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Extension makes an asset part of one session. It is called when the session
// first needs it and again after a reload, and returns at once.
type Extension func(Session) Instance

// Instance is an extension in one session. Any field may be nil. Its functions
// are safe for concurrent use.
type Instance struct {
	Hooks []Hook
	// Tools is called before each round. It may wait a bounded time for a first
	// start, and returns the same slice for as long as nothing has changed.
	Tools func(context.Context) []tool.Tool
	// Instructions is called after Tools, and does not wait. It returns text for the
	// system prompt, which must be the same for as long as the tools are.
	Instructions func() string
	// Commands is called when one is looked for or listed, and may wait likewise.
	Commands func(context.Context) []Command
	// Observe gets the session's events in order, stored ones once they are on
	// disk. It must not block.
	Observe func(api.Event, api.Payload)
	// Environ changes a copy of the environment of the model's commands.
	Environ func([]string) []string
	// Close ends what the instance started, within a few seconds. Work for events
	// that it has observed may go on for its own time limit.
	Close func(Closing)
}

// AskClient has the client that hosts a tool or a hook run it. The request needs only that, and its input.
type AskClient func(ctx context.Context, request api.HostRequest) (api.HostAnswer, error)

// Closing says why an instance ends.
type Closing string

// After Reloading another instance may take its place in the same session.
const (
	Reloading Closing = "reload"
	Ending    Closing = "close"
)

// Point is a moment at which hooks run.
type Point string

// The points, with the fields of Event that they fill and of Outcome that they
// heed. All heed Notice and Halt.
const (
	// SessionStart has Source: startup, resume, fork or compact. It heeds Context.
	SessionStart Point = "session_start"
	// Input has Prompt and Images. It heeds Prompt, Context and Block.
	Input Point = "input"
	// Step comes before each request. It heeds Context, which joins the history.
	Step Point = "step"
	// Context comes before each request too, with the turn's Prompt and System. It heeds
	// Context, which is added to the system prompt.
	Context Point = "context"
	// Preflight has Call. It heeds Input, Permission, Context and Block.
	Preflight Point = "preflight"
	// Approval comes before a person is asked, with Call and Suggestions. It heeds
	// Input and Permission; Block denies.
	Approval Point = "approval"
	// Result has Call and Finished. It heeds Finished and Context; Block tells the model its Reason.
	Result Point = "result"
	// Stop has Reply and Prolonged. Block sends the Reason, and the turn goes on.
	Stop Point = "stop"
	// BeforeCompact has Source, manual or auto, and Prompt: the instructions. Block skips it.
	BeforeCompact Point = "before_compact"
	// AfterCompact has Source, and Reply: the summary.
	AfterCompact Point = "after_compact"
	// SubagentStart has Agent. It heeds Context. SubagentStop is Stop with Agent.
	SubagentStart Point = "subagent_start"
	SubagentStop  Point = "subagent_stop"
	// SessionEnd has Source: prompt_input_exit or other.
	SessionEnd Point = "session_end"
)

// Hook steps in at one point. Those of a point run together, then the chained
// ones in order, each on what the others have made of the event.
type Hook struct {
	// Name is for people.
	Name    string
	Point   Point
	Chained bool
	// Closed makes a failure block. Otherwise the user is told, and the event goes on.
	Closed bool
	// Pure says that it has no side effect, so running it twice does no harm.
	Pure bool
	// LeavesFiles says that it changes no file, so that no checkpoint is needed.
	LeavesFiles bool
	// Matches, if set, is a quick test of whether Run has anything to do.
	Matches func(Event) bool
	// Run keeps its own time limit, and returns soon after ctx is done.
	Run func(ctx context.Context, e Event) (Outcome, error)
}

// Event is what a hook is shown.
type Event struct {
	Point          Point
	Source         string
	Prompt, System string
	Images         []api.Image
	Call           api.ToolCall
	// Fits reports whether the call matches a permission rule, such as Bash(git push:*).
	Fits        func(rule string) bool
	Suggestions []string
	Finished    api.ToolFinished
	Reply       string
	// Prolonged says that a hook has already kept this turn from stopping.
	Prolonged bool
	Agent     Agent
}

// Agent names a subagent.
type Agent struct{ ID, Type string }

// Outcome is what a hook makes of an event. The zero value changes nothing.
type Outcome struct {
	Block bool
	// Halt ends the turn, and outranks the rest.
	Halt bool
	// Permission is allow, ask or deny. The strictest wins, and allow only spares
	// the question that no rule asks for.
	Permission api.Action
	// Reason goes with Block, Halt or Permission.
	Reason string
	// Prompt, Input and Finished replace those of the event. Of Finished, only
	// Content, Status and Metadata count.
	Prompt   *string
	Input    json.RawMessage
	Finished *api.ToolFinished
	// Context is for the model, and Notice for the user.
	Context, Notice string
}

// Command is what a prompt starting with /Name does.
type Command struct {
	api.Command
	Run func(ctx context.Context, s Session, arguments string) (Expansion, error)
}

// Expansion is the result of a command.
type Expansion struct {
	// Prompt is sent as the user's message. Without one, the turn ends with Output.
	Prompt, Output string
	// Model, if set, is used for the turn.
	Model string
}
