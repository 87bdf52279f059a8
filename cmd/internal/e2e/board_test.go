package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// tasksWorld is a castWorld whose repository has a commit.
func tasksWorld(t *testing.T, parts cast) *world {
	w := castWorld(t, parts)
	w.commitFirstFile()
	return w
}

func (w *world) commitFirstFile() {
	w.put("a.txt", "one\n")
	w.sh("git config user.email a@example.com; git config user.name A; git add .; git commit -qm first")
}

// lastSent returns all that the model was told in the newest request.
func (w *world) lastSent() string { return said(w.request(w.requestCount())) }

// boardShows waits until the board has a session in a state.
func (term *terminal) boardShows(state, name string) {
	term.w.t.Helper()
	term.until(name+" to be "+state, func(text string) bool {
		return strings.Contains(strings.Join(strings.Fields(text), " "), " "+state+" "+name+" ")
	})
}

// boardWaitsFor waits until the board has a session that waits for something.
func (term *terminal) boardWaitsFor(what string) {
	term.w.t.Helper()
	term.until("a session to wait for "+what, regexp.MustCompile("◆ waiting .*"+regexp.QuoteMeta(what)).MatchString)
}

func TestTheBoardAnswersApprovalsAndQuestions(t *testing.T) {
	ask := scripted.Tool("AskUserQuestion", obj{"questions": []obj{{
		"question": "WHICH ONE?", "header": "Pick", "options": []obj{{"label": "LEFT"}, {"label": "RIGHT"}},
	}}})
	w := tasksWorld(t, cast{
		"ASKS": {calls(bash("touch one")), calls(bash("touch two")), calls(ask), say("ALL OVER")},
		"RUNS": {forever("working")},
	})
	w.luc(0, "start", "-n", "runs", "RUNS")
	term := w.terminal(80, 24, "board")
	term.boardShows("running", "runs")
	w.luc(0, "start", "-n", "asks", "ASKS")
	term.boardShows("waiting", "asks")
	inOrder(t, term.shows("▌ ● running"), "◆ waiting", "touch one", "▌ ● running")

	term.press("y", "Tab", "Enter")
	term.shows("Bash needs approval", "y allow")
	equal(t, "answers before one was shown", len(w.stored("asks", "approval.resolved")), 0)
	term.press("n")
	term.shows("Tell the model why")
	term.say("NOT THAT")
	term.boardWaitsFor("touch two")
	has(t, w.lastSent(), "NOT THAT")
	term.press("Enter")
	term.shows("s in this session")
	term.press("s")
	term.boardWaitsFor("WHICH ONE?")
	same(t, "scopes", field(w.stored("asks", "approval.resolved"), "data.remember"), "", "session")

	term.press("Enter")
	term.shows("RIGHT", "esc back")
	term.press("Escape")
	term.drops("RIGHT")
	term.press("Enter")
	term.shows("esc back")
	term.press("Down", "Enter")
	term.boardShows("denied", "asks")
	term.shows("ALL OVER")
	has(t, w.lastSent(), "RIGHT")
	term.press("q")
	term.shows("exit 0", "\nicanon")
}

func TestTheBoardLetsGoOfAnApprovalThatAnotherClientAnswers(t *testing.T) {
	w := tasksWorld(t, cast{"TASK": {calls(bash("touch one")), calls(bash("touch two"))}})
	w.luc(0, "start", "-n", "task", "TASK")
	term := w.terminal(80, 24, "board")
	term.boardShows("waiting", "task")
	term.press("Enter")
	term.shows("y allow")
	w.luc(0, "approve", "task")
	term.shows("no longer waits", "touch two")
	term.press("y", "y", "Escape")
	term.shows("enter answer")
	equal(t, "answers", len(w.stored("task", "approval.resolved")), 1)
}

func TestTheBoardStartsSteersCancelsResumesAndOpens(t *testing.T) {
	t.Parallel()
	w := newWorld(t, forever("working"), say("RESUMED"), say("SECOND REPLY"))
	w.commitFirstFile()
	term := w.terminal(100, 30, "board")
	term.shows("Press n to start")
	term.press("n", "BTab", "BTab")
	term.shows("accept-edits")
	term.say("tidy")
	term.boardShows("running", "tidy")
	w.request(1)
	equal(t, "mode", w.json("board").Get("0.permission_mode").Str, "accept-edits")

	term.shows("c cancel")
	term.press("c")
	term.shows("y cancel the turn")
	term.press("y")
	term.boardShows("cancelled", "tidy")
	term.press("r")
	term.boardShows("done", "tidy")
	term.shows("RESUMED")
	term.press("m")
	term.tmux("send-keys", "-l", "ONE ")
	term.press("Escape")
	term.drops("Send a message")
	term.press("m")
	term.say("MORE")
	term.shows("SECOND REPLY", "Sent to tidy")
	has(t, w.lastSent(), "ONE MORE")

	term.press("Enter")
	term.shows("› ONE MORE", "ctrl+d back to the board")
	term.press("C-d")
	term.boardShows("done", "tidy")
	term.press("o")
	term.drops("luc board")
	term.shows("ctrl+d back to the board")
	term.say("/board")
	term.boardShows("done", "tidy")
	term.press("?")
	term.shows("Filter by text")
}

