package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
)

// replacing is a command that replaces the start of a line in src/a.txt.
func replacing(old, replacement string) string {
	return "sed -i.bak 's/^" + old + "/" + replacement + "/' src/a.txt; rm src/a.txt.bak; "
}

func TestApplyKeepsTheLineEndsOfTheCheckout(t *testing.T) {
	w := castWorld(t, cast{"task": {calls(bash(replacing("5", "task") + "rm NOTES.txt")), say("done")}}).project()
	w.sh("git config core.autocrlf true") // the checkout's files keep the LF that they were written with
	has(t, w.file(w.runTask("task")+"/src/a.txt"), "4\r\ntask\r\n")
	w.sh(replacing("29", "user"))
	before := w.treeState()
	w.luc(0, "apply", "task")
	has(t, w.file("src/a.txt"), "4\ntask\n6", "28\nuser\n")
	equal(t, "the deleted file", w.file("NOTES.txt"), "(none)")
	w.luc(0, "undo", "task")
	equal(t, "after the undo", w.treeState(), before)

	w.sh(replacing("5", "mine"))
	w.luc(1, "apply", "task", "--resolve")
	w.luc(0, "wait", "task")
	marked := w.file(w.task("task").Get("workspace").Str + "/src/a.txt")
	equal(t, "only the one line is in conflict", strings.HasPrefix(marked, "1\n2\n3\n4\n<<<<<<<"), true)
}

func TestWhatATaskTookInFromTheCheckoutIsNotAppliedAgain(t *testing.T) {
	t.Parallel()
	for _, discarded := range []bool{false, true} {
		t.Run(fmt.Sprint("discarded ", discarded), func(t *testing.T) {
			w := castWorld(t, cast{"task": {
				calls(bash(replacing("5", "task") + "git commit -qam task")), say("done"),
				calls(bash("git rebase main; " + replacing("15", "more"))), say("done"),
			}}).project()
			w.runTask("task")
			w.luc(0, "apply", "task", "--commit")
			w.sh(replacing("25", "MISTAKE") + "git commit -qm mistake src")
			w.luc(0, "-p", "-r", "task", "more")
			w.sh(replacing("MISTAKE", "25"))
			if discarded {
				w.luc(0, "discard", "task")
			}
			w.luc(0, "apply", "task")
			has(t, w.file("src/a.txt"), "\ntask\n", "\nmore\n", "\n25\n")
			equal(t, "files of another apply", w.json("apply", "task").Get("files.#").Int(), 0)
		})
	}
}

func TestApplyBringsAgainWhatWasThrownAwayWithGit(t *testing.T) {
	w := castWorld(t, cast{"task": {
		calls(bash(replacing("5", "task") + "echo more >>src/b.txt; echo new >new; rm NOTES.txt")), say("done"),
		calls(bash(replacing("25", "second"))), say("done"),
	}}).project()
	w.runTask("task")
	w.luc(0, "apply", "task")
	applied := w.treeState()
	w.sh("git checkout -q src NOTES.txt")
	w.luc(0, "apply", "task")
	equal(t, "after another apply", w.treeState(), applied)

	w.sh("git checkout -q src; echo mine >new")
	w.luc(0, "-p", "-r", "task", "more")
	same(t, "files", field(w.json("apply", "task").Get("files").Array(), "path"), "src/a.txt", "src/b.txt")
	has(t, w.file("src/a.txt")+w.file("new"), "\ntask\n", "\nsecond\n", "mine")

	w.luc(0, "sessions", "gc")
	equal(t, "leftovers", w.leftovers(), "")
	w.sh("git checkout -q src")
	w.luc(0, "apply", "task")
	has(t, w.file("src/a.txt"), "\ntask\n", "\nsecond\n")
}

func TestWhatAnUnfinishedSetUpLeftIsNotApplied(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*world){
		"failure": func(w *world) { w.put("../fail", "") },
		"cancel":  func(w *world) { w.luc(0, "cancel", "task") },
		"stop":    func(w *world) { w.luc(0, "daemon", "stop") },
		"kill":    (*world).kill,
	} {
		t.Run(name, func(t *testing.T) {
			w := castWorld(t, cast{"task": {calls(bash("echo x >work")), say("done")}}).project()
			w.configure(`worktree: {setup: 'echo lock >lock; cd "$LUC_CHECKOUT/.."; test -e began && exit; touch began; ` +
				`until test -e fail; do sleep 0.02; done; false'}`)
			w.luc(0, "start", "--permission-mode", "auto", "task")
			eventually(t, "the set-up", func() bool { return exists(w.path("../began")) })
			end(w)
			if w.Run("wait", "task").Code != 0 {
				w.luc(0, "resume", "task")
			}
			same(t, "files", field(w.json("apply", "task").Get("files").Array(), "path"), "work")
		})
	}
}

