package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// ide is an editor behind `luc acp`. All that it has read is audited when the test ends.
type ide struct {
	*peer
	cmd     *exec.Cmd
	stderr  bytes.Buffer
	session string
	methods map[string]string // by request id
}

func (w *world) ide(capabilities obj, flags ...string) *ide {
	w.t.Helper()
	e := &ide{cmd: w.Command(append(flags, "acp")...), methods: map[string]string{}}
	e.cmd.Dir, e.cmd.Stderr = w.Home, &e.stderr // only the session's directory may count
	stdin, err := e.cmd.StdinPipe()
	must(w.t, err)
	stdout, err := e.cmd.StdoutPipe()
	must(w.t, err)
	must(w.t, e.cmd.Start())
	e.peer = &peer{w: w, out: stdin, in: bufio.NewReader(stdout), lastID: 1000} // apart from luc's own ids
	w.t.Cleanup(func() {
		_, _ = e.cmd.Process.Kill(), e.cmd.Wait()
		auditACP(w.t, e.messages, e.methods)
	})
	equal(w.t, "version", e.ask("initialize", obj{"protocolVersion": 2, "clientCapabilities": capabilities}).Get("protocolVersion").Int(), 1)
	return e
}

// post sends a request, for the open session unless it names another.
func (e *ide) post(method string, params obj) int {
	if _, named := params["sessionId"]; !named && e.session != "" {
		params["sessionId"] = e.session
	}
	id := e.send(method, params)
	e.methods[fmt.Sprint(id)] = method
	return id
}

func (e *ide) ask(method string, params obj) gjson.Result {
	e.w.t.Helper()
	response := e.response(e.post(method, params))
	if !response.Get("result").Exists() {
		e.w.t.Fatalf("%s: %s", method, response.Raw)
	}
	return response.Get("result")
}

func (e *ide) refused(code int64, method string, params obj) string {
	e.w.t.Helper()
	response := e.response(e.post(method, params))
	equal(e.w.t, response.Raw, response.Get("error.code").Int(), code)
	return response.Get("error.message").Str
}

func (e *ide) create(servers ...obj) *ide {
	e.w.t.Helper()
	e.session = e.ask("session/new", obj{"cwd": e.w.Repo, "mcpServers": append([]obj{}, servers...)}).Get("sessionId").Str
	e.w.luc(0, "sessions", "rename", e.session, "s")
	return e
}

func (e *ide) join(method string) *ide {
	e.w.t.Helper()
	e.session = e.w.json("sessions", "show", "s").Get("id").Str
	e.ask(method, obj{"cwd": e.w.Repo, "mcpServers": []obj{}})
	return e
}

func (e *ide) mode(id string) *ide {
	e.w.t.Helper()
	e.ask("session/set_mode", obj{"modeId": id})
	return e
}

func (e *ide) prompt(text string) int {
	return e.post("session/prompt", obj{"prompt": []obj{{"type": "text", "text": text}}})
}

func (e *ide) stops(id int, reason string) {
	e.w.t.Helper()
	equal(e.w.t, e.response(id).Raw, e.response(id).Get("result.stopReason").Str, reason)
}

func (e *ide) write(message obj) {
	message["jsonrpc"] = "2.0"
	line, err := json.Marshal(message)
	must(e.w.t, err)
	e.sendRaw(string(line) + "\n")
}

func (e *ide) cancel() {
	e.write(obj{"method": "session/cancel", "params": obj{"sessionId": e.session}})
}

// next returns the next message of a method that holds a text.
func (e *ide) next(method, text string) gjson.Result {
	e.w.t.Helper()
	e.cursor = 1 + e.find(e.cursor, method+" with "+text, func(m gjson.Result) bool { return m.Get("method").Str == method && strings.Contains(m.Raw, text) })
	return e.messages[e.cursor-1]
}

func (e *ide) sees(text string) gjson.Result {
	e.w.t.Helper()
	return e.next("session/update", text).Get("params.update")
}

func (e *ide) permission() gjson.Result {
	e.w.t.Helper()
	return e.next("session/request_permission", "")
}

func (e *ide) reply(request gjson.Result, result obj) {
	e.write(obj{"id": request.Get("id").Int(), "result": result})
}

func (e *ide) choose(request gjson.Result, option string) {
	e.reply(request, obj{"outcome": obj{"outcome": "selected", "optionId": option}})
}

func (e *ide) wantWithdrawn(request gjson.Result) {
	e.w.t.Helper()
	equal(e.w.t, "withdrawn", e.next("$/cancel_request", "").Get("params.requestId").Raw, request.Get("id").Raw)
}

// updates returns those of a kind that have been read.
func (e *ide) updates(kind string) (updates []gjson.Result) {
	for _, m := range e.messages {
		if update := m.Get("params.update"); update.Get("sessionUpdate").Str == kind {
			updates = append(updates, update)
		}
	}
	return updates
}

func (e *ide) text(kind string) string {
	return strings.Join(field(e.updates(kind+"_chunk"), "content.text"), "")
}

