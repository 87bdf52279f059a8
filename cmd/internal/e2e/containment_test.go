package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// gate returns a shell command that says that it has been reached and then waits,
// and the functions that wait for the first and end the second.
func (w *world) gate() (command string, reached, open func()) {
	w.t.Helper()
	at, goOn := filepath.Join(w.Dir, "at"), filepath.Join(w.Dir, "go")
	must(w.t, syscall.Mkfifo(goOn, 0o600))
	reached = func() { eventually(w.t, "the gate", func() bool { return w.file(at) != "(none)" }) }
	open = func() { must(w.t, os.WriteFile(goOn, []byte("\n"), 0o600)) }
	return fmt.Sprintf("[ -e %s ] || { touch %[1]s; read x <%s; }", at, goOn), reached, open
}

func TestAGuardHoldsForAPromptThatArrivesWhileTheSessionUnloads(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("one"), calls(bash("touch ran")), say("two"))
	w.configure("daemon: {unload_after: 1ms}\n")
	wait, reached, open := w.gate()
	guard, _ := strings.CutSuffix(hooks("SessionEnd", wait), "}}")
	w.own("settings.json", guard+`,"PreToolUse":[{"hooks":[{"type":"command","command":"exit 2"}]}]}}`)
	p := w.client("c")
	p.call("session/create", obj{"name": "s", "permission_mode": "auto"})
	p.wait(p.start("first"))
	reached()
	turn := p.start("second")
	open()
	equal(t, "answer", p.wait(turn).Get("text").Str, "two")
	same(t, "results", field(w.stored("s", "tool.finished"), "data.status"), "denied")
	equal(t, "the command's file", w.file("ran"), "(none)")
}

func TestHooksKeepTheEnvironmentOfTheTurnWhateverOthersRead(t *testing.T) {
	t.Parallel()
	const turns = 20
	w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply { return say("ok") })
	w.own("settings.json", hooks("UserPromptSubmit", `echo "$WHO" >>who`, "SessionEnd", `echo "$WHO" >>who`))
	a, b := w.with("WHO=a").client("a").open("auto"), w.with("WHO=b").client("b")
	for range turns {
		var polls []int
		for range 5 {
			polls = append(polls, b.send("command/list", on(nil)))
		}
		a.wait(a.start("go"))
		for _, id := range polls {
			b.response(id)
		}
	}
	b.call("command/list", on(nil))
	b.call("session/close", on(nil))
	equal(t, "whose variables", w.file("who"), strings.Repeat("a\n", turns+1))
}

func TestASubagentWhoseParentCannotBeReadDoesNothing(t *testing.T) {
	w := castWorld(t, cast{
		"go":   {calls(agent("work", nil)), say("done")},
		"work": {say("report"), calls(bash("touch ran")), say("again")},
	})
	w.auto("go")
	child := w.child()
	parent := w.json("sessions", "list").Get("0.id").Str
	w.luc(0, "daemon", "stop")
	w.loseSession(parent)
	has(t, w.luc(1, "-p", "-r", child, "more").Stderr, "above this one cannot be read")
	equal(t, "the command's file", w.file("ran"), "(none)")
}

// loseSession has the next daemon rebuild the store without one session, as damage could.
func (w *world) loseSession(id string) {
	w.t.Helper()
	path := filepath.Join(w.Home, "state/luc.db")
	records := w.file(path)
	for _, key := range []string{`"session_id":"`, `{"id":"`} {
		records = strings.ReplaceAll(records, key+id, key+strings.Repeat("x", len(id))) // which fails their checksums
	}
	must(w.t, os.WriteFile(path, []byte(records), 0o600))
	w.put(path+".needs-repair", "")
}

func TestADeletedStoreLosesNothingThatIsAcknowledged(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("one"), calls(read("a.txt")), calls(edit("a.txt", "old", "new")), say("two"))
	w.put("a.txt", "old\n")
	w.auto("first")
	must(t, os.Remove(filepath.Join(w.Home, "state/luc.db")))
	must(t, os.RemoveAll(filepath.Join(w.Home, "state/blobs")))
	w.luc(0, "-p", "-r", "s", "--permission-mode", "auto", "second")
	equal(t, "the edit", w.file("a.txt"), "new\n")
	w.kill()
	same(t, "answers", field(w.stored("s", "turn.ended"), "data.text"), "one", "two")
}

func TestAReplacedStoreIsOpenedAndNotWrittenPast(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply { return say("ok") })
	w.auto("first")
	path := filepath.Join(w.Home, "state/luc.db")
	w.put(path+".backup", w.file(path))
	must(t, os.Rename(path+".backup", path))
	acknowledged := w.Run("-p", "-r", "s", "second").Code == 0
	w.luc(0, "-p", "-r", "s", "third")
	w.kill()
	prompts := strings.Join(field(w.stored("s", "message.user"), "data.text"), " ")
	has(t, prompts, "first", "third")
	equal(t, "the second is stored if it was acknowledged", strings.Contains(prompts, "second"), acknowledged)
}

func TestAStoreThatCannotBeReopenedAfterGCRecovers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("one"), say("two"))
	w.auto("first")
	w.put(filepath.Join(w.Home, "state/luc.db.needs-repair"), "") // which only an opening looks for
	w.Run("sessions", "gc")
	equal(t, "stdout", w.luc(0, "-p", "-r", "s", "second").Stdout, "two\n")
	same(t, "prompts", w.texts(2, "user"), "first", "second")
}

