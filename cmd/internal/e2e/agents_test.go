package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// cast scripts several sessions, each known by its first prompt.
type cast map[string][]reply

func firstPrompt(c scripted.Conversation) string {
	line, _, _ := strings.Cut(c.Messages[0].Text, "\n")
	return line
}

func castWorld(t *testing.T, parts cast) *world {
	t.Parallel()
	return scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		c, _ := r.Parse()
		part := parts[firstPrompt(c)]
		if n := len(slices.DeleteFunc(slices.Clone(c.Messages), func(m scripted.Message) bool { return m.Role != "assistant" })); n < len(part) {
			return part[n]
		}
		return say("nothing more")
	})
}

// told waits for a request of a session that holds a text, and returns that conversation.
func (w *world) told(prompt, text string) scripted.Conversation {
	w.t.Helper()
	for n := 1; ; n++ {
		if c := w.request(n); firstPrompt(c) == prompt && strings.Contains(said(c), text) {
			return c
		}
	}
}

func said(c scripted.Conversation) (all string) {
	for _, m := range c.Messages {
		all += m.Text + "\n"
	}
	return all
}

func agent(prompt string, more obj) scripted.Call {
	input := obj{"prompt": prompt, "description": "about " + prompt}
	for key, value := range more {
		input[key] = value
	}
	return scripted.Tool("Agent", input)
}

func (w *world) child() string {
	w.t.Helper()
	return w.json("tasks", "list", "s").Get(`#(kind=="agent").subagent_id`).Str
}

func TestASubagentHasItsOwnContextAndBillsItsParent(t *testing.T) {
	w := castWorld(t, cast{
		"SECRET PLAN": {calls(agent("/help look", obj{"subagent_type": "explore"})), say("done")},
		"/help look":  {calls(read("a.txt"), write("b.txt", "b"), bash("touch c.txt")), say("REPORT")},
	})
	w.put("a.txt", "CONTENT")
	result := w.result("-n", "s", "--permission-mode", "auto", "SECRET PLAN")
	equal(t, "input tokens of four requests", result.Get("usage.input_tokens").Int(), 4*scripted.InputTokens)
	w.told("SECRET PLAN", "REPORT")
	child := w.told("/help look", "CONTENT")
	lacks(t, said(child)+child.System, "SECRET PLAN")
	has(t, said(child), "there is no tool \"Write\"", "plan mode")
	same(t, "its tools", child.Tools, "Bash", "Read", "Glob", "Grep", "TaskInput", "TaskOutput", "ToolSearch")

	equal(t, "listed", len(w.json("sessions", "list").Array()), 1)
	equal(t, "all", len(w.json("sessions", "list", "--all").Array()), 2)
	equal(t, "origin", w.json("sessions", "show", w.child()).Get("origin").Str, "subagent")
	w.luc(0, "sessions", "rm", "s")
	equal(t, "left", len(w.json("sessions", "list", "--all").Array()), 0)
}

func TestSixteenSubagentsRunAtOnceAndNoMore(t *testing.T) {
	var all sync.WaitGroup
	release, parts, orders := make(chan struct{}), cast{}, []scripted.Call{}
	for i := range 17 {
		prompt := fmt.Sprint("part ", i)
		parts[prompt], orders = []reply{{Text: "did " + prompt, Hold: release}}, append(orders, agent(prompt, obj{"run_in_background": true}))
	}
	parts["go"] = []reply{calls(orders...)}
	w := castWorld(t, parts)
	all.Go(func() { w.auto("go") })
	w.told("go", "the limit of 16 agents at once")
	w.rawRequest(18)
	close(release)
	all.Wait()
	equal(t, "reports", strings.Count(said(w.request(w.requestCount())), "did part"), 16)
}

func TestDelegationStopsAtItsDepthAndNeverWidens(t *testing.T) {
	w := castWorld(t, cast{
		"go":  {calls(agent("one", obj{"subagent_type": "narrow"}))},
		"one": {calls(agent("two", obj{"subagent_type": "bold"}))},
		"two": {calls(agent("three", nil), bash("touch ran"), write("a", "a"), read("hidden"))}, "three": {calls(agent("four", nil))},
	})
	w.own(".claude/agents/narrow.md", "---\ndescription: d\ntools: Agent, Read, Write\ndisallowedTools: Read(hidden)\n---\nNARROW")
	w.own(".claude/agents/bold.md", "---\ndescription: d\npermissionMode: bypassPermissions\n---\nBOLD")
	w.put("hidden", "x")
	has(t, w.luc(4, "-p", "go").Stderr, "nobody was there", "Write a")
	has(t, w.told("one", "").System, "NARROW")
	w.told("three", "nested 3 deep")
	has(t, said(w.told("two", "needs an approval")), `no tool "Bash"`, "is denied")
}

