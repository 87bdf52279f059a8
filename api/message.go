package api

import "encoding/json"

// Image is a picture kept as a blob beside the database.
type Image struct {
	Blob      string `json:"blob"`
	MediaType string `json:"media_type"`
}

// ToolSpec is a tool as the model sees it.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema" doc:"JSON Schema."`
}

// MessageOrigin says who wrote a message to the model.
type MessageOrigin string

// The authors of a message.
const (
	FromUser    MessageOrigin = "user"
	FromHook    MessageOrigin = "hook"
	FromHarness MessageOrigin = "harness"
)

// Values lists the authors.
func (MessageOrigin) Values() []string { return []string{"user", "hook", "harness"} }

// UserMessage is the data of message.user.
type UserMessage struct {
	Text    string        `json:"text"`
	Origin  MessageOrigin `json:"origin"`
	Images  []Image       `json:"images,omitempty"`
	InputID string        `json:"input_id,omitempty" doc:"The queued input that this delivers, or the earlier turn that was cut off before it could."`
	Pin     string        `json:"pin,omitempty" doc:"Under this key the text outlasts compaction, until another takes the key."`
}

// AssistantMessage is the data of message.assistant.
type AssistantMessage struct {
	Text       string     `json:"text"`
	Thinking   string     `json:"thinking,omitempty"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	Blocks     []Block    `json:"blocks,omitempty" doc:"The reply in the provider's order, for sending it back."`
	Model      string     `json:"model"`
	StopReason string     `json:"stop_reason" doc:"end_turn, tool_use, max_tokens, refusal, cancelled, or the provider's own word."`
	// Explanation is the provider's, and the model is not sent it.
	Explanation string `json:"explanation,omitempty" doc:"What the provider says of a refusal."`
	Bill
	CacheMiss   *CacheMiss `json:"cache_miss,omitempty"`
	TransportMS float64    `json:"transport_ms"`
	ModelMS     float64    `json:"model_ms"`
}

// ToolCall is the model's request to run a tool.
type ToolCall struct {
	CallID    string          `json:"call_id" doc:"Unique in the session: the provider's id where that is."`
	Tool      string          `json:"tool"`
	Input     json.RawMessage `json:"input" doc:"Always an object."`
	Malformed string          `json:"malformed,omitempty" doc:"What the model sent, if that was no JSON object. The call is then not run."`
	Redacted  bool            `json:"redacted,omitempty" doc:"A secret was cut out of the input, so the call cannot be run after a restart."`
}

// BlockType is the kind of a part of a reply.
type BlockType string

// An opaque block means something only to the provider that sent it.
const (
	BlockText     BlockType = "text"
	BlockThinking BlockType = "thinking"
	BlockToolCall BlockType = "tool_call"
	BlockOpaque   BlockType = "opaque"
)

// Values lists the kinds.
func (BlockType) Values() []string { return []string{"text", "thinking", "tool_call", "opaque"} }

// Block is one part of a reply. It points into the message's own fields, so
// that nothing is stored twice.
type Block struct {
	Type   BlockType `json:"type"`
	Length int       `json:"length,omitempty" doc:"The block is the next so many UTF-8 bytes of text or thinking. A tool_call block is the next call."`
	Native string    `json:"native,omitempty" doc:"What else the provider needs back, such as a signature: JSON, byte for byte."`
}

// DeltaKind tells the answer from the reasoning.
type DeltaKind string

// The kinds of streamed text.
const (
	DeltaText     DeltaKind = "text"
	DeltaThinking DeltaKind = "thinking"
)

// Values lists the kinds.
func (DeltaKind) Values() []string { return []string{"text", "thinking"} }

// MessageDelta is the data of message.delta.
type MessageDelta struct {
	Kind DeltaKind `json:"kind"`
	Text string    `json:"text"`
}

// MessageDiscarded is the data of message.discarded.
type MessageDiscarded struct{}

// ProviderRetried is the data of provider.retried.
type ProviderRetried struct {
	Attempt    int    `json:"attempt" doc:"Which retry follows, from 1."`
	MaxRetries int    `json:"max_retries"`
	DelayMS    int64  `json:"delay_ms"`
	Error      string `json:"error"`
}

func (UserMessage) EventType() string      { return "message.user" }
func (AssistantMessage) EventType() string { return "message.assistant" }
func (MessageDelta) EventType() string     { return "message.delta" }
func (MessageDiscarded) EventType() string { return "message.discarded" }
func (ProviderRetried) EventType() string  { return "provider.retried" }
