package e2e

import (
	"strings"
	"testing"
)

func TestApplyMergesOverUncommittedWorkAndCanBeUndone(t *testing.T) {
	const work = `sed -i.bak s/^2$/two/ src/a.txt; rm src/a.txt.bak; git commit -qam step; mkdir -p deep/er; echo new >deep/er/new
		chmod 644 run; ln -sf edited link; rm NOTES.txt; mkdir NOTES.txt; echo n >NOTES.txt/n; git rm -qr old; echo X=1 >.env`
	w := castWorld(t, cast{"task": {calls(bash(work)), say("done"), calls(bash("echo more >>deep/er/new")), say("more")}}).project()
	w.sh("mkdir -p old/sub; echo o >old/sub/o; git add old; git commit -qm old")
	tree := w.runTask("task")
	w.put(tree+"/by-hand", "mine too")
	w.sh("sed -i.bak s/^29$/USER/ src/a.txt; rm src/a.txt.bak; chmod 664 src/a.txt; echo later >later; git add later; git commit -qm later")
	const gitState = "git rev-parse HEAD; cksum .git/index"
	before, git := w.treeState(), w.sh(gitState)

	has(t, w.luc(0, "apply", "task", "--dry-run").Stdout, "This would change 8 files")
	equal(t, "after a dry run", w.treeState(), before)
	has(t, w.luc(0, "apply", "task").Stdout, "merged    src/a.txt", "deleted   old/sub/o", "since git ignores them: .env")
	after := w.treeState()
	has(t, after, `"/src/a.txt" -rw-rw-r-- "1\ntwo\n3`, "USER", `"/edited" -rw-r--r-- "old\nmine\n"`, `"/deep/er/new"`, "mine too",
		`"/run" -rw-r--r--`, `"/link" Lrwxrwxrwx "edited"`, `"/NOTES.txt/n"`, "plain-looking")
	lacks(t, after, `"/old`)
	equal(t, "git's state", w.sh(gitState), git)
	has(t, w.luc(0, "sessions", "list").Stdout, "task  applied")
	has(t, w.luc(0, "apply", "task").Stdout, "Changed 0 files")

	has(t, w.luc(0, "undo", "task").Stdout, "of the apply in "+w.Repo)
	equal(t, "after the undo", w.treeState(), before)
	has(t, w.luc(0, "diff", "task").Stdout, "+two")
	w.luc(0, "redo", "task")
	equal(t, "after the redo", w.treeState(), after)

	w.sh("sed -i.bak s/^two$/deux/ src/a.txt; rm src/a.txt.bak")
	w.luc(0, "-p", "-r", "task", "more")
	same(t, "a second apply", field(w.json("apply", "task").Get("files").Array(), "path"), "deep/er/new")
	has(t, w.file("src/a.txt"), "deux")
}

func TestAConflictChangesNothingUntilItIsResolved(t *testing.T) {
	const change = "sed -i.bak s/^5$/task/ src/a.txt; rm src/a.txt.bak; echo new >new"
	w := castWorld(t, cast{"task": {
		calls(bash(change)), say("done"),
		calls(bash("cat src/a.txt")), say("I gave up"),
		calls(bash(`grep -v '^[<=>]' src/a.txt >merged; mv merged src/a.txt`)), say("resolved"),
	}, "skip": {calls(bash(change)), say("done")}}).project()
	w.runTask("task")
	w.runTask("skip")
	w.sh("sed -i.bak 's/^5$/user/;s/^20$/elsewhere/' src/a.txt; rm src/a.txt.bak")
	before := w.treeState()
	refused := w.luc(1, "apply", "task")
	has(t, refused.Stdout, "Nothing was changed", "Conflict: src/a.txt: both sides")
	has(t, refused.Stderr, "luc apply --resolve task")

	has(t, w.luc(1, "apply", "--resolve", "task").Stdout, "resolving the conflicts")
	w.luc(0, "wait", "task")
	has(t, said(w.told("task", "=======")), "- src/a.txt", "<<<<<<< the user's checkout\nuser\n=======\ntask\n>>>>>>>", "elsewhere")
	has(t, w.luc(1, "apply", "task").Stdout, "still has conflict markers")
	equal(t, "so far", w.treeState(), before)
	w.luc(1, "apply", "--resolve", "task")
	w.luc(0, "wait", "task")
	w.luc(0, "apply", "task")
	has(t, w.file("src/a.txt"), "4\nuser\ntask\n6", "elsewhere")
	w.luc(0, "undo", "task")

	w.luc(0, "apply", "skip", "--skip-conflicts")
	has(t, w.file("src/a.txt")+w.file("new"), "4\nuser\n6", "new\n")
	has(t, w.luc(0, "sessions", "list", "--status", "done").Stdout, "skip")
	w.luc(0, "apply", "skip", "--force")
	has(t, w.file("src/a.txt"), "4\ntask\n6")
	w.luc(0, "undo", "skip")
	w.luc(0, "undo", "skip")
	equal(t, "with both undone", w.treeState(), before)
}