func TestAppliesAndTheirUndosTakeTurnsInOneFile(t *testing.T) {
	parts := cast{}
	for _, line := range []string{"5", "12", "19", "26"} {
		parts["task"+line] = []reply{calls(bash(replacing(line, "changed"))), say("done")}
	}
	w := castWorld(t, parts).project()
	for name := range parts {
		w.runTask(name)
	}
	for _, step := range []struct {
		command string
		changed int
	}{{"apply", 4}, {"undo", 0}, {"redo", 4}, {"undo", 0}} {
		var waits []func() rig.Result
		for name := range parts {
			waits = append(waits, rig.Start(w.Command(step.command, name)))
		}
		for _, wait := range waits {
			w.exits(0, wait)
		}
		equal(t, "changed lines after "+step.command, strings.Count(w.file("src/a.txt"), "changed"), step.changed)
	}
}

func TestDiscardingAForkSavesTheWorkForItsOriginToo(t *testing.T) {
	w := castWorld(t, cast{"task": {calls(bash("echo x >work")), say("done")}}).project()
	tree := w.runTask("task")
	w.luc(0, "sessions", "fork", "task", "-n", "fork")
	w.luc(0, "discard", "fork")
	equal(t, "leftovers", w.leftovers(), "")
	equal(t, "the origin", w.task("task").Get("worktree.stage").Str, "discarded")
	for _, name := range []string{"task", "fork"} {
		same(t, "an apply of "+name, field(w.json("apply", name, "--dry-run").Get("files").Array(), "path"), "work")
	}
	w.luc(0, "-p", "-r", "task", "more")
	w.luc(0, "discard", "fork")
	equal(t, "brought back", w.file(tree+"/work"), "x\n")
}

func TestAWorktreeOrARepositoryThatWasDeletedByHand(t *testing.T) {
	work := []reply{calls(bash("echo x >work; git add work; git commit -qm work")), say("done")}
	w := castWorld(t, cast{"folder": work, "repository": work}).project()
	tree := w.runTask("folder")
	w.sh("git worktree remove " + tree)
	has(t, w.luc(2, "apply", "folder").Stderr, "is gone", "`luc diff folder`")
	has(t, w.luc(2, "discard", "folder").Stderr, "1 unmerged commit", "--force")
	w.luc(0, "-p", "-r", "folder", "more")
	equal(t, "brought back", w.file(tree+"/work"), "x\n")
	w.sh("rm -r " + tree)
	w.luc(0, "discard", "folder", "--force")
	equal(t, "leftovers", w.leftovers(), "")

	tree = w.runTask("repository")
	w.sh("rm -rf .git")
	has(t, w.luc(2, "discard", "repository").Stderr, "cannot be saved", "--force")
	w.luc(0, "discard", "repository", "--force")
	equal(t, "the worktree is there", exists(tree), false)
}

func TestAKillInTheMiddleOfACommitLeavesNoLockInTheRepository(t *testing.T) {
	w := castWorld(t, cast{"task": {calls(bash("echo x >work")), say("done")}}).project()
	w.runTask("task")
	life := w.lifeline()
	w.put(".git/hooks/reference-transaction", "#!/bin/sh\nexec 9>life; echo up >&9; sleep 600\n") // it runs while the branch is locked
	client := w.Command("apply", "task", "--commit")
	wait := rig.Start(client)
	life.waitUp()
	has(t, w.sh("find .git -name '*.lock'"), "main.lock")
	must(t, client.Process.Signal(syscall.SIGSTOP)) // or it would ask the next daemon
	w.kill()
	must(t, client.Process.Kill())
	wait()
	life.waitGone()
	eventually(t, "the locks to go", func() bool { return w.sh("find .git -name '*.lock'") == "" })
	w.sh("rm life .git/hooks/reference-transaction")
	has(t, w.luc(0, "apply", "task", "--commit").Stdout, "Committed as")
}

