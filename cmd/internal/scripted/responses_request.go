package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

type responsesRequest struct {
	Model, Instructions string
	Store               *bool
	MaxTokens           *int `json:"max_output_tokens"`
	Tools               []struct {
		Type, Name string
		Parameters json.RawMessage
	}
	Input []responsesItem
}

type responsesItem struct {
	Type, ID, Role, Phase, Name, Arguments string

	CallID          string `json:"call_id"`
	Encrypted       string `json:"encrypted_content"`
	Summary         []json.RawMessage
	Content, Output content[responsesPart]
}

type responsesPart struct {
	Type, Text string
	Image      string `json:"image_url"`
}

func parseResponses(body []byte) (Conversation, error) {
	var req responsesRequest
	if err := json.Unmarshal(body, &req); err != nil {
		return Conversation{}, err
	}
	c := Conversation{Model: req.Model, System: req.Instructions}
	switch {
	case req.Store == nil || *req.Store:
		return c, errors.New("store must be false: this server keeps nothing")
	case req.MaxTokens != nil && *req.MaxTokens < 16:
		return c, errors.New("max_output_tokens must be at least 16")
	}
	for _, tool := range req.Tools {
		if tool.Type != "function" || !isObject(string(tool.Parameters)) {
			return c, fmt.Errorf("tool %q is no function with a schema", tool.Name)
		}
		c.Tools = append(c.Tools, tool.Name)
	}
	ids := map[string]bool{}
	for i, item := range req.Input {
		if ids[item.ID] && item.ID != "" {
			return c, fmt.Errorf("input[%d]: item id %q is used twice", i, item.ID)
		}
		ids[item.ID] = true
		if err := errors.Join(checkReasoning(req.Input, i), c.addItem(item)); err != nil {
			return c, fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	return c, nil
}

func (item responsesItem) byModel() bool {
	return item.Type == "reasoning" || item.Type == "function_call" || item.Role == "assistant"
}

// checkReasoning checks that item i keeps a reply's reasoning together with what followed it. Reasoning
// needs its next item, and an item with an id needs its reasoning. OpenAI asks this only of replies that had reasoning.
func checkReasoning(input []responsesItem, i int) error {
	item := input[i]
	if item.Type == "reasoning" {
		switch {
		case item.Encrypted == "":
			return fmt.Errorf("item %q not found: nothing is stored, and it has no encrypted content", item.ID)
		case item.Summary == nil:
			return fmt.Errorf("reasoning %q has no summary", item.ID)
		case i+1 == len(input) || !input[i+1].byModel() || (item.ID != "" && input[i+1].ID == ""):
			return fmt.Errorf("reasoning %q lacks its following item", item.ID)
		}
		return nil
	}
	if item.ID == "" || !item.byModel() {
		return nil
	}
	for _, earlier := range slices.Backward(input[:i]) {
		if earlier.Type == "reasoning" {
			return nil
		}
		if !earlier.byModel() {
			break
		}
	}
	return fmt.Errorf("item %q lacks its reasoning item", item.ID)
}

// addItem adds an item. It joins neighbouring items with the same role into one message, as the other wires do.
func (c *Conversation) addItem(item responsesItem) error {
	messageFor := func(role string) *Message {
		if n := len(c.Messages); n == 0 || c.Messages[n-1].Role != role || role == "tool" {
			c.Messages = append(c.Messages, Message{Role: role})
		}
		return &c.Messages[len(c.Messages)-1]
	}
	switch item.Type {
	case "reasoning":
		return nil
	case "function_call":
		if item.CallID == "" || len(item.CallID) > 64 {
			return fmt.Errorf("call id %q must have 1 to 64 characters", item.CallID)
		}
		m := messageFor("assistant")
		m.Calls = append(m.Calls, Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
		return nil
	case "function_call_output":
		m := messageFor("tool")
		m.CallID = item.CallID
		return m.addResponses(item.Output)
	case "message", "":
		if item.Role != "assistant" && (item.Role != "user" || item.Phase != "") {
			return fmt.Errorf("role %q with phase %q is not allowed here", item.Role, item.Phase)
		}
		return messageFor(item.Role).addResponses(item.Content)
	}
	return fmt.Errorf("a %q item is not allowed here", item.Type)
}

func (m *Message) addResponses(parts []responsesPart) error {
	if len(parts) == 0 {
		return errors.New("empty message")
	}
	textType := "input_text"
	if m.Role == "assistant" {
		textType = "output_text"
	}
	for _, part := range parts {
		isBareString := part.Type == "text" && len(parts) == 1
		switch {
		case part.Type == textType || isBareString:
			if err := m.addText(part.Text); err != nil && part.Type != "output_text" {
				return err
			}
		case part.Type == "input_image" && m.Role != "assistant" && strings.HasPrefix(part.Image, "data:image/"):
			m.Images++
		default:
			return fmt.Errorf("a %q part is not allowed here", part.Type)
		}
	}
	return nil
}
