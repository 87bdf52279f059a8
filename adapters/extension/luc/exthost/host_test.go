package exthost

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	everything = "capabilities: [client_actions, tools.dynamic, extensions.storage.session, extensions.storage.workspace]\n"
	closedSeam = "subscriptions: [{event: tool.preflight, mode: sync, failure_mode: closed, timeout_ms: 3600000}]"
	observer   = "subscriptions: [{event: session.start}, {event: session.reload}, {event: session.shutdown}, {event: tool.finished}," +
		" {event: tool.error}, {event: compaction.completed}, {event: message.assistant.final}]"
	note = `{"type":"client_action","action":{"id":"n","kind":"timeline.note"}}`
)

func TestQueuedEventsPrecedeTheShutdown(t *testing.T) {
	s := newStage(t)
	s.start(observer, ready)
	s.Observe(api.Event{Seq: 1}, api.ToolFinished{Tool: "Read", Status: api.ToolError, Content: "no file"})
	s.Observe(api.Event{Seq: 2}, api.Note{Text: "not subscribed"})
	s.Observe(api.Event{Seq: 3}, api.ContextCompacted{})
	s.Observe(api.Event{Seq: 4}, api.TurnEnded{Status: api.TurnCompleted, Requests: 1})
	s.Close(hook.Reloading)
	same(t, s.heard("#.type"), `["hello","storage_snapshot","session_start","event","event","event","event","event","session_shutdown"]`)
	same(t, s.heard("#.event"), `["session.start","tool.finished","tool.error","compaction.completed","message.assistant.final"]`)
	same(t, s.heard("#.sequence"), `[1,1,3,4]`)
	same(t, s.heard("[0.extension_id,0.protocol_version,2.session.model,5.payload.name,8.reason]"), `["h",1,"m","read","reload"]`)
	same(t, <-s.events+" "+<-s.events+" "+<-s.events, "extension.started extension.ready extension.stopped")

	s.renew()
	protocol.MarkReloaded(s.session, 2)
	s.start(observer, ready)
	s.Close(hook.Ending)
	same(t, s.heard("[12.event,12.payload,13.reason]"), `["session.reload",{"version":2},"close"]`)
}

func TestAToolNamesItsHostInAnyCase(t *testing.T) {
	s := newStage(t)
	s.start(observer, ready)
	request := protocol.NewToolRequest(s.session, &tool.Env{}, "t", stepsOf([]string{done}))
	if _, err := Call(t.Context(), s.session, "H", "work", request, never); err != nil {
		t.Error(err)
	}
}

func TestRequestsFollowEarlierEvents(t *testing.T) {
	s := newStage(t)
	s.start(observer, ready)
	for range 20 {
		s.Observe(api.Event{}, api.ContextCompacted{})
		s.call(done)
	}
	contains(t, s.heard("#.type"), strings.Repeat(`,"event","tool_invoke"`, 20))
}

func TestTheQueueIsBounded(t *testing.T) {
	s := newStage(t)
	facts, gate := s.session.Facts, make(chan struct{})
	s.session.Facts = func() hook.Facts { <-gate; return facts() }
	s.start(observer, ready)
	for range maxQueued + 4 {
		s.Observe(api.Event{}, api.ContextCompacted{})
	}
	close(gate)
	contains(t, s.fault(), "missed 5 events")
	s.Close(hook.Ending)
	same(t, s.heard("#.event|#"), fmt.Sprint(maxQueued))
}

func TestNoProcessWithoutASession(t *testing.T) {
	s := newStage(t)
	s.session.ID = ""
	if instance := Parse("h.yaml", []byte(valid)).Assets[0].Extension(s.session); instance.Close != nil || len(s.events) > 0 {
		t.Error("a host was started")
	}
	contains(t, s.call(done), `no extension host "h"`)
}

