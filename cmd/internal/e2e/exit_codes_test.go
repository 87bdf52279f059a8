package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestAFailedWriteToStdoutFailsEveryCommand(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply { return say("ok") })
	w.auto("go")
	const initialize = `echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}}' | `
	for _, command := range []string{
		"luc tail s --until-idle", "luc tail s", "luc tail s --json", "luc wait s", "luc trace s", "luc sessions show s", "luc sessions list",
		"luc sessions export s", "luc sessions export s --format markdown", "luc send s go", "luc -p go", "luc -p --output-format events go",
		"luc daemon status", "luc daemon start", "luc daemon logs", "luc memory list", "luc trust", "luc --help", "luc --version", "luc completion bash",
		strings.Replace(initialize, `"protocolVersion":1`, "", 1) + "luc rpc", initialize + "luc acp", "luc daemon stop",
	} {
		// Stdout is open only for reading, since macOS has no /dev/full.
		t.Log(command)
		result := w.exits(1, rig.Start(w.program("sh", "-c", command+" 1</dev/null")))
		has(t, result.Stderr, "cannot write to standard output")
	}
}

func TestRemovingGoesOnPastABadName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("ok"))
	w.auto("go")
	result := w.luc(2, "sessions", "rm", "nobody", "s")
	has(t, result.Stderr, "nobody")
	has(t, result.Stdout, "deleted")
	equal(t, "sessions", w.json("sessions", "list").Raw, "[]\n")
}

func TestRPCFailsOnInputThatCannotBeRead(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	cmd := w.program("sh", "-c", "luc rpc <.")
	has(t, w.exits(1, rig.Start(cmd)).Stderr, "standard input")
}

func TestWaitingIncludesSubagentsAndTheTurnThatTheyWake(t *testing.T) {
	report, release := held("REPORT")
	w := castWorld(t, cast{
		"lead": {
			calls(agent("child", obj{"run_in_background": true}), scripted.Tool("Bash", obj{"command": "sleep 600", "run_in_background": true})),
			say("STARTED"), say("FINAL"),
		},
		"child": {report},
	})
	p := w.editor("editor").open("auto")
	equal(t, "first turn", p.wait(p.start("lead")).Get("text").Str, "STARTED")
	connections := func() int64 { return w.json("daemon", "status").Get("clients").Int() }
	before := connections()
	waiting := rig.Start(w.Command("wait", "s"))
	tailing := rig.Start(w.Command("tail", "s", "--until-idle"))
	eventually(t, "both to follow the session", func() bool { return connections() >= before+5 })
	release()
	equal(t, "answer", w.exits(0, waiting).Stdout, "FINAL\n")
	has(t, w.exits(0, tailing).Stdout, "STARTED", "FINAL")
}

func TestWaitingFailsForWorkThatWasLost(t *testing.T) {
	w := castWorld(t, cast{
		"lead":   {calls(agent("child", obj{"run_in_background": true})), say("STARTED")},
		"child":  {forever("working")},
		"refuse": {{Text: "no", Stop: "refusal"}},
	})
	w.luc(1, "-p", "-n", "failed", "refuse")
	w.luc(1, "tail", "failed", "--until-idle")

	p := w.editor("editor").open("auto")
	p.wait(p.start("lead"))
	w.told("child", "child")
	w.kill()
	has(t, w.luc(1, "wait", "s").Stderr, "before the subagent")
	w.luc(1, "tail", "s", "--until-idle")
}

func TestLongNumbersKeepTheirDigits(t *testing.T) {
	t.Parallel()
	const digits = "9007199254740993"
	call := scripted.Call{Name: "Read", Arguments: `{"file_path":".env","offset":` + digits + `}`}
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		c, _ := r.Parse()
		switch {
		case firstPrompt(c) == "answer":
			return say(`{"id":` + digits + `}`)
		case len(c.Messages) == 1:
			return calls(call)
		}
		return say("done")
	})
	for _, format := range []string{"json", "stream-json", "events"} {
		out := w.luc(4, "-p", "-n", format, "--output-format", format, "go").Stdout
		has(t, out, `"offset":`+digits)
		lacks(t, out, "9007199254740992")
	}
	has(t, w.luc(0, "sessions", "show", "json", "--json").Stdout, `"offset":`+digits)
	has(t, w.luc(0, "sessions", "export", "json").Stdout, `"offset":`+digits)
	w.put("schema.json", `{"type":"object"}`)
	answer := w.luc(0, "-p", "--output-schema", "schema.json", "--output-format", "json", "answer").Stdout
	equal(t, "structured output", gjson.Get(answer, "structured_output.id").Raw, digits)

	p := w.editor("editor").open("default")
	p.start("go")
	equal(t, "over luc rpc", p.event("approval.requested").Get("data.input.offset").Raw, digits)
	has(t, w.luc(0, "approvals").Stdout, digits)
	e := w.ide(nil).create()
	e.prompt("go")
	has(t, e.permission().Raw, `"offset":`+digits)
	w.terminal(80, 24, "open", "s").shows("offset: " + digits)
}