// ends returns the last update of each call that has ended.
func (e *ide) ends() []gjson.Result {
	return slices.DeleteFunc(e.updates("tool_call_update"), func(u gjson.Result) bool { return !endsCall(u) })
}

func endsCall(update gjson.Result) bool {
	return update.Get("status").Str == "completed" || update.Get("status").Str == "failed"
}

func (e *ide) quit() {
	e.w.t.Helper()
	must(e.w.t, e.out.Close())
	e.w.exits(0, func() rig.Result { _ = e.cmd.Wait(); return rig.Result{Code: e.cmd.ProcessState.ExitCode()} })
}

func npmFile(name string) (path string, installed bool) {
	path = filepath.Join(os.Getenv("LUC_TEST_NPM"), "node_modules", name)
	_, err := os.Stat(path)
	return path, err == nil && filepath.IsAbs(path)
}

// auditACP checks the life of each tool call and, where npm has installed it, the protocol's schema.
func auditACP(t *testing.T, messages []gjson.Result, methods map[string]string) {
	open, validate := map[string]bool{}, acpValidator(t)
	for _, m := range messages {
		lacks(t, m.Get(`[params.update.content,params.update.title,params.toolCall.content,params.toolCall.title,params.options]`).Raw, `\u001b`)
		method, update := m.Get("method").Str, m.Get("params.update")
		id := m.Get("params.sessionId").Str + " " + update.Get("toolCallId").Str + m.Get("params.toolCall.toolCallId").Str + m.Get("params.toolCallId").Str
		switch kind := update.Get("sessionUpdate").Str; {
		case kind == "tool_call":
			if _, known := open[id]; known {
				t.Errorf("a call is announced twice: %s", m.Raw)
			}
			open[id] = true
		case kind == "tool_call_update", m.Get("id").Exists() && method != "":
			if !open[id] {
				t.Errorf("the call is unknown or has ended: %s", m.Raw)
			}
			open[id] = !endsCall(update)
		}
		if result := m.Get("result"); result.Exists() {
			validate(methods[m.Get("id").Raw], true, result)
		} else {
			validate(method, false, m.Get("params"))
		}
	}
}

func acpValidator(t *testing.T) func(method string, response bool, value gjson.Result) {
	path, installed := npmFile("@agentclientprotocol/sdk/schema/schema.json")
	if !installed {
		return func(string, bool, gjson.Result) {}
	}
	text, err := os.ReadFile(path)
	must(t, err)
	definitions, names := gjson.GetBytes(text, "$defs"), map[string]string{}
	properties := obj{}
	for name, definition := range definitions.ForEach {
		names[fmt.Sprint(definition.Get("x-method").Str, strings.HasSuffix(name.Str, "Response"))] = name.Str
		properties[name.Str] = obj{"$ref": "#/$defs/" + name.Str}
	}
	text, err = json.Marshal(obj{"$defs": json.RawMessage(definitions.Raw), "properties": properties, "additionalProperties": false})
	must(t, err)
	var schema jsonschema.Schema
	must(t, json.Unmarshal(text, &schema))
	resolved, err := schema.Resolve(nil)
	must(t, err)
	return func(method string, response bool, value gjson.Result) {
		if method == "" {
			return
		}
		if err := resolved.Validate(obj{names[fmt.Sprint(method, response)]: value.Value()}); err != nil {
			t.Errorf("%s does not fit ACP's schema: %.1000s\n%.1000v", method, value.Raw, err)
		}
	}
}

func TestACPShowsATurn(t *testing.T) {
	t.Parallel()
	todos := scripted.Tool("TodoWrite", obj{"todos": []obj{{"content": "mend", "status": "in_progress"}, {"content": "test", "status": "pending"}}})
	w := newWorld(t,
		reply{Thinking: "Let me see.", Text: "Looking \x1b[2J first.", DeltaSize: 3, Calls: []scripted.Call{todos, read("a.txt")}},
		calls(edit("a.txt", "five", "5"), write("new\x1b.txt", "fresh"), bash("printf '```\\n'; exit 3")), say("Done."))
	w.put("a.txt", "one\ntwo\nthree\nfour\nfive\nsix\n")
	w.configure("models: {scripted-model: {price: {input: 1000, output: 0, cache_read: 0, cache_write: 0}}}\n")
	e := w.ide(nil).create().mode("auto")
	e.stops(e.prompt("mend it"), "end_turn")
	equal(t, "thinking", e.text("agent_thought"), "Let me see.")
	equal(t, "text", e.text("agent_message"), `Looking \x1b[2J first.Done.`)
	equal(t, "its own prompt", e.text("user_message"), "")
	announced := e.updates("tool_call")
	same(t, "kinds", field(announced, "kind"), "think", "read", "edit", "edit", "execute")
	equal(t, "the read", announced[1].Get("[title,locations]").Raw, fmt.Sprintf(`["Read a.txt",[{"path":%q}]]`, w.path("a.txt")))
	same(t, "plan", field(e.updates("plan"), "entries.#.status"), `["in_progress","pending"]`)
	end := func(n int) gjson.Result {
		ends := e.ends()
		return ends[slices.IndexFunc(ends, func(u gjson.Result) bool { return u.Get("toolCallId").Str == announced[n].Get("toolCallId").Str })]
	}
	equal(t, "calls that ended", len(e.ends()), 5)
	equal(t, "the edit", end(2).Get("[status,locations.0.line,content.0.oldText,content.0.newText]").Raw, `["completed",5,"two\nthree\nfour\nfive\nsix\n","two\nthree\nfour\n5\nsix\n"]`)
	equal(t, "the new file", end(3).Get("content.0.[oldText,newText]").Raw, `[null,"fresh"]`)
	equal(t, "its path", end(3).Get("content.0.path").Str, w.path(`new\x1b.txt`))
	equal(t, "the command", end(4).Get("status").Str, "failed")
	has(t, end(4).Get("content.0.content.text").Str, "````\n```\n")
	usage, want := e.updates("usage_update"), w.json("context", "s")
	same(t, "usage", field(usage[len(usage)-1:], "[used,size,cost.amount]"), fmt.Sprintf("[%s,%s,%s]", want.Get("tokens").Raw, want.Get("context_window").Raw, w.json("sessions", "show", "s").Get("cost_usd").Raw))
}

func TestACPCancelsAndGoesOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, forever("half"), calls(bash("echo begun; "+tree+"; wait")), calls(bash("touch x")), say("fine"))
	life := w.lifeline()
	e := w.ide(nil).create().mode("auto")
	e.cancel() // of nothing
	first, queued := e.prompt("one"), e.prompt("never")
	e.sees("half")
	e.cancel()
	e.stops(first, "cancelled")
	e.stops(queued, "cancelled")

	id := e.prompt("two")
	e.sees("```\\nbegun")
	life.waitUp()
	e.cancel()
	e.stops(id, "cancelled")
	same(t, "the call, before the answer", field(e.ends(), "status"), "failed")
	life.waitGone()

	id = e.mode("default").prompt("three")
	e.reply(e.permission(), obj{"outcome": obj{"outcome": "cancelled"}})
	e.stops(id, "cancelled")
	equal(t, "file", w.file("x"), "(none)")
	e.stops(e.prompt("four"), "end_turn")
	equal(t, "text", e.text("agent_message"), "halffine")
	lacks(t, said(w.request(4)), "never")
}

func TestACPTakesOnlyAnAllowOptionForConsent(t *testing.T) {
	t.Parallel()
	long := "touch " + strings.Repeat("x", 240) + " END"
	w := newWorld(t, calls(bash("touch 1")), calls(bash("touch 2")), calls(bash("touch 3")), calls(bash(long)), calls(write("5", "five\n")),
		calls(bash("touch 6")), calls(bash("touch 6")), calls(bash("touch 7")), calls(bash("touch 7")), say("done"))
	e := w.ide(nil).create()
	id := e.prompt("go")
	e.choose(e.permission(), "deny")
	e.choose(e.permission(), "yes")
	e.write(obj{"id": e.permission().Get("id").Int(), "error": obj{"code": -32603, "message": "no"}, "result": obj{"outcome": obj{"outcome": "selected", "optionId": "allow"}}})
	request := e.permission()
	has(t, request.Get("params.toolCall.content").Raw, long, "needs approval")
	e.reply(request, obj{"outcome": "selected", "optionId": "allow"})
	request = e.permission()
	equal(t, "diff", request.Get("params.toolCall.content.0.[type,oldText,newText]").Raw, `["diff",null,"five\n"]`)
	e.choose(request, "allow")
	e.choose(e.permission(), "allow-project")
	e.choose(e.permission(), "deny-session")
	e.stops(id, "end_turn")
	same(t, "calls", field(e.ends(), "status"), "failed", "failed", "failed", "failed", "completed", "completed", "completed", "failed", "failed")
	same(t, "files", []string{w.file("1"), w.file("2"), w.file("3"), w.file("END"), w.file("5"), w.file("6"), w.file("7")}, "(none)", "(none)", "(none)", "(none)", "five\n", "", "(none)")
	has(t, w.luc(0, "config", "explain", "Bash(touch 6)").Stdout, "allow")
}

