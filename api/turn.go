package api

import (
	"cmp"
	"encoding/json"
)

// TurnOptions shape one turn. They are stored with it, so they survive a crash.
type TurnOptions struct {
	Model              string          `json:"model,omitempty" doc:"provider/model. Default: the session's."`
	Approvals          ApprovalPolicy  `json:"approvals,omitempty" doc:"Default wait. With deny, approvals and questions are refused at once."`
	MaxTurns           int             `json:"max_turns,omitempty" doc:"Most model requests in the turn. Default: the setting max_turns."`
	MaxCostUSD         float64         `json:"max_cost_usd,omitempty" doc:"No request is made once the turn has cost this much. Refused for a model whose price is not known."`
	Effort             Effort          `json:"effort,omitempty" doc:"Default: the setting effort."`
	OutputSchema       json.RawMessage `json:"output_schema,omitempty" doc:"A JSON Schema that the turn's last reply must fit."`
	TimeoutMS          int64           `json:"timeout_ms,omitempty" doc:"Longest time from the start of the turn. Default: none."`
	SystemPrompt       string          `json:"system_prompt,omitempty" doc:"Replaces the system prompt."`
	AppendSystemPrompt string          `json:"append_system_prompt,omitempty"`
	EmptySystemPrompt  bool            `json:"empty_system_prompt,omitempty" doc:"Replaces the system prompt with nothing."`
	Tools              *[]string       `json:"tools,omitempty" doc:"The only tools of luc's own that there are, for subagents too; an empty list is none. Those of extensions stay."`
	FallbackModels     []string        `json:"fallback_models,omitempty" doc:"In place of the setting."`
	ThinkingBudget     int             `json:"thinking_budget,omitempty" doc:"In place of the setting."`
	NoThinking         bool            `json:"no_thinking,omitempty" doc:"Ask for no thinking, whatever the effort and budget. A Claude that thinks unasked gets the effort low."`
	Verify             string          `json:"verify,omitempty" doc:"A shell command that must succeed before the turn may complete. If it fails, the model is shown its output and goes on."`
	EndProcesses       bool            `json:"end_processes,omitempty" doc:"The turn waits for its subagents, and then ends what its commands left in the background."`
	Permissions
	Extras
}

// ApprovalPolicy says what happens when a call needs a person.
type ApprovalPolicy string

// The approval policies.
const (
	ApprovalsWait ApprovalPolicy = "wait"
	ApprovalsDeny ApprovalPolicy = "deny"
)

// Values lists the policies.
func (ApprovalPolicy) Values() []string { return []string{"wait", "deny"} }

// WhenBusy says what becomes of a prompt that arrives during a turn.
type WhenBusy string

// BusyQueue gives the prompt a turn of its own afterwards; BusySteer hands it
// to the running turn at its next step; BusyReject refuses it.
const (
	BusyQueue  WhenBusy = "queue"
	BusySteer  WhenBusy = "steer"
	BusyReject WhenBusy = "reject"
)

// Values lists the choices.
func (WhenBusy) Values() []string { return []string{"queue", "steer", "reject"} }

// Delivery ties a request for a turn to the client that sent it.
type Delivery struct {
	IdempotencyKey     string `json:"idempotency_key,omitempty" doc:"A request that repeats a key of this session runs nothing and returns the first one's turn."`
	CancelOnDisconnect bool   `json:"cancel_on_disconnect,omitempty" doc:"Cancel the turn when this connection closes. After a restart, such a queued prompt is cancelled unless its request is repeated, with its key, within 5 seconds."`
}

// StartParams are the parameters of turn/start.
type StartParams struct {
	SessionRef
	Prompt      string       `json:"prompt,omitempty" doc:"Required, unless there is data. One that starts with a known /command runs it."`
	Data        string       `json:"data,omitempty" doc:"Text to add to the prompt as it is, such as piped input. It is never taken for a command or its arguments."`
	Attachments []Attachment `json:"attachments,omitempty"`
	WhenBusy    WhenBusy     `json:"when_busy,omitempty" doc:"Default queue. steer hands the prompt to the running turn at its next step and returns that turn's id."`
	Delivery
	TurnOptions
}

