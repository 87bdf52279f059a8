package render

import (
	"encoding/json"
	"iter"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/api"
)

const (
	controls = "\x1b\a\b\r\x00\x7f\u009b\u009d\u202e\u2066\u200b\ufeff\u2028\U000e0041"
	hostile  = "x\x1b[2J\x1b]52;c;AA\a" + controls + "y"
)

// poison puts hostile text in every string of v. With keepEnums those take their
// first value, which reaches other branches.
func poison(v reflect.Value, keepEnums bool) {
	switch value := v.Interface().(type) {
	case time.Time:
		return
	case json.RawMessage:
		input, _ := api.Encode(map[string]string{map[bool]string{true: "command", false: hostile}[keepEnums]: hostile, hostile + "2": hostile})
		v.SetBytes(input)
		return
	case api.Enum:
		if keepEnums {
			v.SetString(value.Values()[0])
			return
		}
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(hostile)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		poison(v.Index(0), keepEnums)
	case reflect.Struct:
		for i := range v.NumField() {
			poison(v.Field(i), keepEnums)
		}
	}
}

func history(turn string, payloads ...api.Payload) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		for i, p := range payloads {
			e, err := api.NewEvent(turn, turn, p)
			e.Seq, e.Time = uint64(i+1), time.Unix(int64(i), 0)
			if !yield(e, err) {
				return
			}
		}
	}
}

func TestNothingCanDriveTheTerminal(t *testing.T) {
	for _, keepEnums := range []bool{false, true} {
		var session api.Session
		var payloads []api.Payload
		poison(reflect.ValueOf(&session).Elem(), keepEnums)
		for _, doc := range api.EventDocs() {
			v := reflect.New(reflect.TypeOf(doc.Payload)).Elem()
			poison(v, keepEnums)
			if approval, ok := v.Interface().(api.ApprovalRequested); ok {
				approval.Preview = ""
				payloads = append(payloads, approval)
			}
			payloads = append(payloads, v.Interface().(api.Payload))
		}
		var transcript, markdown, trace strings.Builder
		events, printer := history(hostile, payloads...), Transcript{Out: &transcript}
		for e := range events {
			printer.Print(e)
		}
		traces, err := Traces(events)
		if err != nil || traces[0].Print(&trace) != nil || Markdown(&markdown, session, events) != nil {
			t.Fatal("cannot render")
		}
		for _, out := range []string{transcript.String(), markdown.String(), trace.String()} {
			if i := strings.IndexAny(out, controls); i >= 0 || !strings.Contains(out, `\x1b[2J`) {
				t.Errorf("at %d: %+.200q", i, out[max(0, i-40):])
			}
		}
	}
}

func TestText(t *testing.T) {
	for _, c := range [][2]string{
		{Safe("a\r\n\tb\rc\x9b 👩\u200d💻"), "a\n\tb\\rc\ufffd 👩\u200d💻"},
		{Line(" a\n\n b ", 3), "a b"}, {Line("ééééé", 4), "ééé…"}, {Line("a"+strings.Repeat(" ", 99)+"b", 4), "a…"},
		{Indent("a\nb\n", "> "), "> a\n> b"}, {Fenced("text", "````\n"), "`````text\n````\n`````\n"},
		{Duration(1.25) + Duration(250) + Duration(1500) + Duration(61_400), "1.2 ms250 ms1.5 s1m1s"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestAnApprovalShowsTheWholeInput(t *testing.T) {
	for input, want := range map[string]string{
		`{"command":"ls\n\nrm x"}`:                   "  | ls\n  | \n  | rm x\n",
		`{"pattern":"key","path":"/home/me/.ssh"}`:   "  | key\n  path: \"/home/me/.ssh\"\n",
		`{"file_path":"/etc/shadow","command":"ls"}`: "  | ls\n  file_path: \"/etc/shadow\"\n",
		`{"other":"u"}`:                              "  | {\"other\":\"u\"}\n",
	} {
		got := Approval(api.ApprovalRequested{ApprovalID: "p", Tool: "T", Reason: "why", Input: []byte(input)})
		if want = "T needs approval: why\n" + want + "  luc approve p\n  luc deny p\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func aTurn() iter.Seq2[api.Event, error] {
	return history("t", api.TurnStarted{}, api.UserMessage{Text: "fix it"},
		api.MessageDelta{Kind: api.DeltaText, Text: "Lo"},
		api.AssistantMessage{Text: "Looking.", Model: "m", TransportMS: 100, ModelMS: 400, ToolCalls: []api.ToolCall{{CallID: "c", Tool: "Bash", Input: []byte(`{"command":"make"}`)}}},
		api.ToolStarted{CallID: "c"}, api.ToolFinished{CallID: "c", Tool: "Bash", Status: api.ToolOK, ExitCode: 2, DurationMS: 900},
		api.Note{Text: "note"}, api.AssistantMessage{Text: "Done."}, api.TurnEnded{Status: api.TurnCompleted, Timing: api.Timing{ToolMS: 900}})
}

func TestTranscript(t *testing.T) {
	const activity = "Looking.\n→ Bash make\n✗ Bash make: exit code 2 (900 ms)\n[note]\n"
	for detail, want := range map[Detail]string{
		Everything: "\n> fix it\n\n" + activity + "Done.\n[event 9: turn completed after 900 ms]\n", Activity: activity, Alerts: "[note]\n",
	} {
		var out strings.Builder
		printer := Transcript{Out: &out, Detail: detail}
		for e := range aTurn() {
			if e.Type == (api.MessageDelta{}).EventType() {
				e.Seq = 0
			}
			printer.Print(e)
		}
		if out.String() != want {
			t.Errorf("detail %d: %q, want %q", detail, &out, want)
		}
	}
}

func TestTraces(t *testing.T) {
	traces, err := Traces(aTurn())
	want := []Span{{"transport", 2500, 100, "", nil}, {"model", 2600, 400, "m: 0 in, 0 cache read, 0 cache write, 0 out; $0.0000", nil}, {"tool", 4100, 900, "Bash make: ok", nil}}
	if err != nil || len(traces) != 1 || traces[0].Status != "completed" || traces[0].Prompt != "fix it" || !slices.Equal(traces[0].Spans[:3], want) {
		t.Errorf("%+v, %v", traces[0], err)
	}
}

func TestAWaitThatBeganBeforeATurnCountsFromItsStart(t *testing.T) {
	traces, err := Traces(history("t", api.ApprovalRequested{ApprovalID: "a", Input: []byte("{}")}, api.TurnStarted{}, api.ApprovalResolved{ApprovalID: "a"}))
	if err != nil || len(traces) != 1 || len(traces[0].Spans) != 1 || traces[0].Spans[0].DurationMS != 1000 {
		t.Errorf("%+v, %v", traces[0], err)
	}
}

func TestOnlyAFatalFindingGetsACross(t *testing.T) {
	for mark, check := range map[string]api.Check{"✓": {OK: true}, "!": {}, "✗": {Fatal: true}} {
		check.Name, check.Summary = "shell", "bash"
		if got := Check(check); got != mark+" shell: bash" {
			t.Errorf("%+v: %q", check, got)
		}
	}
}
