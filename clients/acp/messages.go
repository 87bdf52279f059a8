package acp

import (
	"encoding/json"

	acpsdk "github.com/coder/acp-go-sdk"
)

// This file declares the messages for which the types of acpsdk do not serve.

// params holds the parameters of every method. The request types of acpsdk would
// silently drop an MCP server that lacks args or env, and would not say which block
// of a prompt is of an unknown type.
type params struct {
	ClientCapabilities    struct{ Elicitation struct{ Form *struct{} } }
	SessionID             string
	Cwd                   string
	Cursor                string
	MCPServers            []mcpServer
	AdditionalDirectories []string
	Prompt                []promptBlock
	ModeID                string
	ConfigID              string
	Value                 string
}

// initializeResponse differs from the type in acpsdk, which would leave out the MCP
// transports that are false, and add an empty capability for logins.
type initializeResponse struct {
	ProtocolVersion   int                   `json:"protocolVersion"`
	AgentInfo         acpsdk.Implementation `json:"agentInfo"`
	AuthMethods       []acpsdk.AuthMethod   `json:"authMethods"`
	AgentCapabilities agentCapabilities     `json:"agentCapabilities"`
}

type agentCapabilities struct {
	LoadSession bool                       `json:"loadSession"`
	Prompt      acpsdk.PromptCapabilities  `json:"promptCapabilities"`
	MCP         mcpCapabilities            `json:"mcpCapabilities"`
	Session     acpsdk.SessionCapabilities `json:"sessionCapabilities"`
}

type mcpCapabilities struct {
	HTTP bool `json:"http"`
	SSE  bool `json:"sse"`
}

// fileDiff has a null OldText for a new file. The type in acpsdk would leave the field
// out, so the four types below, which contain a diff, cannot be those of acpsdk either.
type fileDiff struct {
	Path    string  `json:"path"`
	OldText *string `json:"oldText"`
	NewText string  `json:"newText"`
}

// toolContent is a block of text or a diff.
type toolContent struct {
	Type    string               `json:"type"`
	Content *acpsdk.ContentBlock `json:"content,omitempty"`
	*fileDiff
}

// toolCallFields describes a tool call, or a change to a tool call. A field that is
// zero is not sent, and the editor then keeps the value that it has.
type toolCallFields struct {
	// SessionUpdate is set only in a toolCallNotification.
	SessionUpdate string                    `json:"sessionUpdate,omitzero"`
	ID            string                    `json:"toolCallId"`
	Title         *string                   `json:"title,omitzero"`
	Kind          acpsdk.ToolKind           `json:"kind,omitzero"`
	Status        acpsdk.ToolCallStatus     `json:"status,omitzero"`
	RawInput      json.RawMessage           `json:"rawInput,omitzero"`
	Locations     []acpsdk.ToolCallLocation `json:"locations,omitzero"`
	Content       []toolContent             `json:"content,omitzero"`
}

// toolCallNotification is a session/update about a tool call.
type toolCallNotification struct {
	SessionID acpsdk.SessionId `json:"sessionId"`
	Update    toolCallFields   `json:"update"`
}

// permissionRequest is a session/request_permission.
type permissionRequest struct {
	SessionID acpsdk.SessionId          `json:"sessionId"`
	ToolCall  toolCallFields            `json:"toolCall"`
	Options   []acpsdk.PermissionOption `json:"options"`
}
