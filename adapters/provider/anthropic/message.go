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

// style is all that a message's bytes depend on, besides the message.
type style struct {
	source string
	// flat writes calls and results as text: a request that declares no tools may
	// not hold their blocks.
	flat bool
	// unsigned and padded are the dialect's unsignedThinking and thinkingBeforeCalls.
	unsigned, padded bool
}

// encodeBlocks returns a message's content blocks with commas between them,
// or nothing if it has none that can be sent.
func (s style) encodeBlocks(m *model.Message) []byte {
	switch {
	case m.Role == model.Assistant && s.flat && slices.ContainsFunc(m.Blocks, isCall):
		return flattenReply(m.Blocks)
	case m.Role == model.Assistant:
		return s.encodeReply(m.Blocks, m.Source == s.source)
	case m.Role == model.ToolResult && s.flat:
		return flattenResult(m)
	case m.Role == model.ToolResult:
		return encodeResult(m)
	}
	return appendContent(nil, m)
}

func (s style) encodeReply(blocks []model.Block, own bool) []byte {
	var out []byte
	said := 0 // a message may not end in thinking
	thought := false
	for _, block := range blocks {
		switch {
		case block.Type == api.BlockText && !compat.Blank(block.Text):
			out = appendText(out, block.Text)
			said = len(out)
		case isCall(block):
			if s.padded && !thought {
				// Not empty, which some servers take for absent.
				out, thought = rawjson.AppendElement(appendThinking(nil, " ", `""`), string(out)), true
			}
			out = appendCall(out, block.Call)
			said = len(out)
		case !own:
		case isSigned(block):
			out, thought = appendThinking(out, block.Text, block.Native), true
		case isRedacted(block):
			out = rawjson.AppendElement(out, block.Native)
		case block.Type == api.BlockThinking && s.unsigned && block.Text != "":
			out, thought = appendThinking(out, block.Text, `""`), true
		}
	}
	return out[:said]
}

func isCall(block model.Block) bool { return block.Type == api.BlockToolCall }

// The same source may have been reached over another protocol before, so native
// data is recognised by its shape. Chat Completions keeps a field's name there.
func isSigned(block model.Block) bool {
	return block.Type == api.BlockThinking && strings.HasPrefix(block.Native, `"`) &&
		block.Native != `"reasoning_content"` && block.Native != `"reasoning"`
}

func isRedacted(block model.Block) bool {
	return block.Type == api.BlockOpaque && gjson.Get(block.Native, "type").Str == "redacted_thinking"
}

func appendThinking(out []byte, text, signature string) []byte {
	out = rawjson.AppendQuoted(rawjson.AppendElement(out, `{"type":"thinking","thinking":`), text)
	return append(out, `,"signature":`+signature+`}`...)
}

func encodeResult(m *model.Message) []byte {
	out := rawjson.AppendQuoted([]byte(`{"type":"tool_result","tool_use_id":`), callID(m.CallID))
	if m.Failed {
		out = append(out, `,"is_error":true`...)
	}
	out = append(out, `,"content":`...)
	switch {
	case len(m.Images) > 0:
		out = append(appendContent(append(out, '['), m), ']')
	case compat.Blank(m.Text):
		out = rawjson.AppendQuoted(out, compat.NoOutput)
	default:
		out = rawjson.AppendQuoted(out, m.Text)
	}
	return append(out, '}')
}

func appendContent(out []byte, m *model.Message) []byte {
	if !compat.Blank(m.Text) {
		out = appendText(out, m.Text)
	}
	for _, image := range m.Images {
		data, err := image.Load()
		if err != nil || len(data) == 0 || m.Failed { // a failed result may hold only text
			out = appendText(out, model.MissingImage)
			continue
		}
		out = rawjson.AppendQuoted(rawjson.AppendElement(out, `{"type":"image","source":{"type":"base64","media_type":`), image.MediaType)
		out = base64.StdEncoding.AppendEncode(append(out, `,"data":"`...), data)
		out = append(out, `"}}`...)
	}
	return out
}

func appendText(out []byte, text string) []byte {
	return append(rawjson.AppendQuoted(rawjson.AppendElement(out, `{"type":"text","text":`), text), '}')
}

func appendCall(out []byte, call model.Call) []byte {
	out = rawjson.AppendQuoted(rawjson.AppendElement(out, `{"type":"tool_use","id":`), callID(call.ID))
	out = rawjson.AppendQuoted(append(out, `,"name":`...), call.Name)
	return append(append(append(out, `,"input":`...), call.Arguments...), '}')
}

func callID(id string) string {
	if len(id) <= 64 && compat.Alphanumeric(id, "_-") {
		return id
	}
	return "toolu_" + compat.HashID(id, 24)
}

// flattenReply writes a reply with calls as text. Its thinking is left out,
// because that may go back only with the reply as it was.
func flattenReply(blocks []model.Block) []byte {
	var out []byte
	for _, block := range blocks {
		switch {
		case block.Type == api.BlockText && !compat.Blank(block.Text):
			out = appendText(out, block.Text)
		case isCall(block):
			out = appendText(out, "[Called "+block.Call.Name+" with "+block.Call.Arguments+"]")
		}
	}
	return out
}

func flattenResult(m *model.Message) []byte {
	outcome, text := " returned]\n", m.Text
	if m.Failed {
		outcome = " failed]\n"
	}
	if compat.Blank(text) && len(m.Images) == 0 {
		text = compat.NoOutput
	}
	return appendContent(nil, &model.Message{Text: "[" + m.Tool + outcome + text, Images: m.Images})
}
