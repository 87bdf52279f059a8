package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestPrintOutlivesACrashAndRunsNothingTwice(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire scripted.Wire) {
		w := scriptedWorld(t, wire, scripted.Sequence(
			calls(bash("echo one >>runs"), bash("echo two >>runs; "+tree+"; wait"), bash("echo three >>runs")),
			forever("half"), say("done")))
		life := w.lifeline()
		wait := rig.Start(w.Command("-p", "-n", "s", "--permission-mode", "auto", "--output-format", "json", "go"))
		life.waitUp()
		w.kill()
		life.waitGone()
		w.rawRequest(2)
		w.kill()

		result := w.exits(0, wait)
		same(t, "record", field(lines(result.Stdout), "[result,num_turns]"), `["done",2]`)
		equal(t, "runs", w.file("runs"), "one\ntwo\n")
		same(t, "results", field(w.stored("s", "tool.finished"), "data.status"), "ok", "interrupted", "interrupted")
		has(t, w.texts(3, "tool")[1], "outcome is unknown")
		has(t, w.texts(3, "tool")[2], "before this call started")
		same(t, "prompts", w.texts(3, "user"), "go")
		w.wantStablePrefix()
	})
}

func TestAnApprovalWaitsAgainAfterARestart(t *testing.T) {
	t.Parallel()
	for name, restart := range map[string]func(*world){"crash": (*world).kill, "stop": func(w *world) { w.luc(0, "daemon", "stop") }} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, calls(bash(`echo "$WHO" >>runs`)), say("done"))
			p := w.client("c").open("default")
			turn := p.start("go")
			request := p.event("approval.requested")
			restart(w)

			p = w.with("WHO=answerer").client("c")
			equal(t, "the same id", p.call("approval/list", nil).Get("approvals.0.approval_id").Str, request.Get("data.approval_id").Str)
			equal(t, "status", p.call("session/get", on(nil)).Get("status").Str, "waiting")
			p.allow(request)
			equal(t, "the same turn", p.wait(turn).Get("text").Str, "done")
			equal(t, "runs", w.file("runs"), "answerer\n")
			equal(t, "requests for approval", len(w.stored("s", "approval.requested")), 1)
		})
	}
}

func TestAWaitingJobSurvivesACrashAndAnApprovalFromAKeylessShell(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("echo ran >>runs")), say("done"))
	watcher := w.socket()
	watcher.call("daemon/subscribe", nil)
	wait := rig.Start(w.Command("-p", "--approvals", "wait", "go"))
	watcher.notice("session", "status", "waiting")
	w.kill()
	shell := w.keyless()
	shell.luc(0, "approve", shell.json("approvals").Get("approvals.0.approval_id").Str)
	equal(t, "stdout", w.exits(0, wait).Stdout, "done\n")
	equal(t, "runs", w.file("runs"), "ran\n")
}

func TestARecoveredTurnGoesOnOnlyWithItsProvider(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("echo ran >>runs")), calls(bash("true")), say("done"))
	p := w.client("c").open("default")
	turn := p.call("turn/start", on(obj{"prompt": "go", "system_prompt": "Kept."})).Get("turn_id").Str
	request := p.event("approval.requested")
	w.kill()

	other := w.with("ANTHROPIC_BASE_URL=" + w.Model.URL + "/other").client("other").attach()
	other.allow(request)
	equal(t, "reason", other.wait(turn).Get("reason").Str, "no_provider")
	equal(t, "the approved call ran", w.file("runs"), "ran\n")
	has(t, other.fails(-32006, "turn/resume", on(nil)), w.Model.URL)
	equal(t, "requests", w.requestCount(), 1)

	p = w.client("c")
	equal(t, "resumed", p.wait(p.call("turn/resume", on(obj{"permission_mode": "auto"})).Get("turn_id").Str).Get("text").Str, "done")
	equal(t, "options are kept", w.request(2).System, "Kept.")
	has(t, p.fails(-32602, "turn/resume", on(nil)), "no unfinished turn")
}

