package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
)

// stuck is a shell command that notes its run in a file, and lasts until it is killed.
func stuck(file string) string { return "echo ran >>" + file + "; " + tree + "; wait" }

// hooks returns a settings.json with one command for each event.
func hooks(eventsAndCommands ...string) string {
	events := obj{}
	for i := 0; i < len(eventsAndCommands); i += 2 {
		events[eventsAndCommands[i]] = []obj{{"hooks": []obj{{"type": "command", "command": eventsAndCommands[i+1]}}}}
	}
	text, _ := json.Marshal(obj{"hooks": events})
	return string(text)
}

// crashDuring runs luc -p, kills the daemon once a stuck command is up, and returns the wait for luc.
func (w *world) crashDuring(args ...string) func() rig.Result {
	w.t.Helper()
	life := w.lifeline()
	wait := rig.Start(w.Command(append([]string{"-p", "-n", "s", "--permission-mode", "auto"}, args...)...))
	life.waitUp()
	w.kill()
	life.waitGone()
	return wait
}

func TestAUsersCommandIsNotRunAgainAfterACrash(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	result := w.exits(1, w.crashDuring("/shell "+stuck("runs")))
	has(t, result.Stderr, "interrupted", "not run again")
	equal(t, "runs", w.file("runs"), "ran\n")
	same(t, "results", field(w.stored("s", "tool.finished"), "data.status"), "interrupted")
}

func TestEmbeddedCommandsAreNotRunAgainAfterACrash(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.own("commands/two.md", "!`echo first >>runs`\n!`"+stuck("runs")+"`\n!`echo third >>runs`\n")
	has(t, w.exits(1, w.crashDuring("/two")).Stderr, "outcome is unknown")
	equal(t, "runs", w.file("runs"), "first\nran\n")
	equal(t, "requests", w.requestCount(), 0)
}

func TestAResumedCommandGoesOnFromItsStoredOutput(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("done"))
	w.put("notes.txt", "notes")
	w.own("commands/two.md", "!`echo first | tee -a runs`\n!`echo first | tee -a runs`\nSee @notes.txt\n")
	w.own("settings.json", `{"hooks":{"PreToolUse":[{"matcher":"Read","hooks":[{"type":"command","command":"`+stuck("hooks")+`"}]}]}}`)
	w.exits(0, w.crashDuring("/two"))
	same(t, "runs of the commands and of the hook", []string{w.file("runs"), w.file("hooks")}, "first\nfirst\n", "ran\n")
	has(t, w.texts(1, "user")[0], "first\nfirst")
}

