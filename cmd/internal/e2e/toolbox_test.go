package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestDeferredToolsAreNamedFoundAndCalled(t *testing.T) {
	tool := scripted.Tool
	w := newWorld(t, calls(tool("ToolSearch", obj{"query": "select:Sleep,Brief"}), tool("ToolSearch", obj{"query": "cron schedule", "max_results": 1})),
		calls(tool("Sleep", obj{"seconds": 0}), tool("ToolSearch", obj{"tool": "Brief", "input": obj{"message": "HALF WAY"}})), say("done"))
	w.configure("web: {search: {provider: brave}}")
	has(t, w.luc(0, "-p", "-n", "s", "--permission-mode", "auto", "--approvals", "wait", "go").Stderr, "HALF WAY")
	first := w.rawRequest(1).Body
	if len(first) >= 12<<10 || slices.Contains(w.request(1).Tools, "Sleep") {
		t.Errorf("the first request has %d bytes and the tools %v", len(first), w.request(1).Tools)
	}
	listed := field(w.stored("s", "turn.started")[0].Get("data.tools").Array(), "@this")
	for _, name := range strings.Fields(`WebFetch WebSearch ToolSearch LSP Agent SendMessage TeamCreate TeamDelete TaskCreate TaskGet TaskList TaskUpdate TaskStop TaskOutput
		CronCreate CronList CronDelete RemoteTrigger EnterPlanMode ExitPlanMode EnterWorktree ExitWorktree BrowserNavigate BrowserSnapshot BrowserClick BrowserType
		BrowserScreenshot NotebookEdit Skill TodoWrite AskUserQuestion Config Brief Sleep`) {
		if has(t, string(first), name); !slices.Contains(listed, name) {
			t.Errorf("%s is not listed", name)
		}
	}
	results := w.texts(3, "tool")
	has(t, results[0], "## Sleep", `"seconds"`, "## Brief")
	equal(t, "found", strings.Count(results[1], "## "), 1)
	has(t, results[2], "Slept")
	w.wantStablePrefix()
}

func TestPlanMode(t *testing.T) {
	exit := calls(scripted.Tool("ExitPlanMode", obj{"plan": "THE PLAN"}), write("a", "a"))
	w := newWorld(t, calls(scripted.Tool("EnterPlanMode", obj{}), write("early", "x")), exit, exit, say("done"))
	p := w.client("ui").open("auto")
	turn := p.start("go")
	request := p.event("approval.requested").Get("data")
	has(t, request.Raw, "THE PLAN", "mode auto")
	p.call("approval/answer", obj{"approval_id": request.Get("approval_id").Str, "decision": "deny", "reason": "TOO VAGUE"})
	second := p.event("approval.requested")
	w.kill()
	p = w.client("ui")
	p.allow(second)
	p.wait(turn)
	same(t, "statuses", field(w.stored("s", "tool.finished"), "data.status"), "ok", "denied", "denied", "denied", "ok", "ok")
	has(t, said(w.request(4)), "Plan mode is on", "TOO VAGUE", "Plan mode is off")
	equal(t, "file", w.file("a"), "a")
}

func (w *world) committed() *world {
	w.put("tracked.txt", "tracked")
	w.git("add", "tracked.txt")
	w.git("commit", "-m", "Start")
	return w
}

func TestASessionMovesIntoAWorktreeAndBack(t *testing.T) {
	enter, exit := scripted.Tool("EnterWorktree", obj{"name": "try"}), scripted.Tool("ExitWorktree", obj{})
	w := newWorld(t, calls(enter, write("early.txt", "x")), calls(write("new.txt", "work"), bash("git branch --show-current")), say("there"),
		calls(exit), calls(bash("pwd")), calls(enter), calls(bash("rm new.txt")), calls(exit), say("back")).committed()
	has(t, w.auto("go").Stderr, "on the branch luc/try")
	tree := w.json("sessions", "list").Get("0.cwd").Str
	equal(t, "work", w.file(filepath.Join(tree, "new.txt")), "work")
	has(t, said(w.request(3)), "has just moved", "luc/try\n")
	has(t, w.request(3).System, "Working directory: "+tree)

	w.luc(0, "-p", "-c", "--permission-mode", "auto", "leave")
	has(t, said(w.request(6)), "new.txt", w.Repo+"\n")
	has(t, said(w.request(9)), "was removed")
	for _, gone := range []string{tree, w.path("new.txt"), w.path("early.txt")} {
		if _, err := os.Stat(gone); err == nil {
			t.Errorf("%s exists", gone)
		}
	}
}

