package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func streamFlags(more ...string) []string {
	return append([]string{"--output-format", "stream-json", "--verbose", "--input-format", "stream-json"}, more...)
}

// streamPeer is a program that speaks stream-json with luc, without an SDK.
type streamPeer struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	frames chan gjson.Result
}

func (w *world) streamPeer(flags ...string) *streamPeer {
	w.t.Helper()
	cmd := w.Command(streamFlags(flags...)...)
	stdin, err := cmd.StdinPipe()
	must(w.t, err)
	stdout, err := cmd.StdoutPipe()
	must(w.t, err)
	must(w.t, cmd.Start())
	p := &streamPeer{t: w.t, cmd: cmd, stdin: stdin, frames: make(chan gjson.Result, 1000)}
	go func() {
		defer close(p.frames)
		lines := bufio.NewScanner(stdout)
		lines.Buffer(nil, 1<<20)
		for lines.Scan() {
			p.frames <- gjson.Parse(lines.Text())
		}
	}()
	w.t.Cleanup(p.kill)
	return p
}

func (p *streamPeer) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

func (p *streamPeer) send(frame obj) {
	p.t.Helper()
	must(p.t, json.NewEncoder(p.stdin).Encode(frame))
}

func userFrame(text string) obj {
	return obj{"type": "user", "message": obj{"role": "user", "content": text}}
}

// next skips to the next frame of a type.
func (p *streamPeer) next(frameType string) gjson.Result {
	p.t.Helper()
	for {
		frame := receive(p.t, p.frames, "a frame of the type "+frameType)
		if !frame.Exists() {
			p.t.Fatalf("luc has ended before a frame of the type %s", frameType)
		}
		if frame.Get("type").Str == frameType {
			return frame
		}
	}
}

func (p *streamPeer) turn(prompt string) gjson.Result {
	p.t.Helper()
	p.send(userFrame(prompt))
	return p.next("result")
}

func (p *streamPeer) control(request obj) gjson.Result {
	p.t.Helper()
	p.send(obj{"type": "control_request", "request_id": "1", "request": request})
	return p.next("control_response").Get("response")
}

func (p *streamPeer) answer(request gjson.Result, response obj) {
	p.t.Helper()
	success := obj{"subtype": "success", "request_id": request.Get("request_id").Str, "response": response}
	p.send(obj{"type": "control_response", "response": success})
}

// finish ends the input, and returns the frames that are left.
func (p *streamPeer) finish(code int) (rest []gjson.Result) {
	p.t.Helper()
	must(p.t, p.stdin.Close())
	for frame := receive(p.t, p.frames, "luc to end"); frame.Exists(); frame = receive(p.t, p.frames, "luc to end") {
		rest = append(rest, frame)
	}
	_ = p.cmd.Wait()
	equal(p.t, "the exit code", p.cmd.ProcessState.ExitCode(), code)
	return rest
}

func ofType(records []gjson.Result, recordType string) []gjson.Result {
	return slices.DeleteFunc(slices.Clone(records), func(r gjson.Result) bool { return r.Get("type").Str != recordType })
}

const writeNote = `call Write {"file_path":"note.txt","content":"hello"}`

func TestATerminalJoinsAProgramsSession(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	p := w.streamPeer("-n", "s", "--permission-prompt-tool=stdio")
	p.send(userFrame(writeNote))
	asked := p.next("control_request")
	equal(t, "the tool", asked.Get("request.tool_name").Str, "Write")
	w.luc(0, "approve", w.stored("s", "approval.requested")[0].Get("data.approval_id").Str)
	equal(t, "the withdrawn request", p.next("control_cancel_request").Get("request_id").Str, asked.Get("request_id").Str)
	has(t, p.next("result").Get("result").Str, "ok:")

	// The terminal's own turn is neither shown to the program nor put to its callback.
	w.luc(4, "-p", "-r", "s", `call Bash {"command":"touch other.txt"}`)
	p.send(userFrame("say mine"))
	rest := p.finish(0)
	same(t, "results", field(ofType(rest, "result"), "result"), "mine")
	equal(t, "requests", len(ofType(rest, "control_request")), 0)
}

