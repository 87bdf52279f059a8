package responses

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// encodeItems returns a message's input items with commas between them, or
// nothing if it has none that can be sent.
func encodeItems(m *model.Message, req model.Request) []byte {
	if m.Role == model.Assistant {
		return encodeReply(m.Blocks, m.Source == req.Source && !isStaleClaude(m, req.Model))
	}
	isEmpty := compat.IsBlank(m.Text) && len(m.Images) == 0
	if m.Role == model.ToolResult {
		out := []byte(`{"type":"function_call_output"`)
		out = rawjson.AppendField(out, "call_id", callID(m.CallID))
		out = append(out, `,"output":`...)
		if isEmpty {
			out = rawjson.AppendQuoted(out, compat.NoOutput)
		} else {
			out = appendContent(out, m)
		}
		return append(out, '}')
	}
	if isEmpty {
		return nil
	}
	out := appendContent([]byte(`{"type":"message","role":"user","content":`), m)
	return append(out, '}')
}

// isStaleClaude reports whether a reply has reasoning that Claude, behind a gateway, bound to a
// conversation that has since changed. OpenAI's own reasoning is bound to nothing.
func isStaleClaude(m *model.Message, name string) bool {
	if !m.Stale || !compat.MayBindThinking(name) {
		return false
	}
	return compat.Target{Model: name}.Named("claude") || slices.ContainsFunc(m.Blocks, func(block model.Block) bool {
		item := unwrapNative(block.Native)
		fromOpenRouter := strings.HasPrefix(item.Get("format").Str, "anthropic-")
		fromLiteLLM := strings.HasPrefix(item.Get("encrypted_content").Str, "[{") // It keeps Claude's blocks there as JSON.
		return fromOpenRouter || fromLiteLLM
	})
}

// appendContent appends a plain string, or an array of parts if there are images.
func appendContent(out []byte, m *model.Message) []byte {
	if len(m.Images) == 0 {
		return rawjson.AppendQuoted(out, m.Text)
	}
	out = append(out, '[')
	if !compat.IsBlank(m.Text) {
		out = appendTextPart(out, m.Text)
	}
	for _, image := range m.Images {
		data, err := image.Load()
		if err != nil || len(data) == 0 {
			out = appendTextPart(out, model.MissingImage)
			continue
		}
		out = rawjson.AppendElement(out, `{"type":"input_image","detail":"auto","image_url":`)
		out = rawjson.AppendDataURL(out, image.MediaType, data)
		out = append(out, '}')
	}
	return append(out, ']')
}

func appendTextPart(out []byte, text string) []byte {
	out = rawjson.AppendElement(out, `{"type":"input_text"`)
	out = rawjson.AppendField(out, "text", text)
	return append(out, '}')
}

// encodeReply keeps to OpenAI's rule that reasoning and the items that it led to come
// together or not at all. OpenAI knows those items by their ids, so an item's id is
// sent only if the reasoning before it is.
func encodeReply(blocks []model.Block, sameModel bool) []byte {
	var out []byte
	end := 0               // where the last item ends that is not reasoning
	reasoningSent := false // whether the latest reasoning is in out
	for _, block := range blocks {
		var native gjson.Result
		if sameModel {
			native = unwrapNative(block.Native)
		}
		id := ""
		if reasoningSent {
			id = native.Get("id").Str
		}
		switch block.Type {
		case api.BlockThinking:
			reasoningSent = isSelfContained(native)
			if reasoningSent {
				out = rawjson.AppendElement(out, native.Raw)
			} else {
				out = out[:end]
			}
		case api.BlockToolCall:
			out = appendCall(out, block.Call, id)
			end = len(out)
		case api.BlockText:
			followsReasoning := id != "" && end < len(out)
			if followsReasoning || !compat.IsBlank(block.Text) {
				out = appendMessage(out, block.Text, id, native.Get("phase").Str)
				end = len(out)
			}
		}
	}
	return out[:end]
}

func appendMessage(out []byte, text, id, phase string) []byte {
	out = rawjson.AppendElement(out, `{"type":"message","role":"assistant"`)
	out = appendIfSet(out, "phase", phase)
	if id == "" {
		out = appendIfSet(out, "content", text)
		return append(out, '}')
	}
	out = rawjson.AppendField(out, "id", id)
	out = append(out, `,"status":"completed","content":[{"type":"output_text","annotations":[]`...)
	out = rawjson.AppendField(out, "text", text)
	return append(out, `}]}`...)
}

func appendCall(out []byte, call model.Call, id string) []byte {
	out = rawjson.AppendElement(out, `{"type":"function_call"`)
	out = appendIfSet(out, "id", id)
	out = appendIfSet(out, "call_id", callID(call.ID))
	out = appendIfSet(out, "name", call.Name)
	out = appendIfSet(out, "arguments", call.Arguments)
	return append(out, '}')
}

// appendIfSet appends a string field to an object, unless the value is empty.
func appendIfSet(out []byte, name, value string) []byte {
	if value == "" {
		return out
	}
	return rawjson.AppendField(out, name, value)
}

func callID(id string) string { return compat.CallID(id, "call_") }