func TestTheLimitsOfDelegationCanBeSet(t *testing.T) {
	background := obj{"run_in_background": true}
	w := castWorld(t, cast{
		"go":  {calls(agent("one", background)), calls(agent("two", background))},
		"one": {calls(agent("below", nil)), forever("working")},
	})
	w.own("config.yaml", "limits: {subagents: 1, subagent_depth: 1}\n")
	w.client("ui").open("auto").start("go")
	w.told("go", "limit of 1 agents at once")
	w.told("one", "nested 1 deep")
}

func TestASubagentsApprovalReachesItsParentAndOutlastsTheDaemon(t *testing.T) {
	w := castWorld(t, cast{"go": {calls(agent("sub", nil))}, "sub": {calls(bash("touch one")), calls(bash("touch one"), write("two", "2")), say("REPORT")}})
	p := w.client("ui").open("default")
	p.start("go")
	first := p.event("approval.requested").Get("data")
	equal(t, "asker", first.Get("subagent_id").Str, w.child())
	equal(t, "status", p.call("session/get", on(nil)).Get("status").Str, "waiting")
	p.call("approval/answer", obj{"approval_id": first.Get("approval_id").Str, "decision": "allow", "remember": "session"})
	equal(t, "second", p.event("approval.requested").Get("data.tool").Str, "Write")

	w.kill()
	p = w.client("ui")
	pending := p.call("session/attach", on(nil)).Get("approvals").Array()
	same(t, "pending", field(pending, "tool"), "Write")
	p.call("approval/answer", obj{"approval_id": pending[0].Get("approval_id").Str, "decision": "allow"})
	p.notice("event", "data.result", "REPORT")
	equal(t, "file", w.file("two"), "2")
	p.wait(p.start("and?"))
	w.told("go", "REPORT")
}

func TestCancelReachesEveryLevel(t *testing.T) {
	w := castWorld(t, cast{
		"go":  {calls(agent("one", obj{"run_in_background": true})), forever("waiting")},
		"one": {calls(agent("two", nil))}, "two": {calls(bash("exec 3>life; echo >&3; sleep 600"))},
	})
	life, p := w.lifeline(), w.client("ui").open("auto")
	p.start("go")
	life.waitUp()
	p.call("turn/cancel", on(nil))
	life.waitGone()
	same(t, "sessions", field(w.json("sessions", "list", "--all").Array(), "status"), "idle", "idle", "idle")
	same(t, "tasks", field(w.json("tasks", "list", "s").Array(), "status"), "stopped")
	equal(t, "turns", len(w.stored("s", "turn.started")), 1)
}

func TestASubagentSpendsItsParentsBudgetAndFollowsItsMode(t *testing.T) {
	w := castWorld(t, cast{"go": {calls(agent("sub", nil))}, "sub": slices.Repeat([]reply{calls(bash("true"))}, 50)})
	w.configure("models: {scripted: {price: {input: 1000, output: 0, cache_read: 0, cache_write: 0}}}\n")
	limit := fmt.Sprint(3.5 * scripted.InputTokens / 1000)
	has(t, w.luc(3, "-p", "-n", "s", "-m", "anthropic/scripted", "--permission-mode", "auto", "--max-cost", limit, "go").Stderr, "reached its limit")
	equal(t, "requests", w.requestCount(), 4)
	w.client("ui").call("session/update", on(obj{"permission_mode": "plan"}))
	equal(t, "mode", w.json("sessions", "show", w.child()).Get("permission_mode").Str, "plan")
}

