package protocol

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"

	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// IsToolName reports whether every provider accepts the name for a tool.
func IsToolName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return name != "" && len(name) <= 64 && strings.Trim(name, allowed) == ""
}

// ToolRequest is a call of a structured or hosted tool.
type ToolRequest struct {
	ToolName         string          `json:"tool_name"`
	Arguments        json.RawMessage `json:"arguments,omitempty"`
	Workspace        string          `json:"workspace"`
	SessionID        string          `json:"session_id"`
	AgentID          string          `json:"agent_id"`
	HostCapabilities []string        `json:"host_capabilities"`
	ViewContext      *ViewContext    `json:"view_context,omitempty"`
}

// ViewContext names the view that a call fills.
type ViewContext struct {
	ViewID    string `json:"view_id"`
	Placement string `json:"placement"`
}

// NewToolRequest returns the request for one call.
func NewToolRequest(s hook.Session, env *tool.Env, name string, input json.RawMessage) ToolRequest {
	request := ToolRequest{
		ToolName: name, Arguments: nilIfEmpty(input), Workspace: s.Dir,
		SessionID: s.ID, AgentID: AgentID(s), HostCapabilities: Capabilities(),
	}
	if env.View != nil {
		request.ViewContext = &ViewContext{ViewID: env.View.ID, Placement: env.View.Placement}
	}
	return request
}

func nilIfEmpty(object json.RawMessage) json.RawMessage {
	if len(bytes.Trim(object, "{} \t\r\n")) == 0 {
		return nil
	}
	return object
}

// ExportCall returns a call as programs see it. Empty arguments are nil. Bash is "bash"
// even if another tool has that name, so that a guard of either tool covers both.
func ExportCall(call api.ToolCall) (name string, arguments json.RawMessage) {
	name, arguments = toolnames.Dialect{}.Export(call.Tool, call.Input)
	return name, nilIfEmpty(arguments)
}

// Metadata is a JSON object whose numbers keep their digits.
type Metadata map[string]any

// UnmarshalJSON implements json.Unmarshaler.
func (m *Metadata) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(m))
}

// Result is what a structured or hosted tool answers.
type Result struct {
	Content          string   `json:"content,omitempty"`
	Metadata         Metadata `json:"metadata,omitempty"`
	DefaultCollapsed bool     `json:"default_collapsed,omitempty"`
	CollapsedSummary string   `json:"collapsed_summary,omitempty"`
}

// Tool returns the result in the engine's terms, with the display hints in its Metadata.
func (r Result) Tool() tool.Result {
	metadata := Metadata{}
	maps.Copy(metadata, r.Metadata)
	if r.DefaultCollapsed {
		metadata["ui_default_collapsed"] = true
	}
	if r.CollapsedSummary != "" {
		metadata["ui_collapsed_summary"] = r.CollapsedSummary
	}
	result := tool.Result{Text: r.Content}
	if len(metadata) > 0 {
		result.Metadata, _ = api.Encode(metadata) // Metadata holds only JSON values.
	}
	return result
}
