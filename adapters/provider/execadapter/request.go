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
	if t := req.Temperature; t != nil && !math.IsNaN(*t) && !math.IsInf(*t, 0) { // YAML has .nan and .inf, but JSON does not.
		head.Temperature = t
	}
	for _, spec := range d.ExportSpecs(req.Tools) {
		if !json.Valid(spec.InputSchema) {
			spec.InputSchema = json.RawMessage(`{"type":"object"}`)
		}
		head.Tools = append(head.Tools, toolSpec{Name: spec.Name, Description: spec.Description, Schema: spec.InputSchema})
	}
	capabilities := append([]string{}, p.Capabilities...) // An empty list must not become null.
	out := encode(envelope{HostCapabilities: capabilities, Request: head})

	// The envelope is opened again, so that the messages can be added from their cached bytes.
	out = bytes.TrimSuffix(out, []byte("}}"))
	out = append(out, `,"messages":[`...)

	cacheKey := fmt.Sprint("program ", d, req.Source)
	for _, m := range req.Messages {
		out = append(out, m.Encoded(cacheKey, func(m *model.Message) []byte { return encodeMessage(m, req.Source, d) })...)
	}
	out = bytes.TrimSuffix(out, []byte(","))
	return append(out, "]}}"...)
}

func encode(value any) []byte {
	text, _ := api.Encode(value) // This package's types always encode.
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
		text, images := loadImages(d.ExportResult(m.Tool, m.Text, m.Failed), m.Images)
		result := message{
			Role:       "tool",
			ToolCallID: compat.ChatCallID(m.CallID),
			Name:       d.ExportName(m.Tool),
			Content:    text,
			Parts:      images,
			IsError:    m.Failed,
		}
		return result.appendTo(nil)
	}
	text, parts := loadImages(m.Text, m.Images)
	if text != "" {
		parts = append([]part{{Type: "text", Text: text}}, parts...)
	}
	return message{Role: "user", Parts: parts}.appendTo(nil)
}

// appendTo appends the message and a comma. It leaves out a message that says nothing and answers no call.
func (m message) appendTo(out []byte) []byte {
	if m.Role != "tool" && m.Content == "" && m.Parts == nil && m.ToolCalls == nil {
		return out
	}
	out = append(out, encode(m)...)
	return append(out, ',')
}

// loadImages returns the images as parts, and the text with a mention of each image that cannot be loaded.
func loadImages(text string, images []model.Image) (string, []part) {
	var parts []part
	for _, image := range images {
		if data, err := image.Load(); err == nil && len(data) > 0 {
			parts = append(parts, part{Type: "image", MediaType: image.MediaType, Data: data})
		} else {
			text = strings.TrimLeft(text+"\n\n"+model.MissingImage, "\n")
		}
	}
	return text, parts
}

func encodeReply(blocks []model.Block, sameModel bool, d toolnames.Dialect) []byte {
	var out []byte
	var text strings.Builder
	var calls []toolCall
	for _, block := range blocks {
		switch {
		case block.Type == api.BlockText:
			text.WriteString(block.Text)
		case block.Type == api.BlockToolCall:
			name, arguments := d.Export(block.Call.Name, json.RawMessage(block.Call.Arguments))
			calls = append(calls, toolCall{ID: compat.ChatCallID(block.Call.ID), Name: name, Arguments: string(arguments)})
		case block.Type == api.BlockOpaque && sameModel && block.Native == continueMarker:
			out = message{Role: "assistant", Content: text.String()}.appendTo(out)
			out = message{Role: "user", Content: "continue"}.appendTo(out)
			text.Reset()
		}
	}
	return message{Role: "assistant", Content: text.String(), ToolCalls: calls}.appendTo(out)
}
