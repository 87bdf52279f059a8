package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestALateClientGetsTheSameStory(t *testing.T) {
	t.Parallel()
	streaming, release := held("the text so far")
	streaming.Calls, streaming.DeltaSize = []scripted.Call{bash("echo hi | tee f")}, 3
	w := newWorld(t, say("one"), streaming, say("done"))
	first := w.client("first").open("default")
	first.wait(first.start("a"))
	turn := first.start("b")
	first.find(0, "the text", func(gjson.Result) bool {
		return strings.HasSuffix(strings.Join(field(first.events("message.delta"), "data.text"), ""), "so far")
	})

	during := w.socket()
	during.call("session/attach", on(obj{"after_seq": 3}))
	equal(t, "partial text", during.event("message.delta").Get("data.text").Str, "the text so far")
	release()
	id := first.event("approval.requested").Get("data.approval_id").Str

	waiting := w.keyless().client("late")
	equal(t, "pending", waiting.call("session/attach", on(nil)).Get("approvals.0.approval_id").Str, id)
	racers := []*peer{first, during, waiting}
	var sent []int
	for _, p := range racers {
		sent = append(sent, p.send("approval/answer", obj{"approval_id": id, "decision": "allow"}))
	}
	var codes []string
	for i, p := range racers {
		codes = append(codes, p.response(sent[i]).Get("error.code").String())
		p.wait(turn)
	}
	same(t, "the first answer wins", slices.Sorted(slices.Values(codes)), "", "-32003", "-32003")
	during.wantNoGap(3)
	waiting.wantNoGap(0)
	same(t, "the same events", field(waiting.events(), "@this"), field(first.events(), "@this")...)
	same(t, "live output", field(during.events("tool.output"), "data.text"), "hi\n")
	equal(t, "runs", len(first.events("tool.started")), 1)

	w.luc(0, "daemon", "stop")
	has(t, w.luc(1, "deny", id).Stderr, "already answered by "+first.events("approval.resolved")[0].Get("data.by").Str)
}

func TestAttachingDuringABusyTurnLeavesNoGap(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, scripted.Sequence(append(slices.Repeat([]reply{calls(read("f"), read("f"))}, 60), say("done"))...))
	w.put("f", "x")
	var clients []*peer
	for range 6 {
		clients = append(clients, w.socket())
	}
	driver := w.client("driver").open("auto")
	turn := driver.start("go")
	for _, p := range clients {
		for range 10 {
			driver.event("tool.finished")
		}
		p.attach()
	}
	driver.wait(turn)
	for _, p := range clients {
		p.event("turn.ended")
		p.wantNoGap(0)
	}
	clients[0].call("session/detach", on(nil))
	driver.call("session/update", on(obj{"name": "s"}))
	clients[0].call("session/get", on(nil))
	equal(t, "events after detach", len(clients[0].events("session.updated")), 0)
	page := driver.call("session/events", on(obj{"after_seq": 5, "limit": 2}))
	same(t, "page", []string{page.Get("events.#.seq").Raw, page.Get("has_more").Raw}, "[6,7]", "true")
}

func TestAStalledClientIsToldAndSlowsNobody(t *testing.T) {
	t.Parallel()
	big := calls(slices.Repeat([]scripted.Call{read("f")}, 20)...)
	w := newWorld(t, big, big, big, say("done"))
	w.configure("limits: {client_queue_bytes: 65536}")
	w.put("f", strings.Repeat(strings.Repeat("x", 99)+"\n", 250))
	driver := w.client("driver")
	driver.call("session/create", obj{"name": "s"})
	stalled := w.socket().attach()
	tail := w.Command("tail", "s", "--json")
	out, err := tail.StdoutPipe() // nobody reads it yet
	must(t, err)
	must(t, tail.Start())
	defer func() { _, _ = tail.Process.Kill(), tail.Wait() }()
	equal(t, "the turn", driver.wait(driver.start("go")).Get("status").Str, "completed")

	last := stalled.event("stream.lagged").Get("data.last_seq").Int()
	equal(t, "last_seq", last, int64(len(stalled.events())))
	stalled.call("session/attach", on(obj{"after_seq": last}))
	stalled.event("turn.ended")
	stalled.wantNoGap(0)

	follower := &peer{w: w, in: bufio.NewReader(out)}
	follower.find(0, "tail to catch up by itself", func(e gjson.Result) bool { return e.Get("type").Str == "turn.ended" })
	seqs := slices.DeleteFunc(field(follower.messages, "seq"), func(seq string) bool { return seq == "" })
	same(t, "tail", seqs, field(stalled.events(), "seq")...)
}

