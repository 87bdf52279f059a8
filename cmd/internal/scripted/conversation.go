package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Conversation is a request in a form that is the same for every wire.
type Conversation struct {
	Model    string
	System   string
	Tools    []string
	Messages []Message
}

// Message is one item of a Conversation. User messages that the client merged
// are one Message, with a blank line between their texts.
type Message struct {
	// Role is "user", "assistant" or "tool".
	Role  string
	Text  string
	Calls []Call
	// CallID is the call that a tool message answers.
	CallID string
	// IsError is set only on the Anthropic wire; the others have no such flag.
	IsError bool
	// Images counts pictures. On the Chat wire the pictures of tool results are in
	// the user message after them.
	Images int
}

// Parse reads the request, and fails where a vendor would answer HTTP 400.
func (r *Request) Parse() (Conversation, error) {
	if !utf8.Valid(r.Body) {
		return Conversation{}, errors.New("the request is not UTF-8")
	}
	parse := parseChat
	switch r.Wire {
	case Anthropic:
		parse = parseAnthropic
	case Responses:
		parse = parseResponses
	}
	c, err := parse(r.Body)
	if err != nil {
		return Conversation{}, err
	}
	return c, errors.Join(c.check(), r.checkBreakpoints())
}

func (c Conversation) check() error {
	if c.Model == "" {
		return errors.New("no model")
	}
	if len(c.Messages) == 0 {
		return errors.New("no messages")
	}
	for i, name := range c.Tools {
		if !isName(name) || slices.Contains(c.Tools[:i], name) {
			return fmt.Errorf("tool name %q is invalid or used twice", name)
		}
	}
	return checkCalls(c.Messages)
}

// checkCalls requires each call to be answered once, before anything else is said.
func checkCalls(messages []Message) error {
	seen := map[string]bool{}
	var open []string
	for _, m := range messages {
		if m.Role == "tool" {
			i := slices.Index(open, m.CallID)
			if i < 0 {
				return fmt.Errorf("result %q answers no open call", m.CallID)
			}
			open = slices.Delete(open, i, i+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, call := range m.Calls {
			switch {
			case seen[call.ID]:
				return fmt.Errorf("call id %q is used twice", call.ID)
			case !isName(call.Name):
				return fmt.Errorf("call %q has the invalid name %q", call.ID, call.Name)
			case !isObject(call.Arguments):
				return fmt.Errorf("the arguments of call %q are not a JSON object", call.ID)
			}
			seen[call.ID] = true
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("call %q has no result", open[0])
	}
	return nil
}

func (m *Message) addText(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("empty text")
	}
	if m.Text != "" {
		m.Text += "\n\n"
	}
	m.Text += text
	return nil
}

func isName(s string) bool { return len(s) <= 64 && isWord(s) }

func isWord(s string) bool {
	return s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

func isObject(s string) bool {
	return strings.HasPrefix(strings.TrimSpace(s), "{") && json.Valid([]byte(s))
}

// content is a list of parts. On every wire a bare string is one text part.
type content[Part any] []Part

func (c *content[Part]) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte(`[{"type":"text","text":`), data, []byte(`}]`))
	}
	return json.Unmarshal(data, (*[]Part)(c))
}