func TestAProgramAnswersAnApprovalAfterACrash(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	p := w.streamPeer("--permission-prompt-tool=stdio")
	p.control(obj{"subtype": "initialize", "hooks": obj{"PostToolUse": []obj{{"hookCallbackIds": []string{"after"}}}}})
	p.send(userFrame(writeNote))
	asked := p.next("control_request")
	w.kill()
	p.answer(asked, obj{"behavior": "allow", "updatedPermissions": asked.Get("request.permission_suggestions").Value()})
	hook := p.next("control_request")
	equal(t, "the callback", hook.Get("request.callback_id").Str, "after")
	p.answer(hook, obj{})
	has(t, p.next("result").Get("result").Str, "ok:")
	equal(t, "the file", w.file("note.txt"), "hello")

	p.send(userFrame(strings.Replace(writeNote, "hello", "again", 1)))
	equal(t, "the request after a remembered answer", p.next("control_request").Get("request.subtype").Str, "hook_callback")
}

func TestHostedCallsRunTogetherAndAreCancelled(t *testing.T) {
	t.Parallel()
	wait := scripted.Tool("Wait", obj{})
	w := newWorld(t, calls(wait, wait))
	ctx := t.Context()
	client, err := sdk.Dial(ctx, w.Options())
	must(t, err)
	defer client.Close()
	_, err = sdk.Call(ctx, client, api.SessionCreate, api.CreateParams{Name: "s"})
	must(t, err)
	running := make(chan context.Context, 2)
	tool := sdk.Tool{Run: func(ctx context.Context, _ api.HostRequest) (api.HostAnswer, error) {
		running <- ctx
		<-ctx.Done()
		return api.HostAnswer{}, ctx.Err()
	}}
	tool.ToolSpec = api.ToolSpec{Name: "Wait", Description: "Waits.", InputSchema: json.RawMessage(`{"type":"object"}`)}
	tool.ReadOnly = true
	must(t, client.Host(ctx, "s", sdk.Host{Name: "test", Tools: []sdk.Tool{tool}}))
	w.luc(0, "send", "s", "--allowed-tools", "Wait", "go")
	first := receive(t, running, "the first call")
	second := receive(t, running, "the second call")
	w.luc(0, "cancel", "s")
	receive(t, first.Done(), "the first call's end")
	receive(t, second.Done(), "the second call's end")
}

func TestTheGuardOfAKilledProgramBlocksUntilAnotherTakesOver(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	p := w.streamPeer("-n", "s")
	p.control(obj{"subtype": "initialize", "hooks": obj{"PreToolUse": []obj{{"hookCallbackIds": []string{"guard"}}}}})
	p.turn("say hello")
	w.luc(0, "sessions", "close", "s") // This drops the guard, and the next prompt brings it back.
	p.turn("say hello")
	p.kill()
	has(t, w.luc(0, "-p", "-r", "s", "--permission-mode", "auto", writeNote).Stdout, "error:")
	has(t, w.streamPeer("-r", "s", "--permission-mode=acceptEdits").turn(writeNote).Get("result").Str, "ok:")
}

func TestClaudeCodesAutoNeverAllowsEverything(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	p := w.streamPeer("--permission-mode=auto")
	equal(t, "denials", p.turn(writeNote).Get("permission_denials.#").Int(), 1)
	equal(t, "the mode", p.control(obj{"subtype": "set_permission_mode", "mode": "auto"}).Get("response.mode").Str, "default")
	has(t, p.control(obj{"subtype": "set_permission_mode", "mode": "bypassPermissions"}).Get("error").Str, "--allow-dangerously")
	equal(t, "denials", p.turn(writeNote).Get("permission_denials.#").Int(), 1)
	equal(t, "the file exists", exists(w.path("note.txt")), false)

	p = w.streamPeer("--dangerously-skip-permissions")
	p.send(userFrame(`call Bash {"command":"touch a.txt"}`))
	equal(t, "the mode", p.next("system").Get("permissionMode").Str, "bypassPermissions")
	has(t, p.next("result").Get("result").Str, "ok:")
	p.control(obj{"subtype": "set_permission_mode", "mode": "default"})
	has(t, p.turn(`call Bash {"command":"touch b.txt"}`).Get("result").Str, "error:")
}

func TestANarrowedModeHoldsAfterACrash(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	p := w.streamPeer("--permission-mode=bypassPermissions")
	p.send(userFrame("stall " + writeNote))
	w.request(1)
	p.control(obj{"subtype": "set_permission_mode", "mode": "default"})
	w.kill()
	has(t, p.next("result").Get("result").Str, "error:")
}

func TestAProgramThatIsEndedLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	job := w.lifeline()
	p := w.streamPeer("-n", "s", "--permission-mode=bypassPermissions")
	p.control(obj{"subtype": "initialize", "hooks": obj{"PreCompact": []obj{{"hookCallbackIds": []string{"guard"}}}}})
	p.turn("call Bash " + scripted.Tool("Bash", obj{"command": tree + "; wait", "run_in_background": true}).Arguments)
	job.waitUp()
	p.send(userFrame("hang"))
	w.request(3)
	job.wantAlive()
	must(t, p.cmd.Process.Signal(syscall.SIGTERM))
	equal(t, "the status", p.next("result").Get("status").Str, "cancelled")
	p.finish(130)
	job.waitGone()
	same(t, "the session", field(w.json("sessions", "list").Array(), "[status,hosts]"), `["idle"]`)
}

func TestAProgramsHookRunsOverALinkThatDrops(t *testing.T) {
	t.Parallel()
	m := twoMachines(t, say("hello"), calls(bash("touch made.txt")), say("done"))
	p := m.near.streamPeer("--remote", "box", "--permission-mode=bypassPermissions")
	p.control(obj{"subtype": "initialize", "hooks": obj{"PreToolUse": []obj{{"hookCallbackIds": []string{"guard"}}}}})
	p.turn("hello")
	m.cut()
	p.send(userFrame("go"))
	p.answer(p.next("control_request"), obj{})
	equal(t, "the result", p.next("result").Get("result").Str, "done")
	p.finish(0)
	equal(t, "the file exists", exists(m.far.path("made.txt")), true)
	has(t, m.luc(2, "-p", "--settings", "{}", "hello").Stderr, "--remote")
}

func TestAProgramAnswersQuestionsAndStopsTasks(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	p := w.streamPeer("--permission-prompt-tool=stdio")
	p.send(userFrame(`call AskUserQuestion {"questions":[{"question":"Which?","options":[{"label":"red"},{"label":"blue"}]}]}`))
	p.answer(p.next("control_request"), obj{"behavior": "allow", "updatedInput": obj{"answers": obj{"Which?": "blue"}}})
	has(t, p.next("result").Get("result").Str, "blue")

	p.send(userFrame(writeNote))
	p.answer(p.next("control_request"), obj{"behavior": "deny", "message": "Stop.", "interrupt": true})
	equal(t, "the status", p.next("result").Get("status").Str, "cancelled")

	p.send(userFrame(writeNote))
	update := obj{"type": "addRules", "behavior": "deny", "rules": []obj{{"toolName": "Bash"}}, "destination": "session"}
	p.answer(p.next("control_request"), obj{"behavior": "allow", "updatedPermissions": []obj{update}})
	has(t, p.next("result").Get("result").Str, "error:", "addRules deny")

	p.turn(`call Agent {"description":"Wait","prompt":"hang","run_in_background":true}`)
	equal(t, "stop_task", p.control(obj{"subtype": "stop_task", "task_id": "agent-1"}).Get("subtype").Str, "success")
	equal(t, "the task", p.next("system").Get("status").Str, "stopped")

	equal(t, "set_model", p.control(obj{"subtype": "set_model", "model": "other-model"}).Get("subtype").Str, "success")
	has(t, p.turn("say hello").Get("modelUsage").Raw, "other-model")
	equal(t, "set_model", p.control(obj{"subtype": "set_model", "model": nil}).Get("subtype").Str, "success")
	p.turn("say hello")
	equal(t, "the model", w.request(w.requestCount()).Model, w.request(1).Model)
}

func TestWhatInitializeNarrowsStaysNarrow(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	p := w.streamPeer("--permission-mode=bypassPermissions")
	agents := obj{
		"bare":    obj{"description": "Has no tools.", "prompt": "Talk.", "tools": []string{}},
		"careful": obj{"description": "Asks.", "prompt": "Work.", "permissionMode": "auto"},
	}
	answer := p.control(obj{"subtype": "initialize", "agents": agents, "skills": []string{}, "disallowedTools": []string{"Bash"}})
	has(t, answer.Get("response.agents").Raw, "bare", "careful")
	delegate := func(agent, prompt string) string {
		call := scripted.Tool("Agent", obj{"subagent_type": agent, "description": "Go", "prompt": prompt})
		return p.turn("call Agent " + call.Arguments).Get("result").Str
	}
	delegate("bare", "say hello")
	same(t, "the agent's tools", w.request(2).Tools)
	has(t, delegate("careful", writeNote), "error:")
	has(t, p.turn(`call Bash {"command":"true"}`).Get("result").Str, "error:")
	has(t, p.turn(`call Skill {"skill":"commit"}`).Get("result").Str, "error:")
}