// Attachment is an image sent with a prompt.
type Attachment struct {
	Name string `json:"name,omitempty" doc:"For error messages."`
	Path string `json:"path,omitempty" doc:"The file on the daemon's machine that the data was read from, if there is one. It is refused if a rule denies reading that file, or asks first."`
	Data []byte `json:"data,omitempty" doc:"PNG, JPEG, GIF or WebP. Large images are scaled down. Without it, path is only checked, as for a file whose text is in the prompt."`
}

// ResumeParams are the parameters of turn/resume.
type ResumeParams struct {
	SessionRef
	TurnID string `json:"turn_id,omitempty" doc:"Refuse unless this is the turn that would be resumed."`
	Delivery
	TurnOptions
}

// CancelParams are the parameters of turn/cancel.
type CancelParams struct {
	SessionRef
	TurnID string `json:"turn_id,omitempty" doc:"A running or queued turn. Default: the running one."`
}

// WaitParams are the parameters of turn/wait.
type WaitParams struct {
	SessionRef
	TurnID string `json:"turn_id"`
}

// TurnRef names a turn.
type TurnRef struct {
	TurnID string `json:"turn_id"`
	Wish   *Wish  `json:"wish,omitempty" doc:"Of a command."`
}

// Route says where a turn's requests go. It holds no credential.
type Route struct {
	Model    string `json:"model" doc:"provider/model."`
	Endpoint string `json:"endpoint" doc:"The provider's base URL, without user, password or query."`
}

// Input is a prompt as it was sent.
type Input struct {
	Text   string        `json:"text"`
	Data   string        `json:"data,omitempty"`
	Images []Image       `json:"images,omitempty"`
	Origin MessageOrigin `json:"origin,omitempty" doc:"Default user."`
	Action *ClientAction `json:"action,omitempty" doc:"In place of text: a tool.run that an extension asked for while the session was idle."`
}

// Message returns the input as the model is shown it.
func (in Input) Message() UserMessage {
	if in.Text != "" && in.Data != "" {
		in.Text += "\n\n"
	}
	return UserMessage{Text: in.Text + in.Data, Images: in.Images, Origin: cmp.Or(in.Origin, FromUser)}
}

// InputQueued is the data of input.queued.
type InputQueued struct {
	InputID   string   `json:"input_id" doc:"Also the id of its turn, if it gets one."`
	WhenBusy  WhenBusy `json:"when_busy"`
	Immediate bool     `json:"immediate,omitempty" doc:"It is a command that has run beside the open turn. Its turn.ended follows at once."`
	Input
	Delivery
	Options TurnOptions `json:"options"`
	Route
}

// TurnStarted is the data of turn.started.
type TurnStarted struct {
	Tools     []string `json:"tools" doc:"The names of the tools that the model may call, without those of MCP servers and hosts."`
	Resumes   string   `json:"resumes,omitempty" doc:"The turn that this one continues."`
	Input     *Input   `json:"input,omitempty" doc:"A prompt that does not become a message at once, such as a command."`
	Immediate bool     `json:"immediate,omitempty" doc:"It is a command that has run already. Its turn.ended follows at once."`
	Spent     Spent    `json:"spent,omitzero" doc:"What was used of the limits before: by the turn that it resumes, if that ended by accident, or since the last prompt, if mail has started it."`
	Delivery
	Options TurnOptions `json:"options"`
	Route
}

// TurnEquipped is the data of turn.equipped.
type TurnEquipped struct {
	Tools    []string      `json:"tools"`
	Servers  []ServerState `json:"mcp_servers"`
	Commands []string      `json:"commands"`
	Agents   []string      `json:"agents"`
	Skills   []string      `json:"skills"`
	Plugins  []Asset       `json:"plugins"`
}

// Spent is how much of a turn's limits is used up.
type Spent struct {
	Requests  int     `json:"requests"`
	ElapsedMS int64   `json:"elapsed_ms"`
	CostUSD   float64 `json:"cost_usd,omitempty"`
}

// TurnStatus says how a turn ended.
type TurnStatus string

