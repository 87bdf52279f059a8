package anthropic

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// messageEncoder holds all that a message's bytes depend on, besides the message.
type messageEncoder struct {
	// source is the model that is asked. Only its own thinking is sent back to it.
	source string
	// callsAsText writes calls and results as text, because a request that declares no tools may not hold their blocks.
	callsAsText bool
	// These three are as in dialect.
	bindsThinking, unsignedThinking, thinkingBeforeCalls bool
}

// encode returns a message's content blocks with commas between them,
// or nothing if it has none that can be sent.
func (e messageEncoder) encode(m *model.Message) []byte {
	switch {
	case m.Role == model.Assistant && e.callsAsText && slices.ContainsFunc(m.Blocks, isCall):
		return encodeReplyAsText(m.Blocks)
	case m.Role == model.Assistant:
		return e.encodeReply(m.Blocks, takesThinkingOf(m, e.source, e.bindsThinking))
	case m.Role == model.ToolResult && e.callsAsText:
		return encodeResultAsText(m)
	case m.Role == model.ToolResult:
		return encodeResult(m)
	}
	return appendContent(nil, m)
}

// takesThinkingOf reports whether the model named source accepts the thinking of a reply.
func takesThinkingOf(m *model.Message, source string, bindsThinking bool) bool {
	return m.Source == source && (!m.Stale || !bindsThinking)
}

func (e messageEncoder) encodeReply(blocks []model.Block, withThinking bool) []byte {
	const noSignature = `""`
	var out []byte
	end := 0 // This is the end of the last text or call, because a message may not end in thinking.
	hasThinking := false
	for _, block := range blocks {
		switch {
		case block.Type == api.BlockText && !compat.IsBlank(block.Text):
			out = appendText(out, block.Text)
			end = len(out)
		case isCall(block):
			if e.thinkingBeforeCalls && !hasThinking {
				// The filler is a space, because some servers take empty thinking for absent.
				filler := appendThinking(nil, " ", noSignature)
				out = rawjson.AppendElement(filler, string(out))
				hasThinking = true
			}
			out = appendCall(out, block.Call)
			end = len(out)
		case !withThinking:
		case isSigned(block):
			out = appendThinking(out, block.Text, block.Native)
			hasThinking = true
		case isRedacted(block):
			out = rawjson.AppendElement(out, block.Native)
		case block.Type == api.BlockThinking && e.unsignedThinking && block.Text != "":
			out = appendThinking(out, block.Text, noSignature)
			hasThinking = true
		}
	}
	return out[:end]
}

func isCall(block model.Block) bool { return block.Type == api.BlockToolCall }

// isSigned reports whether a block is thinking with a signature from this protocol. The same
// model may have been reached over another protocol before, so Native is recognised by its
// shape: a JSON string, other than the field names that Chat Completions keeps there.
func isSigned(block model.Block) bool {
	return block.Type == api.BlockThinking && strings.HasPrefix(block.Native, `"`) &&
		block.Native != `"reasoning_content"` && block.Native != `"reasoning"`
}

func isRedacted(block model.Block) bool {
	return block.Type == api.BlockOpaque && gjson.Get(block.Native, "type").Str == "redacted_thinking"
}

func encodeResult(m *model.Message) []byte {
	out := []byte(`{"type":"tool_result"`)
	out = rawjson.AppendField(out, "tool_use_id", callID(m.CallID))
	if m.Failed {
		out = append(out, `,"is_error":true`...)
	}
	switch {
	case len(m.Images) > 0:
		out = append(out, `,"content":[`...)
		out = appendContent(out, m)
		out = append(out, ']')
	case compat.IsBlank(m.Text):
		out = rawjson.AppendField(out, "content", compat.NoOutput)
	default:
		out = rawjson.AppendField(out, "content", m.Text)
	}
	return append(out, '}')
}

// encodeReplyAsText writes a reply with calls as text. Its thinking is left out,
// because thinking may go back only with the reply as it was.
func encodeReplyAsText(blocks []model.Block) []byte {
	var out []byte
	for _, block := range blocks {
		switch {
		case block.Type == api.BlockText && !compat.IsBlank(block.Text):
			out = appendText(out, block.Text)
		case isCall(block):
			out = appendText(out, "[Called "+block.Call.Name+" with "+block.Call.Arguments+"]")
		}
	}
	return out
}

func encodeResultAsText(m *model.Message) []byte {
	heading := "[" + m.Tool + " returned]\n"
	if m.Failed {
		heading = "[" + m.Tool + " failed]\n"
	}
	text := m.Text
	if compat.IsBlank(text) && len(m.Images) == 0 {
		text = compat.NoOutput
	}
	return appendContent(nil, &model.Message{Text: heading + text, Images: m.Images})
}

// appendContent appends the blocks for a message's text and images.
func appendContent(out []byte, m *model.Message) []byte {
	if !compat.IsBlank(m.Text) {
		out = appendText(out, m.Text)
	}
	for _, image := range m.Images {
		data, err := image.Load()
		if err != nil || len(data) == 0 || m.Failed { // A failed result may hold only text.
			out = appendText(out, model.MissingImage)
			continue
		}
		out = rawjson.AppendElement(out, `{"type":"image","source":{"type":"base64"`)
		out = rawjson.AppendField(out, "media_type", image.MediaType)
		out = append(out, `,"data":"`...)
		out = base64.StdEncoding.AppendEncode(out, data)
		out = append(out, `"}}`...)
	}
	return out
}

func appendText(out []byte, text string) []byte {
	out = rawjson.AppendElement(out, `{"type":"text"`)
	out = rawjson.AppendField(out, "text", text)
	return append(out, '}')
}

// appendThinking appends a thinking block. Its signature is already a JSON string.
func appendThinking(out []byte, text, signature string) []byte {
	out = rawjson.AppendElement(out, `{"type":"thinking"`)
	out = rawjson.AppendField(out, "thinking", text)
	return append(out, `,"signature":`+signature+`}`...)
}

func appendCall(out []byte, call model.Call) []byte {
	out = rawjson.AppendElement(out, `{"type":"tool_use"`)
	out = rawjson.AppendField(out, "id", callID(call.ID))
	out = rawjson.AppendField(out, "name", call.Name)
	out = append(out, `,"input":`...)
	out = append(out, call.Arguments...)
	return append(out, '}')
}

func callID(id string) string { return compat.CallID(id, "toolu_") }
