package api

import "encoding/json"

// The kinds of action.
const (
	ActModal       = "modal.open"
	ActConfirm     = "confirm.request"
	ActOpenView    = "view.open"
	ActRefreshView = "view.refresh"
	ActCommand     = "command.run"
	ActTool        = "tool.run"
	ActHandoff     = "session.handoff"
	ActNote        = "timeline.note"
)

// ClientAction is something that an extension asks of the user's side.
type ClientAction struct {
	ID       string          `json:"id,omitempty" doc:"The extension's own."`
	Kind     string          `json:"kind" doc:"modal.open, confirm.request, view.open, view.refresh, command.run, tool.run, session.handoff or timeline.note."`
	Blocking bool            `json:"blocking,omitempty"`
	Context  json.RawMessage `json:"context,omitempty"`

	Title   string         `json:"title,omitempty"`
	Body    string         `json:"body,omitempty"`
	Render  string         `json:"render,omitempty" doc:"markdown, else plain."`
	Options []ActionOption `json:"options,omitempty"`
	Input   ActionInput    `json:"input,omitzero"`

	ViewID       string          `json:"view_id,omitempty"`
	CommandID    string          `json:"command_id,omitempty"`
	ToolName     string          `json:"tool_name,omitempty"`
	Arguments    json.RawMessage `json:"arguments,omitempty"`
	Result       json.RawMessage `json:"result,omitempty" doc:"How a client is to present the tool's result."`
	Handoff      Handoff         `json:"handoff,omitzero"`
	InitialInput string          `json:"initial_input,omitempty" doc:"For the composer of the new session."`
}

// IsDialog reports whether a person is to answer.
func (a ClientAction) IsDialog() bool { return a.Kind == ActModal || a.Kind == ActConfirm }

// ActionOption is a button of a dialog.
type ActionOption struct {
	ID      string `json:"id"`
	Label   string `json:"label,omitempty"`
	Primary bool   `json:"primary,omitempty"`
}

// ActionInput is a dialog's text field.
type ActionInput struct {
	Enabled     bool   `json:"enabled,omitempty"`
	Multiline   bool   `json:"multiline,omitempty"`
	Placeholder string `json:"placeholder,omitempty"`
	Value       string `json:"value,omitempty"`
}

// Handoff is what a new session starts from.
type Handoff struct {
	Title  string `json:"title,omitempty"`
	Body   string `json:"body,omitempty"`
	Render string `json:"render,omitempty"`
}

// ActionResult is what an extension is told of its action.
type ActionResult struct {
	ActionID string         `json:"action_id"`
	Accepted bool           `json:"accepted,omitempty"`
	ChoiceID string         `json:"choice_id,omitempty"`
	Data     map[string]any `json:"data,omitempty"`
}

// ActionRequested is the data of action.requested.
type ActionRequested struct {
	ActionID    string       `json:"action_id" doc:"For action/answer, if it is a dialog."`
	By          string       `json:"by" doc:"The extension."`
	Action      ClientAction `json:"action"`
	ToSessionID string       `json:"to_session_id,omitempty" doc:"The session that a handoff made. Clients switch to it when the turn has ended."`
}

// ActionResolved is the data of action.resolved.
type ActionResolved struct {
	ActionID string `json:"action_id"`
	ChoiceID string `json:"choice_id,omitempty" doc:"Absent if the dialog was dismissed."`
	Input    string `json:"input,omitempty"`
	By       string `json:"by"`
}

// PendingAction is a dialog that waits for an answer.
type PendingAction struct {
	SessionID string `json:"session_id"`
	ActionRequested
}

// ActionAnswerParams are the parameters of action/answer.
type ActionAnswerParams struct {
	ActionID string `json:"action_id"`
	ChoiceID string `json:"choice_id,omitempty" doc:"One of the options. Without it the dialog is dismissed."`
	Input    string `json:"input,omitempty"`
}

// PerformParams are the parameters of action/perform.
type PerformParams struct {
	SessionRef
	Action ClientAction `json:"action"`
}

// HookStarted is the data of hook.started.
type HookStarted struct {
	Point   string `json:"point"`
	Subject string `json:"subject" doc:"The prompt, call or reply that they are run for."`
}

// HookVerdict is what the hooks of one point decided together.
type HookVerdict struct {
	Block      bool            `json:"block,omitempty"`
	Halt       bool            `json:"halt,omitempty"`
	Handled    bool            `json:"handled,omitempty" doc:"A hook dealt with the prompt itself."`
	Permission Action          `json:"permission,omitempty"`
	Reason     string          `json:"reason,omitempty"`
	By         string          `json:"by,omitempty"`
	Context    string          `json:"context,omitempty"`
	Prompt     string          `json:"prompt,omitempty" doc:"The prompt, if they changed it."`
	Input      json.RawMessage `json:"input,omitempty" doc:"The call's input, if they changed it."`
}

// CommandStarted is the data of command.started.
type CommandStarted struct {
	IdempotencyKey string `json:"idempotency_key"`
}

// HookRan is the data of hook.ran.
type HookRan struct {
	Point      string      `json:"point"`
	Hooks      []string    `json:"hooks"`
	DurationMS float64     `json:"duration_ms"`
	Blocked    string      `json:"blocked,omitempty" doc:"The reason, if one of them blocked."`
	Subject    string      `json:"subject,omitempty" doc:"As in hook.started, if that came before."`
	Verdict    HookVerdict `json:"verdict,omitzero" doc:"With a subject: what a resumed turn goes by, in place of running them again."`
}

// Granted is the data of permission.granted.
type Granted struct {
	Rules  []string `json:"rules"`
	Hooks  string   `json:"hooks,omitempty" doc:"The skill or command, as KIND:NAME, whose hooks hold for the rest of the session."`
	Denied []string `json:"denied,omitempty" doc:"Deny rules."`
	By     string   `json:"by" doc:"The command or skill."`
}

// ToolRequested is the data of tool.requested.
type ToolRequested struct {
	ToolCall
	By string `json:"by" doc:"The command or extension."`
}

func (ActionRequested) EventType() string { return "action.requested" }
func (ActionResolved) EventType() string  { return "action.resolved" }
func (HookStarted) EventType() string     { return "hook.started" }
func (CommandStarted) EventType() string  { return "command.started" }
func (HookRan) EventType() string         { return "hook.ran" }
func (Granted) EventType() string         { return "permission.granted" }
func (ToolRequested) EventType() string   { return "tool.requested" }
