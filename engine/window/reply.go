package window

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

const (
	maxInputDepth = 64
	maxNameLength = 64
	maxIDLength   = 128
	malformedKept = 2000
)

// Message turns a reply into the event that stores it. Whatever
// the model sent, the result can be sent back: each call has an object for its
// input and an id that taken does not know.
func Message(reply model.Reply, taken func(callID string) bool) api.AssistantMessage {
	message := api.AssistantMessage{StopReason: string(reply.Stop), Explanation: validUTF8(reply.Explanation), Bill: api.Bill{Usage: reply.Usage}}
	var text, thinking strings.Builder
	ids := map[string]bool{}
	for i, block := range reply.Blocks {
		stored := api.Block{Type: block.Type, Native: validUTF8(block.Native)}
		switch block.Type {
		case api.BlockText:
			stored.Length, _ = text.WriteString(validUTF8(block.Text))
		case api.BlockThinking:
			stored.Length, _ = thinking.WriteString(validUTF8(block.Text))
		case api.BlockToolCall:
			call := callOf(block.Call)
			if call.CallID == "" || len(call.CallID) > maxIDLength || ids[call.CallID] || taken(call.CallID) {
				call.CallID = "call_" + rand.Text()
			}
			if reply.Stop == model.StopMaxTokens && i == len(reply.Blocks)-1 && strings.TrimSpace(block.Call.Arguments) == "" {
				call.Malformed = "(nothing)" // cut off before its first byte
			}
			ids[call.CallID] = true
			message.ToolCalls = append(message.ToolCalls, call)
		}
		message.Blocks = append(message.Blocks, stored)
	}
	message.Text = text.String()
	message.Thinking = thinking.String()
	return message
}

func validUTF8(s string) string { return strings.ToValidUTF8(s, "\ufffd") }

func callOf(sent model.Call) api.ToolCall {
	call := api.ToolCall{CallID: validUTF8(sent.ID), Tool: validUTF8(sent.Name), Input: json.RawMessage("{}")}
	arguments := strings.TrimSpace(validUTF8(sent.Arguments))
	if arguments == "" || arguments == "null" {
		return call
	}
	if input, ok := inputObject([]byte(arguments)); ok {
		call.Input = input
	} else {
		call.Malformed = validUTF8(arguments[:min(len(arguments), malformedKept)])
	}
	return call
}

func inputObject(text []byte) (json.RawMessage, bool) {
	if text[0] != '{' || api.DeeperThan(text, maxInputDepth) {
		return nil, false
	}
	if !bytes.Contains(text, []byte(`\ud`)) && !bytes.Contains(text, []byte(`\uD`)) {
		compact, err := api.Encode(json.RawMessage(text)) // as the log will hold it
		return compact, err == nil
	}
	// Providers refuse half a surrogate pair, which decoding replaces.
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if !json.Valid(text) || decoder.Decode(&value) != nil {
		return nil, false
	}
	clean, err := api.Encode(value)
	return clean, err == nil
}

// blocksOf undoes Message. It trusts no length, since logs can be imported.
func blocksOf(message api.AssistantMessage) []model.Block {
	take := func(from *string, n int) (part string) {
		n = max(0, min(n, len(*from)))
		part = (*from)[:n]
		*from = (*from)[n:]
		return part
	}
	var blocks []model.Block
	for _, stored := range message.Blocks {
		block := model.Block{Type: stored.Type, Native: stored.Native}
		switch stored.Type {
		case api.BlockText:
			block.Text = take(&message.Text, stored.Length)
		case api.BlockThinking:
			block.Text = take(&message.Thinking, stored.Length)
		case api.BlockToolCall:
			if len(message.ToolCalls) == 0 {
				continue
			}
			call := message.ToolCalls[0]
			message.ToolCalls = message.ToolCalls[1:]
			if !bytes.HasPrefix(call.Input, []byte("{")) {
				call.Input = json.RawMessage("{}")
			}
			block.Call = model.Call{ID: call.CallID, Name: sendableName(call.Tool), Arguments: string(call.Input)}
		}
		blocks = append(blocks, block)
	}
	return blocks
}

// sendableName maps a tool name that the model made up to one that providers
// accept in history.
func sendableName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	if name == "" {
		return "unnamed"
	}
	return name[:min(len(name), maxNameLength)]
}