// The ways in which a turn can end.
const (
	TurnCompleted   TurnStatus = "completed"
	TurnCancelled   TurnStatus = "cancelled"
	TurnFailed      TurnStatus = "failed"
	TurnLimit       TurnStatus = "limit"
	TurnInterrupted TurnStatus = "interrupted"
)

// Values lists the ends.
func (TurnStatus) Values() []string {
	return []string{"completed", "cancelled", "failed", "limit", "interrupted"}
}

// Reason narrows down why a turn did not complete. Later releases add more.
type Reason string

// The reasons, by status: limit, failed, interrupted.
const (
	ReasonMaxTurns      Reason = "max_turns"
	ReasonMaxCost       Reason = "max_cost"
	ReasonTimeout       Reason = "timeout"
	ReasonRepeatedCalls Reason = "repeated_calls"

	ReasonProvider     Reason = "provider"
	ReasonEmptyReply   Reason = "empty_reply"
	ReasonCallAsText   Reason = "call_as_text"
	ReasonMaxTokens    Reason = "max_tokens"
	ReasonRefusal      Reason = "refusal"
	ReasonContext      Reason = "context"
	ReasonOutputSchema Reason = "output_schema"
	ReasonVerify       Reason = "verify"
	ReasonHook         Reason = "hook"
	ReasonCommand      Reason = "command"
	ReasonDirectory    Reason = "directory"
	ReasonSetup        Reason = "setup"
	ReasonStore        Reason = "store"
	ReasonInternal     Reason = "internal"

	ReasonCrash      Reason = "crash"
	ReasonStopped    Reason = "daemon_stopped"
	ReasonNoProvider Reason = "no_provider"
	ReasonCopied     Reason = "copied"
)

// Values lists the reasons.
func (Reason) Values() []string {
	return []string{
		"max_turns", "max_cost", "timeout", "repeated_calls",
		"provider", "empty_reply", "call_as_text", "max_tokens", "refusal", "context", "output_schema", "verify", "hook",
		"command", "directory", "setup", "store", "internal",
		"crash", "daemon_stopped", "no_provider", "copied",
	}
}

// Accident reports whether the turn ended only because a daemon died.
func (r Reason) Accident() bool { return r == ReasonCrash || r == ReasonNoProvider }

// TurnEnded is the data of turn.ended.
type TurnEnded struct {
	Status   TurnStatus      `json:"status"`
	Text     string          `json:"text" doc:"The turn's last reply, or what its command printed."`
	Output   json.RawMessage `json:"output,omitempty" doc:"That reply as the JSON value that fits output_schema."`
	Error    string          `json:"error,omitempty" doc:"Why it did not complete, for people."`
	Reason   Reason          `json:"reason,omitempty" doc:"The same, for programs."`
	Requests int             `json:"requests" doc:"Model requests that were answered."`
	Denials  []Denial        `json:"denials,omitempty" doc:"Calls that needed a person under approvals: deny."`
	Bill
	Timing Timing `json:"timing"`
}

// Denial is a call that needed a person when nobody was there.
type Denial struct {
	ToolCall
	SuggestedRules []string `json:"suggested_rules,omitempty" doc:"As in approval.requested."`
}

// Phase is what a turn waits for.
type Phase string

// The phases of a turn.
const (
	PhaseConnecting Phase = "connecting"
	PhaseGenerating Phase = "generating"
	PhaseRetrying   Phase = "retrying"
	PhaseApproval   Phase = "approval"
	PhaseTool       Phase = "tool"
	PhaseHook       Phase = "hook"
	PhaseCompacting Phase = "compacting"
)

// Values lists the phases.
func (Phase) Values() []string {
	return []string{"connecting", "generating", "retrying", "approval", "tool", "hook", "compacting"}
}

// TurnPhase is the data of turn.phase.
type TurnPhase struct {
	Phase Phase `json:"phase"`
}

func (InputQueued) EventType() string  { return "input.queued" }
func (TurnStarted) EventType() string  { return "turn.started" }
func (TurnEnded) EventType() string    { return "turn.ended" }
func (TurnPhase) EventType() string    { return "turn.phase" }
func (TurnEquipped) EventType() string { return "turn.equipped" }
