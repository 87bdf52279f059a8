package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// task describes a session.
func (w *world) task(name string) gjson.Result {
	w.t.Helper()
	return w.json("sessions", "show", name)
}

// runTask runs a prompt, which is also its name, as a background task, and returns its worktree.
func (w *world) runTask(name string, flags ...string) string {
	w.t.Helper()
	w.luc(0, append([]string{"start", "-n", name, "--permission-mode", "auto", name}, flags...)...)
	w.luc(0, "wait", name)
	return w.task(name).Get("workspace").Str
}

// leftovers lists what worktrees have left in the repository and in luc's folder.
func (w *world) leftovers() string {
	w.t.Helper()
	return w.sh("git worktree list | tail -n +2; git for-each-ref | sed '/refs.heads.main/d'; " +
		"find " + w.Home + " -path '*/worktrees/*'")
}

func TestAStartedTaskGetsAWorktreeThatIsReady(t *testing.T) {
	w := castWorld(t, cast{"Fix the parser's bug": {calls(bash("cat ready edited untracked; ls -A . build; echo x >new")), say("Fixed it.\nMore.")}}).project()
	w.sh("mkdir build; echo cache >build/cache; echo junk >build/junk; echo build/cache >.worktreeinclude; rm NOTES.txt")
	w.configure(`worktree: {setup: 'echo "set up from $LUC_CHECKOUT" >ready; echo lock >>src/b.txt', copy: [.env]}`)
	before := w.treeState()
	id := strings.TrimSpace(w.luc(0, "start", "--with-changes", "--permission-mode", "auto", "Fix the parser's bug").Stdout)
	has(t, w.luc(0, "wait", id).Stdout, "Fixed it.")

	seen := w.texts(2, "tool")[0]
	has(t, seen, "set up from "+w.Repo, "mine", "draft", ".env", "cache")
	lacks(t, seen, "junk", "NOTES.txt")
	equal(t, "the checkout", w.treeState(), before)
	s := w.task("fix-parser-bug")
	equal(t, "the session", s.Get("[origin,branch,last_turn_status,last_line,changes,verified]").Raw,
		`["background","luc/fix-parser-bug","completed","Fixed it.",{"files":1,"added":1,"removed":0}]`)
	same(t, "its diff", field(w.json("diff", id).Get("files").Array(), "path"), "new")
	same(t, "what an apply brings", field(w.json("apply", id).Get("files").Array(), "path"), "new")
	has(t, w.luc(2, "-p", "-c", "next").Stderr, "no session to continue")
}

func TestAFailedSetUpFailsTheTaskWithItsOutput(t *testing.T) {
	w := castWorld(t, cast{"task": {say("done")}}).project()
	w.configure(`worktree: {setup: 'echo run >>"$LUC_CHECKOUT/../runs"; test -e "$LUC_CHECKOUT/mended" || { echo NO SUCH PACKAGE; exit 3; }'}`)
	w.luc(0, "start", "task")
	has(t, w.luc(1, "wait", "task").Stderr, "set-up command", "NO SUCH PACKAGE", "Exit code 3")
	has(t, w.luc(0, "sessions", "list", "--status", "failed").Stdout, "task  failed")
	has(t, w.task("task").Get("last_line").Str, "NO SUCH PACKAGE")
	equal(t, "requests", w.requestCount(), 0)
	w.put("mended", "")
	has(t, w.luc(0, "resume", "task").Stdout, "done")
	w.luc(0, "-p", "-r", "task", "again")
	equal(t, "runs of the command", w.file("../runs"), "run\nrun\n")
}

func TestAProjectsSetUpCommandNeedsTrust(t *testing.T) {
	w := castWorld(t, cast{}).project()
	w.put(".luc/config.yaml", "worktree: {setup: touch ran}")
	equal(t, "untrusted, it ran", exists(filepath.Join(w.runTask("one"), "ran")), false)
	equal(t, "trusted, it ran", exists(filepath.Join(w.runTask("two", "--trust"), "ran")), true)
	has(t, w.luc(0, "start", "three").Stderr, "`luc trust`", "worktree.setup: touch ran")
	equal(t, "a warning with --trust", w.luc(0, "start", "--trust", "four").Stderr, "")
}

