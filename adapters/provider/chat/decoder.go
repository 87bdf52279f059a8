package chat

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/apierror"
	"github.com/luc-harness/luc/adapters/provider/internal/fragment"
	"github.com/luc-harness/luc/adapters/provider/internal/httpstream"
	"github.com/luc-harness/luc/adapters/provider/internal/sse"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// decoder assembles a reply from the chunks of a stream. It visits each level of a
// chunk only once, because it runs for every token.
type decoder struct {
	fragment.Budget
	progress model.Progress
	// askedForLongWrites says that the request's breakpoints have the longer lifetime.
	askedForLongWrites bool
	// mayOmitOpenTag says that the model's chat template may have written the opening tag of its reasoning for it.
	mayOmitOpenTag bool

	content       fragment.RuneDecoder
	tags          thinkTags
	text          fragment.Text
	thinking      fragment.Text
	thinkingField string // the field that the thinking came in, if any
	details       reasoningDetails
	signedBlocks  reasoningDetails
	calls         toolCalls

	finishReason string
	refusal      strings.Builder
	failed       bool
	usage        api.Usage
}

func (d *decoder) Decode(event sse.Event) (httpstream.State, error) {
	chunk, ok := fragment.Parse(event.Data)
	data := strings.TrimSpace(event.Data)
	switch {
	case event.Name == "error":
		d.failed = true
	case ok:
		d.readChunk(chunk)
	case data == "[DONE]":
		return httpstream.Ended, nil
	case data != "" && event.Name != "ping":
		return httpstream.Incomplete, apierror.Malformed(data)
	}
	switch {
	case d.failed:
		return httpstream.Incomplete, apierror.Reported{Body: event.Data}
	case d.finishReason != "":
		return httpstream.Complete, nil
	}
	return httpstream.Incomplete, nil
}

func (d *decoder) readChunk(chunk gjson.Result) {
	chunk.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "choices":
			value.ForEach(func(_, choice gjson.Result) bool {
				d.readChoice(choice)
				return true
			})
		case "usage":
			d.readUsage(value)
		case "x_groq":
			d.readUsage(value.Get("usage"))
		case "error":
			d.failed = d.failed || fragment.IsError(value)
		case "object":
			d.failed = d.failed || value.Str == "error"
		}
		return true
	})
}

func (d *decoder) readChoice(choice gjson.Result) {
	choice.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "delta":
			d.readDelta(value)
		case "finish_reason":
			d.finishReason = cmp.Or(strings.Clone(value.Str), d.finishReason)
			// DeepSeek's word for an overload is a finish reason too.
			d.failed = d.failed || value.Str == "error" || value.Str == "insufficient_system_resource"
		case "usage":
			d.readUsage(value)
		case "error":
			d.failed = d.failed || fragment.IsError(value)
		}
		return true
	})
}

func (d *decoder) readDelta(delta gjson.Result) {
	var content, thought gjson.Result
	field := ""
	delta.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "content":
			content = value
		case "reasoning_content":
			if value.Str != "" {
				thought = value
				field = reasoningContentField
			}
		case "reasoning": // A server that sends both fields puts the same text in each.
			if value.Str != "" && field == "" {
				thought = value
				field = reasoningField
			}
		case "reasoning_details":
			d.details.add(value, &d.Budget)
		case "thinking_blocks":
			d.signedBlocks.add(value, &d.Budget)
		case "refusal":
			piece := d.text.AddJSON(value, &d.Budget)
			d.refusal.WriteString(piece)
			d.emit(api.DeltaText, piece)
		case "tool_calls":
			d.calls.add(value, &d.Budget, d.progress)
		}
		return true
	})

	if field != "" && d.tags.opened { // The server separates the thinking by now, so the content is the answer.
		d.addContent(d.tags.rest())
		d.tags = thinkTags{}
	}
	if field != "" {
		d.thinkingField = cmp.Or(d.thinkingField, field)
		d.emit(api.DeltaThinking, d.thinking.AddJSON(thought, &d.Budget))
	}
	if content.IsArray() {
		d.readParts(content)
	} else if piece := d.content.Next(content); piece != "" {
		d.addContent(d.tags.split(piece))
	}
}

// readParts reads content in Mistral's form, where thinking holds parts of its own.
func (d *decoder) readParts(content gjson.Result) {
	content.ForEach(func(_, part gjson.Result) bool {
		part.Get("thinking").ForEach(func(_, thought gjson.Result) bool {
			if thought.IsObject() {
				thought = thought.Get("text")
			}
			d.addContent(thought.Str, "")
			return true
		})
		d.addContent(d.tags.split(d.content.Next(part.Get("text"))))
		return true
	})
}