func TestInputWhileBusy(t *testing.T) {
	t.Parallel()
	first, release := held("working")
	first.Calls = []scripted.Call{bash("echo result")}
	last, finish := held("nearly")
	w := newWorld(t, first, last, say("steered late"), say("queued"))
	p := w.client("c").open("auto")
	turn := p.start("one")
	w.rawRequest(1)
	p.fails(-32002, "turn/start", on(obj{"prompt": "no", "when_busy": "reject"}))
	p.fails(-32002, "turn/resume", on(nil))
	queued := strings.TrimSpace(w.luc(0, "send", "s", "--idempotency-key", "k", "two").Stdout)
	equal(t, "a repeat", p.call("turn/start", on(obj{"prompt": "two", "idempotency_key": "k"})).Get("turn_id").Str, queued)
	equal(t, "steering joins the turn", p.call("turn/start", on(obj{"prompt": "left!", "when_busy": "steer"})).Get("turn_id").Str, turn)
	release()
	var roles []string
	for _, m := range w.request(2).Messages {
		roles = append(roles, m.Role+" "+m.Text)
	}
	same(t, "steering follows the results", roles, "user one", "assistant working", "tool result\n", "user left!")

	w.luc(0, "send", "s", "--when-busy", "steer", "and right")
	finish()
	equal(t, "steering during the last reply prolongs the turn", p.wait(turn).Get("text").Str, "steered late")
	equal(t, "wait", w.luc(0, "wait", "s").Stdout, "queued\n")
	same(t, "prompts", w.texts(4, "user"), "one", "left!", "and right", "two")
	w.luc(0, "daemon", "stop")
	create := obj{"idempotency_key": "k"}
	equal(t, "a repeated create", w.client("a").call("session/create", create).Get("id").Str, w.client("b").call("session/create", create).Get("id").Str)
	equal(t, "a repeat after a restart", w.luc(0, "send", "s", "--idempotency-key", "k", "two").Stdout, queued+"\n")
	equal(t, "requests", w.requestCount(), 4)
	w.wantStablePrefix()
}

func TestQueuedInputSurvivesCancel(t *testing.T) {
	t.Parallel()
	w := newWorld(t, forever("a"), say("b"), say("c"))
	p := w.client("c").open("auto")
	p.start("one")
	p.event("message.delta")
	p.start("two")
	dropped := p.start("never")
	p.call("turn/start", on(obj{"prompt": "steer", "when_busy": "steer"}))
	w.luc(0, "cancel", "s", dropped)
	w.luc(0, "cancel", "s")
	equal(t, "last answer", w.luc(0, "wait", "s").Stdout, "c\n")
	same(t, "prompts", w.texts(3, "user"), "one", "two", "steer")
	same(t, "ends", field(w.stored("s", "turn.ended"), "data.status"), "cancelled", "cancelled", "completed", "completed")
}

func TestATurnBelongsToTheSession(t *testing.T) {
	t.Parallel()
	answer, release := held("went on")
	w := newWorld(t, answer, forever("x"))
	watcher := w.client("watcher").open("auto")
	p := w.client("leaver")
	turn := p.start("stay")
	must(t, p.out.Close())
	watcher.event("message.delta")
	eventually(t, "the client to be gone", func() bool { return watcher.call("daemon/status", nil).Get("clients").Int() == 1 })
	release()
	equal(t, "without cancel_on_disconnect", watcher.wait(turn).Get("status").Str, "completed")

	p = w.editor("owner")
	turn = p.call("turn/start", on(obj{"prompt": "go", "cancel_on_disconnect": true})).Get("turn_id").Str
	p.send("turn/wait", on(obj{"turn_id": turn}))
	steerer := w.client("steerer")
	steerer.call("turn/start", on(obj{"prompt": "mine", "when_busy": "steer", "cancel_on_disconnect": true}))
	must(t, steerer.out.Close())
	watcher.notice("event", "data.status", "cancelled")
	equal(t, "steering takes back only itself", watcher.call("session/get", on(nil)).Get("[status,queued]").Raw, `["running",0]`)
	watcher.fails(-32001, "turn/cancel", on(obj{"turn_id": "mistyped"}))
	must(t, errors.Join(p.out.Close(), p.source.Close())) // as when the editor dies
	equal(t, "with it", watcher.wait(turn).Get("status").Str, "cancelled")
}

