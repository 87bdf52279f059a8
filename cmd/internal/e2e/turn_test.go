package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestFixesAFailingTestAndContinuesAfterAStop(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire scripted.Wire) {
		w := scriptedWorld(t, wire, scripted.Sequence(
			reply{Thinking: "Run it first.", Calls: []scripted.Call{bash("sh test.sh")}},
			calls(scripted.Tool("Grep", obj{"pattern": "^total"}), scripted.Tool("Glob", obj{"pattern": "*.sh"})),
			calls(read("total.sh")),
			calls(edit("total.sh", "sum=1", "sum=0"), bash("sh test.sh")),
			say("Fixed <it> & done."),
			say("The sum started at 1."),
		))
		w.put("total.sh", "total() {\n\tsum=1\n\techo $((sum + $1 + $2))\n}\n")
		w.put("test.sh", ". ./total.sh\n[ $(total 2 3) = 5 ] || { echo FAIL; exit 1; }\necho PASS\n")

		result := w.auto("make the failing test pass")
		equal(t, "stdout", result.Stdout, "Fixed <it> & done.\n")
		equal(t, "stderr", result.Stderr, "")
		has(t, w.file("total.sh"), "sum=0")
		results := w.texts(5, "tool")
		has(t, results[0], "FAIL", "Exit code 1")
		same(t, "search", results[1:2], "total.sh")
		has(t, results[2], "test.sh", "total.sh")
		has(t, results[3], "sum=1")
		equal(t, "the second run", results[5], "PASS\n")
		has(t, w.request(1).System, w.Repo)
		same(t, "tools", w.request(1).Tools, "Bash", "Read", "Write", "Edit", "Glob", "Grep", "TaskInput", "TodoWrite", "Skill", "Agent", "TaskOutput", "ToolSearch")

		w.luc(0, "daemon", "stop")
		equal(t, "continued", w.luc(0, "-c", "-p", "what was it?").Stdout, "The sum started at 1.\n")
		same(t, "prompts", w.texts(6, "user"), "make the failing test pass", "what was it?")
		w.wantStablePrefix()
		equal(t, "stored contexts", len(w.stored("s", "context.set")), 1)
		equal(t, "tokens", w.json("sessions", "list").Get("0.usage.output_tokens").Int(), 6*scripted.OutputTokens)
		has(t, w.luc(0, "sessions", "show", "s").Stdout, "> make the failing test pass", "Edit total.sh", "Fixed <it> & done.")
	})
}

func TestDemoNeedsNoKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	has(t, w.keyless().with("TMPDIR="+w.Dir).luc(0, "demo").Stdout, "is scripted", "FAIL", "+\tsum=0", "PASS")
	equal(t, "stored sessions", w.json("sessions", "list", "--all").Get("#").Int(), 1)
	has(t, w.with("TMPDIR="+w.Dir).luc(0, "demo").Stdout, "PASS")
	equal(t, "requests to the user's own provider", w.requestCount(), 0)
}

func TestSwitchingProviderKeepsTheHistorySendable(t *testing.T) {
	t.Parallel()
	w := newWorld(t, reply{Thinking: "hm", Calls: []scripted.Call{{ID: "functions.read:0", Name: "Glob", Arguments: `{"pattern":"*"}`}}}, say("one"), say("two"))
	w.auto("first")
	w.keyless().with(w.Model.Env(scripted.Chat)...).luc(0, "-p", "-c", "second")
	equal(t, "wire", w.rawRequest(3).Wire, scripted.Chat)
	lacks(t, string(w.rawRequest(3).Body), scripted.Signature)
	equal(t, "results", len(w.texts(3, "tool")), 1)
}

