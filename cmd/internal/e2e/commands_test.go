package e2e

import (
	"strings"
	"testing"
)

func (w *world) slash(command string) string {
	w.t.Helper()
	return w.luc(0, "-p", "-r", "s", command).Stdout
}

func TestCommandsThatShow(t *testing.T) {
	w := castWorld(t, cast{"FIRST": {calls(read("tracked.txt")), say("THE REPLY")}}).committed()
	w.auto("FIRST")
	w.put("tracked.txt", "changed")
	for command, want := range map[string]string{
		"/help": "`/rewind", "/version": "luc ", "/status": "mode:      default", "/session": w.Repo, "/usage": "200 in", "/cost": "cost unknown",
		"/stats": "tool Read", "/context": "history", "/summary": "you: FIRST\nluc: THE REPLY", "/copy": "THE REPLY", "/files trk": "tracked.txt",
		"/resume": "idle", "/memory": "Nothing is noted", "/hooks": "none", "/skills": "commit: ", "/agents": "Explore: ", "/plugin": "No plugin", "/mcp": "No MCP",
		"/config max_turns": "1000 (default)", "/login": "luc auth set", "/provider": "ANTHROPIC_API_KEY", "/model": "* anthropic/", "/permissions": "mode: default",
		"/effort": "model's own", "/turns": "1000", "/tasks": "no jobs", "/diff": "0 files changed", "/branch": "* ", "/theme": "dark, light",
		"/keybindings": "Keys", "/exit": "luc open", "/stop": "No turn", "/reload": "no asset",
	} {
		has(t, w.slash(command), want)
	}
	equal(t, "requests", w.requestCount(), 2)
	has(t, w.slash("/doctor"), "✓ provider")
	has(t, w.slash("/export out.md"), "out.md")
	has(t, w.file("out.md"), "THE REPLY")
	for command, cause := range map[string]string{
		"/export out.md": "exists", "/login sk-ant-12345": "would be kept", "/effort huge": "effort", "/permissions yolo": "permission_mode", "/rewind 9": "only 1", "/theme pink": "no theme", "/provider zz": "no provider",
	} {
		has(t, w.luc(2, "-p", "-r", "s", command).Stderr, cause)
	}
	lacks(t, w.json("sessions", "show", "s").Raw, "sk-ant-12345")
}

func TestCommandsThatChangeTheConversation(t *testing.T) {
	w := newWorld(t, say("one"), calls(write("a", "new")), say("two"), say("two again"), say("three"), say("four"), say("five"))
	w.put("a", "old")
	w.auto("FIRST")
	w.luc(0, "-p", "-c", "--permission-mode", "auto", "SECOND")
	equal(t, "answer", w.slash("/retry"), "two again\n")
	same(t, "sent again", w.texts(4, "user"), "FIRST", "SECOND")
	w.slash("/rewind files")
	equal(t, "file", w.file("a"), "old")
	w.slash("/effort high")
	w.slash("/model anthropic/claude-opus-4-6")
	w.slash("THIRD")
	same(t, "rewound", w.texts(5, "user"), "FIRST", "THIRD")
	has(t, string(w.rawRequest(5).Body), `"claude-opus-4-6"`, `"high"`)
	w.slash("/clear")
	w.slash("/plan the FOURTH")
	has(t, w.texts(6, "user")[0], "the FOURTH", "Plan mode is on")
	lacks(t, said(w.request(6)), "FIRST")
	w.slash("/plan off")
	w.slash("/init")
	has(t, said(w.request(7)), "AGENTS.md", "Plan mode is off")
	fork := strings.Fields(strings.TrimSuffix(w.slash("/fork twin"), ".\n"))
	equal(t, "fork", w.json("sessions", "show", "twin").Get("id").Str, fork[len(fork)-1])
}

func TestCommandsWorkBesideATurnAndWithoutAProvider(t *testing.T) {
	w := newWorld(t, forever("thinking"), say("on again"))
	has(t, w.keyless().luc(0, "-p", "/status").Stdout, "/login")
	p := w.client("ui").open("default")
	turn := p.start("go")
	w.rawRequest(1)
	has(t, p.wait(p.start("/status")).Get("text").Str, "running")
	p.fails(-32002, "turn/start", on(obj{"prompt": "/clear"}))
	equal(t, "wish", p.call("command/run", on(obj{"name": "exit"})).Get("wish.kind").Str, "exit")
	p.start("/stop")
	equal(t, "status", p.wait(turn).Get("status").Str, "cancelled")
	equal(t, "text", p.wait(p.start("/continue")).Get("text").Str, "on again")
}

func TestTheShellCommandAsksNothingOfAPersonAndGivesAScriptNothing(t *testing.T) {
	w := newWorld(t, say("seen"))
	p := w.client("ui").open("default")
	has(t, p.wait(p.start("/shell touch a; echo OUTPUT")).Get("text").Str, "OUTPUT")
	p.wait(p.start("and?"))
	has(t, said(w.request(1)), "The user ran", "OUTPUT")
	has(t, w.luc(1, "-p", "/shell touch b").Stderr, "needs an approval")
}