func TestQueuedInputSurvivesACrash(t *testing.T) {
	t.Parallel()
	w := newWorld(t, forever("a"), say("resumed"), say("queued"))
	p := w.client("c").open("auto")
	first := p.start("one")
	second := p.start("two")
	w.rawRequest(1)
	w.kill()

	p = w.client("c").attach()
	equal(t, "the open turn", p.wait(first).Get("status").Str, "interrupted")
	equal(t, "nothing runs by itself", p.call("session/get", on(nil)).Get("[status,queued]").Raw, `["idle",1]`)
	has(t, w.keyless().luc(2, "wait", "s").Stderr, "ANTHROPIC_API_KEY")
	p.fails(-32002, "turn/resume", on(obj{"turn_id": second}))
	p.call("turn/resume", on(obj{"turn_id": first}))
	equal(t, "the queued turn", p.wait(second).Get("text").Str, "queued")
	same(t, "prompts", w.texts(3, "user"), "one", "two")
}

func TestTheBridgeHidesACrash(t *testing.T) {
	t.Parallel()
	w := newWorld(t, forever("half"), calls(bash(`echo "$WHO" | tee f`)), say("done"))
	p := w.editor("vim")
	p.call("initialize", obj{"env": obj{"WHO": "editor", "ANTHROPIC_API_KEY": scripted.Key, "ANTHROPIC_BASE_URL": w.Model.URL}})
	p.call("daemon/subscribe", nil)
	p.open("default")
	waiting := p.send("turn/wait", on(obj{"turn_id": p.start("go")}))
	p.event("message.delta")
	w.kill()

	equal(t, "the open request", p.response(waiting).Get("result.reason").Str, "crash")
	turn := p.call("turn/resume", on(nil)).Get("turn_id").Str
	request := p.event("approval.requested")
	p.notice("session", "status", "waiting")
	w.luc(0, "daemon", "stop")
	p.find(p.cursor, "the notice", func(m gjson.Result) bool { return m.Get("method").Str == "stopping" })
	equal(t, "a stop is respected", w.json("daemon", "status").Get("running").Bool(), false)
	p.allow(request)
	p.wait(turn)
	p.wantNoGap(0)
	same(t, "name", field(p.events("approval.resolved"), "data.by"), "vim")
	same(t, "environment", w.texts(3, "tool"), "editor\n")
}

func TestStopInterruptsAJobForGood(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash(tree+"; wait")), say("done"))
	life := w.lifeline()
	wait := rig.Start(w.Command("-p", "-n", "s", "--permission-mode", "auto", "go"))
	life.waitUp()
	w.luc(0, "daemon", "stop")
	life.waitGone()
	has(t, w.exits(1, wait).Stderr, "was stopped", "luc resume ")
	equal(t, "running", w.json("daemon", "status").Get("running").Bool(), false)
	equal(t, "resumed", w.luc(0, "resume", "s").Stdout, "done\n")
}

func TestAJobDoesNotWaitForADaemonWhoseStateIsGone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(write("f", "x")))
	watcher := w.socket()
	watcher.call("daemon/subscribe", nil)
	wait, ended := rig.Start(w.Command("-p", "--approvals", "wait", "go")), make(chan rig.Result, 1)
	go func() { ended <- wait() }()
	watcher.notice("session", "status", "waiting")
	w.luc(0, "daemon", "stop")
	eventually(t, "the job to end", func() bool {
		_ = os.RemoveAll(filepath.Join(w.Home, "state")) // the job may be trying the lock just then
		return len(ended) > 0
	})
	has(t, w.exits(1, func() rig.Result { return <-ended }).Stderr, "was deleted")
}

func TestBackgroundProcessesEndWithTheirOwner(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*world){
		"close": func(w *world) { w.luc(0, "sessions", "close", "s") },
		"rm":    func(w *world) { w.luc(0, "sessions", "rm", "s") },
		"stop":  func(w *world) { w.luc(0, "daemon", "stop") },
		"crash": (*world).kill,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, calls(bash(tree)), say("started"), say("other"))
			life := w.lifeline()
			w.luc(0, "-p", "-n", "s", "--detach", "--permission-mode", "auto", "serve")
			w.luc(0, "wait", "s")
			w.luc(0, "-p", "-c", "a later -p ends only its own")
			life.wantAlive()
			end(w)
			life.waitGone()
		})
	}
	for name, call := range map[string]scripted.Call{
		"end of -p":       bash(tree),
		"command timeout": scripted.Tool("Bash", obj{"command": tree + "; wait", "timeout": 300}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, calls(call), say("done"))
			life := w.lifeline()
			w.auto("go")
			life.waitGone()
		})
	}
}

