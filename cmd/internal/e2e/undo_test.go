package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const gitSetup = "rm -rf .git; git init -q -b main; git config user.email a@example.com; git config user.name A; "

// project commits some files, and leaves the user's uncommitted work beside them.
func (w *world) project() *world {
	w.t.Helper()
	needs(w.t, "git")
	w.sh(gitSetup + `mkdir src; seq 1 30 >src/a.txt; echo b >src/b.txt; echo notes >NOTES.txt; echo old >edited; printf '#!/bin/sh\n' >run; chmod 755 run
		ln -s NOTES.txt link; printf '.env\nbuild/\n' >.gitignore; git add -A; git commit -qm first
		echo mine >>edited; echo draft >untracked; echo TOKEN_X=plain-looking >.env; chmod 600 .env`)
	return w
}

// treeState describes everything in the workspace but .git, with modes, links and content.
func (w *world) treeState() string {
	w.t.Helper()
	var state strings.Builder
	must(w.t, filepath.Walk(w.Repo, func(path string, info os.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if info.Name() == ".git" {
			return filepath.SkipDir
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = w.file(path)
		}
		fmt.Fprintf(&state, "%q %v %q\n", strings.TrimPrefix(path, w.Repo), info.Mode(), content)
		return nil
	}))
	return state.String()
}

func TestUndoTakesBackWhateverACommandDid(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"sed and rm":       "sed -i.bak s/7/seven/ src/a.txt && rm NOTES.txt",
		"git reset, clean": "git reset -q --hard && git clean -qfd",
		"an ignored file":  "rm .env",
		"modes and links":  "chmod 644 run; ln -sf src link; mv src lib; mkdir -p empty/deep",
		"kinds change":     "rm -r src; echo x >src; rm run; mkdir run; echo y >run/y",
		"odd names":        `printf x >$'caf\xe9\n"'; printf '\0\1' >src/b.txt`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, calls(bash(command)), say("done"), say("again")).project()
			before := w.treeState()
			w.auto("go")
			after := w.treeState()
			gitFiles := "find .git -type f -exec cksum {} + | sort"
			git := w.sh(gitFiles)

			has(t, w.luc(0, "undo", "s", "--dry-run").Stdout, "This would restore", "(Bash ")
			equal(t, "after a dry run", w.treeState(), after)
			w.luc(0, "undo", "s")
			equal(t, "after undo", w.treeState(), before)
			equal(t, "the diff after undo", w.luc(0, "diff", "s").Stdout, "")
			w.luc(0, "daemon", "stop")
			w.luc(0, "redo", "s")
			equal(t, "after redo", w.treeState(), after)
			has(t, w.luc(2, "redo", "s").Stderr, "nothing to redo")
			w.luc(0, "undo", "s")
			equal(t, "after the second undo", w.treeState(), before)
			equal(t, ".git", w.sh(gitFiles), git)
			w.luc(0, "-p", "-c", "next")
			same(t, "the conversation", w.texts(3, "user"), "next")
		})
	}
}

