package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

func newSession() hook.Session {
	var shared sync.Map
	return hook.Session{
		ID: "s1", Dir: "/w",
		Facts: func() hook.Facts { return hook.Facts{Model: "router/vendor/m1"} },
		Shared: func(key string, create func() any) any {
			value, _ := shared.LoadOrStore(key, create())
			return value
		},
	}
}

func encode(v any) string {
	text, err := api.Encode(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestRequire(t *testing.T) {
	if err := Require(append(Capabilities(), " UI.Modal ")); err != nil {
		t.Error(err)
	}
	if err := Require([]string{"ui.modal", "ui.hologram"}); err == nil || !strings.Contains(err.Error(), "requires ui.hologram,") {
		t.Errorf("got %v", err)
	}
}

func TestSessionAndWorkspace(t *testing.T) {
	s := newSession()
	same(t, encode(SessionOf(s)), `{"session_id":"s1","provider":"router","model":"vendor/m1"}`)
	same(t, encode(WorkspaceOf(s)), `{"root":"/w","project_id":"71a0bcb0142e9ba2","branch":""}`)

	root, _ := filepath.EvalSymlinks(t.TempDir())
	s.Dir = filepath.Join(root, "sub")
	for _, dir := range []string{".git/objects", ".git/refs", "sub"} {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for head, want := range map[string]string{"ref: refs/heads/fix/x\r\n": "fix/x", strings.Repeat("a", 40): ""} {
		if err := os.WriteFile(filepath.Join(root, ".git/HEAD"), []byte(head), 0o600); err != nil {
			t.Fatal(err)
		}
		same(t, WorkspaceOf(s).Branch, want)
	}
}

func TestToolRequestAndResult(t *testing.T) {
	request := NewToolRequest(newSession(), &tool.Env{View: &api.View{ID: "plan", Placement: "page"}}, "show", json.RawMessage("{ }"))
	request.HostCapabilities = request.HostCapabilities[:1]
	same(t, encode(request), `{"tool_name":"show","workspace":"/w","session_id":"s1","agent_id":"root","host_capabilities":["ui.modal"],"view_context":{"view_id":"plan","placement":"page"}}`)

	var result Result
	if err := json.Unmarshal([]byte(`{"content":"c","metadata":{"n":9007199254740993},"default_collapsed":true,"collapsed_summary":"s"}`), &result); err != nil {
		t.Fatal(err)
	}
	same(t, result.Tool().Text+string(result.Tool().Metadata), `c{"n":9007199254740993,"ui_collapsed_summary":"s","ui_default_collapsed":true}`)
	same(t, string(Result{}.Tool().Metadata), "")
}

func TestTranslator(t *testing.T) {
	bash := api.ToolCall{CallID: "c1", Tool: "Bash", Input: json.RawMessage(`{"command":"false","timeout":2000}`)}
	const bashCall = `{"id":"c1","name":"bash","arguments":"{\"command\":\"false\",\"timeout_seconds\":2}"}`
	dialog := api.ClientAction{ID: "q1", Kind: api.ActModal, Input: api.ActionInput{Enabled: true}}
	translator := NewTranslator(newSession())
	for _, step := range []struct {
		payload api.Payload
		want    string
	}{
		{api.TurnStarted{}, ""},
		{api.UserMessage{Text: "hi", Origin: api.FromHarness, Images: []api.Image{{Blob: "b", MediaType: "image/png"}}},
			`message.user {"id":"user_7","content":"hi","synthetic":true,"attachments":[{"id":"b","name":"image 1","type":"image","media_type":"image/png"}]}`},
		{api.MessageDelta{Kind: api.DeltaThinking, Text: "hm"}, `status.thinking {"text":"hm"}`},
		{api.AssistantMessage{ToolCalls: []api.ToolCall{bash}}, `message.assistant.tool_calls {"calls":[` + bashCall + `],"id":"assistant_t_0"}tool.requested ` + bashCall},
		{api.ToolFinished{CallID: "c1", Tool: "Bash", Status: api.ToolOK, Content: "out", ExitCode: 1},
			`tool.finished {"id":"c1","name":"bash","content":"out","metadata":{"command":"false"},"error":"exit status 1"}`},
		{api.ToolRequested{ToolCall: api.ToolCall{CallID: "c2", Tool: "mine", Input: json.RawMessage("{}")}}, `tool.requested {"id":"c2","name":"mine","arguments":"{}"}`},
		{api.ToolFinished{CallID: "c2", Tool: "mine", Status: api.ToolDenied, Content: "no"}, `tool.finished {"id":"c2","name":"mine","content":"no","error":"no"}`},
		{api.MessageDelta{Kind: api.DeltaText, Text: "do"}, `message.assistant.delta {"delta":"do","id":"assistant_t_1"}`},
		{api.AssistantMessage{Text: "done"}, ""},
		{api.TurnEnded{Status: api.TurnCompleted, Text: "done", Requests: 2}, `message.assistant.final {"id":"assistant_t_1","content":"done"}`},
		{api.TurnEnded{Status: api.TurnCompleted, Text: "a command's output"}, ""},
		{api.TurnEnded{Status: api.TurnCancelled, Text: "par", Requests: 1}, ""},
		{api.TurnEnded{Status: api.TurnFailed, Error: "bad"}, `system.error {"id":"error_7","content":"bad"}`},
		{api.Note{Text: "n"}, `system.note {"id":"note_7","content":"n"}`},
		{api.Note{Text: "n", Title: "T", Render: "markdown"}, `timeline.note {"title":"T","body":"n","render":"markdown"}`},
		{api.ContextCompacted{Trigger: api.TriggerOverflow, Summary: "s", FirstKeptSeq: 3, TokensBefore: 9},
			`session.compaction {"details":{},"first_kept_seq":3,"reason":"auto","summary":"s","tokens_before":9}`},
		{api.ActionRequested{ActionID: "a1", Action: dialog}, `ui.action {"id":"q1","kind":"modal.open","input":{"enabled":true}}`},
		{api.ActionResolved{ActionID: "a1", ChoiceID: "ok", Input: "x"}, `ui.result {"action_id":"q1","accepted":true,"choice_id":"ok","data":{"input":"x"}}`},
		{api.ActionResolved{ActionID: "a2", ChoiceID: "cancel"}, `ui.result {"action_id":"a2","choice_id":"cancel"}`},
		{api.ActionRequested{ActionID: "a3", Action: api.ClientAction{Kind: api.ActHandoff, Title: "H"}},
			`ui.action {"id":"a3","kind":"session.handoff","title":"H"}session.handoff {"title":"H","render":"markdown"}`},
	} {
		got := ""
		for _, e := range translator.Translate(api.Event{Seq: 7, TurnID: "t"}, step.payload) {
			got += e.Kind + " " + encode(e.Payload)
			if e.Seq != 7 || e.SessionID != "s1" || e.AgentID != "root" || !slices.Contains(Kinds(), e.Kind) {
				t.Errorf("the envelope is %+v", e)
			}
		}
		same(t, got, step.want)
	}
	if len(translator.calls)+len(translator.dialogs) > 0 {
		t.Errorf("it still holds %v and %v", translator.calls, translator.dialogs)
	}
}

func echoing() hook.Session {
	s := newSession()
	s.Act = func(_ context.Context, _ string, a api.ClientAction) (api.ActionResult, error) {
		if a.Kind != api.ActTool {
			return api.ActionResult{Accepted: true}, errors.New("no such kind")
		}
		return api.ActionResult{Accepted: true, Data: object{"tool_name": a.ToolName, "content": a.ToolName + string(a.Arguments)}}, nil
	}
	return s
}

func TestPerform(t *testing.T) {
	s := echoing()
	result := func(action string) string {
		return gjson.GetBytes(Perform(t.Context(), s, "x", json.RawMessage(action), nil), "result").Raw
	}
	const read = `{"id":"a","kind":"tool.run","tool_name":"read","arguments":{"path":"f"}}`
	same(t, result(read), `{"action_id":"a","accepted":true,"data":{"content":"Read{\"file_path\":\"f\"}","tool_name":"read"}}`)
	same(t, result(`{"id":"a","kind":"dance"}`), `{"action_id":"a","data":{"error":"no such kind"}}`)
	same(t, result(`{"id":"a","title":1}`), `{"action_id":"a","data":{"error":"the action is malformed: title cannot be a JSON number"}}`)
}

func FuzzPerform(f *testing.F) {
	for _, seed := range []string{``, `null`, `[]`, `{"kind":"tool.run","tool_name":"edit","arguments":{"edits":[{}]}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, action []byte) {
		line := Perform(t.Context(), echoing(), "x", action, nil)
		if m := gjson.ParseBytes(line); !json.Valid(line) || slices.Contains(line, '\n') || m.Get("type").Str != "client_result" || m.Get("result.action_id").Str == "" {
			t.Errorf("got %s", line)
		}
	})
}

func TestClockStandsStillInDialogs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var clock Clock
		s, start := newSession(), time.Now()
		s.Act = func(context.Context, string, api.ClientAction) (api.ActionResult, error) {
			time.Sleep(time.Hour)
			return api.ActionResult{}, nil
		}
		first, cancel := clock.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		time.Sleep(4 * time.Second)
		Perform(first, s, "x", json.RawMessage(`{"kind":"confirm.request","blocking":true}`), &clock)
		resume, again := clock.Pause(), clock.Pause()
		time.Sleep(time.Hour)
		second, cancel := clock.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		resume()
		resume()
		time.Sleep(time.Hour)
		again()
		<-first.Done()
		same(t, time.Since(start).String(), "3h0m10s")
		<-second.Done()
		same(t, time.Since(start).String(), "3h0m14s")
		if cause := context.Cause(first); !errors.Is(cause, context.DeadlineExceeded) {
			t.Errorf("the cause is %v", cause)
		}
	})
}

func TestBus(t *testing.T) {
	s := newSession()
	if _, reloaded := ReloadVersion(s); reloaded {
		t.Error("a new session counts as reloaded")
	}
	MarkReloaded(s, 2)
	var kinds []string
	cancel := Subscribe(s, func(e Event) { // a hook on everything
		kinds = append(kinds, e.Kind)
		Publish(s, "hook.started", HookStatus{EventKind: e.Kind})
	})
	Publish(newSession(), "extension.failed", HostStatus{})
	cancel()
	Publish(s, "extension.stopped", HostStatus{})
	same(t, strings.Join(kinds, " "), "reload.started hook.started reload.finished hook.started")
	if version, reloaded := ReloadVersion(s); version != 2 || !reloaded {
		t.Errorf("got %d, %v", version, reloaded)
	}
}
