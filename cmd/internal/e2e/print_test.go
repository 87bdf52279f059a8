package e2e

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestUsageErrorsExit2AndLeaveNoSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for want, args := range map[string][]string{
		"prompt is empty":        {"-p", " "},
		"unknown flag":           {"-p", "--nope", "x"},
		"use one of: text":       {"-p", "--output-format", "xml", "x"},
		"use one of: plan":       {"-p", "--permission-mode", "yolo", "x"},
		"whole number":           {"-p", "--max-turns", "0", "x"},
		"positive duration":      {"-p", "--timeout", "soon", "x"},
		"no session to continue": {"-p", "-c", "x"},
		"no session \"zzz\"":     {"-p", "-r", "zzz", "x"},
		"-r needs":               {"-p", "-r", "", "x"},
		"give one":               {"-p", "-c", "-r", "a", "x"},
		"--detach needs":         {"-p", "--detach", "--no-daemon", "x"},
		"luc -p":                 {},
		`did you mean "demo"`:    {"dmeo"},
		"no command \"frob\"":    {"sessions", "frob"},
		"usage: luc tail":        {"tail"},
		`did you mean "list"`:    {"sessions", "lst"},
		"mean --permission-mode": {"--permission-mod", "auto"},
	} {
		result := w.luc(2, args...)
		has(t, result.Stderr, want)
		equal(t, "stdout", result.Stdout, "")
	}
	has(t, w.keyless().luc(2, "-p", "x").Stderr, "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL")
	equal(t, "sessions", w.json("sessions", "list").Raw, "[]\n")
	equal(t, "requests", w.requestCount(), 0)
}

func TestStandardInput(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply { return say("ok") })
	piped := func(code int, stdin io.Reader, args ...string) rig.Result {
		cmd := w.Command(append([]string{"-p"}, args...)...)
		cmd.Stdin = stdin
		return w.exits(code, rig.Start(cmd))
	}
	piped(0, strings.NewReader("/help @file\n"))
	same(t, "only stdin", w.texts(1, "user"), "/help @file\n")
	piped(0, strings.NewReader("\ufeffthe log"), "explain", "this")
	same(t, "both", w.texts(2, "user"), "explain this\n\nthe log")
	piped(0, nil, "cancel")
	same(t, "a prompt that is also a command's name", w.texts(3, "user"), "cancel")
	has(t, piped(2, strings.NewReader(strings.Repeat("x", 33<<20))).Stderr, "32 MiB")

	silent, open, err := os.Pipe()
	must(t, err)
	defer open.Close()
	has(t, piped(0, silent, "go").Stderr, "standard input was silent")
}

func TestASlowPipeIsWaitedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("ok"))
	cmd := w.Command("-p", "why?")
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	_, _ = io.WriteString(stdin, "compiling\n")
	_, err = stderr.Read(make([]byte, 100)) // it says that it is still waiting
	must(t, err)
	_, _ = io.WriteString(stdin, "error\n")
	must(t, stdin.Close())
	must(t, cmd.Wait())
	same(t, "prompt", w.texts(1, "user"), "why?\n\ncompiling\nerror\n")
}

func TestSessionAndPromptFlags(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Chat, func(*scripted.Request) reply { return say("ok") })
	w.luc(0, "-p", "-n", "first", "-m", "org/chosen", "-s", "Be brief.", "--append-system-prompt", "In French.", "a")
	equal(t, "system", w.request(1).System, "Be brief.\n\nIn French.")
	w.luc(0, "-p", "--append-system-prompt", "Extra.", "b")
	has(t, w.request(2).System, "You are luc", "Extra.")

	w.luc(0, "-p", "-r", "first", "c")
	same(t, "by name", w.texts(3, "user"), "a", "c")
	equal(t, "a session keeps the model that it was made with", w.request(3).Model, "org/chosen")
	lacks(t, w.request(3).System, "French")

	w.put("sub/file", "")
	fromBelow := w.Command("-p", "-c", "d")
	fromBelow.Dir = w.path("sub")
	w.exits(0, rig.Start(fromBelow))
	same(t, "the workspace's most recently used", w.texts(4, "user"), "a", "c", "d")
	elsewhere := w.Command("-p", "-c", "e")
	elsewhere.Dir = w.Home
	w.exits(2, rig.Start(elsewhere))

	w.luc(0, "sessions", "fork", "first", "--at", "1", "-n", "first")
	equal(t, "a name that two have", w.json("sessions", "show", "first").Get("origin").Str, "fork")
	w.luc(0, "sessions", "rm", "first")
	ids := field(w.json("sessions", "list").Array(), "id")
	w.luc(0, "-p", "-r", ids[1][:30], "f")
	same(t, "by prefix", w.texts(5, "user"), "b", "f")
	has(t, w.luc(2, "-p", "-r", ids[1][:2], "g").Stderr, "fits several")
}