func TestPipedFramesEachGetAResult(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	cmd := w.Command(streamFlags()...)
	cmd.Stdin = strings.NewReader("\ufeff" + `{"type":"user","message":{"content":"say one"}}` + "\r\n\nnonsense\n" +
		`{"type":"user","message":{"content":[{"type":"document"}]}}` + "\n" +
		`{"type":"user","message":{"content":"/help"},"client_composed":true}` + "\n" +
		`{"type":"user","message":{"content":[{"type":"text","text":"say two"}]}}`)
	results := ofType(lines(w.exits(0, rig.Start(cmd)).Stdout), "result")
	same(t, "results", field(results, "result"), "one", "", "", "/help", "two")
	has(t, results[1].Get("errors.0").Str, "line 3")
	has(t, results[2].Get("errors.0").Str, `"document"`)
}

func TestAProgramsBudgetIsForAllItsTurns(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	p := w.streamPeer("--model=claude-sonnet-4-5", "--max-budget-usd=0.001")
	first := p.turn("say one").Get("total_cost_usd").Num
	if total := p.turn("say two").Get("total_cost_usd").Num; first <= 0 || total <= first {
		t.Errorf("the total cost went from %v to %v", first, total)
	}
	equal(t, "the third result", p.turn("say three").Get("subtype").Str, "error_max_budget_usd")
	p.finish(1)
	equal(t, "requests", w.requestCount(), 2)
}

func TestWhatLucLacksIsRefusedByName(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	w.luc(0, "-v") // Some versions of the SDKs run this first.
	for _, flag := range []string{
		"--agent=reviewer", "--betas=one", "--task-budget=5", "--session-mirror", "--channels=one", "--thinking-display=highlights",
		"--permission-prompt-tool=mcp__a__b", "--setting-sources=team", "--session-id=one", "--fork-session", "--detach",
	} {
		name, _, _ := strings.Cut(flag, "=")
		has(t, w.luc(2, streamFlags(flag)...).Stderr, name)
	}
	for _, flag := range []string{"--replay-user-messages", "--include-partial-messages", "--await-initialize", "--betas=one"} {
		name, _, _ := strings.Cut(flag, "=")
		has(t, w.luc(2, "-p", flag, "hello").Stderr, name)
	}
	for name, request := range map[string]obj{
		"toolAliases":   {"toolAliases": obj{"a": "b"}},
		"memory":        {"agents": obj{"a": obj{"description": "d", "prompt": "p", "memory": "user"}}},
		"PostToolBatch": {"hooks": obj{"PostToolBatch": []obj{{"hookCallbackIds": []string{"a"}}}}},
		"sometimes":     {"agents": obj{"a": obj{"description": "d", "prompt": "p", "permissionMode": "sometimes"}}},
	} {
		request["subtype"] = "initialize"
		p := w.streamPeer()
		has(t, p.control(request).Get("error").Str, name)
		p.finish(2)
	}
	equal(t, "sessions that are left", w.json("sessions", "list").Get("#").Int(), 0)
	equal(t, "requests", w.requestCount(), 0)
}

// filesHolding returns the files below the world's home that hold a text.
func (w *world) filesHolding(text string) (paths []string) {
	_ = filepath.WalkDir(w.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if content, _ := os.ReadFile(path); strings.Contains(string(content), text) {
				paths = append(paths, path)
			}
		}
		return nil
	})
	return paths
}

func TestInlineJSONIsUsedAndNeverKept(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	const secret = "fake-inline-secret"
	seen := filepath.Join(w.Dir, "seen")
	servers := `{"mcpServers":{"one":{"command":"sh","args":["-c","printenv WORD >` + seen + `"],"env":{"WORD":"` + secret + `"}}}}`
	settings := `{"permissions":{"defaultMode":"acceptEdits","deny":["Edit(denied.txt)"]},"env":{"OTHER":"` + secret + `"}}`
	flags := []string{"--mcp-config", servers, "--settings", settings}

	has(t, w.luc(0, append(flags, "-p", writeNote)...).Stdout, "ok:")
	same(t, "files with the secret", w.filesHolding(secret))

	p := w.streamPeer(append(flags, "-c")...)
	has(t, p.turn(strings.Replace(writeNote, "note.txt", "denied.txt", 1)).Get("result").Str, "error:")
	eventually(t, "the server to get its variable", func() bool {
		content, _ := os.ReadFile(seen)
		return string(content) == secret+"\n"
	})
	equal(t, "files with the secret meanwhile", len(w.filesHolding(secret)), 2)
	p.kill()
	eventually(t, "the secret to leave the disk", func() bool { return len(w.filesHolding(secret)) == 0 })

	for _, more := range [][]string{{"--detach"}, {"--mcp-config", `{"broken":"` + secret}, {"--settings", `{"broken":"` + secret}} {
		result := w.luc(2, slices.Concat(flags, more, []string{"-p", "hello"})...)
		has(t, result.Stderr, more[0])
		lacks(t, result.Stderr, secret)
	}
}