func TestTheDiffIsAPatchOfTheSessionsOwnChanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(edit("src/a.txt", "\n2\n", "\ntwo\n"), bash("mv src/b.txt moved; echo new >new; printf '\\0\\377' >bin; chmod 644 run")), say("one"),
		calls(bash("sed -i.bak s/^29/last/ src/a.txt; rm src/a.txt.bak; cp .env copy; echo MORE=1 >>.env; echo x >../outside")), say("two")).project()
	w.auto("one")
	w.sh("sed -i.bak s/^15/USER/ src/a.txt; rm src/a.txt.bak; cp -a . ../expected")
	w.luc(0, "-p", "-c", "--permission-mode", "auto", "two")

	diff := w.luc(0, "diff", "s")
	has(t, diff.Stdout, "+two", "+last", "rename to moved", "GIT binary patch", "new mode 100644")
	lacks(t, diff.Stdout, "USER", "mine", "plain-looking", "MORE")
	has(t, diff.Stderr, "left out: .env: a rule guards", "left out: copy: a rule guards", "outside: a command wrote it outside")
	w.put("../all.patch", diff.Stdout)
	w.sh("git apply -R ../all.patch")
	equal(t, "with the patch taken out", w.sh("git status --porcelain; git diff --numstat src"), " M edited\n M src/a.txt\n?? copy\n?? untracked\n1\t1\tsrc/a.txt\n")

	has(t, w.luc(0, "diff", "s", "--turn", "last", "--stat").Stdout, "modified  src/a.txt  +1 -1", "3 files changed")
	first := w.stored("s", "turn.started")[0].Get("turn_id").Str
	same(t, "the first turn", field(w.json("diff", "s", "--turn", first).Get("files").Array(), "path"), "bin", "moved", "new", "run", "src/a.txt")
	has(t, w.slash("/diff turn full"), "+last")
	has(t, w.luc(2, "diff", "s", "--turn", "nonsense").Stderr, "no turn")
	lacks(t, w.luc(0, "sessions", "export", "s").Stdout, "plain-looking")
	equal(t, "files in the store that hold it", w.sh("grep -rl plain-looking "+w.Home+" || true"), "")
}

func TestUndoKeepsWhatOthersDidSince(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(edit("src/a.txt", "\n2\n", "\ntwo\n"), bash("echo agent >src/b.txt; echo new >new")), say("done"),
		calls(edit("src/a.txt", "\n15\n", "\nOTHER\n")), say("done")).project()
	w.auto("go")
	w.luc(0, "-p", "--permission-mode", "auto", "another session")
	w.sh("echo USER >>src/a.txt; echo user >src/b.txt")
	edited := w.treeState()

	has(t, w.luc(1, "undo", "s").Stdout, "Nothing was changed", "Conflict: src/b.txt")
	equal(t, "after a conflict", w.treeState(), edited)
	equal(t, "rewinds", len(w.stored("s", "session.rewound")), 0)

	has(t, w.luc(0, "undo", "s", "--skip-conflicts").Stdout, "merge       src/a.txt")
	merged := strings.Replace(w.sh("seq 1 30"), "\n15\n", "\nOTHER\n", 1) + "USER\n"
	same(t, "skipped", []string{w.file("src/a.txt"), w.file("src/b.txt"), w.file("new")}, merged, "user\n", "(none)")
	w.luc(0, "redo", "s")
	equal(t, "after redo", w.treeState(), edited)

	w.luc(0, "undo", "s", "--force")
	same(t, "forced", []string{w.file("src/a.txt"), w.file("src/b.txt")}, merged, "b\n")
	w.luc(0, "redo", "s")
	equal(t, "redo brings back what force overwrote", w.treeState(), edited)
}

func TestUndoAndRedoGoTurnByTurn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("echo 1 >f")), say("a"), calls(bash("echo 2 >f")), say("b"), say("c"))
	w.sh("rm -rf .git")
	w.auto("one")
	w.luc(0, "-p", "-c", "--permission-mode", "auto", "two")
	w.luc(0, "-p", "-c", "--permission-mode", "auto", "/shell echo 3 >f")
	var seen []string
	for _, command := range []string{"/undo", "/undo", "/undo", "/redo", "/redo", "/undo", "/redo", "/redo"} {
		w.slash(command)
		seen = append(seen, strings.TrimSpace(w.file("f")))
	}
	same(t, "the file", seen, "2", "1", "(none)", "1", "2", "1", "2", "3")
	prompts := w.client("c").call("prompt/list", obj{"session_id": "s"}).Get("prompts").Array()
	same(t, "prompts", field(prompts, "text"), "/shell echo 3 >f", "two", "one")

	equal(t, "the prompt", w.json("undo", "s", "--turn", prompts[1].Get("turn_id").Str).Get("prompt").Str, "two")
	w.luc(0, "-p", "-c", "instead")
	has(t, w.luc(2, "redo", "s").Stderr, "nothing to redo")
	same(t, "the history", field(w.client("c").call("prompt/list", obj{"cwd": w.Repo}).Get("prompts").Array(), "text"),
		"instead", "/shell echo 3 >f", "two", "one")
}

