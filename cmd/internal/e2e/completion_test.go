package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// complete returns what is offered for the last word, without the directive.
func (w *world) complete(words ...string) []string {
	w.t.Helper()
	offered := strings.Split(w.luc(0, append([]string{"__complete"}, words...)...).Stdout, "\n")
	return offered[:len(offered)-2]
}

func TestSessionsAreCompleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("a"), say("b"), say("c"))
	w.luc(0, "-p", "-n", "$(odd)", "red \x1b[31m\u009b\ttext\nmore")
	w.luc(0, "-p", "-n", "parser", "fix the parser")
	ids := field(w.json("sessions", "list").Array(), "id")
	w.luc(0, "daemon", "stop")

	all := w.complete("tail", "")
	same(t, "newest first", all[:2], "parser\tfix the parser", ids[0]+"\tparser: fix the parser")
	equal(t, "a name that is no plain word is not offered", len(all), 3)
	has(t, all[2], ids[1]+"\t$(odd): red ")
	lacks(t, strings.TrimPrefix(all[2], ids[1]+"\t"), "\x1b", "\u009b", "\t")
	for _, words := range []string{"-r", "-p --resume", "resume", "send", "sessions show", "sessions rm x", "tasks list", "context", "approvals"} {
		same(t, words, w.complete(append(strings.Fields(words), "pa")...), all[0])
	}
	same(t, "a prompt", w.complete("send", "parser", "pa"))
	same(t, "an id", w.complete("wait", ids[1][:len(ids[1])-2]), all[2])

	elsewhere := w.Command("__complete", "tail", "pa")
	elsewhere.Dir = w.Home
	has(t, w.exits(0, rig.Start(elsewhere)).Stdout, all[0])
}

func TestWhatWaitsIsCompleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("touch a\nb")), calls(scripted.Tool("AskUserQuestion", obj{"questions": []obj{{"question": "Which?"}}})), say("done"))
	same(t, "without a daemon", w.complete("approve", ""))
	equal(t, "one was started", w.json("daemon", "status").Get("running").Bool(), false)
	p := w.client("c").open("default")
	p.start("go")
	request := p.event("approval.requested")
	for _, command := range []string{"approve", "deny"} {
		same(t, command, w.complete(command, ""), request.Get("data.approval_id").Str+"\tBash touch a b")
	}
	same(t, "no question yet", w.complete("answer", ""))
	same(t, "the status", w.complete("tail", "s"), "s\t[waiting] go")
	p.allow(request)
	question := p.event("question.asked").Get("data.question_id").Str
	same(t, "question", w.complete("answer", ""), question+"\tWhich?")
	same(t, "answered", w.complete("approve", ""))
}

func TestFlagValuesAreCompleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for words, want := range map[string]string{
		"-p --output-format": "text json stream-json events", "wait s --output-format": "text json", "send s --when-busy": "queue steer reject",
		"cron add --approvals": "wait deny", "approve x --remember": "session project", "sessions export --format": "jsonl markdown",
		"pkg install --scope": "user project", "mcp add -t": "stdio http sse",
	} {
		same(t, words, w.complete(append(strings.Fields(words), "")...), strings.Fields(want)...)
	}
	has(t, strings.Join(w.complete("-p", "--permission-mode", ""), " "), "accept-edits")
	equal(t, "a daemon was started", w.json("daemon", "status").Get("running").Bool(), false)
}

func TestCompletionGivesUpOnAStuckDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("a"))
	w.auto("go")
	pid := int(w.json("daemon", "status").Get("pid").Int())
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()
	same(t, "offered", w.complete("tail", ""))
}

func TestRemoteSessionsAreCompleted(t *testing.T) {
	t.Parallel()
	m := twoMachines(t, say("a"))
	m.far.auto("far away")
	same(t, "there", m.near.complete("--remote", "box", "tail", "s"), "s\tfar away")
	same(t, "a refused login", m.near.complete("--remote", "locked", "tail", ""))
	same(t, "no host", m.near.complete("--remote", "", "tail", ""))
}

func TestCompletionInBash(t *testing.T) {
	t.Parallel()
	const library = "/usr/share/bash-completion/bash_completion"
	if !exists(library) {
		t.Skip("this needs " + library)
	}
	w := newWorld(t, say("a"), say("b"))
	w.luc(0, "-p", "-n", "parser", "$(touch ran) `touch ran`")
	w.luc(0, "-p", "-n", "paths", "second")
	tab := func(word string) string {
		cmd := exec.Command("bash", "-c", `. `+library+`; . <(luc completion bash)
COMP_WORDS=(luc -p -r "$0") COMP_CWORD=3 COMP_LINE="luc -p -r $0" COMP_TYPE=9 COLUMNS=100
COMP_POINT=${#COMP_LINE}; __start_luc; printf '%s\n' "${COMPREPLY[@]}"`, word)
		cmd.Dir, cmd.Env = w.Repo, w.with("PATH="+filepath.Dir(binary)+":/usr/bin:/bin").Env
		return w.exits(0, rig.Start(cmd)).Stdout
	}
	equal(t, "one match", tab("par"), "parser\n")
	has(t, tab("pa"), "paths", "(second)", "parser", "touch ran")
	equal(t, "a title was run", w.file("ran"), "(none)")
}

func TestGroupsAndTheNamesOfTasksThatWaitAreCompleted(t *testing.T) {
	w := castWorld(t, cast{"go": {calls(bash("touch a"))}}).project()
	w.luc(0, "start", "-n", "try", "--tries", "2", "go")
	for _, words := range []string{"compare", "wait --group", "discard --group", "board --group", "start --group", "sessions list --group"} {
		same(t, words, w.complete(append(strings.Fields(words), "")...), "try\tgo")
	}
	eventually(t, "two approvals", func() bool { return w.json("approvals").Get("approvals.#").Int() == 2 })
	same(t, "approve", w.complete("approve", "try-2"), "try-2\tBash touch a")
	same(t, "answer", w.complete("answer", "try"))
}