func TestStartRefusesBeforeItMakesAnything(t *testing.T) {
	w := castWorld(t, cast{}).project()
	has(t, w.luc(2, "start", "--tries", "33", "x").Stderr, "at most 32")
	has(t, w.luc(2, "start", "--tries", "0", "x").Stderr, "from 1")
	has(t, w.luc(2, "start", "--verify", " ", "x").Stderr, "--verify needs")
	has(t, w.keyless().luc(2, "start", "x").Stderr, "key")
	equal(t, "sessions", w.json("sessions", "list").Get("#").Int(), 0)
	equal(t, "leftovers", w.leftovers(), "")
	w.runTask("taken")
	has(t, w.luc(2, "start", "-n", "taken", "x").Stderr, "named taken already")
	first := w.luc(0, "start", "--tries", "2", "--idempotency-key", "k", "taken").Stdout
	equal(t, "a repeat", w.luc(0, "start", "--tries", "2", "--idempotency-key", "k", "taken").Stdout, first)
	same(t, "names", field(w.json("compare", "taken.2").Array(), "group"), "taken.2", "taken.2")
	w.luc(0, "wait", "--group", "taken.2")
	w.sh("rm -rf .git")
	has(t, w.luc(2, "start", "x").Stderr, "git init")
}

func TestATasksOptionsStayWithIt(t *testing.T) {
	w := castWorld(t, cast{"task": {say("one"), calls(bash("touch made"), bash("rm NOTES.txt")), say("two")}}).project()
	w.configure(`notify: {command: 'echo "$LUC_MESSAGE|$LUC_SESSION_STATE" >>` + w.path("../news") + `'}`)
	tree := w.runTask("task", "--disallowed-tools", "Bash(rm:*)", "--append-system-prompt", "BE BRIEF", "--verify", "echo v >>"+w.path("../checks"))
	w.luc(0, "daemon", "stop")
	w.luc(0, "send", "task", "more")
	eventually(t, "the news", func() bool { return strings.Contains(w.file("../news"), "task: turn ended with a call denied") })
	same(t, "files", []string{w.file(tree + "/made"), w.file(tree + "/NOTES.txt"), w.file("../checks")}, "", "notes\n", "v\nv\n")
	has(t, w.request(3).System, "BE BRIEF")
	equal(t, "the session", w.task("task").Get("[verified,last_turn_denials]").Raw, "[true,1]")
}

func TestNamesAnswerWhatWaits(t *testing.T) {
	question := scripted.Tool("AskUserQuestion", obj{"questions": []obj{{"question": "Which one?"}}})
	w := castWorld(t, cast{"task": {calls(bash("touch one")), calls(question), calls(write("a", ""), write("b", "")), say("done")}}).project()
	w.configure(`notify: {command: 'echo "$LUC_WAITING_KIND|$LUC_WAITING_FOR|$LUC_WAITING_ID" >>` + w.path("../news") + `'}`)
	waitsFor := func(what string) {
		eventually(t, what, func() bool { return strings.Contains(w.task("task").Get("waiting.what").Str, what) })
	}
	w.luc(0, "start", "task")
	waitsFor("Bash touch one")
	id := w.task("task").Get("waiting.id").Str
	eventually(t, "the news", func() bool { return w.file("../news") == "approval|Bash touch one|"+id+"\n" })
	has(t, w.luc(0, "approvals").Stdout, "(task)")
	has(t, w.luc(0, "sessions", "list", "--status", "waiting,failed").Stdout, "task  waiting")
	w.luc(0, "approve", "task")
	waitsFor("Which one?")
	has(t, w.luc(2, "approve", "task").Stderr, "no approval waits")
	has(t, w.luc(2, "approve", w.task("task").Get("waiting.id").Str).Stderr, "`luc answer`")
	w.luc(0, "answer", "task", "This")
	eventually(t, "two approvals", func() bool { return w.json("approvals").Get("approvals.#").Int() == 2 })
	has(t, w.luc(2, "deny", "task").Stderr, "2 approvals wait")
	w.luc(0, "approve", w.json("approvals").Get("approvals.0.approval_id").Str, "--mode", "accept-edits")
	w.luc(0, "wait", "task")
	has(t, w.luc(2, "sessions", "list", "--status", "nonsense").Stderr, "no status")
}