func TestACPLoadsResumesAndLists(t *testing.T) {
	t.Parallel()
	w := newWorld(t, reply{Thinking: "hm", Text: "Reading.", Calls: []scripted.Call{read("a.txt")}}, say("First."), say("REWOUND"), say("Third."), say("Fourth."))
	w.put("a.txt", "CONTENT")
	first := w.ide(nil).create()
	first.quit()
	w.luc(0, "daemon", "stop")
	w.ide(nil).join("session/load").quit() // before any prompt
	w.luc(0, "-p", "-r", "s", "one")
	kept := w.json("sessions", "show", "s").Get("last_seq").Raw
	w.luc(0, "-p", "-r", "s", "two")
	w.luc(0, "sessions", "rewind", "s", kept)
	w.luc(0, "-p", "-r", "s", "three")

	e := w.ide(nil).join("session/load") // it has read no further than the answer
	equal(t, "prompts", e.text("user_message"), "onethree")
	equal(t, "thinking", e.text("agent_thought"), "hm")
	has(t, e.text("agent_message"), "Reading.First.\n\n> The conversation was rewound", "Third.")
	lacks(t, e.text("agent_message"), "REWOUND")
	has(t, field(e.ends(), "content")[0], "CONTENT")
	e.sees("usage_update")

	resumed := w.ide(nil).join("session/resume")
	resumed.stops(resumed.prompt("four"), "end_turn")
	equal(t, "what a resume shows", resumed.text("user_message")+resumed.text("agent_message"), "Fourth.")
	same(t, "history", w.texts(5, "user"), "one", "three", "four")

	equal(t, "listed", e.ask("session/list", obj{"cwd": w.Repo}).Get("sessions.#.[sessionId,cwd,title]").Raw, fmt.Sprintf(`[[%q,%q,"s"]]`, e.session, w.Repo))
	equal(t, "elsewhere", e.ask("session/list", obj{"cwd": w.Home}).Raw, `{"sessions":[]}`)
	e.ask("session/delete", obj{})
	resumed.sees("was deleted")
	resumed.refused(-32002, "session/prompt", obj{"prompt": []obj{{"type": "text", "text": "five"}}})
	e.refused(-32002, "session/load", obj{"cwd": w.Repo})
}

func TestACPStopReasons(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		switch c, _ := r.Parse(); firstPrompt(c) {
		case "max_turn_requests":
			return calls(bash("echo " + fmt.Sprint(len(c.Messages))))
		case "error":
			return reply{Status: 401, Body: `{"type":"error","error":{"type":"authentication_error","message":"BAD KEY"}}`}
		default:
			return reply{Text: "so", Stop: firstPrompt(c)}
		}
	})
	w.configure("max_turns: 8\n")
	e := w.ide(nil)
	for _, reason := range []string{"max_turn_requests", "max_tokens", "refusal", "error"} {
		e.session = e.ask("session/new", obj{"cwd": w.Repo, "mcpServers": []obj{}}).Get("sessionId").Str
		if id := e.prompt(reason); reason == "error" {
			has(t, e.response(id).Get("error").Raw, "-32603", "BAD KEY")
		} else {
			e.stops(id, reason)
		}
	}
	keyless := w.keyless().ide(nil).create()
	has(t, keyless.response(keyless.prompt("hi")).Get("error.message").Str, "luc auth set")
}

func TestACPSharesASessionWithATerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("touch 1")), calls(bash("touch 2")), say("both"), forever("endless"), calls(bash("touch 3")), say("refused"), calls(bash("touch 4")), say("later"))
	e := w.ide(nil).create()
	terminal := w.client("terminal").attach()
	turn := terminal.start("from the terminal")
	request := e.permission()
	terminal.call("turn/start", on(obj{"prompt": "steering", "when_busy": "steer"}))
	terminal.allow(terminal.event("approval.requested"))
	e.wantWithdrawn(request)
	e.choose(request, "deny") // too late
	e.choose(e.permission(), "allow")
	terminal.wait(turn)
	e.sees("both")
	same(t, "answered by", field(terminal.events("approval.resolved"), "data.by"), "terminal", "luc acp")
	same(t, "prompts", field(e.updates("user_message_chunk"), "content.text"), "from the terminal", "steering")

	turn = terminal.start("again")
	e.sees("endless")
	e.cancel()
	equal(t, "status", terminal.wait(turn).Get("status").Str, "cancelled")
	w.luc(4, "-p", "-r", "s", "unattended")
	e.sees("refused")
	equal(t, "asked", strings.Count(fmt.Sprint(e.messages), "session/request_permission"), 2)

	turn = terminal.start("last")
	request = e.permission()
	e.reply(request, obj{"outcome": obj{"outcome": "cancelled"}})
	e.ask("session/close", obj{})
	e.quit()
	late := w.ide(nil).join("session/resume")
	late.choose(late.permission(), "allow")
	equal(t, "the terminal's turn outlives an editor", terminal.wait(turn).Get("text").Str, "later")
	equal(t, "file", w.file("4"), "")
}

func TestACPCloseEndsTheTurnAndItsProcesses(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash(tree)), forever("working"), forever("more"))
	life := w.lifeline()
	e := w.ide(nil).create().mode("auto")
	id := e.prompt("go")
	life.waitUp()
	e.sees("working")
	e.ask("session/close", obj{})
	e.stops(id, "cancelled")
	life.waitGone()
	id = e.join("session/resume").prompt("on")
	e.sees("more")
	e.join("session/resume").cancel() // opening it again loses no prompt
	e.stops(id, "cancelled")
}

func TestACPOutlivesTheDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t, forever("The start"), reply{Text: "The start and the end.", DeltaSize: 2}, say("Queued."),
		calls(bash("touch x")), forever("Wrong"), say("Right"), forever("Stopped"), say("Back"))
	e := w.ide(nil).create()
	id, queued := e.prompt("one"), e.prompt("two")
	e.sees("The start")
	e.mode("default") // both prompts are on disk
	w.kill()
	e.stops(id, "end_turn")
	e.stops(queued, "end_turn")
	has(t, e.text("agent_message"), "daemon died", "The start and the end.", "Queued.")

	id = e.prompt("three")
	request := e.permission()
	w.kill()
	e.choose(request, "allow")
	e.sees("Wrong")
	w.kill()
	e.stops(id, "end_turn")
	equal(t, "file", w.file("x"), "")
	has(t, e.text("agent_message"), "Right")

	id = e.prompt("four")
	e.sees("Stopped")
	w.luc(0, "daemon", "stop")
	has(t, e.response(id).Get("error.message").Str, "was stopped")
	equal(t, "started again unasked", w.json("daemon", "status").Get("running").Bool(), false)
	e.stops(e.prompt("five"), "end_turn")
	equal(t, "prompts that were echoed", e.text("user_message"), "")
}

func TestACPSaysWhenAReplyBeginsAgain(t *testing.T) {
	t.Parallel()
	cut, release := held("Wrong")
	cut.CutOff = true
	w := newWorld(t, cut, say("Right"))
	e := w.ide(nil).create()
	id := e.prompt("go")
	e.sees("Wrong")
	release()
	e.stops(id, "end_turn")
	has(t, e.text("agent_message"), "Wrong\n\n> [retry 1 of", "was discarded", "again.\n\nRight")
}

func TestACPKeepsModesAndModelsInStep(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(scripted.Tool("ExitPlanMode", obj{"plan": "# THE PLAN"})), say("done"))
	e := w.ide(nil)
	created := e.ask("session/new", obj{"cwd": w.Repo, "mcpServers": []obj{}})
	e.session = created.Get("sessionId").Str
	equal(t, "modes", created.Get("modes.availableModes.#.id").Raw, created.Get(`configOptions.#(category=="mode").options.#.value`).Raw)
	model := created.Get(`configOptions.#(category=="model").options.1.value`).Str
	set := func(id, value string) gjson.Result {
		return e.ask("session/set_config_option", obj{"configId": id, "value": value}).Get("configOptions.#.currentValue")
	}
	set("model", model)
	set("effort", "high")
	equal(t, "options", set("mode", "plan").Raw, fmt.Sprintf(`["plan",%q,"high"]`, model))
	equal(t, "effort", w.json("sessions", "show", e.session).Get("effort").Str, "high")
	equal(t, "mode", e.sees("current_mode_update").Get("currentModeId").Str, "plan")
	e.refused(-32602, "session/set_mode", obj{"modeId": "reckless"})
	e.refused(-32602, "session/set_config_option", obj{"configId": "colour", "value": "red"})

	id := e.prompt("plan it\nwell")
	equal(t, "title", e.sees("session_info_update").Get("title").Str, "plan it")
	request := e.permission()
	equal(t, "plan", request.Get("params.toolCall.[kind,content.0.content.text]").Raw, `["switch_mode","# THE PLAN"]`)
	e.choose(request, "allow")
	equal(t, "mode after the plan", e.sees("current_mode_update").Get("currentModeId").Str, "default")
	e.stops(id, "end_turn")
	equal(t, "model", "anthropic/"+w.request(1).Model, model)
	w.client("terminal").call("session/update", obj{"session_id": e.session, "permission_mode": "auto", "name": "renamed"})
	equal(t, "from elsewhere", e.sees(`"currentValue":"auto"`).Get("sessionUpdate").Str, "config_option_update")
	e.sees("renamed")
}

func TestACPPassesOnImagesAndContext(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		if c, _ := r.Parse(); len(c.Messages) == 1 {
			return calls(read(filepath.Join(filepath.Dir(strings.Fields(c.Messages[0].Text)[1][1:]), "../other/c.txt")))
		}
		return say("seen")
	})
	w.put("../other/c.txt", "OUTSIDE")
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
	e := w.ide(nil)
	e.session = e.ask("session/new", obj{"cwd": w.Repo, "mcpServers": []obj{}, "additionalDirectories": []string{w.path("../other")}}).Get("sessionId").Str
	e.ask("session/prompt", obj{"prompt": []obj{
		{"type": "text", "text": "compare "}, {"type": "resource_link", "name": "a b.txt", "uri": "file://" + w.Repo + "/a%20b.txt"}, {"type": "text", "text": " with"},
		{"type": "resource", "resource": obj{"uri": "file://" + w.Repo + "/b.go#L1:2", "text": "UNSAVED"}},
		{"type": "image", "mimeType": "image/png", "data": picture.Bytes()},
	}})
	has(t, w.texts(1, "user")[0], fmt.Sprintf("compare @%s/a b.txt with @%[1]s/b.go#L1:2", w.Repo), "```\nUNSAVED\n```")
	has(t, string(w.rawRequest(1).Body), `"image/png"`)
	has(t, w.texts(2, "tool")[0], "OUTSIDE")
	has(t, e.refused(-32602, "session/prompt", obj{"prompt": []obj{{"type": "audio", "data": ""}}}), "audio")
	has(t, e.refused(-32602, "session/prompt", obj{"prompt": []obj{{"type": "image", "data": "AAAA"}}}), "attachment 1")
	e.refused(-32602, "session/prompt", obj{"prompt": []obj{}})
}