func TestUndoCoversHooksAndSubagents(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(write("new", "x"), scripted.Tool("Agent", obj{"prompt": "work"})), calls(bash("rm NOTES.txt")), say("report"), say("done")).project()
	w.put("../settings.json", `{"hooks": {"PostToolUse": [{"matcher": "Write", "hooks": [{"type": "command", "command": "echo formatted >>src/b.txt"}]}]}}`)
	before := w.treeState()
	w.luc(0, "-p", "-n", "s", "--permission-mode", "auto", "--settings", w.path("../settings.json"), "go")
	equal(t, "the hook ran", w.file("src/b.txt"), "b\nformatted\n")
	has(t, w.luc(0, "undo", "s").Stdout, "NOTES.txt  (a subagent's Bash rm NOTES.txt)", "src/b.txt  (hook ", "new  (Write new)")
	equal(t, "after undo", w.treeState(), before)
}

func TestUndoWaitsForASubagentThatIsAtWork(t *testing.T) {
	w := castWorld(t, cast{
		"LEAD":   {calls(scripted.Tool("Agent", obj{"prompt": "HELPER", "run_in_background": true})), say("started")},
		"HELPER": {calls(bash("echo x >made")), forever("working")},
	})
	lead := w.client("c").open("auto")
	lead.wait(lead.start("LEAD"))
	lead.event("files.changed")
	has(t, w.Run("undo", "s").Stderr, "agent-1 is still at work")
	w.luc(0, "tasks", "stop", "s", "agent-1")
	w.luc(0, "undo", "s")
	equal(t, "its file", w.file("made"), "(none)")
}

func TestUndoFollowsAMovedSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(write("made", "x"), bash("rm NOTES.txt")), say("done")).project()
	w.auto("go")
	after := w.treeState()
	w.sh("cp -a . ../moved")
	w.luc(0, "sessions", "move", "s", w.path("../moved"))
	w.luc(0, "undo", "s")
	equal(t, "the old folder", w.treeState(), after)
	same(t, "the new folder", []string{w.file("../moved/made"), w.file("../moved/NOTES.txt")}, "(none)", "notes\n")
}

func TestUndoCoversACallThatACrashCutOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("rm NOTES.txt untracked; echo x >>src/a.txt; touch ../up; sleep 600"))).project()
	before := w.treeState()
	w.luc(0, "-p", "--detach", "-n", "s", "--permission-mode", "auto", "go")
	eventually(t, "the command", func() bool { return exists(w.path("../up")) })
	w.kill()
	w.luc(0, "undo", "s")
	equal(t, "after undo", w.treeState(), before)
}

func TestARestoreThatACrashCutOffIsFinished(t *testing.T) {
	t.Parallel()
	const files = 400
	w := newWorld(t, calls(bash("rm many/*")), say("done"))
	for i := range files {
		w.put(fmt.Sprint("many/", i), fmt.Sprint(i))
	}
	before := w.treeState()
	w.auto("go")
	undoing := w.client("c").attach()
	undoing.send("session/undo", on(nil))
	undoing.event("files.restoring")
	w.kill()
	same(t, "the log", field(w.stored("s", "files.restored"), "data.files"), fmt.Sprint(files))
	equal(t, "the files", w.treeState(), before)
}