func TestAnApplyOfNothingIsNoStepToUndo(t *testing.T) {
	w := castWorld(t, cast{"task": {calls(bash("echo x >work")), say("done"), calls(bash("rm work")), say("done")}}).project()
	w.runTask("task")
	w.luc(0, "apply", "task")
	w.luc(0, "-p", "-r", "task", "take it back")
	w.luc(0, "apply", "task")
	w.luc(0, "apply", "task")
	w.luc(0, "undo", "task")
	equal(t, "after the undo", w.file("work"), "x\n")
}

func TestTriesAreComparedAppliedAndDiscardedOnAnotherMachine(t *testing.T) {
	t.Parallel()
	m := twoMachines(t, calls(bash("cat untracked >copy")), say("done"))
	before := m.far.project().treeState()
	m.luc(0, "start", "-n", "far", "--group", "g", "--with-changes", "--verify", "test -e copy", "go")
	eventually(t, "the approval", func() bool { return m.far.task("far").Get("waiting").Exists() })
	m.luc(0, "approve", "far")
	m.luc(0, "wait", "--group", "g")
	has(t, m.luc(0, "compare", "g").Stdout, "far", "verified")
	m.far.put("copy", "mine\n")
	has(t, m.luc(1, "apply", "far").Stderr, "`luc --remote box apply --resolve far`")
	m.far.sh("rm copy")
	m.luc(0, "apply", "far")
	equal(t, "the file", m.far.file("copy"), "draft\n")
	m.luc(0, "undo", "far")
	m.luc(0, "discard", "--group", "g")
	equal(t, "the checkout", m.far.treeState()+m.far.leftovers(), before)
}

func TestARebaseThatWasUndoneRevertsNothingInTheCheckout(t *testing.T) {
	w := castWorld(t, cast{"task": {
		calls(bash(replacing("5", "task") + "git commit -qam task")), say("done"), calls(bash("git rebase main")), say("done"),
	}}).project()
	w.runTask("task")
	w.sh(replacing("25", "user") + "echo later >later; git add later src; git commit -qm later")
	w.luc(0, "-p", "-r", "task", "rebase")
	for _, command := range []string{"undo", "redo", "undo"} {
		w.luc(0, command, "task")
		same(t, "after "+command, field(w.json("apply", "task", "--dry-run").Get("files").Array(), "path"), "src/a.txt")
	}
	w.luc(0, "apply", "task")
	has(t, w.file("src/a.txt")+w.file("later"), "\ntask\n", "\nuser\n", "later")
}

func TestARebaseThatWasAppliedIsNotUndoneWithoutGit(t *testing.T) {
	w := castWorld(t, cast{"task": {
		calls(bash(replacing("5", "task") + "git commit -qam task")), say("done"), calls(bash("git rebase main")), say("done"),
		calls(bash("echo x >afterwards")), say("done"),
	}}).project()
	w.runTask("task")
	w.sh("echo later >later; git add later; git commit -qm later")
	w.luc(0, "-p", "-r", "task", "rebase")
	w.luc(0, "apply", "task")
	w.luc(0, "-p", "-r", "task", "more")
	w.luc(0, "undo", "task")
	has(t, w.luc(0, "undo", "task").Stdout, "src/a.txt") // the apply
	has(t, w.Run("undo", "task").Stderr, "take the change back with git")
	same(t, "files", field(w.json("apply", "task").Get("files").Array(), "path"), "src/a.txt")
	has(t, w.file("later"), "later")
}

func TestANewFileThatTheUserDeletedComesBackOnlyWithItsWholeApply(t *testing.T) {
	w := castWorld(t, cast{"task": {
		calls(bash(replacing("5", "task") + "echo x >scratch")), say("done"), calls(bash(replacing("25", "second"))), say("done"),
	}}).project()
	w.runTask("task")
	w.luc(0, "apply", "task")
	w.sh("git stash -qu")
	same(t, "after a stash", field(w.json("apply", "task").Get("files").Array(), "path"), "scratch", "src/a.txt")
	w.sh("rm scratch")
	w.luc(0, "-p", "-r", "task", "more")
	same(t, "after a deletion", field(w.json("apply", "task").Get("files").Array(), "path"), "src/a.txt")
}