func TestADamagedDatabaseIsSalvaged(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(db []byte) []byte{
		"header": func(db []byte) []byte { clear(db[:8192]); return db },
		"record": func(db []byte) []byte { return []byte(strings.ReplaceAll(string(db), "FIRST ANSWER", "FIRST ANSWEr")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, calls(bash("echo hi")), say("FIRST ANSWER"), say("second"))
			w.auto("one")
			w.luc(0, "daemon", "stop")
			db := filepath.Join(w.Home, "state/luc.db")
			damaged := string(damage([]byte(w.file(db))))
			w.put(db, damaged)

			result := w.luc(0, "-p", "-r", "s", "two")
			has(t, result.Stderr, "database is damaged", "recovered")
			same(t, "kept", w.texts(3, "tool"), "hi\n")
			lacks(t, string(w.rawRequest(3).Body), "ANSWEr")
			aside, _ := filepath.Glob(db + ".damaged-*")
			if len(aside) != 1 || w.file(aside[0]) != damaged {
				t.Errorf("the damaged file was not kept as it was: %v", aside)
			}
		})
	}
}

func TestAFullDiskFailsTheTurnAndTheDaemonRecovers(t *testing.T) {
	t.Parallel()
	step, release := held("about to run")
	step.Calls = []scripted.Call{bash("touch ran # " + strings.Repeat("x", 200_000))}
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		if c, _ := r.Parse(); c.Messages[len(c.Messages)-1].Text == "two" {
			return step
		}
		return say(map[bool]string{false: "before", true: "after"}[strings.Contains(string(r.Body), "three")])
	})
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", w.Home).CombinedOutput(); err != nil {
		t.Skipf("a small file system cannot be mounted here: %s", out)
	}
	t.Cleanup(func() { w.luc(0, "daemon", "stop"); must(t, exec.Command("umount", "-l", w.Home).Run()) })
	w.auto("one")
	pid := w.json("daemon", "status").Get("pid").Int()
	watcher := w.socket().attach()
	wait := rig.Start(w.Command("-p", "-c", "--permission-mode", "auto", "two"))
	watcher.notice("event", "data.text", "about to run")
	filler := filepath.Join(w.Home, "filler")
	if os.WriteFile(filler, make([]byte, 8<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
	release()
	has(t, w.exits(1, wait).Stderr, "no space left on device")
	equal(t, "a call that could not be recorded", w.file("ran"), "(none)")
	has(t, w.luc(1, "-p", "-c", strings.Repeat("big ", 30_000)).Stderr, "no space left on device")

	must(t, os.Remove(filler))
	equal(t, "with room", w.luc(0, "-p", "-c", "three").Stdout, "after\n")
	equal(t, "the same daemon", w.json("daemon", "status").Get("pid").Int(), pid)
	same(t, "ends", field(w.stored("s", "turn.ended"), "[data.status,data.reason]"), `["completed"]`, `["failed","store"]`, `["completed"]`)
	watcher.notice("event", "data.text", "after")
	watcher.wantNoGap(0)
}

func TestTwoJobsOnOneSessionKeepTheirOwnTurnsAcrossACrash(t *testing.T) {
	t.Parallel()
	who := calls(bash(`echo "$WHO" >>runs`))
	w := newWorld(t, forever("a"), who, say("for A"), who, say("for B"))
	p := w.client("c").open("default")
	job := func(name string) (*exec.Cmd, func() rig.Result) {
		cmd := w.with("WHO="+name, "ANTHROPIC_API_KEY=key-"+name).Command("-p", "-r", "s", "--permission-mode", "auto", name)
		return cmd, rig.Start(cmd)
	}
	_, a := job("A")
	p.event("message.delta")
	dead, killed := job("dead")
	p.event("input.queued")
	_, b := job("B")
	p.event("input.queued")
	must(t, dead.Process.Signal(syscall.SIGSTOP))
	w.kill()
	must(t, dead.Process.Kill())
	w.exits(-1, killed)

	equal(t, "A", w.exits(0, a).Stdout, "for A\n")
	result := w.exits(0, b)
	equal(t, "B", result.Stdout, "for B\n")
	has(t, result.Stderr, "queued")
	equal(t, "environments", w.file("runs"), "A\nB\n")
	equal(t, "B's key", w.rawRequest(4).Header.Get("X-Api-Key"), "key-B")
	w.Run("wait", "s")
	same(t, "ends", field(w.stored("s", "turn.ended"), "data.status"), "interrupted", "completed", "completed", "cancelled")
}

func TestLimitsCountOnAcrossACrash(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("true")), calls(bash(tree+"; wait")))
	life := w.lifeline()
	wait := rig.Start(w.Command("-p", "--permission-mode", "auto", "--max-turns", "2", "go"))
	life.waitUp()
	w.kill()
	has(t, w.exits(3, wait).Stderr, "limit of 2 model requests")
	equal(t, "requests", w.requestCount(), 2)
}