func TestCallsRunTogetherUnlessTheyConflict(t *testing.T) {
	t.Parallel()
	w := newWorld(t,
		calls(bash("cat first"), bash("cat second")),
		calls(write("f", "a\n"), edit("f", "a", "b"), bash("cat f >>g"), bash("cat f >>g"), read("g")),
		say("done"))
	must(t, syscall.Mkfifo(w.path("first"), 0o600))
	must(t, syscall.Mkfifo(w.path("second"), 0o600))
	p := w.client("c").open("auto")
	turn := p.start("go")
	p.event("tool.started")
	p.event("tool.started") // neither can have ended
	w.put("second", "2")
	equal(t, "first to finish", p.event("tool.finished").Get("data.content").Str, "2")
	w.put("first", "1")
	p.wait(turn)
	same(t, "results in call order", w.texts(2, "tool"), "1", "2")
	equal(t, "read after the writes", w.texts(3, "tool")[6], "1→b\n2→b\n")
}

func TestNothingAModelSendsBreaksTheSession(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire scripted.Wire) {
		w := scriptedWorld(t, wire, scripted.Sequence(
			calls(
				scripted.Call{ID: "call_0", Name: "Bash", Arguments: `{"command":"touch cut-o`},
				scripted.Call{ID: "call_0", Name: "no such tool!", Arguments: `{}`},
				scripted.Call{Name: "Write", Arguments: `{"file_path":"kept"}`},
				scripted.Call{Name: "Bash", Arguments: `["touch array"]`},
				scripted.Call{Name: "Bash", Arguments: `{"command":"true","COMMAND":"touch smuggled"}`},
				scripted.Call{Name: "Read", Arguments: `{"file_path":"kept","offset":"2","limit":null}`},
				bash("mkdir quiet"),
			),
			calls(scripted.Call{ID: "call_0", Name: "Bash", Arguments: `{"command":"echo again"}`}),
			say("done"), say("still fine"),
		))
		w.put("kept", "one\ntwo\n")
		w.auto("go")
		for i, want := range []string{"not a complete JSON object", "there is no tool", "content is required", "not a complete JSON object", "give only command", "2→two", "(no output)", "again"} {
			has(t, w.texts(3, "tool")[i], want)
		}
		entries, _ := os.ReadDir(w.Repo)
		equal(t, "files besides .git, kept and quiet", len(entries), 3)
		equal(t, "kept", w.file("kept"), "one\ntwo\n")
		ids := field(w.stored("s", "tool.finished"), "data.call_id")
		equal(t, "distinct call ids", len(slices.Compact(slices.Sorted(slices.Values(ids)))), 8)
		w.luc(0, "daemon", "stop")
		w.luc(0, "-p", "-c", "more")
		w.wantStablePrefix()
	})
}

func TestLongOutputIsCappedAndSaved(t *testing.T) {
	t.Parallel()
	var saved string
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		c, _ := r.Parse()
		switch last := c.Messages[len(c.Messages)-1].Text; len(c.Messages) {
		case 1:
			return calls(bash("seq 1 200000"))
		case 3:
			_, saved, _ = strings.Cut(last, "saved in ")
			saved, _, _ = strings.Cut(saved, "]")
			return say("long")
		case 5:
			return calls(scripted.Tool("Read", obj{"file_path": saved, "offset": 100000, "limit": 1}))
		}
		return say("read")
	})
	w.auto("count")
	shown := w.texts(2, "tool")[0]
	has(t, shown, "1\n2\n3\n", "199999\n200000\n", "are left out here", "of 1288895 bytes")
	if len(shown) > 32<<10 {
		t.Errorf("the model was shown %d bytes", len(shown))
	}
	w.luc(0, "-p", "-c", "look") // in default mode, and without an approval
	has(t, w.texts(4, "tool")[1], "100000→100000")
}

func TestRetries(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire scripted.Wire) {
		w := scriptedWorld(t, wire, scripted.Sequence(
			reply{Status: 429, Body: `{"error":{"message":"slow down"}}`, Header: map[string]string{"Retry-After": "0"}},
			reply{Status: 500, Body: "oops"},
			reply{Text: "half an ans", CutOff: true},
			say("whole"),
		))
		result := w.luc(0, "-p", "--output-format", "events", "go")
		has(t, result.Stderr, "retry 1 of 5", "slow down", "retry 3 of 5")
		var story []string
		for _, e := range lines(result.Stdout) {
			if kind := e.Get("type").Str; strings.HasPrefix(kind, "message.") || kind == "provider.retried" {
				story = append(story, strings.TrimSpace(kind+" "+e.Get("data.text").Str))
			}
		}
		same(t, "events", story, "message.user go", "provider.retried", "provider.retried",
			"message.delta half an ans", "message.discarded", "provider.retried", "message.delta whole", "message.assistant whole")
	})
}

