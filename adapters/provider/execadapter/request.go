package execadapter

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// envelope is a request without its messages, which go at its very end.
type envelope struct {
	HostCapabilities []string `json:"host_capabilities"`
	Request          request  `json:"request"`
}

type request struct {
	Model       string     `json:"model"`
	System      string     `json:"system,omitempty"`
	Temperature *float64   `json:"temperature,omitempty"`
	MaxTokens   int        `json:"max_tokens,omitempty"`
	Effort      api.Effort `json:"effort,omitempty"`
	Tools       []toolSpec `json:"tools,omitempty"`
}

type toolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

func (p *Provider) encodeRequest(req model.Request, d toolnames.Dialect) []byte {
	head := request{
		Model: req.Model, System: req.System, Effort: compat.EffortOf(req, nil),
		MaxTokens: compat.MaxTokens(req),
	}
	if t := req.Temperature; t != nil && math.Abs(*t) <= math.MaxFloat64 { // YAML has .nan and .inf; JSON does not
		head.Temperature = t
	}
	for _, spec := range d.ExportSpecs(req.Tools) {
		if !json.Valid(spec.InputSchema) {
			spec.InputSchema = json.RawMessage(`{"type":"object"}`)
		}
		head.Tools = append(head.Tools, toolSpec{spec.Name, spec.Description, spec.InputSchema})
	}
	out := bytes.TrimSuffix(encode(envelope{append([]string{}, p.Capabilities...), head}), []byte("}}"))
	out = append(out, `,"messages":[`...)

	key := fmt.Sprint("program ", d, req.Source)
	for _, m := range req.Messages {
		out = append(out, m.Encoded(key, func(m *model.Message) []byte { return encodeMessage(m, req.Source, d) })...)
	}
	return append(bytes.TrimSuffix(out, []byte(",")), "]}}"...)
}

func encode(value any) []byte {
	text, _ := api.Encode(value) // this package's types always encode
	return text
}

type message struct {
	Role       string     `json:"role"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	Name       string     `json:"name,omitempty"`
	Content    string     `json:"content,omitempty"`
	Parts      []part     `json:"parts,omitempty"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	IsError    bool       `json:"is_error,omitempty"`
}

type part struct {
	Type      string `json:"type"`
	Text      string `json:"text,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	Data      []byte `json:"data,omitempty"`
}

type toolCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// encodeMessage returns any number of messages, each with a comma after it.
func encodeMessage(m *model.Message, source string, d toolnames.Dialect) []byte {
	switch m.Role {
	case model.Assistant:
		return encodeReply(m.Blocks, m.Source == source, d)
	case model.ToolResult:
		text, images := withImages(d.ExportResult(m.Tool, m.Text, m.Failed), m.Images)
		return message{Role: "tool", ToolCallID: compat.ChatCallID(m.CallID), Name: d.ExportName(m.Tool), Content: text, Parts: images, IsError: m.Failed}.appendTo(nil)
	}
	text, parts := withImages(m.Text, m.Images)
	if text != "" {
		parts = append([]part{{Type: "text", Text: text}}, parts...)
	}
	return message{Role: "user", Parts: parts}.appendTo(nil)
}

// appendTo leaves out a message that says nothing and answers no call.
func (m message) appendTo(out []byte) []byte {
	if m.Role != "tool" && m.Content == "" && m.Parts == nil && m.ToolCalls == nil {
		return out
	}
	return append(append(out, encode(m)...), ',')
}

// withImages loads images, and mentions in the text those that are lost.
func withImages(text string, images []model.Image) (_ string, parts []part) {
	for _, image := range images {
		if data, err := image.Load(); err == nil && len(data) > 0 {
			parts = append(parts, part{Type: "image", MediaType: image.MediaType, Data: data})
		} else {
			text = strings.TrimLeft(text+"\n\n"+model.MissingImage, "\n")
		}
	}
	return text, parts
}

func encodeReply(blocks []model.Block, own bool, d toolnames.Dialect) (out []byte) {
	var text strings.Builder
	var calls []toolCall
	for _, block := range blocks {
		switch {
		case block.Type == api.BlockText:
			text.WriteString(block.Text)
		case block.Type == api.BlockToolCall:
			name, arguments := d.Export(block.Call.Name, json.RawMessage(block.Call.Arguments))
			calls = append(calls, toolCall{compat.ChatCallID(block.Call.ID), name, string(arguments)})
		case block.Type == api.BlockOpaque && own && block.Native == continued:
			out = message{Role: "assistant", Content: text.String()}.appendTo(out)
			out = message{Role: "user", Content: "continue"}.appendTo(out)
			text.Reset()
		}
	}
	return message{Role: "assistant", Content: text.String(), ToolCalls: calls}.appendTo(out)
}