// addContent takes what came in the content field. Thinking there is dropped if
// thinking has also come in a field of its own, because it is the same text.
func (d *decoder) addContent(thinking, text string) {
	if thinking != "" && d.thinkingField == "" {
		d.emit(api.DeltaThinking, d.thinking.Add(strings.ToValidUTF8(thinking, "\ufffd"), &d.Budget))
	}
	d.emit(api.DeltaText, d.text.Add(text, &d.Budget))
}

func (d *decoder) emit(kind api.DeltaKind, text string) {
	if text != "" {
		d.progress.Delta(kind, text)
	}
}

// readUsage takes the cached tokens out of the prompt's tokens, which include them.
func (d *decoder) readUsage(usage gjson.Result) {
	if !usage.IsObject() {
		return
	}
	tokens := func(path string) int64 { return fragment.Tokens(usage.Get(path)) }
	d.usage.OutputTokens = cmp.Or(tokens("completion_tokens"), d.usage.OutputTokens)
	prompt := tokens("prompt_tokens")
	if prompt == 0 {
		return
	}
	// Gemini and xAI count reasoning only in the total.
	d.usage.OutputTokens = max(d.usage.OutputTokens, tokens("total_tokens")-prompt)
	d.usage.CacheReadTokens = cmp.Or(tokens("prompt_tokens_details.cached_tokens"), tokens("prompt_cache_hit_tokens"),
		tokens("cached_tokens"), tokens("cache_read_input_tokens"))
	d.usage.CacheWriteTokens = cmp.Or(tokens("prompt_tokens_details.cache_write_tokens"), tokens("cache_creation_input_tokens"))
	byLifetime := usage.Get("prompt_tokens_details.cache_creation_token_details")
	switch {
	case byLifetime.IsObject():
		d.usage.LongWriteTokens = min(fragment.Tokens(byLifetime.Get("ephemeral_1h_input_tokens")), d.usage.CacheWriteTokens)
	case d.askedForLongWrites: // OpenRouter does not split the writes by lifetime.
		d.usage.LongWriteTokens = d.usage.CacheWriteTokens
	}
	d.usage.InputTokens = max(prompt-d.usage.CacheReadTokens-d.usage.CacheWriteTokens, 0)
}

func (d *decoder) Usage() api.Usage { return d.usage }

func (d *decoder) Reply() model.Reply {
	d.addContent(d.tags.rest())
	thinking, text := d.thinkingAndText()
	var blocks []model.Block
	if thinking.Text != "" {
		blocks = append(blocks, thinking)
	}
	if native := d.opaqueNative(); native != "" {
		blocks = append(blocks, model.Block{Type: api.BlockOpaque, Native: native})
	}
	if text != "" {
		blocks = append(blocks, model.Block{Type: api.BlockText, Text: text})
	}
	for _, call := range d.calls {
		blocks = append(blocks, call.block())
	}
	return model.Reply{Blocks: blocks, Stop: d.stopReason(), Explanation: d.refusal.String(), Usage: d.usage}
}

// thinkingAndText divides the whole reply. Where the opening tag is missing, that may differ from what was streamed.
func (d *decoder) thinkingAndText() (thinking model.Block, text string) {
	thinking = model.Block{Type: api.BlockThinking, Text: d.thinking.String(), Native: d.thinkingField}
	text = d.text.String()
	switch {
	case d.tags.opened && d.tags.phase == insideTags && d.stopReason() != model.StopMaxTokens:
		// No closing tag came, so this was the answer.
		d.emit(api.DeltaText, thinking.Text)
		return model.Block{}, thinking.Text + text
	case d.tags.opened:
		thinking.Native = openedInPrompt
	case d.mayOmitOpenTag && thinking.Text == "":
		thinking.Text, text = splitAtLoneCloseTag(text)
		thinking.Native = openedInPrompt
	}
	return thinking, text
}

// opaqueNative returns the structured reasoning that must go back to a gateway, or "".
func (d *decoder) opaqueNative() string {
	signed := d.signedBlocks.signed()
	if len(d.details) > 0 || len(signed) == 0 {
		return d.details.encode()
	}
	return thinkingBlocksStart + signed.encode() + `}`
}

func (d *decoder) stopReason() model.Stop {
	if d.refusal.Len() > 0 {
		return model.StopRefusal
	}
	switch strings.ToLower(d.finishReason) {
	case "", "stop", "end_turn", "eos", "eos_token", "stop_sequence", "tool_calls", "function_call", "tool_use":
		if len(d.calls) > 0 {
			return model.StopToolUse
		}
		return model.StopEnd
	case "length", "max_tokens", "model_length":
		return model.StopMaxTokens
	case "content_filter", "refusal", "safety", "prohibited_content":
		return model.StopRefusal
	}
	return model.Stop(d.finishReason)
}