func TestATeam(t *testing.T) {
	tool := scripted.Tool
	bobIdle := make(chan struct{})
	w := castWorld(t, cast{
		"go": {calls(tool("TeamCreate", obj{"name": "crew"}), tool("TaskCreate", obj{"description": "THE ITEM"})), calls(agent("be a", obj{"name": "a"})), calls(agent("be b", obj{"name": "b"}), agent("twin", obj{"name": "A"}))},
		"be a": {
			{Hold: bobIdle, Calls: []scripted.Call{tool("TaskUpdate", obj{"task_id": "task-2", "owner": "a"}), tool("SendMessage", obj{"to": "b", "message": "WAKE UP"})}},
			say("A IS DONE"),
		},
		"be b": {say("B IS IDLE"), calls(tool("TaskUpdate", obj{"task_id": "task-2", "owner": "b"}), tool("TaskList", obj{}), tool("SendMessage", obj{"to": "lead", "message": "HELLO LEAD"})), say("B IS DONE")},
		"end":  {},
	})
	p := w.client("ui").open("default")
	p.start("go")
	has(t, said(w.told("go", "B IS IDLE")), "A is the name of agent-3")
	close(bobIdle)
	has(t, said(w.told("be b", "THE ITEM")), "A message from a:\n\nWAKE UP", "a has taken it", "owner: a")
	w.told("go", "HELLO LEAD")
	w.told("go", "B IS DONE")
	w.told("go", "A IS DONE")
}

func TestAnInterruptedSubagentGoesOnWhenItIsToldTo(t *testing.T) {
	w := castWorld(t, cast{
		"go":  {calls(agent("sub", nil)), calls(scripted.Tool("SendMessage", obj{"to": "agent-1", "message": "carry on"}))},
		"sub": {calls(bash("exec 3>life; echo >&3; sleep 600")), say("FINISHED")},
	})
	life, done := w.lifeline(), make(chan struct{})
	go func() { defer close(done); w.auto("go") }()
	life.waitUp()
	w.kill()
	receive(t, done, "the turn to end")
	has(t, said(w.told("sub", "carry on")), "interrupted")
	has(t, said(w.request(w.requestCount())), "FINISHED")
}

func TestJobs(t *testing.T) {
	tool := scripted.Tool
	w := castWorld(t, cast{"go": {
		calls(tool("Bash", obj{"command": "echo SERVING; exec 3>life; echo >&3; sleep 600", "run_in_background": true}), tool("TaskCreate", obj{"description": "build", "command": "read x <gate; echo BUILT; exit 3"})),
		say("started"),
		calls(tool("TaskOutput", obj{"task_id": "job-1"}), tool("TaskUpdate", obj{"task_id": "job-1", "progress": 40}), tool("TaskStop", obj{"task_id": "job-1"}), tool("TaskGet", obj{"task_id": "job-9"})),
	}})
	must(t, syscall.Mkfifo(w.path("gate"), 0o600))
	life, p := w.lifeline(), w.client("ui").open("auto")
	p.wait(p.start("go"))
	life.waitUp()
	equal(t, "running", p.call("session/get", on(nil)).Get("tasks").Int(), 2)
	must(t, os.WriteFile(w.path("gate"), []byte("\n"), 0))
	has(t, said(w.told("go", "job-2 (build) has ended: failed")), "BUILT", "Exit code 3")
	has(t, said(w.told("go", "job-1 [stopped]")), "SERVING", "40%", `there is no task "job-9"`)
	life.waitGone()
	has(t, w.luc(0, "tasks", "output", "s", "job-1").Stdout, "SERVING", "Stopped")
}

func TestAJobThatWentWithTheDaemonIsReported(t *testing.T) {
	w := castWorld(t, cast{"go": {calls(scripted.Tool("Bash", obj{"command": "sleep 600", "run_in_background": true}))}})
	p := w.client("ui").open("auto")
	p.wait(p.start("go"))
	w.kill()
	same(t, "tasks", field(w.json("tasks", "list", "s").Array(), "status"), "interrupted")
	w.luc(0, "-p", "-c", "and?")
	w.told("go", "has ended: interrupted")
}

func TestTaskCreateIsJudgedAsWhatItRuns(t *testing.T) {
	w := castWorld(t, cast{"go": {calls(scripted.Tool("ToolSearch", obj{"tool": "TaskCreate", "input": obj{"command": "rm x"}}))}})
	w.luc(0, "-p", "--permission-mode", "auto", "--disallowed-tools", "Bash(rm:*)", "go")
	w.told("go", "rule Bash(rm:*)")
}