func TestApplyCommitsOnlyTheTasksChanges(t *testing.T) {
	w := castWorld(t, cast{
		"task":  {calls(bash("sed -i.bak s/^2$/two/ src/a.txt; rm src/a.txt.bak NOTES.txt")), say("done")},
		"built": {calls(bash("echo on top >>edited")), say("done")},
	}).project()
	w.runTask("task")
	w.runTask("built", "--with-changes")
	w.sh("sed -i.bak s/^29$/USER/ src/a.txt; rm src/a.txt.bak; git add untracked")
	has(t, w.luc(2, "apply", "built", "--commit").Stderr, "edited cannot be committed without your uncommitted one")
	has(t, w.luc(0, "apply", "task", "--commit", "-m", "Two").Stdout, "Committed as")
	commit := w.sh("git show")
	has(t, commit, "Two", "+two", "deleted file")
	lacks(t, commit, "USER", "draft", "mine")
	equal(t, "what is left", w.sh("git status --short"), " M edited\n M src/a.txt\nA  untracked\n")
	has(t, w.luc(0, "undo", "task").Stdout, "has these changes, and it stays")
	w.auto("plain")
	has(t, w.luc(2, "apply", "s").Stderr, "has no worktree")
}

func TestDiscardLosesNothing(t *testing.T) {
	const work = "echo one >committed; git add -A; git commit -qm step; echo two >>NOTES.txt; mkdir build; touch build/o"
	w := castWorld(t, cast{"task": {calls(bash(work)), forever("Working."), say("again")}}).project()
	w.configure("checkpoints: {max_file_bytes: 2000}")
	w.luc(0, "start", "--permission-mode", "auto", "task")
	w.request(2)
	tree := w.task("task").Get("workspace").Str
	w.put(tree+"/by-hand", "typed\n")
	w.put(tree+"/.env", "LOCAL=only-here\n")
	w.put(tree+"/huge", strings.Repeat("x", 3000))
	has(t, w.luc(2, "discard", "task").Stderr, "huge cannot be saved", "--force")
	w.sh("rm " + tree + "/huge")

	has(t, w.luc(0, "discard", "task").Stdout, "3 files are saved", "Its last commit was", "went with it: build")
	equal(t, "leftovers", w.leftovers(), "")
	w.luc(0, "discard", "task")
	w.luc(0, "sessions", "gc")
	diff := w.luc(0, "diff", "task").Stdout
	has(t, diff, "+one", "+two", "+typed")
	lacks(t, diff+w.luc(0, "sessions", "export", "task").Stdout, "only-here")
	has(t, w.luc(2, "undo", "task").Stderr, "discarded")
	same(t, "an apply afterwards", field(w.json("apply", "task", "--dry-run").Get("files").Array(), "path"), "NOTES.txt", "by-hand", "committed")

	w.luc(0, "start", "-n", "task", "other")
	w.luc(0, "wait", "task")
	equal(t, "another task of that name gets its place", w.task("task").Get("workspace").Str == tree, false)
	w.luc(0, "-p", "-r", w.json("sessions", "list", "--status", "discarded").Get("0.id").Str, "again")
	same(t, "brought back", []string{w.file(tree + "/committed"), w.file(tree + "/by-hand"), w.file(tree + "/.env")}, "one\n", "typed\n", "LOCAL=only-here\n")
}

func TestApplyAndDiscardSurviveAKill(t *testing.T) {
	w := castWorld(t, cast{"task": {calls(bash("mkdir many; for i in $(seq 400); do echo $i >many/$i; done")), say("done")}}).project()
	w.runTask("task")
	for _, c := range []struct{ method, event string }{{"session/apply", "worktree.applying"}, {"session/discard", "worktree.updated"}} {
		p := w.client("c")
		p.call("session/attach", obj{"session_id": "task", "after_seq": w.task("task").Get("last_seq").Int()})
		p.send(c.method, obj{"session_id": "task"})
		p.event(c.event)
		w.kill()
		equal(t, "applied, after "+c.method, w.task("task").Get("worktree.applied").Bool(), true)
		equal(t, "files", strings.TrimSpace(w.sh("cat many/* | wc -l")), "400")
	}
	equal(t, "leftovers", w.leftovers(), "")
	w.luc(0, "undo", "task")
	equal(t, "after the undo, the files are there", exists(w.path("many")), false)
	equal(t, "files of a new apply", w.json("apply", "task").Get("files.#").Int(), 400)
}

func TestAnApplyCanBeUndoneAndRepeatedOnceItsWorktreeIsCollected(t *testing.T) {
	w := castWorld(t, cast{"task": {calls(bash("echo x >work")), say("done")}}).project()
	w.runTask("task")
	w.luc(0, "apply", "task")
	w.luc(0, "sessions", "gc")
	equal(t, "leftovers", w.leftovers(), "")
	w.luc(0, "undo", "task")
	equal(t, "after the undo", w.file("work"), "(none)")
	w.luc(0, "apply", "task")
	equal(t, "after another apply", w.file("work"), "x\n")
}
