package scripted

import "fmt"

const (
	chatChunk = `data: {"id":"chatcmpl-scripted","object":"chat.completion.chunk","created":1700000000,` +
		`"model":"` + Model + `","choices":[`
	chatDelta     = chatChunk + `{"index":0,"delta":{`
	chatDeltaTail = `},"finish_reason":null}]}` + "\n\n"
)

type chatFormat struct {
	// calls counts the tool calls that have been sent.
	calls int
	// These two pass on Claude's signed thinking in the form of one gateway.
	asOpenRouter, asLiteLLM bool
}

func (*chatFormat) begin(s *stream) {
	s.add(chatDelta, `"role":"assistant","content":""`, chatDeltaTail)
}

func (f *chatFormat) thinking(s *stream) {
	text := quote(s.reply.Thinking)
	signature := quote(s.reply.signature)
	switch {
	case f.asOpenRouter:
		const details = `"reasoning_details":[{"type":"reasoning.text","format":"anthropic-claude-v1","index":0,`
		s.add(chatDelta, `"reasoning":`, text, `,`, details, `"text":`, text, `}]`, chatDeltaTail)
		s.add(chatDelta, details, `"signature":`, signature, `}]`, chatDeltaTail)
	case f.asLiteLLM:
		const blocks = `"thinking_blocks":[{"type":"thinking","index":0,"thinking":`
		s.add(chatDelta, `"reasoning_content":`, text, `,`, blocks, text, `}]`, chatDeltaTail)
		s.add(chatDelta, `"reasoning_content":"",`, blocks, `"","signature":`, signature, `}]`, chatDeltaTail)
	default:
		s.add(chatDelta, `"reasoning_content":`, text, chatDeltaTail)
	}
}

func (*chatFormat) beginText(*stream) (before, after string) {
	return chatDelta + `"content":`, chatDeltaTail
}

func (*chatFormat) endText(*stream) {}

func (f *chatFormat) call(s *stream, call Call) {
	open := fmt.Sprintf(`"tool_calls":[{"index":%d,`, f.calls)
	s.add(chatDelta, open, `"id":`, quote(call.ID), `,"type":"function","function":{"name":`, quote(call.Name), `,"arguments":""}}]`,
		chatDeltaTail)
	for _, part := range splitInTwo(call.Arguments) {
		s.add(chatDelta, open, `"function":{"arguments":`, quote(part), `}}]`, chatDeltaTail)
	}
	f.calls++
}

func (f *chatFormat) end(s *stream) {
	stop := s.reply.Stop
	switch {
	case s.reply.Explanation != "":
		s.add(chatDelta, `"refusal":`, quote(s.reply.Explanation), chatDeltaTail)
		stop = "stop"
	case stop == "" && f.calls > 0:
		stop = "tool_calls"
	case stop == "":
		stop = "stop"
	case stop == "max_tokens":
		stop = "length"
	case stop == "refusal":
		stop = "content_filter"
	}
	s.add(chatDelta, `},"finish_reason":`, quote(stop), "}]}\n\n")
	if !s.reply.NoUsage {
		u := s.reply.usage()
		byLifetime := ""
		if f.asLiteLLM {
			byLifetime = fmt.Sprintf(`,"cache_creation_token_details":{"ephemeral_1h_input_tokens":%d}`, u.LongWrite)
		}
		s.add(chatChunk, fmt.Sprintf(
			`],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
				`"prompt_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d%s}}}`,
			u.prompt(), u.Output, u.prompt()+u.Output, u.CacheRead, u.CacheWrite, byLifetime), "\n\n")
	}
	s.add("data: [DONE]\n\n")
}