func TestResumeTakesOverAWaitingTurnAndOutlivesAnotherCrash(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash(tree+"; wait")), say("done"))
	life := w.lifeline()
	p := w.client("c").open("default")
	p.start("go")
	request := p.event("approval.requested")
	w.kill()
	has(t, w.luc(2, "resume", "s", "--permission-mode", "auto").Stderr, "keeps its own options")
	p = w.keyless().client("c")
	wait := rig.Start(w.Command("resume", "s"))
	eventually(t, "resume to take over", func() bool {
		return strings.Contains(p.response(p.send("turn/resume", on(obj{"max_turns": 1}))).Raw, "has an open turn")
	})
	p.allow(request)
	life.waitUp()
	w.kill()
	equal(t, "stdout", w.exits(0, wait).Stdout, "done\n")
}

func TestAPromptCutOffBeforeItsHookGoesWithTheNext(t *testing.T) {
	t.Parallel()
	cancel := func(w *world) { w.luc(0, "cancel", "s") }
	for name, c := range map[string]struct {
		first string
		cut   func(*world)
		want  string
		// inItsHook cuts the hook itself off, which must not run twice.
		inItsHook bool
	}{
		"crash":              {"one", (*world).kill, "one seen two seen", false},
		"cancel":             {"one", cancel, "one seen two seen", false},
		"resumed":            {"one", func(w *world) { w.kill(); w.luc(0, "resume", "s") }, "one seen two seen", false},
		"blocked":            {"a secret", cancel, "two seen", false},
		"command":            {"/shell touch ran", cancel, "two seen", false},
		"crash in its hook":  {"one", (*world).kill, "two seen", true},
		"cancel in its hook": {"one", cancel, "two seen", true},
		"resumed on purpose": {"one", func(w *world) { w.kill(); w.luc(1, "resume", "s"); w.luc(0, "resume", "s") }, "one seen two seen", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply { return say("ok") })
			hold, screen := "if mkdir once; then "+tree+"; wait; fi; ", "if grep -q secret; then exit 2; fi; echo seen"
			settings := hooks("SessionStart", hold+"true", "UserPromptSubmit", screen)
			if c.inItsHook {
				settings = hooks("UserPromptSubmit", hold+screen)
			}
			w.put(filepath.Join(w.Home, ".claude/settings.json"), settings)
			life := w.lifeline()
			w.luc(0, "-p", "-n", "s", "--permission-mode", "auto", "--detach", c.first)
			life.waitUp()
			c.cut(w)

			sent := func() string {
				return strings.Join(strings.Fields(strings.Join(w.texts(w.requestCount(), "user"), " ")), " ")
			}
			w.luc(0, "-p", "-r", "s", "two")
			equal(t, "prompts", sent(), c.want)
			w.luc(0, "daemon", "stop")
			w.luc(0, "-p", "-r", "s", "three")
			equal(t, "prompts after a restart", sent(), c.want+" three seen")
			shown := w.ide(nil).join("session/load").text("user_message")
			equal(t, "times that an editor shows it", strings.Count(shown, c.first), 1)
			equal(t, "tools run", len(w.stored("s", "tool.started")), 0)
			w.wantStablePrefix()
		})
	}
}