func TestTriesAreRankedByCheckThenSizeThenCost(t *testing.T) {
	t.Parallel()
	commands := map[string]string{"best-1": "seq 9 >ok", "best-2": "echo x >wrong", "best-3": "seq 2 >ok", "best-4": "seq 2 >ok"}
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		c, _ := r.Parse()
		for name, command := range commands {
			if len(c.Messages) < 3 && strings.Contains(c.System+said(c), "/"+name) {
				return calls(bash(command))
			}
		}
		return say("done")
	}).project()
	ids := w.luc(0, "start", "-n", "best", "--tries", "4", "-m", "claude-opus-4-5,claude-haiku-4-5", "--verify", "test -e ok",
		"--permission-mode", "auto", "go").Stdout
	equal(t, "ids", len(strings.Fields(ids)), 4)
	has(t, w.luc(1, "wait", "--group", "best").Stdout, "best-1: verified: done", "best-2: failed: the command of --verify")
	ranked := w.json("compare", "best").Array()
	same(t, "the ranking", field(ranked, "name"), "best-4", "best-3", "best-1", "best-2")
	same(t, "verified", field(ranked, "verified"), "true", "true", "true", "false")
	has(t, w.luc(0, "compare", "best").Stdout, "1  best-4  verified  1 file +2 -0", "anthropic/claude-haiku-4-5")
	equal(t, "in the group", w.json("sessions", "list", "--group", "best", "--status", "verified").Get("#").Int(), 3)
	has(t, w.luc(0, "cancel", "--group", "best").Stdout, "best-2: nothing to cancel")
	has(t, w.luc(2, "compare", "worst").Stderr, "no group")
	w.luc(0, "apply", "best-4")
	w.luc(0, "discard", "--group", "best")
	equal(t, "leftovers", w.leftovers(), "")
	equal(t, "the result", w.file("ok"), "1\n2\n")
}

func TestATaskWaitsOutARateLimitAcrossRestarts(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		c, _ := r.Parse()
		wait := map[string]string{"long": "7200", "short": "2"}[firstPrompt(c)]
		if wait == "7200" || asked.Add(1) == 1 {
			return reply{Status: 429, Header: map[string]string{"Retry-After": wait}, Body: `{"error":{"type":"rate_limit_error","message":"SLOW"}}`}
		}
		return say("done at " + time.Now().Format(time.RFC3339Nano))
	}).project()
	pausedUntil := func(name string) time.Time {
		eventually(t, "a pause", func() bool { return len(w.stored(name, "turn.paused")) > 0 })
		return w.stored(name, "turn.paused")[0].Get("data.until").Time()
	}
	w.luc(0, "start", "long")
	w.luc(0, "start", "short")
	long, short := pausedUntil("long"), pausedUntil("short")
	w.kill()
	answered, err := time.Parse(time.RFC3339Nano, strings.TrimPrefix(strings.TrimSpace(w.luc(0, "wait", "short").Stdout), "done at "))
	must(t, err)
	equal(t, "it asked again before the end of the limit", answered.Before(short), false)

	w.luc(0, "daemon", "stop")
	equal(t, "without a provider, it resumes later", w.keyless().task("long").Get("[status,resumes]").Raw, `["idle",true]`)
	has(t, w.luc(0, "sessions", "list", "--status", "paused").Stdout, "long  paused")
	equal(t, "until", w.task("long").Get("paused_until").Time(), long)
	equal(t, "requests", w.requestCount(), 3)

	w.kill()
	w.keyless().luc(0, "cancel", "long")
	equal(t, "once cancelled", w.task("long").Get("[status,last_turn_status,resumes,paused_until]").Raw, `["idle","cancelled"]`)
}