func TestASkillsGuardsOutlastACrash(t *testing.T) {
	t.Parallel()
	for name, guard := range map[string]string{
		"rule": "disallowed-tools: Bash(touch:*)",
		"hook": `hooks: {PreToolUse: [{hooks: [{type: command, command: "! grep -q touch || exit 2"}]}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, calls(bash("mkdir d; sh run.sh")), calls(bash("touch ran")), say("done"))
			w.put("run.sh", stuck("runs"))
			w.own("skills/careful/SKILL.md", "---\ndescription: d\n"+guard+"\n---\nwork\n")
			w.exits(0, w.crashDuring("/careful"))
			same(t, "results", field(w.stored("s", "tool.finished"), "data.status"), "interrupted", "denied")
		})
	}
}

func TestResumingOnPurposeRunsTheCheckAgainButNotTheCommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.luc(1, "-p", "-n", "s", "--permission-mode", "auto", "--verify", "test -e ok", "/shell echo ran >>runs")
	w.put("ok", "")
	w.luc(0, "resume", "s")
	equal(t, "runs", w.file("runs"), "ran\n")
}

func TestACommandsSubagentIsNotStartedAgainAfterACrash(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash(stuck("runs"))), calls(bash("echo again >>runs")))
	w.own("skills/away/SKILL.md", "---\ndescription: d\ncontext: fork\n---\nwork\n")
	has(t, w.exits(1, w.crashDuring("/away")).Stderr, "interrupted")
	equal(t, "runs", w.file("runs"), "ran\n")
}

func TestAPromptsHooksRunOnce(t *testing.T) {
	t.Parallel()
	t.Run("cut off", func(t *testing.T) {
		w := newWorld(t)
		w.own("settings.json", hooks("UserPromptSubmit", stuck("runs")))
		has(t, w.exits(1, w.crashDuring("go")).Stderr, "blocked", "not run twice")
		equal(t, "runs", w.file("runs"), "ran\n")
		equal(t, "requests", w.requestCount(), 0)
	})
	t.Run("finished", func(t *testing.T) {
		w := newWorld(t)
		w.own("settings.json", hooks("UserPromptSubmit", "echo ran >>hooks"))
		w.exits(1, w.crashDuring("/shell "+stuck("runs")))
		equal(t, "runs of the hook", w.file("hooks"), "ran\n")
	})
}

func TestACallsHooksRunOnceThoughItsNeighbourWaitsThroughARestart(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(write("a", "a"), read("b")), say("done"))
	w.put("b", "content")
	w.own("settings.json", `{"hooks":{"PreToolUse":[{"matcher":"Read","hooks":[{"type":"command","command":"`+stuck("runs")+`"}]}]}}`)
	life := w.lifeline()
	p := w.client("c").open("default")
	turn := p.start("go")
	request := p.event("approval.requested")
	life.waitUp()
	w.kill()
	p = w.client("c")
	p.allow(request)
	equal(t, "answer", p.wait(turn).Get("text").Str, "done")
	equal(t, "runs", w.file("runs"), "ran\n")
	has(t, w.texts(2, "tool")[1], "blocked")
}

func TestTheCountsOfVerifyAndOfStopHooksSurviveACrash(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		args       []string
		hook       string
		code, runs int
	}{
		"verify":     {args: []string{"--verify", "echo ran >>runs; exit 1"}, code: 1, runs: 3},
		"stop hooks": {hook: "echo ran >>runs; echo more >&2; exit 2", code: 3, runs: 4},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, say("1"), say("2"), forever("3"), say("3"), say("4"), say("5"), say("6"), say("7"))
			w.configure("extensions: {max_stop_blocks: 3}\n")
			if c.hook != "" {
				w.own("settings.json", hooks("Stop", c.hook))
			}
			wait := rig.Start(w.Command(append(append([]string{"-p", "--permission-mode", "auto"}, c.args...), "go")...))
			w.rawRequest(3)
			w.kill()
			w.exits(c.code, wait)
			equal(t, "runs", strings.Count(w.file("runs"), "ran"), c.runs)
		})
	}
}

func TestACrashAfterTheLastReplyRepeatsNeitherItsHooksNorTheCheck(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("done"), say("done again"))
	w.own("settings.json", hooks("Stop", "echo ran >>stops"))
	result := w.exits(0, w.crashDuring("--verify", "[ -e checks ] && echo passed >>checks || { "+stuck("checks")+"; }", "go"))
	equal(t, "stdout", result.Stdout, "done again\n")
	has(t, w.texts(2, "user")[1], "was cut off")
	equal(t, "checks, one for each reply", w.file("checks"), "ran\npassed\n")
	equal(t, "stop hooks, one for each reply", w.file("stops"), "ran\nran\n")
}

func TestARepeatedKeyDoesNotRewindTwice(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("one"), say("two"))
	p := w.client("c").open("auto")
	p.wait(p.start("first"))
	p.wait(p.start("second"))
	// The fork fails after it has begun, which leaves the log as a crash would.
	fork := on(obj{"prompt": "/fork " + strings.Repeat("n", 300), "idempotency_key": "k"})
	has(t, p.fails(-32602, "turn/start", fork), "name")
	w.kill()
	has(t, w.client("c").fails(-32002, "turn/start", on(obj{"prompt": "/rewind 1", "idempotency_key": "k"})), "not run again")
	equal(t, "rewinds", len(w.stored("s", "session.rewound")), 0)
}

func TestAFailedShellCommandFailsItsTurnAndLeavesTheOneBeforeToResume(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("true")), say("done"))
	w.luc(3, "-p", "-n", "s", "--max-turns", "1", "go")
	has(t, w.luc(1, "-p", "-r", "s", "--permission-mode", "auto", "/shell echo words; exit 7").Stderr, "exit code 7")
	has(t, w.stored("s", "turn.ended")[1].Get("data.text").Str, "words")
	equal(t, "stdout", w.luc(0, "resume", "s").Stdout, "done\n")
}

func TestAnAttemptThatIsCancelledBeforeAnyTextIsBilled(t *testing.T) {
	t.Parallel()
	thinking := forever("")
	thinking.Thinking = strings.Repeat("hmm ", 100)
	w := newWorld(t, thinking)
	p := w.client("c").open("default")
	turn := p.start("go")
	p.event("message.delta")
	p.call("turn/cancel", on(nil))
	usage := p.wait(turn).Get("usage")
	equal(t, "input and output are counted", usage.Get("input_tokens").Int() > 0 && usage.Get("output_tokens").Int() >= 100, true)
}