func TestOutputFormats(t *testing.T) {
	t.Parallel()
	answer := "esc \x1b[2J " + strings.Repeat("long ", 100_000)
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		if c, _ := r.Parse(); len(c.Messages) == 1 {
			return reply{Text: "Looking.", Calls: []scripted.Call{read("f")}}
		}
		return reply{Text: answer, DeltaSize: 1000}
	})
	w.put("f", "content")

	out := w.luc(0, "-p", "--output-format", "json", "go").Stdout
	lacks(t, out, "\x1b")
	records := lines(out)
	same(t, "json", field(records, "[type,subtype,is_error,num_turns,total_cost_usd,permission_denials,usage.input_tokens,usage.cache_read_input_tokens]"), `["result","success",false,2,null,[],200,60]`)
	equal(t, "result", records[0].Get("result").Str == answer, true)
	equal(t, "session", records[0].Get("session_id").Str, w.json("sessions", "list").Get("0.id").Str)

	result := w.luc(0, "-p", "--output-format", "stream-json", "--verbose", "go")
	has(t, result.Stderr, "Read f")
	records = lines(result.Stdout)
	same(t, "stream-json", field(records, "type"), "system", "assistant", "user", "assistant", "result")
	same(t, "init", field(records[:1], "[subtype,cwd,model,permissionMode,tools.0]"), `["init","`+w.Repo+`","anthropic/scripted-model","default","Bash"]`)
	same(t, "call", field(records[1:2], "message.content.#.type"), `["text","tool_use"]`)
	equal(t, "pairing", records[2].Get("message.content.0.tool_use_id").Str, records[1].Get("message.content.1.id").Str)

	var stored []string
	var streamed string
	for _, e := range lines(w.luc(0, "-p", "--output-format", "events", "go").Stdout) {
		if e.Get("seq").Exists() {
			stored = append(stored, e.Get("type").Str)
		} else if e.Get("type").Str == "message.delta" {
			streamed += e.Get("data.text").Str
		}
	}
	same(t, "events", stored, "session.created", "turn.started", "message.user", "context.set", "message.assistant", "tool.started", "tool.finished", "message.assistant", "turn.ended")
	equal(t, "deltas", streamed == "Looking."+answer, true)

	records = lines(w.keyless().luc(2, "-p", "--output-format", "json", "go").Stdout)
	same(t, "a failure is one record too", field(records, "[type,subtype,is_error]"), `["result","error_during_execution",true]`)
}

func TestLimitsExit3(t *testing.T) {
	t.Parallel()
	t.Run("turns", func(t *testing.T) {
		w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply { return calls(bash("true")) })
		result := w.luc(3, "-p", "--permission-mode", "auto", "--max-turns", "12", "--output-format", "json", "go")
		same(t, "record", field(lines(result.Stdout), "[subtype,is_error,num_turns]"), `["error_max_turns",true,12]`)
		equal(t, "requests", w.requestCount(), 12)
	})
	t.Run("the same failure", func(t *testing.T) {
		w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply { return calls(bash("false"), read("missing")) })
		has(t, w.luc(3, "-p", "--permission-mode", "auto", "go").Stderr, "failed in the same way 8 times")
		equal(t, "requests", w.requestCount(), 8)
	})
	t.Run("time", func(t *testing.T) {
		w := newWorld(t, forever("thinking"))
		w.luc(0, "daemon", "start")
		result := w.luc(3, "-p", "--timeout", "0.5", "go")
		has(t, result.Stderr, "time limit of 500ms")
		equal(t, "stdout", result.Stdout, "")
	})
	t.Run("time in the queue", func(t *testing.T) {
		w := newWorld(t, forever("busy"))
		p := w.client("c").open("auto")
		p.start("first")
		w.luc(3, "-p", "-r", "s", "--timeout", "200ms", "second")
		eventually(t, "the queued prompt to be dropped", func() bool { return p.call("session/get", on(nil)).Get("queued").Int() == 0 })
		equal(t, "the other turn", p.call("session/get", on(nil)).Get("status").Str, "running")
	})
}