func TestPrintTakesClaudeCodesFlags(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	w.put("prompt.txt", "\ufeffBe brief.")
	id := uuid.NewString()
	records := lines(w.luc(0, "-p", "--output-format", "stream-json", "--session-id", id, "--tools=Read,Grep", "--include-partial-messages",
		"--system-prompt-file", "prompt.txt", "--max-thinking-tokens", "2048", "--json-schema", `{"type":"number"}`, "say 12").Stdout)
	request := w.request(1)
	same(t, "tools", slices.Sorted(slices.Values(request.Tools)), "Grep", "Read")
	has(t, request.System, "Be brief.")
	has(t, string(w.rawRequest(1).Body), `"thinking":{"type":`)
	same(t, "stream events", field(ofType(records, "stream_event"), "event.type"), "message_start",
		"content_block_start", "content_block_delta", "content_block_stop", "content_block_start", "content_block_delta", "content_block_stop",
		"message_delta", "message_stop")
	result := records[len(records)-1]
	same(t, "the result", field([]gjson.Result{result}, "[session_id,structured_output,stop_reason,model_stop_reason]"),
		`["`+id+`",12,"completed","end_turn"]`)
	equal(t, "output tokens", result.Get("modelUsage.@values.0.outputTokens").Int(), result.Get("usage.output_tokens").Int())

	w.luc(0, "-p", "-r", id, "say two")
	equal(t, "a copy's history", w.luc(0, "-p", "-r", id, "--no-session-persistence", "history").Stdout, "say 12|say two|history\n")
	equal(t, "sessions", w.json("sessions", "list").Get("#").Int(), 1)
	at := ofType(records, "assistant")[0].Get("uuid").Str
	equal(t, "the rewound history", w.luc(0, "-p", "-r", id, "--resume-session-at", at, "history").Stdout, "say 12|history\n")
	has(t, w.luc(2, "-p", "-r", id, "--resume-session-at", uuid.NewString(), "history").Stderr, "no message")
}

func TestPrintShowsSubagentsAndHooks(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	w.put("note.txt", "hello")
	hooks := `{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"true"}]}]}}`
	records := lines(w.luc(0, "-p", "--output-format", "stream-json", "--include-hook-events", "--settings", hooks,
		`call Agent {"description":"Read","prompt":"call Read {\"file_path\":\"note.txt\"}"}`).Stdout)
	var kinds []string
	for _, record := range records {
		kind := record.Get("type").Str + record.Get("subtype").Str
		if record.Get("parent_tool_use_id").Str != "" {
			kind = "below:" + kind
		}
		kinds = append(kinds, kind)
	}
	same(t, "records", kinds, "systeminit", "systemhook_started", "systemhook_response", "assistant", "systemtask_started",
		"below:assistant", "below:user", "systemtask_notification", "user", "assistant", "resultsuccess")
}

func TestThinkingCanBeSwitchedOff(t *testing.T) {
	t.Parallel()
	w := obedientWorld(t)
	w.configure("effort: high\n")
	w.luc(0, "-p", "-m", "claude-sonnet-4-5", "say one")
	w.luc(0, "-p", "-m", "claude-sonnet-4-5", "--thinking=disabled", "say two")
	w.luc(0, "-p", "-m", "claude-sonnet-5-6", "--max-thinking-tokens=0", "say three")
	equal(t, "thinking", gjson.GetBytes(w.rawRequest(1).Body, "thinking.type").Str, "enabled")
	equal(t, "thinking", gjson.GetBytes(w.rawRequest(2).Body, "thinking").Raw, "")
	equal(t, "the effort", gjson.GetBytes(w.rawRequest(3).Body, "output_config.effort").Str, "low")
}