func TestFaultsRestartTheHost(t *testing.T) {
	for name, c := range map[string]struct{ manifest, step, want string }{
		"crash":           {"", "crash", "exited with code 3; its last words: oh no [redacted]"},
		"garbage":         {"", "Starting up...", "no JSON object (use stderr for such text): `Starting up...`"},
		"unknown type":    {"", `{"type":"dance"}`, "unknown type"},
		"error":           {"", `{"type":"error","message":"I give up"}`, "I give up"},
		"no request id":   {"", `{"type":"decision"}`, "without the request_id"},
		"endless line":    {"", "flood $BIG", "over the limit of 2 MiB"},
		"flood of notes":  {everything, "flood " + note + "\n", "flooded"},
		"action":          {"", note, "add client_actions"},
		"tools":           {"", `{"type":"tools.register"}`, "add tools.dynamic"},
		"storage":         {"", `{"type":"storage_update","scope":"session"}`, "add extensions.storage.session"},
		"scope":           {everything, `{"type":"storage_update","scope":"../x"}`, "session or workspace"},
		"too much stored": {everything, `{"type":"storage_update","scope":"session","value":"` + strings.Repeat("x", maxStored) + `"}`, "over the limit of 64 KiB"},
		"tool name":       {everything, `{"type":"tools.register","tools":[{"name":"a b"}]}`, "letters, digits"},
		"built-in's name": {everything, `{"type":"tools.register","tools":[{"name":"bash"}]}`, "already a tool named bash"},
		"tool schema":     {everything, `{"type":"tools.register","tools":[{"name":"a","schema":{"required":1}}]}`, "the input schema of a"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.start(c.manifest, ready)
			contains(t, s.call(c.step), "error: the host h failed")
			contains(t, s.fault(), c.want)
			s.until("extension.failed")
			s.until("extension.ready")
			same(t, <-s.reports, "")
			same(t, s.call(done), "done")
			same(t, s.heard("#.event"), `["session.start"]`)
		})
	}
}

func TestFloodMeter(t *testing.T) {
	var m floodMeter
	for _, size := range []int{0, 1 << 20} {
		lines := 0
		for m.reset(); m.add("log", size) == nil; {
			lines++
		}
		same(t, fmt.Sprint(lines), fmt.Sprint(floodBudget/(1+size/1024)))
	}
}

func TestTheFifthFailureIsTheLast(t *testing.T) {
	for want, opening := range map[string]string{"exited with code 3": "crash", "did not answer hello": "hang", "protocol_version 1": `{"type":"ready"}`} {
		t.Run(want, func(t *testing.T) {
			s := newStage(t)
			if opening == "hang" {
				s.limits.handshake = time.Millisecond
			}
			s.start("subscriptions: [{event: tool.preflight, mode: sync, failure_mode: closed}, {event: tool.result, mode: sync}]", opening)
			for range maxFailures - 1 {
				contains(t, s.fault(), want)
			}
			contains(t, s.fault(), want, "luc reload")
			_, err := s.preflight()
			contains(t, err, "is not running", "h.yaml", want)
			contains(t, s.call(done), "is not running")
			if o, err := s.Hooks[1].Run(t.Context(), hook.Event{}); err != nil || o.Block || !s.Hooks[0].Closed || s.Hooks[1].Closed {
				t.Errorf("the open seam gave %v, %v; the hooks are %v", o, err, s.Hooks)
			}
			s.Close(hook.Ending)
			same(t, fmt.Sprint(len(s.events)), fmt.Sprint(2*maxFailures))
		})
	}
}

func TestABadRequestFailsAlone(t *testing.T) {
	s := newStage(t)
	s.start(everything+closedSeam, ready)
	s.until("extension.ready")
	for range maxTimeouts {
		contains(t, outcome(s.callWithin(t.Context(), time.Millisecond)), `{"timed_out":true}error: the host h did not answer within 1ms`)
		same(t, s.call(`{"type":"tool_result","request_id":"req_1"}`, `{"type":"log"}`, ready, done), "done")
	}
	contains(t, s.call(`{"type":"tool_result","request_id":"$ID"}`), "neither result nor error")
	contains(t, s.call(`{"type":"decision","request_id":"$ID"}`), "where a tool_result was due")
	contains(t, s.call(`{"type":"tool_result","request_id":"$ID","result":{"content":1}}`), "result.content cannot be a JSON number")
	same(t, s.call(`{"type":"tool_result","request_id":"$ID","result":{"content":"half "},"error":"broke"}`), "half error: broke")
	_, err := s.preflight(`{"type":"decision","request_id":"$ID","decision":"deny"}`)
	contains(t, err, `"deny" is not known`)
	o, err := s.preflight(`{"type":"decision","request_id":"$ID","decision":"block","message":"no"}`)
	if err != nil || !o.Block || o.Reason != "no" {
		t.Errorf("got %v, %v", o, err)
	}
	same(t, s.heard(`#(type=="hello")#|#`), "1")
}

func TestAHungHostIsRestarted(t *testing.T) {
	s := newStage(t)
	s.start("", ready)
	s.call(done, "hang")
	for range maxTimeouts {
		contains(t, outcome(s.callWithin(t.Context(), time.Millisecond, done)), "did not answer")
	}
	contains(t, s.fault(), "3 requests in a row")
	s.until("extension.failed")
	s.until("extension.ready")
	same(t, s.call(done), "done")
}

