package scripted

import (
	"fmt"
	"strings"
)

type responsesFormat struct {
	// serial makes the ids of items unique to the server.
	serial int64
	// items holds the finished output items.
	items []string
}

func (f *responsesFormat) begin(s *stream) {
	s.numbered = true
	f.event(s, "created", f.response("in_progress", ""))
}

func (f *responsesFormat) thinking(s *stream) {
	item := `{"id":` + f.id("rs") + `,"type":"reasoning","summary":[`
	at := f.itemFields("rs") + `,"summary_index":0`
	text := quote(s.reply.Thinking)
	part := `{"type":"summary_text","text":` + text + `}`
	f.beginItem(s, item+`]}`)
	f.event(s, "reasoning_summary_part.added", at+`,"part":{"type":"summary_text","text":""}`)
	f.event(s, "reasoning_summary_text.delta", at+`,"delta":`+text)
	f.event(s, "reasoning_summary_text.done", at+`,"text":`+text)
	f.event(s, "reasoning_summary_part.done", at+`,"part":`+part)
	f.endItem(s, item+part+`],"encrypted_content":"`+s.reply.signature+`"}`)
}

func (f *responsesFormat) beginText(s *stream) (before, after string) {
	at := f.itemFields("msg") + `,"content_index":0`
	f.beginItem(s, f.message(s, "in_progress", ""))
	f.event(s, "content_part.added", at+`,"part":`+outputText(`""`))
	return responsesEvent("output_text.delta") + at + `,"logprobs":[],"delta":`, "}\n\n"
}

func (f *responsesFormat) endText(s *stream) {
	at := f.itemFields("msg") + `,"content_index":0`
	text := quote(s.reply.Text)
	f.event(s, "output_text.done", at+`,"logprobs":[],"text":`+text)
	f.event(s, "content_part.done", at+`,"part":`+outputText(text))
	f.endItem(s, f.message(s, "completed", outputText(text)))
}

func (f *responsesFormat) message(s *stream, status, content string) string {
	phase := "final_answer"
	if len(s.reply.Calls) > 0 {
		phase = "commentary"
	}
	return `{"id":` + f.id("msg") + `,"type":"message","role":"assistant","status":"` + status +
		`","phase":"` + phase + `","content":[` + content + `]}`
}

func outputText(quoted string) string {
	return `{"type":"output_text","annotations":[],"text":` + quoted + `}`
}

func (f *responsesFormat) call(s *stream, call Call) {
	item := `{"id":` + f.id("fc") + `,"type":"function_call","call_id":` + quote(call.ID) + `,"name":` + quote(call.Name)
	f.beginItem(s, item+`,"status":"in_progress","arguments":""}`)
	for _, part := range splitInTwo(call.Arguments) {
		f.event(s, "function_call_arguments.delta", f.itemFields("fc")+`,"delta":`+quote(part))
	}
	f.event(s, "function_call_arguments.done", f.itemFields("fc")+`,"arguments":`+quote(call.Arguments))
	f.endItem(s, item+`,"status":"completed","arguments":`+quote(call.Arguments)+`}`)
}

func (f *responsesFormat) end(s *stream) {
	status, fields := "completed", ""
	if s.reply.Explanation != "" {
		f.beginItem(s, f.message(s, "in_progress", ""))
		f.endItem(s, f.message(s, "completed", `{"type":"refusal","refusal":`+quote(s.reply.Explanation)+`}`))
	} else if reason := s.reply.Stop; reason != "" {
		switch reason {
		case "max_tokens":
			reason = "max_output_tokens"
		case "refusal":
			reason = "content_filter"
		}
		status = "incomplete"
		fields = `,"incomplete_details":{"reason":` + quote(reason) + `}`
	}
	if u := s.reply.usage(); !s.reply.NoUsage {
		fields += fmt.Sprintf(`,"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d,`+
			`"input_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d},"output_tokens_details":{"reasoning_tokens":0}}`,
			u.prompt(), u.Output, u.prompt()+u.Output, u.CacheRead, u.CacheWrite)
	}
	f.event(s, status, f.response(status, fields))
}

func (f *responsesFormat) response(status, fields string) string {
	return fmt.Sprintf(`,"response":{"id":"resp_%d","object":"response","created_at":1700000000,"model":%q,"status":%q,"error":null,`+
		`"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"output":[%s]%s}`,
		f.serial, Model, status, strings.Join(f.items, ","), fields)
}

func (f *responsesFormat) beginItem(s *stream, item string) {
	f.event(s, "output_item.added", f.index()+`,"item":`+item)
}

func (f *responsesFormat) endItem(s *stream, item string) {
	f.event(s, "output_item.done", f.index()+`,"item":`+item)
	f.items = append(f.items, item)
}

// id returns the id of the current item, as a JSON string.
func (f *responsesFormat) id(prefix string) string {
	return fmt.Sprintf(`"%s_%d_%d"`, prefix, f.serial, len(f.items))
}

func (f *responsesFormat) index() string { return fmt.Sprintf(`,"output_index":%d`, len(f.items)) }

// itemFields returns the fields by which an event refers to the current item.
func (f *responsesFormat) itemFields(prefix string) string {
	return f.index() + `,"item_id":` + f.id(prefix)
}

func (*responsesFormat) event(s *stream, name, fields string) {
	s.add(responsesEvent(name), fields)
	s.number()
	s.add("}\n\n")
}

func responsesEvent(name string) string {
	return "event: response." + name + "\ndata: " + `{"type":"response.` + name + `"`
}
