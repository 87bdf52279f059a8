package anthropic

import (
	"encoding/base64"

	"github.com/luc-harness/luc/adapters/provider/internal/exchange"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// encodeBlocks returns a message's content blocks with commas between them,
// or nothing if it has none that can be sent.
func encodeBlocks(m *model.Message, source string) []byte {
	switch m.Role {
	case model.Assistant:
		return encodeReply(m.Blocks, m.Source == source)
	case model.ToolResult:
		return encodeResult(m)
	}
	return appendContent(nil, m)
}

func encodeReply(blocks []model.Block, own bool) []byte {
	var out []byte
	said := 0 // a message may not end in thinking
	for _, block := range blocks {
		signed := own && block.Native != ""
		switch {
		case block.Type == api.BlockText && !exchange.Blank(block.Text):
			out = appendText(out, block.Text)
			said = len(out)
		case block.Type == api.BlockToolCall:
			out = appendCall(out, block.Call)
			said = len(out)
		case block.Type == api.BlockThinking && signed:
			out = exchange.AppendQuoted(begin(out, `{"type":"thinking","thinking":`), block.Text)
			out = append(out, `,"signature":`+block.Native+`}`...)
		case block.Type == api.BlockOpaque && signed:
			out = begin(out, block.Native)
		}
	}
	return out[:said]
}

func encodeResult(m *model.Message) []byte {
	out := exchange.AppendQuoted([]byte(`{"type":"tool_result","tool_use_id":`), callID(m.CallID))
	if m.Failed {
		out = append(out, `,"is_error":true`...)
	}
	out = append(out, `,"content":`...)
	switch {
	case len(m.Images) > 0:
		out = append(appendContent(append(out, '['), m), ']')
	case exchange.Blank(m.Text):
		out = exchange.AppendQuoted(out, exchange.NoOutput)
	default:
		out = exchange.AppendQuoted(out, m.Text)
	}
	return append(out, '}')
}

func appendContent(out []byte, m *model.Message) []byte {
	if !exchange.Blank(m.Text) {
		out = appendText(out, m.Text)
	}
	for _, image := range m.Images {
		data, err := image.Load()
		if err != nil || len(data) == 0 || m.Failed { // a failed result may hold only text
			out = appendText(out, model.MissingImage)
			continue
		}
		out = exchange.AppendQuoted(begin(out, `{"type":"image","source":{"type":"base64","media_type":`), image.MediaType)
		out = base64.StdEncoding.AppendEncode(append(out, `,"data":"`...), data)
		out = append(out, `"}}`...)
	}
	return out
}

func appendText(out []byte, text string) []byte {
	return append(exchange.AppendQuoted(begin(out, `{"type":"text","text":`), text), '}')
}

func appendCall(out []byte, call model.Call) []byte {
	out = exchange.AppendQuoted(begin(out, `{"type":"tool_use","id":`), callID(call.ID))
	out = exchange.AppendQuoted(append(out, `,"name":`...), call.Name)
	return append(append(append(out, `,"input":`...), call.Arguments...), '}')
}

// begin starts a block, after a comma if another precedes it.
func begin(out []byte, text string) []byte {
	if len(out) > 0 && out[len(out)-1] != '[' {
		out = append(out, ',')
	}
	return append(out, text...)
}

func callID(id string) string {
	if len(id) <= 64 && exchange.Alphanumeric(id, "_-") {
		return id
	}
	return "toolu_" + exchange.HashID(id, 24)
}
