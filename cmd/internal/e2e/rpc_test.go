package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func (w *world) pipeToRPC(input string) string {
	w.t.Helper()
	cmd := w.Command("rpc")
	cmd.Stdin = strings.NewReader(input)
	return w.exits(0, rig.Start(cmd)).Stdout
}

func TestAnEditorRunsApprovesAndCancels(t *testing.T) {
	t.Parallel()
	w := newWorld(t,
		reply{Text: "Editing.", DeltaSize: 2, Calls: []scripted.Call{edit("f", "old", "new"), bash("touch ran")}},
		say("done"), forever("so far"), say("after"))
	w.put("f", "old\n")
	p := w.editor("vim").open("default")
	turn := p.start("change it")

	request := p.event("approval.requested")
	has(t, request.Get("data.preview").Str, "-old\n+new\n")
	equal(t, "before the approval", w.file("f"), "old\n")
	equal(t, "status", p.call("session/get", on(nil)).Get("status").Str, "waiting")
	p.allow(request)
	p.call("approval/answer", obj{"approval_id": p.event("approval.requested").Get("data.approval_id").Str, "decision": "deny", "reason": "not now"})
	ended := p.wait(turn)
	same(t, "the event comes before the answer", field(p.events("turn.ended"), "data"), ended.Raw)
	equal(t, "streamed", strings.Join(field(p.events("message.delta"), "data.text"), ""), "Editing.done")
	same(t, "files", []string{w.file("f"), w.file("ran")}, "new\n", "(none)")
	has(t, w.texts(2, "tool")[1], "denied", "not now")
	same(t, "by", field(p.events("approval.resolved"), "data.by"), "vim", "vim")

	turn = p.start("ramble")
	waiting := p.send("turn/wait", on(obj{"turn_id": turn}))
	p.notice("event", "data.text", "so far")
	equal(t, "cancelled", p.call("turn/cancel", on(nil)).Get("turn_id").Str, turn)
	equal(t, "status", p.response(waiting).Get("result.status").Str, "cancelled")
	equal(t, "nothing left to cancel", p.call("turn/cancel", on(nil)).Get("turn_id").Str, "")
	p.wait(p.start("again"))
	equal(t, "what the user saw is kept", w.texts(4, "assistant")[2], "so far")
	p.wantNoGap(0)
}

func TestAFileThatChangesWhileItsApprovalWaitsIsNotOverwritten(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(edit("f", "old", "the model's")), say("done"))
	w.put("f", "old\n")
	p := w.client("c").open("default")
	turn := p.start("go")
	request := p.event("approval.requested")
	w.put("f", "old\nthe user's\n")
	p.allow(request)
	p.wait(turn)
	equal(t, "file", w.file("f"), "old\nthe user's\n")
	has(t, w.texts(2, "tool")[0], "changed while the approval waited")
}

func TestRPCFramings(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	equal(t, "a line, without its newline", w.pipeToRPC(`{"jsonrpc":"2.0","id":"a","method":"session/list"}`), `{"jsonrpc":"2.0","id":"a","result":{"sessions":[]}}`+"\n")

	frame := func(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }
	pretty := "{\n  \"jsonrpc\": \"2.0\",\r\n  \"id\": 1,\n  \"method\": \"session/list\"\n}"
	equal(t, "headers", w.pipeToRPC(frame(pretty)+strings.ToLower(frame(pretty))), strings.Repeat(frame(`{"jsonrpc":"2.0","id":1,"result":{"sessions":[]}}`), 2))
	has(t, w.pipeToRPC(frame("{\"a\":\"\n\"}")+frame("")+frame(pretty)), "-32700", `"sessions":[]`)
	equal(t, "no input", w.pipeToRPC(""), "")
}

func TestRPCAnswersBadInputAndGoesOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.configure("limits: {message_bytes: 180000}")
	request := func(id, method, params string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, id, method, params)
	}
	input := strings.Join([]string{
		`{"jsonrpc":"2.0","method":"foobar, "params":"bar","baz]`, "", `[]`, `{"jsonrpc":"2.0","method":"nothing"}`,
		request("1", "nope", "{}"),
		request("2", "session/get", "{}"),
		request("3", "session/get", `{"session_id":7}`),
		request("4", "session/get", `{"session_id":"zzz"}`),
		request("5", "initialize", `{"protocol":2}`),
		request("6", "session/create", `{"permission_mode":"yolo"}`),
		request("7", "session/create", `{"cwd":"/no/such/place"}`),
		request("8", "session/list", `{"x":`+strings.Repeat("[", 300)+strings.Repeat("]", 300)+`}`),
		"[" + request("9", "approval/answer", `{"approval_id":"x","decision":"allow"}`) + `,1]`,
		request("10", "session/create", `{"name":"a\u2028b","unknown":true}`),
	}, "\r\n")
	out := w.pipeToRPC(input)
	same(t, "answers", field(lines(out), `[id,error.code,#.error.code]`),
		"[null,-32700]", "[null,-32600]", "[1,-32601]", "[2,-32602]", "[3,-32602]", "[4,-32001]", "[5,-32007]", "[6,-32602]", "[7,-32602]", "[null,-32004]", "[[-32001,-32600]]", "[10]")
	has(t, out, "session_id is required", "session_id must be a string", `a\u2028b`)

	huge := request("1", "session/list", `{"x":"`+strings.Repeat("x", 200_000)+`"}`) + "\n"
	same(t, "through luc rpc", field(lines(w.pipeToRPC(huge+request("2", "session/list", "{}"))), "[id,error.code]"), "[null,-32004]", "[2]")
	batch := lines(w.pipeToRPC("[" + strings.Repeat(request("1", "rpc.discover", "{}")+",", 9) + request("2", "rpc.discover", "{}") + "]"))[0]
	same(t, "a batch's answers are bounded", []string{batch.Get("0.result.openrpc").Str, batch.Get("9.error.code").Raw}, "1.3.2", "-32004")
	p := w.socket()
	p.sendRaw(huge)
	p.call("session/list", nil)
	has(t, p.messages[0].Raw, "-32004", "limits.message_bytes")
}

func TestAPipedScriptGetsEveryAnswer(t *testing.T) {
	t.Parallel()
	answer, release := held("done")
	w := newWorld(t, answer)
	p := w.editor("script").open("auto")
	waiting := p.send("turn/wait", on(obj{"turn_id": p.start("go")}))
	must(t, p.out.Close())
	p.event("message.delta")
	release()
	equal(t, "answer", p.response(waiting).Get("result.text").Str, "done")
}

func TestEveryDiscoveredMethodIsServed(t *testing.T) {
	t.Parallel()
	p := newWorld(t).socket()
	methods := field(p.call("rpc.discover", nil).Get("methods").Array(), "name")
	has(t, strings.Join(methods, " "), "turn/start", "session/attach", "approval/answer")
	for _, method := range methods {
		p.sendRaw(fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"method":%[1]q,"params":[1]}`+"\n", method))
		i := p.find(0, method, func(m gjson.Result) bool { return m.Get("id").Str == method })
		equal(t, method, p.messages[i].Get("error.code").Int(), -32602)
	}
}

func TestAClientThatSendsNoEnvironmentGetsTheDaemons(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("hello"))
	p := w.socket() // this daemon was started on demand, so it has no keys
	has(t, p.fails(-32602, "session/create", nil), "cwd")
	p.call("session/create", obj{"name": "s", "cwd": w.Repo})
	p.fails(-32006, "turn/start", on(obj{"prompt": "hi"}))
	w.luc(0, "daemon", "stop")
	w.luc(0, "daemon", "start")
	p = w.socket()
	equal(t, "answer", p.wait(p.start("hi")).Get("text").Str, "hello")
}