func TestAHostThatDoesNotReadFails(t *testing.T) {
	s := newStage(t)
	s.limits.backoff = never
	s.start(observer, ready, "hang")
	for range 20 {
		s.Observe(api.Event{}, api.ContextCompacted{Summary: strings.Repeat("x", 1<<20)})
	}
	contains(t, s.fault(), "input unread")
}

func TestCloseEndsAHungHost(t *testing.T) {
	for _, opening := range [][]string{{"hang"}, {ready, "hang"}} {
		t.Run(opening[0], func(t *testing.T) {
			s := newStage(t)
			s.limits.shutdown = time.Millisecond
			s.start(closedSeam, opening...)
			if opening[0] == ready {
				s.until("extension.ready")
			}
			failed := make(chan string)
			go func() { failed <- s.call(done) }()
			s.Close(hook.Ending)
			contains(t, <-failed, "it was shut down")
			s.until("extension.stopped")
		})
	}
}

func TestDialogsStopTheClockAndNothingElse(t *testing.T) {
	s := newStage(t)
	opened, answer := make(chan struct{}), make(chan struct{})
	s.session.Act = func(context.Context, string, api.ClientAction) (api.ActionResult, error) {
		close(opened)
		<-answer
		return api.ActionResult{Accepted: true}, nil
	}
	s.start(everything, ready)
	same(t, s.call(`{"type":"client_action","action":{"kind":"confirm.request","blocking":true}}`, done), "done")
	<-opened
	same(t, outcome(s.callWithin(t.Context(), time.Nanosecond, done)), "done")
	close(answer)
}

func TestActionsAreAnsweredInOrder(t *testing.T) {
	s := newStage(t)
	s.session.Act = func(_ context.Context, by string, a api.ClientAction) (api.ActionResult, error) {
		if a.Kind == api.ActOpenView {
			return api.ActionResult{}, errors.New("no view for " + by)
		}
		return api.ActionResult{Accepted: true}, nil
	}
	s.start(everything, ready)
	same(t, s.call(note, `{"type":"client_action","action":{"id":"v","kind":"view.open","blocking":true}}`, "await", "await", relayed),
		`{"action_id":"v","data":{"error":"no view for h"}}`)
	same(t, s.heard("#.result.action_id"), `["n","v"]`)
}

func TestAPanicWhileActingFailsOnlyTheHost(t *testing.T) {
	s := newStage(t)
	s.limits.backoff = never
	s.session.Act = func(context.Context, string, api.ClientAction) (api.ActionResult, error) { panic("a bug") }
	s.start(everything, ready)
	contains(t, s.call(note, "await", done), "luc failed: a bug")
}

func TestACancelDismissesTheDialog(t *testing.T) {
	s := newStage(t)
	ctx, cancel := context.WithCancel(t.Context())
	dismissed := make(chan struct{})
	s.session.Act = func(ctx context.Context, _ string, _ api.ClientAction) (api.ActionResult, error) {
		cancel()
		<-ctx.Done()
		close(dismissed)
		return api.ActionResult{}, ctx.Err()
	}
	s.start(everything, ready)
	same(t, outcome(s.callWithin(ctx, never, `{"type":"client_action","action":{"kind":"modal.open","blocking":true}}`, "await", done)), "error: context canceled")
	<-dismissed
	same(t, s.call(done), "done")
	same(t, s.heard(`#(type=="hello")#|#`), "1")
}

func TestPausingRequests(t *testing.T) {
	var rs openRequests
	before := rs.add()
	release := rs.pause(false, func() {})
	if nested := rs.add(); before.resumeClock == nil || nested.resumeClock != nil {
		t.Error("a tool.run must stop the clocks of earlier requests, and only those")
	}
	release()
	ctx, cancel := before.clock.WithTimeout(t.Context(), time.Nanosecond)
	defer cancel()
	<-ctx.Done()
}

func TestActionsThatCallTheSameHost(t *testing.T) {
	s := newStage(t)
	viewed := make(chan string, 1)
	s.session.Act = func(_ context.Context, _ string, a api.ClientAction) (api.ActionResult, error) {
		switch a.Kind {
		case api.ActRefreshView:
			viewed <- s.call(done)
		case api.ActTool:
			return api.ActionResult{Data: object{"answered": s.call(done), "ignored": outcome(s.callWithin(t.Context(), time.Millisecond))}}, nil
		}
		return api.ActionResult{Accepted: true}, nil
	}
	s.start(everything, ready)
	contains(t, s.call(`{"type":"client_action","action":{"kind":"tool.run","blocking":true}}`, "await", relayed), `"answered":"done"`, "did not answer")
	same(t, s.call(`{"type":"storage_update","scope":"session","value":1}`, note, `{"type":"client_action","action":{"kind":"view.refresh"}}`, done), "done")
	same(t, <-viewed, "done")
}