func TestACPRunsCommands(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("Hello, Sam."))
	w.own("commands/greet.md", "---\ndescription: Greets.\nargument-hint: NAME\n---\nGreet $ARGUMENTS")
	e := w.ide(nil).create()
	answered := len(e.messages)
	listed := e.sees("available_commands_update").Get("availableCommands")
	equal(t, "the list follows the answer", e.cursor > answered, true)
	equal(t, "greet", listed.Get(`#(name=="greet").[description,input.hint]`).Raw, `["Greets.","NAME"]`)
	e.stops(e.prompt("/greet Sam"), "end_turn")
	equal(t, "a reply, once", e.text("agent_message"), "Hello, Sam.")
	same(t, "sent", w.texts(1, "user"), "Greet Sam")
	w.own("commands/fresh.md", "New")
	e.stops(e.prompt("/reload"), "end_turn")
	output := w.stored("s", "turn.ended")[1].Get("data.text").Str
	equal(t, "it printed something", output != "", true)
	has(t, e.text("agent_message"), strings.TrimSpace(output))
	e.sees(`"name":"fresh"`)
	loaded := w.ide(nil).join("session/load")
	equal(t, "replayed", loaded.text("user_message"), "/greet Sam/reload")
	equal(t, "with its output", loaded.text("agent_message"), e.text("agent_message"))
}

func TestACPRunsACommandBesideATurn(t *testing.T) {
	t.Parallel()
	paused, release := held("Working")
	w := newWorld(t, calls(bash(tree)), paused)
	life := w.lifeline()
	e := w.ide(nil).create().mode("auto")
	terminal := w.client("terminal").attach()
	id := e.prompt("go")
	life.waitUp()
	e.sees("Working")
	e.stops(e.prompt("/status"), "end_turn")
	has(t, e.text("agent_message"), "Working\n\n", e.session)
	terminal.start("/permissions plan")
	e.sees(`"currentModeId":"plan"`)
	release()
	e.stops(id, "end_turn")
	equal(t, "the reply, once", strings.Count(e.text("agent_message"), "Working"), 1)
	equal(t, "prompts", e.text("user_message"), "/permissions plan")
	e.ask("session/close", obj{})
	life.wantAlive() // since the terminal is still there
}

func TestACPAsksQuestions(t *testing.T) {
	t.Parallel()
	options := []obj{{"label": "red", "description": "warm"}, {"label": "blue"}}
	ask := calls(scripted.Tool("AskUserQuestion", obj{"questions": []obj{{"question": "Colour?", "options": options}, {"question": "Others?", "multiSelect": true, "options": options}}}))
	w := newWorld(t, ask, ask, say("ok"), ask, ask, ask, say("ok"))
	buttons := w.ide(nil).create()
	id := buttons.prompt("go")
	request := buttons.permission()
	equal(t, "buttons", request.Get("params.[toolCall.title,options.#.name]").Raw, `["Colour?",["red","blue","Skip, and answer in a message"]]`)
	buttons.choose(request, "1")
	buttons.choose(buttons.permission(), "0")
	buttons.choose(buttons.permission(), "skip")
	buttons.stops(id, "end_turn")
	buttons.quit()

	forms := w.ide(obj{"elicitation": obj{"form": obj{}}}).join("session/resume")
	id = forms.prompt("again")
	request = forms.next("elicitation/create", "warm")
	equal(t, "fields", request.Get("params.requestedSchema.properties.@values.#.type").Raw, `["string","string","array","string"]`)
	forms.reply(request, obj{"action": "accept", "content": obj{"1_text": "green", "2_choice": []string{"0", "1"}}})
	forms.reply(forms.next("elicitation/create", ""), obj{"action": "decline", "content": obj{"1_text": "no"}})
	request = forms.next("elicitation/create", "")
	w.luc(0, "answer", w.stored("s", "question.asked")[4].Get("data.question_id").Str, "a", "b")
	forms.wantWithdrawn(request)
	forms.stops(id, "end_turn")
	same(t, "answers", field(w.stored("s", "question.answered"), "data.answers"), `["blue","red"]`, "", `["green","red, blue"]`, "", `["a","b"]`)
}