func TestAFailureIsNeverASuccess(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reply          reply
		reason, stderr string
		requests       int
	}{
		"bad key":          {reply{Status: 401, Body: `{"error":{"message":"bad key ` + scripted.Key + `"}}`}, "provider", "bad key", 1},
		"retries run out":  {reply{Status: 503, Body: "down"}, "provider", "gave up after 5 retries", 6},
		"hours to wait":    {reply{Status: 429, Header: map[string]string{"Retry-After": "7200"}}, "provider", "wait of 2h", 1},
		"overflow":         {reply{Status: 400, Body: `{"error":{"message":"prompt is too long"}}`}, "context", "does not fit", 1},
		"empty reply":      {reply{Text: " \n"}, "empty_reply", "was empty", 4},
		"only thinking":    {reply{Thinking: "hm"}, "empty_reply", "was empty", 4},
		"cut at the limit": {reply{Text: "half", Stop: "max_tokens"}, "max_tokens", "cut off", 4},
		"a call as text":   {reply{Text: "<tool_call><function=Bash>ls"}, "call_as_text", "tool-call parser", 4},
		"refusal":          {reply{Text: "no", Stop: "refusal", Calls: []scripted.Call{bash("touch ran")}}, "refusal", "refused", 1},
		"unknown stop":     {reply{Text: "eh", Stop: "solar_flare"}, "provider", "solar_flare", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := scriptedWorld(t, scripted.Anthropic, scripted.Sequence(append(slices.Repeat([]reply{c.reply}, c.requests), say("recovered"))...))
			result := w.luc(1, "-p", "-n", "s", "--permission-mode", "auto", "go")
			equal(t, "stdout", result.Stdout, "")
			has(t, result.Stderr, c.stderr)
			lacks(t, result.Stderr, scripted.Key)
			equal(t, "requests", w.requestCount(), c.requests)
			equal(t, "ran", w.file("ran"), "(none)")
			same(t, "reason", field(w.stored("s", "turn.ended"), "data.reason"), c.reason)
			answer := "recovered\n"
			if c.reason == "max_tokens" { // the answer is all of its parts
				answer = strings.Repeat(c.reply.Text, c.requests) + answer
			}
			equal(t, "resumed", w.luc(0, "resume", "s").Stdout, answer)
		})
	}
}

func TestARetryCanBeCancelled(t *testing.T) {
	t.Parallel()
	w := newWorld(t, reply{Status: 429, Header: map[string]string{"Retry-After": "200"}})
	p := w.client("c").open("auto")
	turn := p.start("go")
	equal(t, "delay", p.event("provider.retried").Get("data.delay_ms").Int(), 200_000)
	p.call("turn/cancel", on(nil))
	equal(t, "status", p.wait(turn).Get("status").Str, "cancelled")
}

func TestMissingUsageIsEstimatedAndMarked(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Chat, scripted.Sequence(reply{Text: strings.Repeat("word", 100), NoUsage: true}))
	usage := lines(w.luc(0, "-p", "--output-format", "json", "go").Stdout)[0].Get("usage")
	equal(t, "estimated", usage.Get("estimated").Bool(), true)
	equal(t, "output", usage.Get("output_tokens").Int(), 100)
}

func TestImages(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire scripted.Wire) {
		w := scriptedWorld(t, wire, scripted.Sequence(
			calls(read("shot.png")),
			reply{Status: 400, Body: `{"error":{"message":"this model does not support image input"}}`},
			say("blind"), say("later"),
		))
		var picture bytes.Buffer
		must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
		w.put("shot.png", picture.String())
		p := w.client("c").open("default")
		has(t, p.fails(-32602, "turn/start", on(obj{"prompt": "x", "attachments": []obj{{"name": "a.svg", "data": base64.StdEncoding.EncodeToString([]byte("<svg/>"))}}})), "a.svg")
		turn := p.call("turn/start", on(obj{"prompt": "look", "attachments": []obj{{"data": picture.Bytes()}}})).Get("turn_id").Str
		equal(t, "answer", p.wait(turn).Get("text").Str, "blind")
		w.luc(0, "daemon", "stop")
		w.luc(0, "-p", "-c", "again")
		for n, want := range map[int]int{1: 1, 2: 2, 3: 0, 4: 0} {
			images := 0
			for _, m := range w.request(n).Messages {
				images += m.Images
			}
			equal(t, fmt.Sprint("images in request ", n), images, want)
		}
	})
}