func TestDynamicTools(t *testing.T) {
	s := newStage(t)
	s.limits.backoff = never
	const register = `{"type":"tools.register","tools":[{"name":"a","handler":"ha","input_schema":{"title":"loses"},"schema":{"title":"wins"},"ui":{"default_collapsed":true}},{"name":"b","read_only":true}]}`
	s.start(everything, ready, register)
	tools := s.Tools(t.Context())
	same(t, string(tools[0].Spec.InputSchema)+string(tools[1].Spec.InputSchema), `{"title":"wins","type":"object"}{"type":"object","properties":{}}`)
	a, b := must(tools[0].Prepare(&tool.Env{}, stepsOf([]string{register, done}))), must(tools[1].Prepare(&tool.Env{}, nil))
	same(t, a.Effects.ServedBy+"|"+b.Effects.ServedBy, "dynamic:h|")
	same(t, outcome(a.Run(t.Context(), nil)), `done{"ui_default_collapsed":true}`)
	same(t, s.heard(`#(type=="tool_invoke")|[handler,tool.tool_name]`), `["ha","a"]`)
	if again := s.Tools(t.Context()); &again[0] != &tools[0] {
		t.Error("the same registration gave another slice")
	}
	s.call(`{"type":"tools.register","tools":[{"name":"c"}]}`, done)
	if tools = s.Tools(t.Context()); len(tools) != 1 || tools[0].Spec.Name != "c" {
		t.Errorf("got %v", tools)
	}
	s.call("crash")
	if tools = s.Tools(t.Context()); tools != nil {
		t.Errorf("%v outlived their host", tools)
	}
}

func TestToolsDoNotWaitForEverForARegistration(t *testing.T) {
	s := newStage(t)
	s.limits.register = time.Millisecond
	s.start(everything, ready)
	if tools := s.Tools(t.Context()); tools != nil {
		t.Errorf("got %v", tools)
	}
}

func TestStorage(t *testing.T) {
	s := newStage(t)
	s.start(everything, ready)
	s.call(`{"type":"storage_update","scope":"session","value":{"n": 1}}`, `{"type":"storage_update","scope":"workspace","value":[2]}`, "crash")
	s.until("extension.failed")
	s.until("extension.ready")
	s.Close(hook.Ending)
	s.session.ID, s.session.StateDir = "s2", t.TempDir()
	s.start(everything, ready)
	s.Close(hook.Ending)
	same(t, s.heard(`#(type=="storage_snapshot")#`),
		`[{"type":"storage_snapshot"},{"session":{"n":1},"type":"storage_snapshot","workspace":[2]},{"type":"storage_snapshot","workspace":[2]}]`)
	same(t, fmt.Sprint(must(os.ReadDir(s.dir))), "[- heard]")
}

func TestSessionsShareWorkspaceStorage(t *testing.T) {
	d := &manifest{ID: "../h", Capabilities: []string{"extensions.storage.workspace"}}
	session := hook.Session{ProjectDir: t.TempDir()}
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			for size := range 5 {
				host := &host{manifest: d, session: session}
				err := host.store("workspace", strings.Repeat(fmt.Sprint(i+1), 1+5000*size))
				if _, readErr := host.storageSnapshot(); err != nil || readErr != nil {
					t.Error(err, readErr)
				}
			}
		})
	}
	wg.Wait()
	same(t, fmt.Sprint(must(os.ReadDir(filepath.Join(session.ProjectDir, "extensions")))), "[- ..%2Fh.json]")
}

func FuzzOutput(f *testing.F) {
	for _, seed := range []string{ready, done, note, `{"type":"tools.register","tools":[{"name":"a","schema":{}}]}`, `{"type":"storage_update","scope":"session","value":1}`, "{"} {
		f.Add([]byte(seed))
	}
	d := &manifest{ID: "h", Capabilities: []string{"client_actions", "tools.dynamic", "extensions.storage.session"}}
	session := hook.Session{StateDir: f.TempDir(), Shared: func(_ string, create func() any) any { return create() }}
	f.Fuzz(func(t *testing.T, line []byte) {
		p := newProcess(&host{manifest: d, session: session}, nil)
		if len(line) == 0 || p.handleLine(line) != nil {
			return
		}
		if _, err := tool.NewSet(p.tools.list...); err != nil {
			t.Error(err)
		}
		if _, err := p.host.storageSnapshot(); err != nil {
			t.Error(err)
		}
	})
}
