package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

var (
	lookupTool = obj{"name": "mcp__shop__lookup", "description": "Finds a price.", "read_only": true,
		"input_schema": obj{"type": "object", "properties": obj{"item": obj{"type": "string"}}, "required": []string{"item"}}}
	bashGuard = obj{"id": "guard", "event": "PreToolUse", "matcher": "Bash"}
)

func lookup(item string) scripted.Call { return scripted.Tool("mcp__shop__lookup", obj{"item": item}) }

func (p *peer) host(tools, hooks []obj) *peer {
	p.w.t.Helper()
	p.call("session/host", on(obj{"host": "shop", "tools": tools, "hooks": hooks}))
	return p
}

// serve answers the host's request that has a value at a path, and returns that request.
func (p *peer) serve(path, value string, answer obj) gjson.Result {
	p.w.t.Helper()
	if path == "input.item" { // calls that only read come in any order
		p.cursor = 0
	}
	request := p.notice("host/request", path, value)
	answer["request_id"] = request.Get("request_id").Str
	p.call("host/answer", answer)
	return request
}

func TestAClientHostsToolsAndHooksForASessionAndItsSubagents(t *testing.T) {
	w := castWorld(t, cast{
		"go":   {calls(lookup("tea"), lookup("gold"), scripted.Tool("mcp__shop__lookup", obj{})), calls(agent("help", nil)), say("done")},
		"help": {calls(bash("echo asked >out"), bash("rm keep")), calls(lookup("milk")), say("helped")},
	})
	w.put("keep", "x")
	p := w.client("c").open("auto").host([]obj{lookupTool}, []obj{bashGuard, {"id": "prompt", "event": "UserPromptSubmit"}})
	turn := p.start("go")
	p.serve("hook", "prompt", obj{"output": obj{"hookSpecificOutput": obj{"hookEventName": "UserPromptSubmit", "additionalContext": "IT IS MONDAY"}}})
	p.serve("input.item", "gold", obj{"error": "not sold here"})
	request := p.serve("input.item", "tea", obj{"text": "3 coins"})
	has(t, w.client("other").fails(-32001, "host/answer", obj{"request_id": request.Get("request_id").Str}), "no request")
	decide := func(output obj) obj {
		output["hookEventName"] = "PreToolUse"
		return obj{"output": obj{"hookSpecificOutput": output}}
	}
	guarded := p.serve("input.tool_input.command", "echo asked >out", decide(obj{"updatedInput": obj{"command": "echo changed >out"}}))
	p.serve("input.tool_input.command", "rm keep", decide(obj{"permissionDecision": "deny", "permissionDecisionReason": "NOT THAT"}))
	p.serve("input.item", "milk", obj{"text": "1 coin"})
	equal(t, "the end", p.wait(turn).Get("status").Str, "completed")

	equal(t, "who asked", guarded.Get("subagent_id").Str, w.child())
	has(t, said(w.told("go", "3 coins")), "IT IS MONDAY", "not sold here", "invalid input")
	has(t, said(w.told("help", "1 coin")), "NOT THAT")
	same(t, "files", []string{w.file("out"), w.file("keep")}, "changed\n", "x")
}

func TestWithoutItsClientAToolFailsAndAGuardBlocks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(lookup("tea")), calls(bash("touch one")), say("done"),
		calls(lookup("tea"), bash("touch two")), say("done"), calls(bash("touch three")), say("done"), calls(bash("touch four")), say("done"))
	p := w.client("c").open("auto").host([]obj{lookupTool}, []obj{bashGuard})
	p.start("go")
	p.notice("host/request", "tool", "mcp__shop__lookup")
	must(t, p.out.Close())
	w.luc(0, "wait", "s")
	has(t, strings.Join(w.texts(3, "tool"), "\n"), "went away before it answered", "is not connected", "luc sessions close")

	w.kill()
	w.luc(0, "-p", "-r", "s", "again")
	has(t, w.texts(5, "tool")[2], "is not connected")
	back := w.client("c").host([]obj{lookupTool}, []obj{bashGuard})
	turn := back.start("again")
	back.serve("hook", "guard", obj{})
	back.wait(turn)
	equal(t, "registrations in the log", len(w.stored("s", "session.hosted")), 1)
	w.luc(0, "sessions", "close", "s")
	w.luc(0, "-p", "-r", "s", "again")
	equal(t, "what ran", w.sh("ls one two three four 2>/dev/null || true"), "four\nthree\n")
}

