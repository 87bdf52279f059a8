package exthost

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

func callOf(name, input string) hook.Event {
	return hook.Event{Call: api.ToolCall{Tool: name, Input: json.RawMessage(input)}}
}

func TestPayloads(t *testing.T) {
	e := callOf("Read", `{"file_path":"a"}`)
	e.Prompt, e.System, e.Finished = "p", "s", api.ToolFinished{CallID: "c", Tool: "Read", Status: api.ToolOK, Content: "x"}
	for name, want := range map[string]string{
		"input.transform": `{"attachments":null,"text":"p"}`,
		"prompt.context":  `{"input":{"attachments":null,"text":"p"},"system_prompt":"s"}`,
		"tool.preflight":  `{"arguments":{"path":"a"},"tool_name":"read"}`,
		"tool.result":     `{"arguments":{"path":"a"},"result":{"content":"x","error":"","id":"c","metadata":{},"name":"read"},"tool_name":"read"}`,
	} {
		same(t, string(must(api.Encode(syncEvents()[name].payload(e)))), want)
	}
	same(t, string(must(api.Encode(preflightPayload(callOf("mine", "{}"))))), `{"arguments":null,"tool_name":"mine"}`)
}

func TestDecisions(t *testing.T) {
	type raw = json.RawMessage
	ok := hook.Event{Finished: api.ToolFinished{Status: api.ToolOK, Content: "out", Metadata: raw(`{"a":1,"b":1}`)}}
	failed := hook.Event{Finished: api.ToolFinished{Status: api.ToolDenied, Content: "secret"}}
	for _, c := range []struct {
		seam   string
		event  hook.Event
		answer string
		want   hook.Outcome
		fault  string
	}{
		{seam: "input.transform", answer: `{"text":"x"}`},
		{seam: "input.transform", answer: `{"decision":" Transform","text":"x"}`, want: hook.Outcome{Prompt: new("x")}},
		{seam: "input.transform", answer: `{"decision":"handled","text":"t","message":"m"}`, want: hook.Outcome{Block: true, Reason: "m"}},
		{seam: "input.transform", answer: `{"decision":"block"}`, fault: "use continue, transform, handled"},
		{seam: "prompt.context", answer: `{"decision":"noop","hidden_context":["b"," "],"system_append":["a"]}`, want: hook.Outcome{Context: "a\n\nb"}},
		{seam: "tool.preflight", answer: `{"decision":"allow","arguments":{"a":1}}`},
		{seam: "tool.preflight", answer: `{"decision":"block","error":"e","text":"t"}`, want: hook.Outcome{Block: true, Reason: "e"}},
		{seam: "tool.preflight", answer: `{"decision":"patch","arguments":[]}`, fault: "must be a JSON object"},
		{"tool.preflight", callOf("Read", "{}"), `{"decision":"patch","arguments":{"path":"b"}}`, hook.Outcome{Input: raw(`{"file_path":"b"}`)}, ""},
		{"tool.preflight", callOf("read", "{}"), `{"decision":"patch","arguments":{"path":"b"}}`, hook.Outcome{Input: raw(`{"path":"b"}`)}, ""},
		{"tool.preflight", callOf("MultiEdit", "{}"), `{"decision":"patch","arguments":{"path":"f","edits":[{"old_text":"a","new_text":"b"}]}}`,
			hook.Outcome{Input: raw(`{"edits":[{"new_string":"b","old_string":"a"}],"file_path":"f"}`)}, ""},
		{"tool.preflight", callOf("Edit", "{}"), `{"decision":"patch","arguments":{"edits":[{},{}]}}`, hook.Outcome{}, "one edit into several"},
		{"tool.result", ok, `{"decision":"allow","content":"x"}`, hook.Outcome{}, ""},
		{"tool.result", ok, `{"decision":"patch","content":" ","error":"bad","metadata":{"b":2},"collapsed_summary":"s","error_classification":"c"}`,
			hook.Outcome{Finished: &api.ToolFinished{Status: api.ToolError, Content: "out\nerror: bad", Metadata: raw(`{"a":1,"b":2,"error_classification":"c","ui_collapsed_summary":"s"}`)}}, ""},
		{"tool.result", failed, `{"decision":"patch","content":"***","error":"***"}`, hook.Outcome{Finished: &api.ToolFinished{Status: api.ToolDenied, Content: "***"}}, ""},
	} {
		var d decision
		if err := json.Unmarshal([]byte(c.answer), &d); err != nil {
			t.Fatal(err)
		}
		got, err := syncEvents()[c.seam].decide(c.event, d)
		if !reflect.DeepEqual(got, c.want) || (err != nil) != (c.fault != "") {
			t.Errorf("%s gave %s, %v", c.answer, must(json.Marshal(got)), err)
		}
		contains(t, err, c.fault)
	}
}

func FuzzDecision(f *testing.F) {
	f.Add([]byte(`{"decision":"patch","arguments":{"path":"f","edits":[{"old_text":"a"}]},"metadata":{"a":1}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		var d decision
		if json.Unmarshal(line, &d) != nil {
			return
		}
		for _, s := range syncEvents() {
			o, _ := s.decide(callOf("MultiEdit", "{}"), d)
			if o.Permission != "" || o.Input != nil && (!json.Valid(o.Input) || o.Input[0] != '{') {
				t.Errorf("got %+v", o)
			}
		}
	})
}