func TestARevertKeepsTheConversationAndTellsTheModel(t *testing.T) {
	t.Parallel()
	thinking, release := held("still here")
	w := newWorld(t, calls(bash("echo x >>src/b.txt; echo y >new")), thinking, say("noted")).project()
	p := w.client("c").open("auto")
	turn := p.start("go")
	p.event("tool.finished")
	equal(t, "done", p.call("session/revert", on(obj{"paths": []string{"src/b.txt"}})).Get("done").Bool(), true)
	same(t, "what is left", field(p.call("session/diff", on(nil)).Get("files").Array(), "path"), "new")
	release()
	p.wait(turn)
	has(t, strings.Join(w.texts(w.requestCount(), "user"), " "), "go", "taken back your changes to src/b.txt")
	equal(t, "the file", w.file("src/b.txt"), "b\n")
	w.luc(0, "redo", "s")
	equal(t, "after redo", w.file("src/b.txt"), "b\nx\n")
}

func TestWhatTheFirstFormatSavedStillRewinds(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.installFormat1()
	w.luc(0, "sessions", "move", "fixture", ".")
	w.put("f", "new\n")
	has(t, w.luc(0, "diff", "fixture").Stdout, "-old\n+new\n")
	w.luc(0, "sessions", "rewind", "fixture", "1", "--files")
	equal(t, "rewound", w.file("f"), "old\n")
	w.luc(0, "redo", "fixture")
	equal(t, "redone", w.file("f"), "new\n")
}

func TestUndoSaysWhatItDoesNotCover(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("echo x >>huge; rm NOTES.txt; git commit -qam second")), say("done"), calls(bash("touch other")), say("done")).project()
	w.configure("checkpoints: {max_file_bytes: 2000}")
	w.put("huge", strings.Repeat("x", 3000))
	w.auto("go")
	has(t, w.luc(0, "undo", "s").Stdout, "bring back  NOTES.txt", "Not covered: huge: ", "Not covered: .git: ")

	home := w.with("HOME=" + w.Repo)
	has(t, home.luc(0, "-p", "-n", "home", "--permission-mode", "auto", "go").Stderr, "[Undo: ", "home folder")
}

func TestCheckpointsCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(write("written", "x"), bash("touch touched")), say("done"))
	w.configure("checkpoints: {enabled: false}")
	w.auto("go")
	has(t, w.luc(0, "undo", "s").Stdout, "checkpoints.enabled is off")
	same(t, "files", []string{w.file("written"), w.file("touched")}, "(none)", "")
}

func TestDiscardingSomebodyElsesWorkAsks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(write("theirs", "x")), say("done"),
		calls(bash("echo own >>src/b.txt; echo own >own; echo own >>edited"), bash("git checkout src/b.txt; rm own NOTES.txt"),
			bash("git checkout edited"), bash("git clean -fd")), say("done"),
		calls(bash("git reset -q --hard")), say("done")).project()
	w.luc(0, "-p", "-n", "other", "--permission-mode", "auto", "go")
	w.luc(4, "-p", "--allowed-tools", "Bash", "go")
	results := w.texts(4, "tool")
	lacks(t, results[1], "approval")
	has(t, results[2], "`git checkout edited` would discard uncommitted work of the user in edited")
	has(t, results[3], "of the session other in theirs, and of the user in untracked")
	same(t, "files", []string{w.file("edited"), w.file("theirs"), w.file("own")}, "old\nmine\nown\n", "x", "(none)")
	w.auto("in auto")
	equal(t, "in auto", w.file("edited"), "old\n")
}

func TestPartOfAGuardedFileInAnotherStaysOutOfDiffs(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("sed s/TOKEN_X/NAME/ .env >>NOTES.txt; echo shown >other")), say("done")).project()
	p := w.client("c").open("default")
	turn := p.start("go")
	p.allow(p.event("approval.requested"))
	p.wait(turn)
	has(t, w.file("NOTES.txt"), "NAME=plain-looking")
	diff := w.luc(0, "diff", "s").Stdout
	has(t, diff, "+shown")
	lacks(t, diff, "plain-looking")
}
