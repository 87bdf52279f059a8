package scripted

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// prefix is the part of a request that a vendor's prompt cache compares.
type prefix struct {
	System, Tools json.RawMessage
	Messages      []json.RawMessage
	// Instructions and Input are the Responses wire's System and Messages.
	Instructions json.RawMessage
	Input        []json.RawMessage
}

// Extends returns nil if the system prompt, tools and messages of r begin with
// those of previous, byte for byte. Cache markers may have moved, and the last
// message of previous may have had another merged into it.
func (r *Request) Extends(previous *Request) error {
	before, err := previous.prefix()
	if err != nil {
		return fmt.Errorf("the earlier request: %w", err)
	}
	after, err := r.prefix()
	if err != nil {
		return err
	}
	if !bytes.Equal(before.System, after.System) {
		return difference("system", before.System, after.System)
	}
	if !bytes.Equal(before.Tools, after.Tools) {
		return difference("tools", before.Tools, after.Tools)
	}
	if len(after.Messages) < len(before.Messages) {
		return fmt.Errorf("%d messages became %d", len(before.Messages), len(after.Messages))
	}
	for i, was := range before.Messages {
		is, last := after.Messages[i], i == len(before.Messages)-1
		same := bytes.Equal(was, is) || (last && wasAppendedTo(was, is))
		if !same {
			return difference(fmt.Sprintf("messages[%d]", i), was, is)
		}
	}
	return nil
}

func (r *Request) prefix() (prefix, error) {
	// The marker cannot occur inside a string, where its quotes would be escaped.
	body := bytes.ReplaceAll(r.Body, []byte(`,"cache_control":{"type":"ephemeral"}`), nil)
	body = bytes.ReplaceAll(body, []byte(`,"cache_control":{"type":"ephemeral","ttl":"1h"}`), nil)
	var p prefix
	err := json.Unmarshal(body, &p)
	if r.Wire == Responses {
		p.System = p.Instructions
		p.Messages = p.Input
	}
	return p, err
}

// wasAppendedTo reports whether a message gained blocks or paragraphs at its end.
func wasAppendedTo(was, is []byte) bool {
	for ending, separator := range map[string]string{`]}`: `,`, `"}`: `\n\n`} {
		if start, ok := bytes.CutSuffix(was, []byte(ending)); ok {
			rest, ok := bytes.CutPrefix(is, start)
			return ok && bytes.HasPrefix(rest, []byte(separator))
		}
	}
	return false
}

func difference(what string, was, is []byte) error {
	at := 0
	for at < min(len(was), len(is)) && was[at] == is[at] {
		at++
	}
	near := func(b []byte) []byte { return b[max(at-40, 0):min(at+80, len(b))] }
	return fmt.Errorf("%s changed at byte %d:\n was %s\n now %s", what, at, near(was), near(is))
}
