package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// A block's Native holds what must go back with it. For thinking it is the name of the
// field that the thinking came in, as one of these JSON strings. For an opaque block it
// is the value of reasoning_details, or the value of thinking_blocks in an object of that
// one field. For a call it is the value of extra_content.
const (
	reasoningContentField = `"reasoning_content"`
	reasoningField        = `"reasoning"`
)

// thinkingBlocksStart begins the Native that holds thinking_blocks.
const thinkingBlocksStart = `{"thinking_blocks":`

// placeholderSignature is Google's documented stand-in for calls that Gemini did not make.
const placeholderSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// imageSeparator stands between the text and the images of an encoded message. It
// cannot occur in the text, where a line break is escaped.
const imageSeparator = '\n'

// encodeMessage returns a whole assistant or tool message, or the inside of a user
// message's string. Any images follow imageSeparator, as content parts.
func encodeMessage(m *model.Message, req model.Request, d dialect) []byte {
	if m.Role == model.Assistant {
		return encodeReply(m.Blocks, m.Source == req.Source && !isStaleClaude(m, req.Model), d)
	}
	text, images := loadImages(m)
	var out []byte
	if m.Role == model.ToolResult {
		id := d.callID(m.CallID)
		if len(images) > 0 {
			text = addParagraph(text, "[The images of this result are in the next user message.]")
			label := rawjson.AppendField([]byte(`{"type":"text"`), "text", "Images from "+m.Tool+" call "+id+":")
			images = slices.Concat(label, []byte(`},`), images)
		}
		out = append(out, `{"role":"tool"`...)
		out = rawjson.AppendField(out, "tool_call_id", id)
		out = d.appendResultContent(out, cmp.Or(text, compat.NoOutput))
	} else {
		out = rawjson.AppendEscaped(out, text)
	}
	if len(images) > 0 {
		out = append(out, imageSeparator)
		out = append(out, images...)
	}
	return out
}

// isStaleClaude reports whether a reply has thinking that Claude, behind a gateway, bound to a
// conversation that has since changed. Other models' reasoning is bound to nothing, and some need it back.
func isStaleClaude(m *model.Message, name string) bool {
	if !m.Stale || !compat.MayBindThinking(name) {
		return false
	}
	if (compat.Target{Model: name}).Named("claude") {
		return true
	}
	details := firstNative(m.Blocks, api.BlockOpaque)
	fromOpenRouter := strings.HasPrefix(gjson.Get(details, "0.format").Str, "anthropic-")
	fromLiteLLM := strings.HasPrefix(details, thinkingBlocksStart) && !compat.Target{Model: name}.Named("gemini")
	return fromOpenRouter || fromLiteLLM
}

// loadImages returns the message's text, and its images as content parts. Blank text
// becomes "", and the text mentions each image that cannot be loaded.
func loadImages(m *model.Message) (text string, parts []byte) {
	text = addParagraph("", m.Text)
	for _, image := range m.Images {
		data, err := image.Load()
		if err != nil || len(data) == 0 {
			text = addParagraph(text, model.MissingImage)
			continue
		}
		parts = rawjson.AppendElement(parts, `{"type":"image_url","image_url":{"url":`)
		parts = rawjson.AppendDataURL(parts, image.MediaType, data)
		parts = append(parts, `}}`...)
	}
	return text, parts
}

// encodeReply returns an assistant message, or nothing for a reply with neither text nor calls.
func encodeReply(blocks []model.Block, sameModel bool, d dialect) []byte {
	text := joinText(blocks, api.BlockText)
	calls := encodeCalls(blocks, sameModel, d)
	out := []byte(`{"role":"assistant","content":`)
	switch {
	case !compat.IsBlank(text):
		out = rawjson.AppendQuoted(out, text)
	case len(calls) > 0:
		out = append(out, `null`...)
	default:
		return nil
	}

	var field, details string
	if sameModel {
		field = d.thinkingField(blocks)
		details = firstNative(blocks, api.BlockOpaque)
	}
	if strings.HasPrefix(details, thinkingBlocksStart) {
		out = append(out, ',')
		out = append(out, details[1:len(details)-1]...)
		details = "" // Unlike reasoning_details, these go back beside the plain reasoning.
	} else if details != "" {
		out = append(out, `,"reasoning_details":`...)
		out = append(out, details...)
	}
	switch {
	case field == reasoningContentField, field == reasoningField && details == "":
		out = append(out, `,`+field+`:`...)
		out = rawjson.AppendQuoted(out, joinText(blocks, api.BlockThinking))
	case d.reasoningContent && details == "":
		out = append(out, `,`+reasoningContentField+`:""`...)
	}
	out = append(out, calls...)
	return append(out, '}')
}

// encodeCalls returns the tool_calls field with its leading comma, or nothing.
func encodeCalls(blocks []model.Block, sameModel bool, d dialect) []byte {
	var out []byte
	for _, block := range blocks {
		if block.Type != api.BlockToolCall {
			continue
		}
		isFirst := len(out) == 0
		extraContent := ""
		if sameModel && hasChatNative(block) {
			extraContent = block.Native
		} else if d.thoughtSignature && isFirst {
			extraContent = placeholderSignature
		}

		if isFirst {
			out = append(out, `,"tool_calls":[`...)
		}
		out = rawjson.AppendElement(out, `{"id":`)
		out = rawjson.AppendQuoted(out, d.callID(block.Call.ID))
		out = append(out, `,"type":"function","function":{"name":`...)
		out = rawjson.AppendQuoted(out, block.Call.Name)
		out = rawjson.AppendField(out, "arguments", block.Call.Arguments)
		out = append(out, '}')
		if extraContent != "" {
			out = append(out, `,"extra_content":`+extraContent...)
		}
		out = append(out, '}')
	}
	if len(out) > 0 {
		out = append(out, ']')
	}
	return out
}

// joinText returns the text of all blocks of one type.
func joinText(blocks []model.Block, kind api.BlockType) string {
	var text strings.Builder
	for _, block := range blocks {
		if block.Type == kind {
			text.WriteString(block.Text)
		}
	}
	return text.String()
}

// addParagraph appends a paragraph to text, unless the paragraph is blank.
func addParagraph(text, paragraph string) string {
	switch {
	case compat.IsBlank(paragraph):
		return text
	case text == "":
		return paragraph
	}
	return text + "\n\n" + paragraph
}

// hasChatNative reports whether a block's Native comes from this protocol. The same
// model may have been reached over another protocol before.
func hasChatNative(block model.Block) bool {
	switch block.Type {
	case api.BlockThinking:
		return block.Native == reasoningContentField || block.Native == reasoningField
	case api.BlockOpaque:
		return strings.HasPrefix(block.Native, "[{") || strings.HasPrefix(block.Native, thinkingBlocksStart)
	case api.BlockToolCall:
		return strings.HasPrefix(block.Native, "{")
	}
	return false
}

// firstNative returns the first Native from this protocol among the blocks of one type, or "".
func firstNative(blocks []model.Block, kind api.BlockType) string {
	for _, block := range blocks {
		if block.Type == kind && hasChatNative(block) {
			return block.Native
		}
	}
	return ""
}

// thinkingField returns the field in which the thinking of blocks goes back, or "".
func (d dialect) thinkingField(blocks []model.Block) string {
	field := firstNative(blocks, api.BlockThinking)
	if field == reasoningContentField && d.noReasoningContent {
		return ""
	}
	return field
}
