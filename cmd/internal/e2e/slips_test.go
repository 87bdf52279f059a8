package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestSlipsWithOneMeaningWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(
		scripted.Tool("bash", obj{"command": "cat here", "workdir": "sub"}),
		scripted.Tool("shell", obj{"command": []string{"bash", "-lc", "cat here"}, "cwd": "sub", "timeout_ms": 9e9}),
		scripted.Tool("shell", obj{"command": []string{"echo", "a  b", "$HOME"}}),
		scripted.Tool("functions.Read", obj{"path": "sub/here", "start_line": "1", "end_line": "1"}),
		scripted.Tool("Bash", obj{"workdir": "sub", "command": "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: new\n+made\n*** End Patch\nEOF"}),
		scripted.Tool("Bash", obj{"command": "touch ran", "folder": "sub"}),
		scripted.Tool("Bash", obj{"command": "touch ran", "workdir": "nowhere"}),
		scripted.Tool("Bsah", obj{"command": "touch ran"}),
	), say("done"))
	w.put("sub/here", "in sub\n")
	w.auto("go")
	for i, want := range []string{
		"in sub", "in sub", "a  b $HOME", "1→in sub", "new",
		`there is no field "folder"; the fields are command, `, "nowhere is not a directory", `there is no tool "Bsah"; use Bash`,
	} {
		has(t, w.texts(2, "tool")[i], want)
	}
	same(t, "files", []string{w.file("sub/new"), w.file("ran")}, "made\n", "(none)")
}

func TestRulesJudgeACommandInItsWorkdir(t *testing.T) {
	t.Parallel()
	var outside string
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		if conversation, _ := r.Parse(); len(conversation.Messages) > 1 {
			return say("done")
		}
		return calls(scripted.Tool("Bash", obj{"command": "cat key", "workdir": "private"}), scripted.Tool("Bash", obj{"command": "ls", "workdir": outside}))
	})
	outside = filepath.Dir(w.Repo)
	w.put("private/key", "secret")
	w.Run("-p", "--disallowed-tools", "Read(private/key)", "go")
	has(t, w.texts(2, "tool")[0], "is denied")
	has(t, w.texts(2, "tool")[1], "needs an approval")
}

func TestAnUnusableReplyIsAskedForAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, reply{}, reply{Thinking: "hm"}, say(`<tool_call>{"name": "Bash", "arguments": {"command": "touch a"}}</tool_call>`),
		calls(bash("touch a")), say(`{"name": "Bash", "parameters": {"command": "ls"}}`),
		reply{Text: "A `<tool_call>` with <function=x> is only Bash mark", Stop: "max_tokens"}, say("up."))
	equal(t, "answer", w.auto("go").Stdout, "A `<tool_call>` with <function=x> is only Bash markup.\n")
	has(t, w.texts(4, "user")[len(w.texts(4, "user"))-1], "You wrote a tool call as text")
	w.wantStablePrefix()
}

func TestThePromptStatesTheSituation(t *testing.T) {
	t.Parallel()
	needs(t, "git")
	w := newWorld(t, say("one"), say("two"), say("three"))
	w.sh("rm -rf .git; git init -q -b trunk; mkdir src private; touch src/a private/b 'odd name' .env")
	w.luc(0, "-p", "-n", "s", "--disallowed-tools", "Read(private/**)", "go")
	first := w.request(1)
	has(t, first.System, "The permission mode is default.", "Nobody is there", "on the branch trunk", `src/ "odd name"`, "?? src/")
	lacks(t, first.System, "private/b")
	lacks(t, string(w.rawRequest(1).Body), "AskUserQuestion", "WebSearch")
	if size := len(w.rawRequest(1).Body); size >= 12<<10 {
		t.Errorf("the first request has %d bytes", size)
	}

	w.put("later", "")
	w.luc(0, "-p", "-c", "--disallowed-tools", "Read(private/**)", "--permission-mode", "auto", "go on")
	w.wantStablePrefix()
	has(t, w.request(2).Messages[2].Text, "The permission mode is auto.")

	w.sh("for n in $(seq 100); do touch more-than-is-listed-$n; done")
	w.luc(0, "-p", "--approvals", "wait", "--permission-mode", "sandboxed", "-m", "anthropic/gpt-5.6", "another") // the longest prompt
	has(t, w.request(3).System, "A person is there", "?? later")
	equal(t, "it may ask", slices.Contains(w.request(3).Tools, "AskUserQuestion"), true)
	if size := len(w.rawRequest(3).Body); size >= 12<<10 {
		t.Errorf("with a person, the first request has %d bytes", size)
	}
}

func TestGPTModelsAreOfferedPatches(t *testing.T) {
	t.Parallel()
	add := scripted.Tool("apply_patch", obj{"input": "*** Begin Patch\n*** Add File: new\n+made\n*** End Patch"})
	w := scriptedWorld(t, scripted.Responses, scripted.Sequence(calls(add), say("done")))
	w.luc(0, "-p", "-m", "gpt-5.6", "--permission-mode", "auto", "--disallowed-tools", "Write", "go")
	tools := w.request(1).Tools
	equal(t, "apply_patch is offered", slices.Contains(tools, "apply_patch"), true)
	equal(t, "Edit is offered", slices.Contains(tools, "Edit"), false)
	has(t, w.texts(2, "tool")[0], "is denied") // as a Write would be
}