func TestATaskGoesOnAfterACrashAndRepeatsNoCommand(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		if c, _ := r.Parse(); strings.Contains(said(c), "outcome is unknown") {
			return say("went on")
		}
		return calls(bash("echo run >>runs; cd \"$PLACE\"; " + tree))
	}).project()
	life := w.lifeline()
	w.with("PLACE="+w.Repo).luc(0, "start", "--permission-mode", "auto", "task")
	life.waitUp()
	w.kill()
	has(t, w.luc(0, "wait", "task").Stdout, "went on")
	has(t, w.luc(0, "diff", "task").Stdout, "@@ -0,0 +1 @@\n+run\n")
}

func TestTheBoardsFeedHasEveryChange(t *testing.T) {
	w := castWorld(t, cast{"task": {{Text: "Looking.", Calls: []scripted.Call{bash("seq 3 >new")}}, forever("")}}).project()
	board := w.client("board")
	board.call("initialize", obj{"capabilities": []string{"session_changes"}})
	board.call("daemon/subscribe", nil)
	script := w.client("script")
	script.call("daemon/subscribe", nil)
	has(t, w.luc(0, "-p", "--permission-mode", "auto", "-m", "claude-haiku-4-5", "/start task").Stdout, "Started task in the background")
	running := board.notice("session", "changes.added", "3")
	equal(t, "while it runs", running.Get("[status,last_line]").Raw, `["running","Looking."]`)
	equal(t, "it has cost something", running.Get("turn_cost_usd").Float() > 0, true)
	w.luc(0, "sessions", "rm", "task")
	equal(t, "the name of what is deleted", board.notice("session", "deleted", "true").Get("name").Str, "task")
	script.notice("session", "last_turn_status", "cancelled")
	var statuses []string
	for _, message := range script.messages {
		if message.Get("params.name").Str == "task" {
			statuses = append(statuses, message.Get("params.status").Str)
		}
	}
	same(t, "what a plain subscriber is told", statuses, "idle", "running", "idle")
}

func TestRmAndGCRemoveOnlyWorktreesThatHoldNothing(t *testing.T) {
	work := []reply{calls(bash("echo x >work")), say("done")}
	w := castWorld(t, cast{"busy": work, "applied": work, "kept": work}).project()
	w.configure(`worktree: {setup: 'mkdir build; touch build/deps lock', copy: [.env]}`)
	trees := map[string]string{}
	for _, name := range []string{"empty", "removed", "busy", "applied", "kept"} {
		trees[name] = w.runTask(name, "--with-changes")
	}
	equal(t, "a warning", w.luc(0, "sessions", "rm", "removed").Stderr, "")
	has(t, w.luc(0, "sessions", "rm", "kept").Stderr, trees["kept"]+" is kept", "work")
	w.luc(0, "apply", "applied")
	has(t, w.luc(0, "sessions", "gc").Stdout, "removed 2 empty worktrees", "busy: The worktree "+trees["busy"], trees["kept"])
	for name, tree := range trees {
		equal(t, name+" is there", exists(tree), name == "busy" || name == "kept")
	}
	w.luc(0, "-p", "-r", "applied", "more")
	same(t, "made again", []string{w.file(trees["applied"] + "/work"), w.file(trees["applied"] + "/untracked")}, "x\n", "draft\n")
	must(t, os.Remove(trees["kept"]+"/work"))
	has(t, w.luc(0, "sessions", "gc").Stdout, "removed 2 empty worktrees")
}

func TestOnlyATaskWaitsForTheResetOfALimit(t *testing.T) {
	t.Parallel()
	header := map[string]string{"x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "2h"}
	limited := reply{Status: 429, Header: header, Body: `{"error":{"type":"rate_limit_error","message":"SLOW"}}`}
	w := newWorld(t, limited, say("at once"), limited).project()
	has(t, w.luc(0, "-p", "go").Stdout, "at once")
	w.luc(0, "start", "task")
	eventually(t, "a pause", func() bool { return w.task("task").Get("paused_until").Exists() })
	equal(t, "the pause", time.Until(w.task("task").Get("paused_until").Time()).Round(time.Hour), 2*time.Hour)
	equal(t, "requests", w.requestCount(), 3)
}