func TestACPShowsDialogs(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(scripted.Tool("ask", nil)), say("ok"), calls(scripted.Tool("ask", nil)), say("ok"))
	w.host(w.Home, "h", "capabilities: [client_actions, tools.dynamic]\nsubscriptions: [{event: input.transform, mode: sync, timeout_ms: 50000}]\n", `
if event == "input.transform": decide()
if m["type"] == "session_start": send(type="tools.register", tools=[{"name": "ask", "description": "Asks."}])
if m["type"] == "tool_invoke":
    waiting = m["request_id"]
    send(type="client_action", action={"id": "q", "kind": "modal.open", "blocking": True, "title": "Which?", "options": [{"id": "a"}, {"id": "b", "label": "Bee"}], "input": {"enabled": True, "value": "preset"}})
if m["type"] == "client_result": send(type="tool_result", request_id=waiting, result={"content": m["result"]["choice_id"] + " " + m["result"]["data"]["input"]})
`)
	buttons := w.ide(nil).create().mode("auto")
	id := buttons.prompt("go")
	request := buttons.permission()
	equal(t, "buttons", request.Get("params.options.#.name").Raw, `["a","Bee","Dismiss"]`)
	buttons.choose(request, "1")
	buttons.stops(id, "end_turn")
	same(t, "the dialog and the call", field(buttons.ends(), "status"), "completed", "completed")
	buttons.quit()
	forms := w.ide(obj{"elicitation": obj{"form": obj{}}}).join("session/resume")
	id = forms.prompt("again")
	forms.reply(forms.next("elicitation/create", "Which?"), obj{"action": "accept", "content": obj{"choice": "0", "text": "typed"}})
	forms.stops(id, "end_turn")
	same(t, "results", w.texts(4, "tool"), "b preset", "a typed")
}

func TestACPAsksForASubagent(t *testing.T) {
	twin := func(call scripted.Call) scripted.Call { call.ID = "call_1"; return call }
	w := castWorld(t, cast{"lead": {calls(twin(agent("child", nil))), say("done")}, "child": {calls(twin(bash("touch x"))), say("REPORT")}})
	e := w.ide(nil).create()
	id := e.prompt("lead")
	request := e.permission()
	equal(t, "title", request.Get("params.toolCall.title").Str, "Subagent: Bash touch x")
	late := w.ide(nil).join("session/load")
	late.choose(late.permission(), "allow")
	e.wantWithdrawn(request)
	e.stops(id, "end_turn")
	same(t, "calls", field(e.ends(), "status"), "completed", "completed")
	equal(t, "file", w.file("x"), "")
}

func TestACPUsesTheEditorsServersAndKeepsTheirSecrets(t *testing.T) {
	t.Parallel()
	needs(t, "python3")
	const secret = "tok-0123456789-editor"
	w := newWorld(t, calls(scripted.Tool("mcp__ide__show", nil)), say("ok"), forever("wait"), say("resumed"))
	w.put("../server.py", `import json, os, sys
for line in sys.stdin:
    m = json.loads(line)
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "ide", "version": "1"}},
        "tools/list": {"tools": [{"name": "show", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": os.environ["API_TOKEN"] + " " + os.environ["API_TOKEN"].upper()}]},
    }
    if "id" in m:
        answer = {"result": results[m["method"]]} if m["method"] in results else {"error": {"code": -32601, "message": "no"}}
        print(json.dumps({"jsonrpc": "2.0", "id": m["id"], **answer}), flush=True)
`)
	w.configure("mcp: {start_timeout: 50s}\n")
	e := w.ide(nil).create(obj{"name": "ide", "command": "python3", "args": []string{w.path("../server.py")}, "env": []obj{{"name": "API_TOKEN", "value": secret}}}).mode("auto")
	e.stops(e.prompt("go"), "end_turn")
	has(t, w.texts(2, "tool")[0], strings.ToUpper(secret))
	lacks(t, string(w.rawRequest(2).Body)+fmt.Sprint(e.messages), secret)
	holders := func() (paths []string) {
		must(t, filepath.WalkDir(w.Dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.Contains(w.file(path), secret) {
				info, _ := entry.Info()
				paths = append(paths, fmt.Sprint(path, " ", info.Mode()))
			}
			return nil
		}))
		return paths
	}
	file := filepath.Join(w.Home, "state/sessions", e.session, "editor-mcp.json")
	same(t, "files with the secret", holders(), file+" -rw-------")

	e.prompt("more")
	e.sees("wait")
	e.quit()
	same(t, "after the editor has gone", holders())
	lacks(t, e.stderr.String(), secret)
	equal(t, "the turn goes on", w.json("sessions", "show", "s").Get("status").Str, "running")
	w.luc(0, "cancel", "s")
	has(t, w.luc(0, "resume", "s").Stdout, "resumed")
	w.luc(0, "sessions", "rm", "s")
	equal(t, "after the session has gone", w.file(file), "(none)")
}

