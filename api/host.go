package api

import "encoding/json"

// Hosting is the tools and hooks that a client serves for a session, and the data of session.hosted.
type Hosting struct {
	Host  string       `json:"host" doc:"A name for this set: letters, digits, - and _. A later set of the same name replaces it, and an empty one removes it."`
	Tools []HostedTool `json:"tools,omitempty"`
	Hooks []HostedHook `json:"hooks,omitempty"`
}

func (Hosting) EventType() string { return "session.hosted" }

// HostParams are the parameters of session/host.
type HostParams struct {
	SessionRef
	Hosting
}

// HostedTool is a tool that a client serves. Like one of an MCP server, it runs only after an
// approval, under an allow rule with its name, or in the mode auto.
type HostedTool struct {
	ToolSpec
	ReadOnly bool `json:"read_only,omitempty" doc:"It changes nothing, so it may run beside other calls, and in plan mode."`
}

// HostedHook is a hook that a client serves. Its input and output are the JSON of Claude Code's hooks.
type HostedHook struct {
	ID        string `json:"id" doc:"Comes back in host/request."`
	Event     string `json:"event" doc:"Such as PreToolUse."`
	Matcher   string `json:"matcher,omitempty" doc:"As in a file of hooks, such as Write|Edit."`
	TimeoutMS int64  `json:"timeout_ms,omitempty" doc:"Default ten minutes."`
	OnFailure string `json:"on_failure,omitempty" doc:"block or continue. Default: block for a hook that guards a call or a prompt, else continue."`
}

// HostRequest asks a client to run one of its tools or hooks.
type HostRequest struct {
	RequestID  string          `json:"request_id"`
	SessionID  string          `json:"session_id" doc:"The session that it was registered for."`
	SubagentID string          `json:"subagent_id,omitempty" doc:"The session that asks, if it is one below that."`
	Host       string          `json:"host"`
	Tool       string          `json:"tool,omitempty" doc:"Either this or hook is set."`
	CallID     string          `json:"call_id,omitempty" doc:"With tool."`
	Hook       string          `json:"hook,omitempty" doc:"Its id."`
	Input      json.RawMessage `json:"input"`
}

// HostRequestRef names a host/request.
type HostRequestRef struct {
	RequestID string `json:"request_id"`
}

// HostAnswer is the outcome of a hosted tool or hook.
type HostAnswer struct {
	Text   string          `json:"text,omitempty" doc:"A tool's result."`
	Images [][]byte        `json:"images,omitempty" doc:"Pictures in a tool's result: PNG, JPEG, GIF or WebP."`
	Output json.RawMessage `json:"output,omitempty" doc:"A hook's output. Without one it changes nothing."`
	Error  string          `json:"error,omitempty" doc:"Why it failed. The model is shown this for a tool."`
}

// HostAnswerParams are the parameters of host/answer.
type HostAnswerParams struct {
	HostRequestRef
	HostAnswer
}

// The protocol for tools and hooks that clients host.
var (
	SessionHost = Method[HostParams, Empty]{
		Name: "session/host", Repeatable: true,
		Doc: "Registers tools and hooks that this connection serves, for a session and its subagents, from their next round. " +
			"They stay until they are removed or the session is closed. While no connection serves them, " +
			"a tool gives an error and a guard blocks; a client that has reconnected registers them again.",
	}
	HostAnswerRequest = Method[HostAnswerParams, Empty]{
		Name: "host/answer",
		Doc:  "Answers a `host/request`, on the connection that it came on.",
	}
	HostRequestNotice = Notification[HostRequest]{
		Name: "host/request",
		Doc:  "After `session/host`: run a tool or a hook, and send `host/answer`. Several may be open at once, and none is ever sent twice.",
	}
	HostCancelNotice = Notification[HostRequestRef]{
		Name: "host/cancel",
		Doc:  "Nobody waits for the answer to this request any more.",
	}
)
