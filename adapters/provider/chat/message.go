package chat

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// unsigned is Google's documented stand-in for calls that Gemini did not make.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// imagesFollow ends the first half of an encoded message that has images. It
// cannot occur there, because it is escaped.
const imagesFollow = '\n'

// encodeMessage returns a whole assistant or tool message, or the inside of a
// user message's string, and then any images as content parts.
func encodeMessage(m *model.Message, source string, d dialect) []byte {
	if m.Role == model.Assistant {
		return encodeReply(m.Blocks, m.Source == source, d)
	}
	text, images := loadImages(m)
	var out []byte
	if m.Role == model.ToolResult {
		id := d.callID(m.CallID)
		if len(images) > 0 {
			text = paragraphs(text, "[The images of this result are in the next user message.]")
			label := rawjson.AppendQuoted([]byte(`{"type":"text","text":`), "Images from "+m.Tool+" call "+id+":")
			images = slices.Concat(label, []byte(`},`), images)
		}
		if text == "" {
			text = compat.NoOutput
		}
		out = rawjson.AppendQuoted(append(out, `{"role":"tool","tool_call_id":`...), id)
		out = append(rawjson.AppendQuoted(append(out, `,"content":`...), text), '}')
	} else {
		out = rawjson.AppendEscaped(out, text)
	}
	if len(images) > 0 {
		out = append(append(out, imagesFollow), images...)
	}
	return out
}

// loadImages returns the message's text, which is "" if blank and mentions the
// images that are lost, and the others as content parts.
func loadImages(m *model.Message) (text string, parts []byte) {
	text = paragraphs("", m.Text)
	for _, image := range m.Images {
		data, err := image.Load()
		if err != nil || len(data) == 0 {
			text = paragraphs(text, model.MissingImage)
			continue
		}
		parts = rawjson.AppendEscaped(rawjson.AppendElement(parts, `{"type":"image_url","image_url":{"url":"data:`), image.MediaType)
		parts = base64.StdEncoding.AppendEncode(append(parts, `;base64,`...), data)
		parts = append(parts, `"}}`...)
	}
	return text, parts
}

func encodeReply(blocks []model.Block, own bool, d dialect) []byte {
	text, calls := joined(blocks, api.BlockText), encodeCalls(blocks, own, d)
	out := []byte(`{"role":"assistant","content":`)
	switch {
	case !compat.Blank(text):
		out = rawjson.AppendQuoted(out, text)
	case len(calls) > 0:
		out = append(out, `null`...)
	default:
		return nil
	}

	field, details := "", ""
	if own {
		field, details = d.reasoningField(blocks), firstNative(blocks, api.BlockOpaque)
	}
	if details != "" {
		out = append(append(out, `,"reasoning_details":`...), details...)
	}
	if field == reasoningContent || field == reasoning && details == "" {
		out = rawjson.AppendQuoted(append(out, `,`+field+`:`...), joined(blocks, api.BlockThinking))
	} else if d.reasoningContent && details == "" {
		out = append(out, `,`+reasoningContent+`:""`...)
	}
	return append(append(out, calls...), '}')
}

// encodeCalls returns the tool_calls field with its leading comma, or nothing.
func encodeCalls(blocks []model.Block, own bool, d dialect) []byte {
	var out []byte
	for _, block := range blocks {
		if block.Type != api.BlockToolCall {
			continue
		}
		before, extra := `,`, ""
		if len(out) == 0 {
			before = `,"tool_calls":[`
		}
		if own && isOurs(block) {
			extra = block.Native
		} else if d.thoughtSignature && len(out) == 0 {
			extra = unsigned
		}
		out = rawjson.AppendQuoted(append(out, before+`{"id":`...), d.callID(block.Call.ID))
		out = rawjson.AppendQuoted(append(out, `,"type":"function","function":{"name":`...), block.Call.Name)
		out = append(rawjson.AppendQuoted(append(out, `,"arguments":`...), block.Call.Arguments), '}')
		if extra != "" {
			out = append(append(out, `,"extra_content":`...), extra...)
		}
		out = append(out, '}')
	}
	if len(out) > 0 {
		out = append(out, ']')
	}
	return out
}

func joined(blocks []model.Block, kind api.BlockType) string {
	var text strings.Builder
	for _, block := range blocks {
		if block.Type == kind {
			text.WriteString(block.Text)
		}
	}
	return text.String()
}

func paragraphs(first, second string) string {
	switch {
	case compat.Blank(second):
		return first
	case first == "":
		return second
	}
	return first + "\n\n" + second
}

// A thinking block's Native is the field that it came in, and goes back in.
// That of an opaque block is reasoning_details, and that of a call extra_content.
const (
	reasoningContent = `"reasoning_content"`
	reasoning        = `"reasoning"`
)

// isOurs tells a block's Native from what another wire to the same model left.
func isOurs(block model.Block) bool {
	switch block.Type {
	case api.BlockThinking:
		return block.Native == reasoningContent || block.Native == reasoning
	case api.BlockOpaque:
		return strings.HasPrefix(block.Native, "[{")
	case api.BlockToolCall:
		return strings.HasPrefix(block.Native, "{")
	}
	return false
}

func firstNative(blocks []model.Block, kind api.BlockType) string {
	for _, block := range blocks {
		if block.Type == kind && isOurs(block) {
			return block.Native
		}
	}
	return ""
}

// reasoningField is the field in which the thinking of blocks goes back, or "".
func (d dialect) reasoningField(blocks []model.Block) string {
	field := firstNative(blocks, api.BlockThinking)
	if field == reasoningContent && d.noReasoningContent {
		return ""
	}
	return field
}