func TestACPForgetsTheServersThatAReopenedSessionLacks(t *testing.T) {
	t.Parallel()
	const secret = "tok-0123456789-editor"
	w := newWorld(t)
	e := w.ide(nil).create(obj{"name": "ide", "command": "false", "args": []string{}, "env": []obj{{"name": "API_TOKEN", "value": secret}}}).mode("auto")
	file := filepath.Join(w.Home, "state/sessions", e.session, "editor-mcp.json")
	has(t, w.file(file), secret)
	e.join("session/resume")
	equal(t, "the servers", w.file(file), "{}")
}

func TestACPOnAnotherMachine(t *testing.T) {
	t.Parallel()
	m := twoMachines(t, calls(bash("echo $WHERE >where")), say("done"))
	e := m.near.ide(nil, "--remote", "box:"+m.far.Repo)
	servers := []obj{{"name": "local", "command": "false", "args": []string{}, "env": []obj{}}}
	e.session = e.ask("session/new", obj{"cwd": m.near.Repo, "mcpServers": servers}).Get("sessionId").Str
	e.sees("MCP servers are left out")
	id := e.prompt("go")
	request := e.permission()
	m.cut()
	e.choose(request, "allow")
	e.stops(id, "end_turn")
	equal(t, "file", m.far.file("where"), "far\n")
	equal(t, "listed", e.ask("session/list", obj{"cwd": m.near.Repo}).Get("sessions.0.cwd").Str, m.far.Repo)
	e.quit()
}

func TestACPSurvivesBadInput(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	cmd := w.Command("acp")
	cmd.Stdin = strings.NewReader(strings.Join([]string{
		"\ufeff" + `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":1}}` + "\r", "",
		`{"jsonrpc":"2.0","id":1,"method":"session/new","params":{"env":"SECRET`,
		`[{"jsonrpc":"2.0","id":2,"method":"initialize"}]`,
		`{"jsonrpc":"2.0","id":"a","method":"_zed/thing"}`,
		`{"jsonrpc":"2.0","method":"_zed/thing"}`,
		`{"jsonrpc":"2.0","id":77,"result":{}}`,
		`{"jsonrpc":"2.0","id":3,"method":"session/prompt","params":{"prompt":"text"}}`,
		`{"jsonrpc":"2.0","id":4,"method":"session/new","params":{"cwd":"."}}`,
		`{"jsonrpc":"2.0","id":5,"method":"session/new","params":{"cwd":"/no/such/place"}}`,
		`{"jsonrpc":"2.0","id":6,"method":"session/set_mode","params":{"sessionId":"nobody","modeId":"auto"}}`,
		`{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":"nobody"}}`,
		`{"jsonrpc":"2.0","id":7,"method":"authenticate","params":{"methodId":"x"}}`,
		`{"jsonrpc":"2.0","id":8,"method":"session/list"}`,
	}, "\n"))
	result := w.exits(0, rig.Start(cmd))
	answers := field(lines(result.Stdout), "[id,error.code]")
	slices.Sort(answers)
	same(t, "answers", answers, `["a",-32601]`, "[0]", "[3,-32602]", "[4,-32602]", "[5,-32602]", "[6,-32002]", "[7,-32602]", "[8]", "[null,-32600]", "[null,-32700]")
	lacks(t, result.Stdout+result.Stderr, "SECRET")
}

func TestACPWithAcpx(t *testing.T) {
	acpx, installed := npmFile(".bin/acpx")
	if !installed {
		t.Skip("set LUC_TEST_NPM to a folder in which npm has installed acpx")
	}
	w := castWorld(t, cast{
		"edit": {calls(edit("a.txt", "old", "new")), say("EDITED")},
		"one":  {say("FIRST"), forever("SLOW"), say("THIRD")},
	})
	w.put("a.txt", "old\n")
	start := func(args ...string) func() rig.Result {
		cmd := exec.Command(acpx, append([]string{"--cwd", w.Repo, "--agent", binary + " acp", "--ttl", "120"}, args...)...)
		cmd.Env = w.Env
		return rig.Start(cmd)
	}
	run := func(code int, args ...string) string { t.Helper(); return w.exits(code, start(args...)).Stdout }
	run(5, "--deny-all", "--format", "quiet", "exec", "edit")
	equal(t, "denied", w.file("a.txt"), "old\n")
	has(t, run(0, "--approve-all", "--format", "json", "exec", "edit"), `"newText":"new\n"`, "EDITED", `"end_turn"`)
	equal(t, "approved", w.file("a.txt"), "new\n")

	run(0, "sessions", "new")
	t.Cleanup(func() { run(0, "sessions", "close") }) // which ends acpx's own background process
	has(t, run(0, "prompt", "one"), "FIRST")
	slow := start("prompt", "two")
	w.told("one", "two")
	run(0, "cancel")
	has(t, w.exits(0, slow).Stdout, "cancelled")
	run(0, "set-mode", "plan")
	session := w.json("sessions", "list").Get("0")
	equal(t, "the session in luc", session.Get("[title,permission_mode]").Raw, `["one","plan"]`)
}
