package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

type chatRequest struct {
	Model string
	Tools []struct {
		Function struct {
			Name       string
			Parameters json.RawMessage
		}
	}
	Messages []chatMessage
}

type chatMessage struct {
	Role    string
	Content content[chatPart]
	CallID  string `json:"tool_call_id"`
	Calls   []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

type chatPart struct {
	Type, Text string
	Image      struct{ URL string } `json:"image_url"`
}

func parseChat(body []byte) (Conversation, error) {
	var req chatRequest
	if err := json.Unmarshal(body, &req); err != nil {
		return Conversation{}, err
	}
	c := Conversation{Model: req.Model}
	if req.Tools != nil && len(req.Tools) == 0 {
		return c, errors.New("empty list of tools")
	}
	for _, tool := range req.Tools {
		if !isObject(string(tool.Function.Parameters)) {
			return c, fmt.Errorf("tool %q has no schema", tool.Function.Name)
		}
		c.Tools = append(c.Tools, tool.Function.Name)
	}
	for i, sent := range req.Messages {
		m, err := sent.toMessage()
		switch {
		case err != nil:
			return c, fmt.Errorf("messages[%d]: %w", i, err)
		case m.Role == "system" && i == 0:
			c.System = m.Text
		case m.Role == "user" || m.Role == "assistant" || m.Role == "tool":
			c.Messages = append(c.Messages, m)
		default:
			return c, fmt.Errorf("messages[%d]: role %q is not allowed here", i, m.Role)
		}
	}
	return c, nil
}

func (sent chatMessage) toMessage() (Message, error) {
	m := Message{Role: sent.Role, CallID: sent.CallID}
	if len(sent.Content) == 0 && len(sent.Calls) == 0 {
		return m, errors.New("empty message")
	}
	for _, part := range sent.Content {
		switch {
		case part.Type == "text":
			if err := m.addText(part.Text); err != nil {
				return m, err
			}
		case part.Type == "image_url" && m.Role == "user" && strings.HasPrefix(part.Image.URL, "data:image/"):
			m.Images++
		default:
			return m, fmt.Errorf("a %q part is not allowed here", part.Type)
		}
	}
	for _, call := range sent.Calls {
		if call.ID == "" || len(call.ID) > 40 {
			return m, fmt.Errorf("call id %q must have 1 to 40 characters", call.ID)
		}
		m.Calls = append(m.Calls, Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	return m, nil
}
