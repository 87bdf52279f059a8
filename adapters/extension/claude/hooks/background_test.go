package hooks

import (
	"encoding/json"
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

func TestAsyncCannotBlockAndIsHeardLater(t *testing.T) {
	const late = `cat gate; echo '{"decision":"block","systemMessage":"linted","hookSpecificOutput":{"additionalContext":"3 warnings"}}'`
	for name, handler := range map[string]fields{"key": with(sh(late), "async", true), "first line": sh(`echo '{"async": true}'; ` + late)} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			gate := w.fifo("gate")
			same(t, w.fire(w.start("PreToolUse", "", handler), bashCall()), hook.Outcome{})
			w.write(gate, "\n")
			same(t, next(t, w.notes), "linted")
			mailbox, prompt := next(t, w.extended)(w.session), hook.Event{Point: hook.Input}
			same(t, w.fire(mailbox, prompt), hook.Outcome{Context: "3 warnings"})
			same(t, len(matching(mailbox, prompt)), 0)
		})
	}
}

func TestFailuresInTheBackgroundAreReported(t *testing.T) {
	w := newWorld(t)
	w.fire(w.start("PreToolUse", "", sh(`echo '{"async":true,"asyncTimeout":30}'; sleep 300`)), bashCall())
	has(t, next(t, w.reports).String(), "hooks.json:1", "timed out after 30ms")
}

func TestRewake(t *testing.T) {
	w := newWorld(t)
	handler := sh(`grep -q '"stop_hook_active":true' && exit 0; echo a leak >&2; exit 2`)
	handler["asyncRewake"], handler["rewakeMessage"], handler["rewakeSummary"] = true, "The review found:", "Review done"
	instance := w.start("Stop", "", handler)
	same(t, w.fire(instance, hook.Event{Point: hook.Stop}), hook.Outcome{})
	same(t, next(t, w.wakes), "The review found:\na leak")
	same(t, next(t, w.notes), "Review done")
	w.fire(instance, hook.Event{Point: hook.Stop})
	w.fire(w.start("Stop", "", with(sh("echo plain >&2; exit 2"), "async", true)), hook.Event{Point: hook.Stop})
	same(t, next(t, w.notes), "plain")
	instance.Close(hook.Reloading)
	same(t, len(w.wakes), 0)
}

func TestCloseEndsWhatHangs(t *testing.T) {
	w := newWorld(t)
	w.fifo("pid")
	instance := w.start("PreToolUse", "", with(sh("echo $$ > pid; exec sleep 300"), "async", true))
	w.fire(instance, bashCall())
	pid := w.file("pid")
	instance.Close(hook.Reloading)
	w.wantGone(pid)
	has(t, next(t, w.reports).Message, "a reload ended it")
}

func TestBackgroundRunsAreBounded(t *testing.T) {
	js := jobs{running: map[*job]struct{}{}}
	for range maxBackground {
		j := &job{detached: make(chan struct{})}
		j.detach()
		js.running[j] = struct{}{}
	}
	_, err := js.start(t.Context(), true, nil, nil)
	fails(t, err, "64 earlier runs")
}

func TestObservedEvents(t *testing.T) {
	w := newWorld(t)
	asked := api.AssistantMessage{ToolCalls: []api.ToolCall{{CallID: "c1", Tool: "Read", Input: json.RawMessage(`{"file_path":"a"}`)}}}
	log := []api.Payload{
		asked, api.ApprovalRequested{Tool: "Read"}, api.ToolFinished{CallID: "c1", Status: api.ToolDenied, Content: "no"},
		api.ToolFinished{CallID: "a hook's", Status: api.ToolDenied}, api.QuestionAsked{Questions: []api.Question{{Question: "Which?"}}},
		api.TurnEnded{Status: api.TurnCompleted}, api.TurnEnded{Status: api.TurnFailed, Error: "overloaded"},
	}
	for _, c := range []struct{ event, matcher, own string }{
		{"Notification", "permission_prompt", `{"notification_type":"permission_prompt","title":"Permission needed","message":"luc needs your permission to use Read"}`},
		{"Notification", "elicitation_dialog", `{"notification_type":"elicitation_dialog","title":"Answer needed","message":"luc has a question: Which?"}`},
		{"StopFailure", "", `{"error":"unknown","error_details":"overloaded","last_assistant_message":""}`},
		{"PermissionDenied", "", `{"tool_name":"Read","tool_use_id":"c1","tool_input":{"file_path":"DIR/a"},"reason":"no"}`},
	} {
		instance := w.start(c.event, c.matcher, sh("cat >&2; exit 2"))
		for _, p := range log {
			instance.Observe(api.Event{}, p)
		}
		w.sameInput(c.event, next(t, w.notes), c.own)
		instance.Close(hook.Ending)
		same(t, len(w.notes), 0)
	}
}
