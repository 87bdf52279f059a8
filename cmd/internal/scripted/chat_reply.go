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
}

func (*chatFormat) begin(s *stream) {
	s.add(chatDelta, `"role":"assistant","content":""`, chatDeltaTail)
}

func (*chatFormat) thinking(s *stream) {
	s.add(chatDelta, `"reasoning_content":`, quote(s.reply.Thinking), chatDeltaTail)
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
		s.add(chatChunk, fmt.Sprintf(
			`],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
				`"prompt_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d}}}`,
			u.prompt(), u.Output, u.prompt()+u.Output, u.CacheRead, u.CacheWrite), "\n\n")
	}
	s.add("data: [DONE]\n\n")
}