func TestAModeChangeHoldsAtOnceAndForOneSession(t *testing.T) {
	t.Parallel()
	first, release := held("")
	first.Calls = []scripted.Call{bash("touch ran")}
	w := newWorld(t, first, say("done"))
	p := w.client("c").open("default")
	p.call("session/create", obj{"name": "other"})
	turn := p.start("go")
	w.socket().call("session/update", on(obj{"permission_mode": "auto", "model": "anthropic/next"}))
	equal(t, "told", p.event("session.updated").Get("data.permission_mode").Str, "auto")
	release()
	p.wait(turn)
	equal(t, "ran", w.file("ran"), "")
	same(t, "the other", field([]gjson.Result{p.call("session/get", obj{"session_id": "other"})}, "[permission_mode,model]"), `["default","anthropic/scripted-model"]`)
}

func TestDrivingASessionFromAShell(t *testing.T) {
	t.Parallel()
	ask := scripted.Tool("AskUserQuestion", obj{"questions": []obj{{"question": "Tabs?", "options": []obj{{"label": "yes"}}}}})
	w := newWorld(t, calls(bash("touch a # \x1b[2J")), calls(bash("touch b")), calls(ask), say("done \x1b]52;c;x\a"))
	watcher := w.socket()
	watcher.call("daemon/subscribe", nil)
	id := strings.TrimSpace(w.luc(0, "-p", "--detach", "--approvals", "wait", "go").Stdout)
	tail := rig.Start(w.Command("tail", id, "--until-idle"))
	shell := w.keyless()
	next := func(path string) string {
		equal(t, "who waits", watcher.notice("session", "status", "waiting").Get("id").Str, id)
		return shell.json("approvals").Get(path).Str
	}
	approval := next("approvals.0.approval_id")
	listing := shell.luc(0, "approvals").Stdout
	has(t, listing, "luc approve "+approval, `touch a # \x1b[2J`)
	shell.luc(0, "approve", approval[:20])
	shell.luc(0, "deny", next("approvals.0.approval_id"), "--reason", "no b")
	question := next("questions.0.question_id")
	has(t, shell.luc(2, "approve", question).Stderr, "is a question")
	has(t, shell.luc(2, "answer", question, "a", "b").Stderr, "one answer for each")
	shell.luc(0, "answer", question, "spaces")
	has(t, shell.luc(1, "answer", question, "tabs").Stderr, "already answered by luc answer")
	has(t, shell.luc(0, "wait", id).Stdout, "done")
	watcher.notice("session", "status", "idle")

	same(t, "files", []string{w.file("a"), w.file("b")}, "", "(none)")
	has(t, strings.Join(w.texts(4, "tool"), "|"), "no b", "A: spaces")
	followed := w.exits(0, tail).Stdout
	has(t, followed, "> go", "allow, by luc approve", "deny, by luc deny", "Tabs?", "turn completed")
	lacks(t, listing+followed+shell.luc(0, "sessions", "show", id).Stdout, "\x1b", "\a")
}

func TestNotifyCommandRunsOnlyWhenNobodyWatches(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("watched"), calls(bash("touch f")), say("unwatched"))
	must(t, syscall.Mkfifo(w.path("news"), 0o600))
	w.configure(fmt.Sprintf(`notify: {command: 'echo "$LUC_MESSAGE" > %s'}`, w.path("news")))
	news := func() string {
		text := make(chan string)
		go func() { text <- w.file("news") }()
		return receive(t, text, "a notification")
	}
	name := "$(touch pwned)"
	w.luc(0, "-p", "-n", name, "one")
	w.luc(0, "send", name, "two")
	equal(t, "first", news(), name+": Bash needs approval\n")
	w.luc(0, "approve", w.json("approvals").Get("approvals.0.approval_id").Str)
	equal(t, "second", news(), name+": turn completed\n")
}