func TestWorktreesOfAFlagAndOfASubagent(t *testing.T) {
	w := castWorld(t, cast{
		"flag": {calls(write("a.txt", "a"), write(".luc/config.yaml", "max_turns: 1"))},
		"go":   {calls(agent("edit", obj{"isolation": "worktree"}), agent("look", obj{"isolation": "worktree"}))}, "edit": {calls(write("b.txt", "b"))},
	}).committed()
	w.luc(4, "-p", "--worktree=mine", "--permission-mode", "accept-edits", "flag")
	equal(t, "file", w.file(filepath.Join(w.json("sessions", "list").Get("0.worktree.path").Str, "a.txt")), "a")
	w.luc(2, "-p", "--worktree=../x", "flag")
	w.auto("go")
	has(t, said(w.told("go", "was removed")), "b.txt")
	equal(t, "work", w.file(filepath.Join(w.json("sessions", "list", "--all").Get(`#(title=="edit").cwd`).Str, "b.txt")), "b")
}

func TestVerify(t *testing.T) {
	w := castWorld(t, cast{"mend": {say("done"), calls(write("made", "x")), say("really done")}})
	const check = "test -e made || { echo MISSING; exit 1; }"
	has(t, w.luc(1, "-p", "--verify", check, "never").Stderr, "failed 3 times", "MISSING")
	equal(t, "requests", w.requestCount(), 3)
	equal(t, "answer", w.luc(0, "-p", "--allowed-tools", "Write", "--verify", check, "mend").Stdout, "really done\n")
	w.told("mend", "MISSING")
	has(t, w.luc(1, "-p", "--disallowed-tools", "Bash", "--verify", "true", "never").Stderr, "could not be run")
}

func TestGuardrailsFromTheSettings(t *testing.T) {
	steps := 0
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		c, _ := r.Parse()
		switch steps++; {
		case len(c.Tools) == 0:
			return say("SUMMARY")
		case len(c.Messages) > 12:
			t.Errorf("a request has %d messages", len(c.Messages))
		case strings.Contains(said(c), "hang"):
			return forever("")
		case steps > 30:
			return say("done")
		}
		return calls(bash("echo"))
	})
	w.configure("compaction: {max_messages: 12}\n")
	w.auto("go")
	has(t, said(w.request(w.requestCount())), "SUMMARY")
	has(t, w.with("LUC_MAX_TIME=50ms").luc(3, "-p", "hang").Stderr, "time limit")
	has(t, w.with("LUC_MAX_COST_USD=1").luc(2, "-p", "-m", "anthropic/unpriced", "go").Stderr, "cannot be limited")
}

func TestTheConfigToolCannotLoosenAnything(t *testing.T) {
	set := func(key string, value any) scripted.Call {
		return scripted.Tool("Config", obj{"key": key, "value": value})
	}
	w := newWorld(t, calls(scripted.Tool("Config", obj{}), set("permission.mode", "auto"), set("permission.allow", "Bash"), set("notify.command", "id"), set("max_tokens", 77)), say("done"))
	w.configure("providers: {other: {base_url: 'http://127.0.0.1:1', headers: {x-key: hunter2hunter2}}}\n")
	p := w.client("ui").open("auto")
	turn := p.start("go")
	p.allow(p.event("approval.requested"))
	p.wait(turn)
	same(t, "statuses", slices.Sorted(slices.Values(field(p.events("tool.finished"), "data.status"))), "error", "error", "error", "ok", "ok")
	has(t, said(w.request(2)), "max_turns: 1000", "[redacted]")
	lacks(t, said(w.request(2)), "hunter2")
	equal(t, "file", w.file(".luc/config.local.yaml"), "max_tokens: 77\n")
}

func TestALargeSetOfMCPToolsIsDeferred(t *testing.T) {
	var tools []string
	for i := range 40 {
		tools = append(tools, fmt.Sprintf(`{"name":"t%d","description":"%s","inputSchema":{"type":"object"}}`, i, strings.Repeat("words ", 80)))
	}
	w := newWorld(t, calls(scripted.Tool("ToolSearch", obj{"query": "mcp__big__t7"}), scripted.Tool("mcp__big__t7", obj{})), say("done"))
	w.put("server.sh", `while read -r line; do
  id=${line#*'"id":'}; id=${id%%,*}
  case $line in
  *'"initialize"'*) result='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
  *'"tools/list"'*) result='"result":{"tools":[`+strings.Join(tools, ",")+`]}' ;;
  *'"tools/call"'*) result='"result":{"content":[{"type":"text","text":"CALLED"}]}' ;;
  *'"id":'*) result='"error":{"code":-32601,"message":"no such method"}' ;;
  *) continue ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$result"
done`)
	w.luc(0, "mcp", "add", "big", "--", "sh", w.path("server.sh"))
	w.auto("go")
	has(t, string(w.rawRequest(1).Body), "mcp__big__t39")
	lacks(t, string(w.rawRequest(1).Body), "words words")
	has(t, said(w.request(2)), "words words", "CALLED")
}

func TestAWorktreeLiftsNoRuleOfItsRepository(t *testing.T) {
	parts := cast{}
	w := castWorld(t, parts).committed()
	parts["go"] = []reply{calls(read(w.path("secrets/k")))}
	w.put("secrets/k", "SECRET")
	w.configure("permission: {deny: ['Read(secrets/**)']}")
	w.luc(0, "-p", "--worktree", "--permission-mode", "auto", "go")
	w.told("go", "is denied")
}