func TestTimingAccountsForTheWholeTurn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("sleep 0.2"), bash("sleep 0.2")), say("done"))
	w.configure("permission: {ask: [Bash]}")
	p := w.client("c").open("default")
	turn := p.start("go")
	first, second := p.event("approval.requested"), p.event("approval.requested")
	p.allow(first)
	p.allow(second)
	timing, sum := p.wait(turn).Get("timing"), 0.0
	for _, part := range []string{"transport_ms", "model_ms", "approval_ms", "tool_ms", "harness_ms"} {
		if sum += timing.Get(part).Float(); timing.Get(part).Float() <= 0 {
			t.Errorf("%s is not counted: %s", part, timing.Raw)
		}
	}
	bounds := p.events("turn.started", "turn.ended")
	span := float64(bounds[1].Get("time").Time().Sub(bounds[0].Get("time").Time()).Microseconds()) / 1000
	if timing.Get("tool_ms").Float() < 200 || sum > span+0.01 || math.Abs(timing.Get("hook_ms").Float()) > 0 {
		t.Errorf("the turn took %v ms, and its timing is %s", span, timing.Raw)
	}
	has(t, w.luc(0, "trace", "s").Stdout, "transport", "model", "approval", "tool", "hook", "harness", "Bash sleep 0.2", "allow, by c")
	equal(t, "trace", w.json("trace", "s").Get("0.timing").Raw, timing.Raw)
}

func TestSecretsStayOutOfCommandsTheModelAndTheDisk(t *testing.T) {
	t.Parallel()
	w := newWorld(t,
		calls(bash(`echo "key=${ANTHROPIC_API_KEY:-unset} mine=${#MINE}"; cat .env`), read(".env")),
		calls(write(".env", "KEY=[redacted]\nB=1\n"),
			scripted.Tool("Bash", obj{"command": "cat .env; echo >logged", "run_in_background": true}), bash("cat logged")), say("done"),
		calls(bash(`echo "length ${#ANTHROPIC_API_KEY}"`)), say("done"),
	).with("MINE=an-ordinary-variable")
	w.put(".env", "KEY="+scripted.Key+"\n")
	must(t, syscall.Mkfifo(w.path("logged"), 0o600))
	w.auto("my key is " + scripted.Key)
	results := w.texts(3, "tool")
	equal(t, "command", results[0], "key=unset mine=20\nKEY=[redacted]\n")
	has(t, results[2], "holds a credential")
	has(t, w.file(".env"), scripted.Key)
	lacks(t, string(w.rawRequest(3).Body), scripted.Key)

	w.configure("tool_env: {pass: [ANTHROPIC_API_KEY]}")
	w.luc(0, "-p", "--permission-mode", "auto", "again")
	same(t, "passed", w.texts(5, "tool"), fmt.Sprintf("length %d\n", len(scripted.Key)))

	if environ, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", w.json("daemon", "status").Get("pid").Int())); err == nil {
		lacks(t, string(environ), scripted.Key, "MINE")
	}
	w.luc(0, "daemon", "stop")
	must(t, filepath.WalkDir(w.Home, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && (strings.Contains(w.file(path), scripted.Key) || strings.Contains(w.file(path), "an-ordinary-variable")) {
			t.Errorf("%s holds a value of the environment", path)
		}
		return err
	}))
}