func TestTheBoardStartsSeveralTriesAndNarrowsToAGroup(t *testing.T) {
	w := tasksWorld(t, cast{"race": {say("A")}, "OTHER": {say("C")}})
	w.luc(0, "start", "-n", "other", "OTHER")
	term := w.terminal(80, 24, "board", "--group", "pair")
	term.shows("Press n to start")
	term.press("n", "Tab")
	term.say("race")
	lacks(t, term.shows("2 done"), "other")
	same(t, "groups", field(w.json("board", "--group", "pair").Array(), "group"), "pair", "pair")
	has(t, w.luc(0, "board").Stdout, "STATE", "other", "luc/other")
	equal(t, "no sessions", w.luc(0, "board", "--json", "--group", "none").Stdout, "[]\n")
}

func TestTheBoardReviewsAppliesUndoesAndDiscards(t *testing.T) {
	w := tasksWorld(t, cast{"TASK": {calls(bash("echo two >> a.txt")), say("OVER"), say("NOTED")}})
	w.luc(0, "start", "-n", "task", "--permission-mode", "auto", "TASK")
	term := w.terminal(100, 30, "board")
	term.boardShows("done", "task")
	term.shows("OVER", "changed  a.txt  +1")
	term.press("d")
	term.shows("+ two")
	term.press("G", "c")
	term.say("WHY TWO")
	term.press("q")
	term.shows("Send a message", "WHY TWO")
	term.press("Enter")
	term.shows("NOTED", "a apply")
	has(t, w.lastSent(), "a.txt", "WHY TWO")

	term.press("a")
	term.shows("y apply")
	equal(t, "the file after the preview", w.file("a.txt"), "one\n")
	term.press("y")
	term.shows("Applied 1 file", "u undo")
	equal(t, "the file after the apply", w.file("a.txt"), "one\ntwo\n")
	term.press("u")
	term.shows("Take back the apply?", "y take it back")
	term.press("y")
	term.shows("Took back the apply")
	equal(t, "the file after the undo", w.file("a.txt"), "one\n")

	term.press("a")
	term.shows("c apply and commit")
	term.press("c")
	term.shows("as the commit")
	equal(t, "the commit", w.sh("git show HEAD:a.txt"), "one\ntwo\n")
	worktree := w.json("board").Get("0.worktree.path").Str
	term.press("x")
	term.shows("y discard")
	equal(t, "the worktree before the answer", exists(filepath.Join(worktree, "a.txt")), true)
	term.press("y")
	term.shows("Discarded task")
	equal(t, "the worktree after it", exists(worktree), false)
}

func TestTheBoardOffersWaysOutOfAConflict(t *testing.T) {
	t.Parallel()
	for key, want := range map[string]string{"s": "MINE\nnew\n", "f": "theirs\nnew\n", "r": "MINE\n(none)"} {
		t.Run(key, func(t *testing.T) {
			w := tasksWorld(t, cast{"TASK": {calls(bash("echo theirs > a.txt; echo new > b.txt")), say("OVER"), forever("")}})
			w.luc(0, "start", "-n", "task", "--permission-mode", "auto", "TASK")
			term := w.terminal(80, 24, "board")
			term.boardShows("done", "task")
			term.press("a")
			term.shows("y apply")
			w.put("a.txt", "MINE\n")
			term.press("y")
			term.shows("changed since the preview", "conflict a.txt", "f force")
			term.press(key)
			if key == "r" {
				term.shows("is resolving the conflicts")
				term.boardShows("running", "task")
			} else {
				term.shows("Applied ")
			}
			equal(t, "files", w.file("a.txt")+w.file("b.txt"), want)
		})
	}
}