func TestAHostedCallAsksTimesOutAndIsCancelled(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("ls")), calls(lookup("tea")))
	p := w.client("c").open("default").host([]obj{lookupTool}, []obj{{"id": "slow", "event": "PreToolUse", "matcher": "Bash", "timeout_ms": 20}})
	p.start("go")
	p.allow(p.event("approval.requested"))
	has(t, w.texts(2, "tool")[0], "counts as an objection")
	request := p.notice("host/request", "tool", "mcp__shop__lookup")
	w.luc(0, "cancel", "s")
	p.notice("host/cancel", "request_id", request.Get("request_id").Str)

	for want, set := range map[string]obj{
		"named bash already": {"tools": []obj{{"name": "bash", "description": "", "input_schema": obj{"type": "object"}}}},
		"input_schema":       {"tools": []obj{{"name": "x", "description": "", "input_schema": obj{}}}},
		"host shop has":      {"tools": []obj{lookupTool}},
		"never fires":        {"hooks": []obj{{"id": "x", "event": "FileChanged"}}},
		"regular expression": {"hooks": []obj{{"id": "x", "event": "PreToolUse", "matcher": "("}}},
	} {
		set["host"] = "second"
		has(t, p.fails(-32602, "session/host", on(set)), want)
	}
}

func TestAnAnswerMayChangeTheInputWithinTheDenyRules(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("touch one")), calls(bash("touch two")), say("done"))
	w.configure("permission: {deny: ['Bash(rm:*)']}")
	w.put("keep", "x")
	p := w.client("c").open("default")
	turn := p.start("go")
	answer := func(command string) obj {
		id := p.event("approval.requested").Get("data.approval_id").Str
		return obj{"approval_id": id, "decision": "allow", "input": obj{"command": command}}
	}
	first := answer("touch other")
	has(t, p.fails(-32602, "approval/answer", obj{"approval_id": first["approval_id"], "decision": "allow", "input": "text"}), "JSON object")
	w.kill()
	p = w.client("c")
	p.call("session/attach", on(obj{"after_seq": w.task("s").Get("last_seq").Int()}))
	p.call("approval/answer", first)
	p.call("approval/answer", answer("rm keep"))
	p.wait(turn)
	results := w.texts(3, "tool")
	has(t, results[0], `changed this call's input to: {"command":"touch other"}`)
	has(t, results[1], "denied")
	equal(t, "files", w.sh("ls one two other keep 2>/dev/null || true"), "keep\nother\n")
}

func TestATurnsOptionsChooseToolsSourcesAndThePrompt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(write("no", "x")), say("one"), say("two"), say("three"))
	w.put("AGENTS.md", "PROJECT RULE")
	w.put("CLAUDE.local.md", "LOCAL RULE")
	w.put(w.Home+"/AGENTS.md", "USER RULE")
	w.put(".claude/skills/pdf/SKILL.md", "---\ndescription: PROJECT SKILL\n---\nx")
	w.put("../agents/critic.md", "---\nname: critic\ndescription: FINDS FAULTS\n---\nx")
	w.put(".claude/settings.local.json", `{"permissions":{"deny":["Grep"]}}`)
	p := w.client("c")
	const id = "5b1f0d52-7c11-4b8e-9d3a-0e6f4a2c9b77"
	equal(t, "the id", p.call("session/create", obj{"id": id, "name": "s", "cwd": w.Repo, "permission_mode": "auto"}).Get("id").Str, id)
	has(t, p.fails(-32602, "session/fork", on(obj{"id": id})), "in use")
	has(t, p.fails(-32602, "session/create", obj{"id": "../x", "cwd": w.Repo}), "no UUID")
	has(t, p.fails(-32602, "turn/start", on(obj{"prompt": "x", "tools": []string{"Reed"}})), `no tool "Reed"`)
	run := func(n int, options obj) string {
		options["prompt"] = "go"
		equal(t, "the end", p.wait(p.call("turn/start", on(options)).Get("turn_id").Str).Get("status").Str, "completed")
		return string(w.rawRequest(n).Body)
	}

	request := run(2, obj{"tools": []string{"Read", "Grep"}, "verify": "true", "skip_sources": []string{"user", "local"}})
	same(t, "tools", field(gjson.Get(request, "tools").Array(), "name"), "Read", "Grep")
	equal(t, "the file", w.file("no"), "(none)")
	has(t, request, "PROJECT RULE")
	lacks(t, request, "USER RULE", "LOCAL RULE")
	request = run(3, obj{"tools": []string{}, "empty_system_prompt": true, "skip_sources": []string{"user", "project", "local"}})
	equal(t, "tools and system prompt", gjson.Get(request, "tools.#").Int()+gjson.Get(request, "system.#").Int(), 0)
	request = run(4, obj{"agent_dirs": []string{w.path("../agents")}, "skip_sources": []string{"project"}})
	has(t, request, "FINDS FAULTS", "USER RULE", "LOCAL RULE")
	lacks(t, request, "PROJECT", `"name":"Grep"`)
}