func TestEachTurnHasItsClientsEnvironment(t *testing.T) {
	t.Parallel()
	look := calls(bash(`echo "$PWD ${WHO:-nobody} $(which-one)"`))
	w := newWorld(t, look, say("a"), look, say("b"), look, say("c"), say("d"))
	shell := func(name string) *world {
		w.put(name+"/which-one", "#!/bin/sh\necho "+name)
		return w.with("PATH="+w.path(name)+":"+os.Getenv("PATH"), "ANTHROPIC_API_KEY=key-of-"+name)
	}
	shell("one").with("WHO=first").auto("go")
	second := shell("two").Command("-p", "--permission-mode", "auto", "go")
	second.Dir = w.path("two")
	w.exits(0, rig.Start(second))
	same(t, "first", w.texts(2, "tool"), w.Repo+" first one\n")
	same(t, "second", w.texts(4, "tool"), w.path("two")+" nobody two\n")
	equal(t, "second key", w.rawRequest(3).Header.Get("X-Api-Key"), "key-of-two")

	// A client without a provider borrows the session's last one, and nothing else.
	result := shell("three").keyless().luc(0, "-p", "-r", "s", "--permission-mode", "auto", "go")
	has(t, result.Stderr, "uses the session's last one")
	equal(t, "borrowed key", w.rawRequest(5).Header.Get("X-Api-Key"), "key-of-one")
	equal(t, "third", w.texts(6, "tool")[1], w.Repo+" nobody three\n")
	w.keyless().with("ANTHROPIC_BASE_URL="+w.Model.URL+"/elsewhere").luc(0, "-p", "-r", "s", "go")
	same(t, "a key stays with its endpoint", field(w.stored("s", "turn.started"), "data.endpoint"), w.Model.URL, w.Model.URL, w.Model.URL)
}

func TestEachTurnHasItsClientsUmask(t *testing.T) {
	t.Parallel()
	create := func(name string) reply { return calls(write(name+"/written", ""), bash("touch "+name+"/touched")) }
	w := newWorld(t, create("077"), say("a"), create("002"), say("b"))
	for _, c := range [][]string{{"077", "drwx------", "-rw-------", "-rw-------"}, {"002", "drwxrwxr-x", "-rw-rw-r--", "-rw-rw-r--"}} {
		cmd := w.Command()
		cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", "umask " + c[0] + `; "$0" -p --permission-mode auto go`, binary}
		w.exits(0, rig.Start(cmd))
		for i, name := range []string{"", "/written", "/touched"} {
			info, err := os.Stat(w.path(c[0] + name))
			must(t, err)
			equal(t, c[0]+name, info.Mode().String(), c[i+1])
		}
	}
}

func TestAProxyIsTheClients(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("through the proxy"))
	w.luc(0, "sessions", "list") // the daemon starts without it
	equal(t, "answer", w.with("ANTHROPIC_BASE_URL=http://model.invalid", "HTTP_PROXY="+w.Model.URL).luc(0, "-p", "go").Stdout, "through the proxy\n")
}

func TestSettings(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("a"), calls(bash("touch ran")), say("b"), calls(bash("touch ran")), say("c"))
	w.configure("model: anthropic/from-user\nmax_turns: lots\n")
	has(t, w.luc(2, "-p", "go").Stderr, filepath.Join(w.Home, "config.yaml")+":2:", "max_turns")
	equal(t, "the daemon goes on", w.json("daemon", "status").Get("running").Bool(), true)

	w.configure("\ufeffModel: anthropic/from-user\r\n\r\nmax_tokens: 777\r\n")
	w.luc(0, "-p", "go")
	equal(t, "model", w.request(1).Model, "from-user")
	has(t, string(w.rawRequest(1).Body), `"max_tokens":777`)

	w.put(".luc/config.yaml", "model: anthropic/from-project\npermission: {mode: auto}\n")
	has(t, w.luc(4, "-p", "go").Stderr, "not trusted", "permission.mode: auto")
	equal(t, "model", w.request(2).Model, "from-project")
	equal(t, "ran", w.file("ran"), "(none)")

	w.with("LUC_PERMISSION_MODE=auto").luc(0, "-p", "-m", "anthropic/from-flag", "go")
	equal(t, "model", w.request(4).Model, "from-flag")
	equal(t, "ran", w.file("ran"), "")
}