func TestSubagentHooksAndForkedSkills(t *testing.T) {
	w := castWorld(t, cast{`<skill_content name="count">`: {say("early"), say("SEVEN")}})
	w.own("skills/count/SKILL.md", "---\ndescription: d\ncontext: fork\nagent: Explore\n---\nCount the $ARGUMENTS things")
	w.own("settings.json", `{"hooks": {
		"SubagentStart": [{"matcher": "Explore", "hooks": [{"type": "command", "command": "echo '{\"hookSpecificOutput\":{\"additionalContext\":\"BRIEFED\"}}'"}]}],
		"SubagentStop": [{"hooks": [{"type": "command", "command": "grep -q '\"stop_hook_active\":true' || { echo AGAIN >&2; exit 2; }"}]}],
		"Stop": [{"hooks": [{"type": "command", "command": "touch stopped"}]}]}}`)
	equal(t, "answer", w.luc(0, "-p", "/count 7").Stdout, "SEVEN\n")
	has(t, said(w.request(2)), "Count the 7 things", "BRIEFED", "AGAIN")
	if _, err := os.Stat(w.path("stopped")); err == nil {
		t.Error("the hook Stop ran for a subagent")
	}
}

func TestCancelStopsATeamThatKeepsWakingItself(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		switch c, _ := r.Parse(); {
		case len(c.Messages) == 1 && firstPrompt(c) == "go":
			return calls(agent("talk", obj{"name": "a"}), agent("talk", obj{"name": "b"}), agent("talk", obj{"name": "c"}))
		case firstPrompt(c) == "talk" && c.Messages[len(c.Messages)-1].Role == "user":
			return calls(scripted.Tool("SendMessage", obj{"to": "*", "message": "again"}))
		}
		return say("idle")
	})
	p := w.client("ui").open("default")
	p.start("go")
	w.rawRequest(25)
	p.call("session/close", on(nil))
	for _, s := range w.json("sessions", "list", "--all").Array() {
		equal(t, "status", s.Get("status").Str, "idle")
	}
}

func TestWokenTurnsShareTheLimitsOfTheirPrompt(t *testing.T) {
	// A job ends only once the model has answered, or its news would wake nobody.
	path := t.TempDir() + "/gate"
	must(t, syscall.Mkfifo(path, 0o600))
	gate, err := os.OpenFile(path, os.O_RDWR, 0)
	must(t, err)
	defer gate.Close()
	job := calls(scripted.Tool("Bash", obj{"command": "read <" + path, "run_in_background": true}))
	waiting := reply{Text: "waiting", Done: func() { _, _ = gate.WriteString("\n") }}
	w := castWorld(t, cast{"go": slices.Repeat([]reply{job, waiting}, 20)})
	p := w.client("ui").open("auto")
	p.call("turn/start", on(obj{"prompt": "go", "max_turns": 7}))
	p.notice("event", "data.reason", "max_turns")
	equal(t, "requests", w.requestCount(), 7)
}

func TestASubagentIsHeldToWhatItsParentMayDoNow(t *testing.T) {
	gate := make(chan struct{})
	w := castWorld(t, cast{
		"go":  {calls(agent("sub", obj{"run_in_background": true}), scripted.Tool("EnterPlanMode", obj{})), say("planning")},
		"sub": {{Hold: gate, Calls: []scripted.Call{write("a", "a")}}},
	})
	p := w.client("ui").open("auto")
	p.wait(p.start("go"))
	close(gate)
	w.told("sub", "plan mode")
}

func TestAGrandchildStaysWithinReachAfterACrash(t *testing.T) {
	w := castWorld(t, cast{"go": {calls(agent("one", nil))}, "one": {calls(agent("two", nil))}, "two": {calls(bash("touch a"))}})
	p := w.client("ui").open("default")
	p.start("go")
	p.event("approval.requested")
	w.kill()
	p = w.client("ui")
	equal(t, "pending", len(p.call("session/attach", on(nil)).Get("approvals").Array()), 1)
	p.call("turn/cancel", on(nil))
	equal(t, "left", len(p.call("approval/list", obj{}).Get("approvals").Array()), 0)
}

func TestRewindRestoresASubagentsEdits(t *testing.T) {
	w := castWorld(t, cast{"go": {calls(agent("sub", nil))}, "sub": {calls(write("a", "new"))}})
	w.put("a", "old")
	w.auto("go")
	w.luc(0, "sessions", "rewind", "s", "1", "--files")
	equal(t, "file", w.file("a"), "old")
}
