package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
)

type anthropicRequest struct {
	Model     string
	MaxTokens int `json:"max_tokens"`
	Thinking  struct {
		Type   string
		Budget int `json:"budget_tokens"`
	}
	System content[anthropicBlock]
	Tools  []struct {
		Name   string
		Schema json.RawMessage `json:"input_schema"`
	}
	Messages []struct {
		Role    string
		Content content[anthropicBlock]
	}
}

type anthropicBlock struct {
	Type, Text, ID, Name, Signature, Data string

	Input   json.RawMessage
	Source  struct{ Data []byte }
	CallID  string `json:"tool_use_id"`
	IsError bool   `json:"is_error"`
	Content content[anthropicBlock]
}

func parseAnthropic(body []byte) (Conversation, error) {
	var req anthropicRequest
	if err := json.Unmarshal(body, &req); err != nil {
		return Conversation{}, err
	}
	if err := req.checkLimits(); err != nil {
		return Conversation{}, err
	}
	var system Message
	for _, block := range req.System {
		if err := system.addText(block.Text); err != nil {
			return Conversation{}, fmt.Errorf("system: %w", err)
		}
	}
	c := Conversation{Model: req.Model, System: system.Text}
	for _, tool := range req.Tools {
		if !isObject(string(tool.Schema)) {
			return c, fmt.Errorf("tool %q has no schema", tool.Name)
		}
		c.Tools = append(c.Tools, tool.Name)
	}
	for i, m := range req.Messages {
		messages, err := anthropicMessages(m.Role, m.Content)
		if err != nil {
			return c, fmt.Errorf("messages[%d]: %w", i, err)
		}
		if messages[0].Role == "tool" && (i == 0 || req.Messages[i-1].Role != "assistant") {
			return c, fmt.Errorf("messages[%d]: results must be in the one message after their calls", i)
		}
		c.Messages = append(c.Messages, messages...)
	}
	return c, nil
}

func (r *anthropicRequest) checkLimits() error {
	switch {
	case r.MaxTokens < 1:
		return errors.New("no max_tokens")
	case r.Thinking.Type == "enabled" && (r.Thinking.Budget < 1024 || r.Thinking.Budget >= r.MaxTokens):
		return errors.New("the thinking budget must be at least 1024 and below max_tokens")
	}
	return nil
}

// anthropicMessages returns a message's tool results, and then the rest of it.
func anthropicMessages(role string, blocks []anthropicBlock) ([]Message, error) {
	if role != "user" && role != "assistant" {
		return nil, fmt.Errorf("unknown role %q", role)
	}
	if len(blocks) == 0 {
		return nil, errors.New("empty message")
	}
	var messages []Message
	for role == "user" && len(blocks) > 0 && blocks[0].Type == "tool_result" {
		result := Message{Role: "tool", CallID: blocks[0].CallID, IsError: blocks[0].IsError}
		if err := result.addAnthropic(blocks[0].Content); err != nil {
			return nil, err
		}
		messages = append(messages, result)
		blocks = blocks[1:]
	}
	if len(blocks) == 0 {
		return messages, nil
	}
	rest := Message{Role: role}
	if err := rest.addAnthropic(blocks); err != nil {
		return nil, err
	}
	return append(messages, rest), nil
}

func (m *Message) addAnthropic(blocks []anthropicBlock) error {
	assistant := m.Role == "assistant"
	for _, b := range blocks {
		switch {
		case b.Type == "text":
			if err := m.addText(b.Text); err != nil {
				return err
			}
		case b.Type == "image" && !assistant && !m.IsError:
			if len(b.Source.Data) == 0 {
				return errors.New("empty image")
			}
			m.Images++
		case b.Type == "tool_use" && assistant:
			if !isWord(b.ID) {
				return fmt.Errorf("call id %q does not match [A-Za-z0-9_-]+", b.ID)
			}
			m.Calls = append(m.Calls, Call{ID: b.ID, Name: b.Name, Arguments: string(b.Input)})
		case (b.Type == "thinking" || b.Type == "redacted_thinking") && assistant:
			if b.Signature == "" && b.Data == "" {
				return errors.New("unsigned thinking")
			}
		default:
			return fmt.Errorf("a %q block is not allowed here", b.Type)
		}
	}
	return nil
}
