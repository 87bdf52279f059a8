package hooks

import (
	"fmt"

	"github.com/google/uuid"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// transcriptLine is a line of the transcript. Scripts search its bytes, so it is compact,
// and its keys keep this order.
type transcriptLine struct {
	Type       string  `json:"type"`
	UUID       string  `json:"uuid"`
	ParentUUID *string `json:"parentUuid"`
	SessionID  string  `json:"sessionId"`
	Timestamp  string  `json:"timestamp"`
	Message    message `json:"message"`
}

type message struct {
	Role       string    `json:"role"`
	Content    any       `json:"content"`
	Model      string    `json:"model,omitempty"`
	StopReason string    `json:"stop_reason,omitempty"`
	Usage      api.Usage `json:"usage,omitzero"`
}

// block is a content block of Anthropic's Messages API.
type block struct {
	Type      string `json:"type"`
	Text      string `json:"text,omitempty"`
	Thinking  string `json:"thinking,omitempty"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	Input     any    `json:"input,omitempty"`
	ToolUseID string `json:"tool_use_id,omitempty"`
	Content   string `json:"content,omitempty"`
	IsError   bool   `json:"is_error,omitempty"`
}

// transcriptLineOf returns an event's line and its uuid. The line is nil if the event is not a message.
func transcriptLineOf(s hook.Session, e api.Event, parent string) (line []byte, id string, err error) {
	switch e.Type {
	case api.UserMessage{}.EventType(), api.AssistantMessage{}.EventType(), api.ToolFinished{}.EventType():
	default:
		return nil, "", nil
	}
	payload, err := e.Payload()
	if err != nil {
		return nil, "", err
	}
	m := messageOf(s, payload)
	id = uuid.NewSHA1(uuid.Nil, fmt.Append(nil, s.ID, "/", e.Seq)).String()
	entry := transcriptLine{Type: m.Role, UUID: id, SessionID: s.ID, Timestamp: e.Time.UTC().Format("2006-01-02T15:04:05.000Z"), Message: m}
	if parent != "" {
		entry.ParentUUID = &parent
	}
	line, err = api.Encode(entry)
	return append(line, '\n'), id, err
}

func messageOf(s hook.Session, payload api.Payload) (m message) {
	switch p := payload.(type) {
	case api.UserMessage:
		m = message{Role: "user", Content: p.Text}
	case api.ToolFinished:
		m = message{Role: "user", Content: []block{{Type: "tool_result", ToolUseID: p.CallID, Content: p.Content, IsError: callFailed(p)}}}
	case api.AssistantMessage:
		blocks := []block{}
		if p.Thinking != "" {
			blocks = append(blocks, block{Type: "thinking", Thinking: p.Thinking})
		}
		if p.Text != "" {
			blocks = append(blocks, block{Type: "text", Text: p.Text})
		}
		for _, call := range p.ToolCalls {
			blocks = append(blocks, block{Type: "tool_use", ID: call.CallID, Name: call.Tool, Input: toolInput(s, call)})
		}
		m = message{Role: "assistant", Content: blocks, Model: p.Model, StopReason: p.StopReason, Usage: p.Usage}
	}
	return m
}
