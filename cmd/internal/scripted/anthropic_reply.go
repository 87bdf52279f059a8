package scripted

import (
	"fmt"
	"strconv"
)

type anthropicFormat struct {
	// serial makes the message's id unique, as the vendor's are. Some clients merge the replies that share an id.
	serial int64
	// blocks counts the finished content blocks.
	blocks int
}

func (f *anthropicFormat) begin(s *stream) {
	usage := ""
	if !s.reply.NoUsage {
		u := s.reply.usage()
		usage = fmt.Sprintf(`,"usage":{"input_tokens":%d,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":%d,`+
			`"cache_creation":{"ephemeral_5m_input_tokens":%d,"ephemeral_1h_input_tokens":%d}}`,
			u.Input, u.CacheWrite, u.CacheRead, min(u.Output, 1), u.CacheWrite-u.LongWrite, u.LongWrite)
	}
	id := fmt.Sprint("msg_", f.serial)
	f.event(s, "message_start", `,"message":{"id":"`+id+`","type":"message","role":"assistant","model":"`+Model+
		`","content":[],"stop_reason":null,"stop_sequence":null`+usage+`}`)
}

func (f *anthropicFormat) thinking(s *stream) {
	f.beginBlock(s, `{"type":"thinking","thinking":"","signature":""}`)
	if !s.reply.hidesThinking {
		f.delta(s, `{"type":"thinking_delta","thinking":`+quote(s.reply.Thinking)+`}`)
	}
	f.delta(s, `{"type":"signature_delta","signature":"`+s.reply.signature+`"}`)
	f.endBlock(s)
}

func (f *anthropicFormat) beginText(s *stream) (before, after string) {
	f.beginBlock(s, `{"type":"text","text":""}`)
	before = "event: content_block_delta\ndata: " + `{"type":"content_block_delta"` + f.index() + `,"delta":{"type":"text_delta","text":`
	return before, "}}\n\n"
}

func (f *anthropicFormat) endText(s *stream) { f.endBlock(s) }

func (f *anthropicFormat) call(s *stream, call Call) {
	f.beginBlock(s, `{"type":"tool_use","id":`+quote(call.ID)+`,"name":`+quote(call.Name)+`,"input":{}}`)
	for _, part := range splitInTwo(call.Arguments) {
		f.delta(s, `{"type":"input_json_delta","partial_json":`+quote(part)+`}`)
	}
	f.endBlock(s)
}

func (f *anthropicFormat) end(s *stream) {
	stop := s.reply.Stop
	switch {
	case stop == "" && len(s.reply.Calls) > 0:
		stop = "tool_use"
	case stop == "":
		stop = "end_turn"
	}
	usage := ""
	if !s.reply.NoUsage {
		usage = fmt.Sprintf(`,"usage":{"output_tokens":%d}`, s.reply.usage().Output)
	}
	details := ""
	if s.reply.Explanation != "" {
		details = `,"stop_details":{"type":"refusal","category":null,"explanation":` + quote(s.reply.Explanation) + `}`
	}
	f.event(s, "message_delta", `,"delta":{"stop_reason":`+quote(stop)+details+`,"stop_sequence":null}`+usage)
	f.event(s, "message_stop", "")
}

func (f *anthropicFormat) beginBlock(s *stream, block string) {
	f.event(s, "content_block_start", f.index()+`,"content_block":`+block)
}

func (f *anthropicFormat) delta(s *stream, delta string) {
	f.event(s, "content_block_delta", f.index()+`,"delta":`+delta)
}

func (f *anthropicFormat) endBlock(s *stream) {
	f.event(s, "content_block_stop", f.index())
	f.blocks++
}

func (f *anthropicFormat) index() string { return `,"index":` + strconv.Itoa(f.blocks) }

func (*anthropicFormat) event(s *stream, name, fields string) {
	s.add("event: ", name, "\ndata: ", `{"type":"`, name, `"`, fields, "}\n\n")
}