func TestTheBoardIsRightAgainAfterTheDaemonIsGone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("FIRST"), forever("working"), say("LATER"))
	w.luc(0, "-p", "-n", "goes", "one")
	w.luc(0, "-p", "--detach", "-n", "cut", "two")
	w.request(2)
	term := w.terminal(80, 24, "board")
	term.boardShows("running", "cut")
	w.kill()
	term.boardShows("interrupted", "cut")

	w.luc(0, "daemon", "stop")
	term.shows("reconnecting", "the daemon was stopped")
	w.luc(0, "sessions", "rm", "goes")
	term.drops("goes")
	term.drops("reconnecting")
	term.press("r")
	term.boardShows("done", "cut")
	term.shows("LATER")
}

func TestTheBoardWorksOnAnotherMachine(t *testing.T) {
	t.Parallel()
	m := twoMachines(t, calls(write("b.txt", "NEW\n")), say("OVER"))
	m.far.commitFirstFile()
	term := m.near.terminal(80, 24, "--remote", "box", "board")
	term.shows("Press n to start")
	term.press("n")
	term.say("far")
	term.boardShows("waiting", "far")
	term.shows("enter answer")
	term.press("Enter")
	term.shows("+ NEW", "y allow")
	term.press("y")
	term.boardShows("done", "far")
	m.far.kill()
	m.far.luc(0, "sessions", "rename", "far", "renamed")
	term.boardShows("done", "renamed")
	term.press("a")
	term.shows("y apply")
	term.press("y")
	term.shows("Applied 1 file")
	equal(t, "file", m.far.file("b.txt"), "NEW\n")
}

func TestASessionTellsOfTheOthersAndOpensTheBoard(t *testing.T) {
	w := tasksWorld(t, cast{"TASK": {calls(write("b.txt", "NEW\n")), say("OVER")}})
	term := w.terminal(80, 24, "-n", "mine")
	term.shows("Ask for something")
	w.luc(0, "start", "-n", "task", "TASK")
	term.shows("task needs you · /board")
	term.press("y")
	term.shows("› y")
	w.luc(0, "approve", "task")
	term.shows("task: done · /board")

	term.press("C-c")
	term.say("/board")
	term.boardShows("done", "task")
	term.press("q")
	lacks(t, term.shows("Ask for something"), "task: done")
	w.luc(0, "apply", "task")
	term.say("/board")
	term.boardShows("applied", "task")
	term.say("/task")
	term.shows("esc show all")
	term.press("Enter")
	term.shows("› TASK", "OVER")

	term.say("/undo")
	lacks(t, term.shows("Take back the apply?", "y take it back"), "conversation only")
	term.press("y")
	term.shows("took back the apply")
	equal(t, "file", w.file("b.txt"), "(none)")
	term.shows("Ask for something")
}

func TestAJobAsksForAHostOnTheBoardAndInItsSession(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"board"}, {"open", "s"}} {
		t.Run(args[0], func(t *testing.T) {
			needs(t, "curl")
			r := newRegistry(t)
			command := "until test -e gate; do sleep 0.05; done; curl -s --noproxy '' " + r.URL + "/npm/greet"
			w := newWorld(t, calls(scripted.Tool("Bash", obj{"command": command, "run_in_background": true})), say("OVER"), say("FETCHED"))
			w.needSandbox()
			w.luc(0, "-p", "--detach", "-n", "s", "--approvals", "wait", "--permission-mode", "sandboxed", "go")
			w.luc(0, "wait", "s")
			w.put("gate", "")
			eventually(t, "the approval", func() bool { return len(w.stored("s", "approval.requested")) == 1 })
			term := w.terminal(120, 30, args...)
			if args[0] == "board" {
				term.boardShows("waiting", "s")
				term.press("Enter")
			}
			shown := term.shows("A command wants to reach "+strings.TrimPrefix(r.URL, "http://"), command, "y allow")
			lacks(t, shown, "cancel", "steers")
			equal(t, "requests before the answer", r.requests.Load(), 0)
			term.press("y")
			term.shows("FETCHED")
			equal(t, "requests after it", r.requests.Load(), 1)
		})
	}
}

func TestTheBoardAnswersAnExtensionsDialog(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	editor := w.editor("editor").open("default")
	options := []obj{{"id": "first"}, {"id": "second"}}
	editor.send("action/perform", on(obj{"action": obj{"kind": "modal.open", "title": "PICK", "options": options}}))
	term := w.terminal(80, 24, "board")
	term.boardWaitsFor("PICK")
	term.press("Enter")
	term.shows("second", "enter chooses")
	term.press("Down", "Enter")
	equal(t, "choice", editor.event("action.resolved").Get("data.choice_id").Str, "second")
	term.boardShows("new", "s")
}