// deadMount mounts a file system that never answers, until the test ends.
func deadMount(t *testing.T, dir string) {
	t.Helper()
	device, err := syscall.Open("/dev/fuse", syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		t.Skipf("this needs FUSE: %v", err)
	}
	must(t, os.MkdirAll(dir, 0o755))
	unmount, err := mountFUSE(dir, device)
	t.Cleanup(func() {
		_ = syscall.Close(device) // which fails all that waits
		unmount()
	})
	if err != nil {
		t.Skipf("this needs the right to mount: %v", err)
	}
}

func TestACallOnAMountThatNeverAnswersIsGivenUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(read("mount/file")), say("later"), calls(read("mount/file")))
	deadMount(t, w.path("mount"))
	has(t, w.luc(3, "-p", "-n", "s", "--timeout", "2s", "go").Stderr, "time limit")
	equal(t, "the session goes on", w.luc(0, "-p", "-r", "s", "more").Stdout, "later\n")

	wait := rig.Start(w.Command("-p", "-r", "s", "again"))
	eventually(t, "the reply", func() bool { return len(w.stored("s", "message.assistant")) == 3 })
	w.luc(0, "daemon", "stop")
	w.exits(1, wait)
	w.luc(0, "sessions", "list")
}

func TestAWorkspaceThatNeverAnswersHoldsUpNoOther(t *testing.T) {
	slow, release := held("report")
	w := castWorld(t, cast{
		"stuck":  {calls(agent("behind", obj{"run_in_background": true})), say("started")},
		"behind": {slow},
		"go":     {calls(agent("work", nil)), say("done")},
		"work":   {say("REPORT")},
	})
	dir := filepath.Join(w.Dir, "other")
	must(t, os.Mkdir(dir, 0o755))
	p := w.client("c")
	p.call("session/create", obj{"name": "s", "cwd": dir, "permission_mode": "auto"})
	p.wait(p.start("stuck"))
	w.told("behind", "behind")
	deadMount(t, dir)
	prompter := w.client("prompter")
	prompter.send("turn/start", on(obj{"prompt": "more"}))
	release()
	equal(t, "another workspace", w.luc(0, "-p", "go").Stdout, "done\n")
	p.call("turn/cancel", on(nil))
}

func TestATurnStopsWhenItsWorkspaceIsRenamed(t *testing.T) {
	t.Parallel()
	slow, release := held("writing")
	slow.Calls = []scripted.Call{write("new.txt", "x")}
	w := newWorld(t, slow, say("done"))
	wait := rig.Start(w.Command("-p", "--permission-mode", "auto", "go"))
	w.rawRequest(1)
	must(t, os.Rename(w.Repo, w.Repo+".moved"))
	release()
	has(t, w.exits(1, wait).Stderr, "is gone", "luc sessions move")
	if _, err := os.Stat(w.Repo); err == nil {
		t.Error("the old folder was made again")
	}
	must(t, os.Rename(w.Repo+".moved", w.Repo))
}

func TestATurnStopsWhenItsWorkspaceIsReplaced(t *testing.T) {
	t.Parallel()
	slow, release := held("writing")
	slow.Calls = []scripted.Call{write("new.txt", "x")}
	w := newWorld(t, slow, say("done"))
	wait := rig.Start(w.Command("-p", "--permission-mode", "auto", "go"))
	w.rawRequest(1)
	must(t, os.Rename(w.Repo, w.Repo+".moved"))
	must(t, os.Mkdir(w.Repo, 0o755))
	release()
	has(t, w.exits(1, wait).Stderr, "was replaced")
	equal(t, "the file", w.file("new.txt"), "(none)")
}

func TestAWorktreeThatAnotherSessionUsesStays(t *testing.T) {
	slow, release := held("thinking")
	slow.Calls = []scripted.Call{write("new.txt", "x")}
	w := castWorld(t, cast{
		"work":  {slow, say("done")},
		"leave": {calls(scripted.Tool("ExitWorktree", obj{})), say("left")},
	})
	w.commitAll()
	wait := rig.Start(w.Command("-p", "-n", "s", "--worktree=shared", "--permission-mode", "auto", "work"))
	w.told("work", "work")
	w.luc(0, "-p", "--worktree=shared", "--permission-mode", "auto", "leave")
	w.told("leave", "is using it")
	release()
	w.exits(0, wait)
	equal(t, "the work", w.file(w.json("sessions", "list").Get(`#(name=="s").cwd`).Str+"/new.txt"), "x")
}

func TestReloadInAWorktreeSaysWhatChanged(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("ok"))
	w.commitAll()
	w.luc(0, "-p", "-n", "s", "--worktree=w", "go")
	w.put(".claude/skills/fresh/SKILL.md", "---\ndescription: d\n---\ntext\n")
	has(t, w.luc(0, "-p", "-r", "s", "/reload").Stdout, "fresh")
}

// commitAll makes a commit of the repository as it is.
func (w *world) commitAll() {
	w.t.Helper()
	cmd := w.Command()
	cmd.Path = "/bin/sh"
	cmd.Args = []string{"sh", "-c", "git add -A && git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m all"}
	w.exits(0, rig.Start(cmd))
}

func TestALongHistoryIsCopiedInPartsAndAllOrNone(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply { return say(strings.Repeat("long words ", 300_000)) })
	w.configure("context_window: 100000000\n")
	w.auto("first")
	w.luc(0, "-p", "-r", "s", "--permission-mode", "auto", "second")
	fork := strings.TrimSpace(w.luc(0, "sessions", "fork", "s").Stdout)
	same(t, "the fork's prompts", field(w.stored(fork, "message.user"), "data.text"), "first", "second")

	export := w.luc(0, "sessions", "export", "s").Stdout
	w.put("cut.jsonl", export[:len(export)-100])
	has(t, w.luc(2, "sessions", "import", "cut.jsonl").Stderr, "nothing was imported")
	w.kill()
	equal(t, "sessions", len(w.json("sessions", "list", "--all").Array()), 2)
}
