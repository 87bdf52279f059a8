package responses

import (
	"encoding/base64"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// encodeItems returns a message's input items with commas between them, or
// nothing if it has none that can be sent.
func encodeItems(m *model.Message, source string) []byte {
	empty := compat.Blank(m.Text) && len(m.Images) == 0
	switch {
	case m.Role == model.Assistant:
		return encodeReply(m.Blocks, m.Source == source)
	case m.Role == model.ToolResult:
		out := rawjson.AppendQuoted([]byte(`{"type":"function_call_output","call_id":`), callID(m.CallID))
		if empty {
			return append(out, `,"output":"`+compat.NoOutput+`"}`...)
		}
		return append(appendContent(append(out, `,"output":`...), m), '}')
	case empty:
		return nil
	}
	return append(appendContent([]byte(`{"type":"message","role":"user","content":`), m), '}')
}

// appendContent appends a plain string, or an array of parts if there are images.
func appendContent(out []byte, m *model.Message) []byte {
	if len(m.Images) == 0 {
		return rawjson.AppendQuoted(out, m.Text)
	}
	out = append(out, '[')
	if !compat.Blank(m.Text) {
		out = appendTextPart(out, m.Text)
	}
	for _, image := range m.Images {
		data, err := image.Load()
		if err != nil || len(data) == 0 {
			out = appendTextPart(out, model.MissingImage)
			continue
		}
		out = rawjson.AppendEscaped(rawjson.AppendElement(out, `{"type":"input_image","detail":"auto","image_url":"data:`), image.MediaType)
		out = append(base64.StdEncoding.AppendEncode(append(out, `;base64,`...), data), `"}`...)
	}
	return append(out, ']')
}

func appendTextPart(out []byte, text string) []byte {
	return append(rawjson.AppendQuoted(rawjson.AppendElement(out, `{"type":"input_text","text":`), text), '}')
}

// encodeReply keeps to OpenAI's rule that reasoning and the items that it led
// to, which it knows by their ids, come together or not at all.
func encodeReply(blocks []model.Block, own bool) []byte {
	var out []byte
	said := 0         // where the last item ends that is not reasoning
	reasoned := false // the latest reasoning is in out
	for _, block := range blocks {
		var kept gjson.Result
		if own {
			kept = unwrap(block.Native)
		}
		id := ""
		if reasoned {
			id = kept.Get("id").Str
		}
		switch {
		case block.Type == api.BlockThinking:
			if reasoned = selfContained(kept); reasoned {
				out = rawjson.AppendElement(out, kept.Raw)
			} else {
				out = out[:said]
			}
		case block.Type == api.BlockToolCall:
			out = appendCall(out, block.Call, id)
			said = len(out)
		case block.Type == api.BlockText && (!compat.Blank(block.Text) || id != "" && said < len(out)):
			out = appendMessage(out, block.Text, id, kept.Get("phase").Str)
			said = len(out)
		}
	}
	return out[:said]
}

func appendMessage(out []byte, text, id, phase string) []byte {
	out = appendField(rawjson.AppendElement(out, `{"type":"message","role":"assistant"`), "phase", phase)
	if id == "" {
		return append(appendField(out, "content", text), '}')
	}
	out = append(appendField(out, "id", id), `,"status":"completed","content":[{"type":"output_text","annotations":[],"text":`...)
	return append(rawjson.AppendQuoted(out, text), `}]}`...)
}

func appendCall(out []byte, call model.Call, id string) []byte {
	out = appendField(rawjson.AppendElement(out, `{"type":"function_call"`), "id", id)
	out = appendField(out, "call_id", callID(call.ID))
	out = appendField(out, "name", call.Name)
	return append(appendField(out, "arguments", call.Arguments), '}')
}

// appendField continues an object, unless value is empty.
func appendField(out []byte, name, value string) []byte {
	if value == "" {
		return out
	}
	return rawjson.AppendQuoted(append(out, `,"`+name+`":`...), value)
}

func callID(id string) string {
	if len(id) <= 64 && compat.Alphanumeric(id, "_-") {
		return id
	}
	return "call_" + compat.HashID(id, 24)
}