func TestUnapprovedCallsExit4(t *testing.T) {
	t.Parallel()
	ask := scripted.Tool("AskUserQuestion", obj{"questions": []obj{{"question": "Which?"}}})
	w := newWorld(t, calls(read("in"), read("../outside"), read("link"), bash("touch ran"), ask), say("could not"))
	w.put("in", "fine")
	w.put("../outside", "private")
	must(t, os.Symlink("../outside", w.path("link")))
	result := w.luc(4, "-p", "--output-format", "json", "go")
	equal(t, "denials", lines(result.Stdout)[0].Get("permission_denials.#").Int(), 4)
	has(t, result.Stderr, "Bash touch ran", "Read ../outside", "Which?")
	has(t, w.texts(2, "tool")[0], "fine")
	lacks(t, string(w.rawRequest(2).Body), "private")
	equal(t, "ran", w.file("ran"), "(none)")

	has(t, result.Stderr, "--approvals wait") // no rule answers a question
}

func TestTheAdviceAfterExit4AllowsJustThoseCalls(t *testing.T) {
	t.Parallel()
	wanted := calls(bash(`touch "it's here" && touch *`), bash("mkdir -p d && touch d/f"), write("a, b", "x"), bash("rm -f d/f"))
	w := newWorld(t, wanted, say("could not"), wanted, calls(bash("touch other")), say("did"))
	_, advice, _ := strings.Cut(w.luc(4, "-p", "go", "--allowedTools", "Bash(mkdir:*)", "Bash(rm:*)", "--disallowedTools=Glob", "Bash(rm -f d/f)").Stderr, "\n  luc ")
	cmd := w.Command()
	cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", binary + " " + advice}
	equal(t, "stdout", w.exits(4, rig.Start(cmd)).Stdout, "did\n")
	same(t, "files", []string{w.file("it's here"), w.file("a, b"), w.file("d/f"), w.file("other")}, "", "x", "", "(none)")
	equal(t, "prompt", w.texts(1, "user")[0], "go")
}

func TestASignalStopsTheTurnAndItsProcesses(t *testing.T) {
	t.Parallel()
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 130, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, calls(bash("touch one"), bash("echo so far; "+tree+"; wait"), bash("touch three")), say("next"))
			life := w.lifeline()
			cmd := w.Command("-p", "-n", "s", "--permission-mode", "auto", "--output-format", "json", "go")
			wait := rig.Start(cmd)
			life.waitUp()
			must(t, cmd.Process.Signal(signal))
			if result := w.exits(code, wait); code == 130 {
				same(t, "record", field(lines(result.Stdout), "[is_error,stop_reason]"), `[true,"cancelled"]`)
			}
			life.waitGone()
			w.luc(130, "wait", "s")
			same(t, "results", field(w.stored("s", "tool.finished"), "data.status"), "ok", "cancelled", "cancelled")
			equal(t, "three", w.file("three"), "(none)")
			w.luc(0, "-p", "-c", "go on")
			has(t, w.texts(2, "tool")[1], "so far")
			equal(t, "requests", w.requestCount(), 2)
		})
	}
}

func TestPrintOnABusySessionWaitsForItsOwnTurn(t *testing.T) {
	t.Parallel()
	first, release := held("first answer")
	w := newWorld(t, first, say("second answer"))
	p := w.client("c").open("auto")
	p.start("one")
	wait := rig.Start(w.Command("-p", "-r", "s", "two"))
	p.event("input.queued")
	release()
	equal(t, "stdout", w.exits(0, wait).Stdout, "second answer\n")
}

func TestNoDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("touch ran")), say("done"))
	cmd := w.with("HOME").Command("-p", "-n", "s", "--no-daemon", "--approvals", "wait", "go")
	wait := rig.Start(cmd)
	w.rawRequest(1)
	equal(t, "the socket's owner", int(w.json("daemon", "status").Get("pid").Int()), cmd.Process.Pid)
	has(t, w.luc(2, "-p", "--no-daemon", "x").Stderr, "already running")
	p := w.socket().attach()
	p.allow(p.event("approval.requested"))
	result := w.exits(0, wait)
	equal(t, "stdout", result.Stdout, "done\n")
	has(t, result.Stderr, "luc approve ")
	equal(t, "running", w.json("daemon", "status").Get("running").Bool(), false)
	equal(t, "stored", len(w.stored("s", "turn.ended")), 1)
}
