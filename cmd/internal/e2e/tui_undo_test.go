package e2e

import (
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestATurnsChangesAreShownPreviewedUndoneAndRedone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("echo two >> a.txt; rm NOTES.txt; echo new > b.txt")), say("FIRST END"), say("SECOND END"))
	w.put("a.txt", "one\n")
	w.put("NOTES.txt", "mine\n")
	tree := func() string { return w.file("a.txt") + w.file("NOTES.txt") + w.file("b.txt") }
	term := w.terminal(100, 30, "--permission-mode", "auto", "THE PROMPT")
	inOrder(t, term.shows("/undo takes back"),
		"deleted NOTES.txt", "changed a.txt", "created b.txt", "FIRST END", "Changed NOTES.txt, a.txt, b.txt +2 -1 · /diff reviews")

	term.say("/undo")
	term.shows("Undo the last turn?", "recreate NOTES.txt  by Bash echo two", "restore  a.txt", "remove   b.txt", "y undo")
	term.press("Escape")
	term.drops("Undo the last turn?")
	equal(t, "files after the preview", tree(), "one\ntwo\n(none)new\n")
	term.say("/undo")
	term.shows("y undo")
	term.press("y")
	term.until("the prompt to be back", func(text string) bool {
		return strings.Count(text, "› THE PROMPT") == 2 && !strings.Contains(text, "Undo the last turn?")
	})
	term.shows("Went back to before “THE PROMPT”", "Restored 3 files")
	equal(t, "files after the undo", tree(), "one\nmine\n(none)")

	term.press("C-c")
	term.say("/redo")
	eventually(t, "the redo", func() bool { return tree() == "one\ntwo\n(none)new\n" })
	lacks(t, term.shows("› /redo"), "Went forward")
	term.say("only talk")
	term.shows("SECOND END", "Ask for something")
	equal(t, "lines of changes", strings.Count(term.all(), "/diff reviews"), 1)
}

func TestAnUndoAsksAboutConflictsAndAboutWhatChangedSinceThePreview(t *testing.T) {
	t.Parallel()
	for key, want := range map[string]string{"s": "MINE\n", "f": "old\n"} {
		t.Run(key, func(t *testing.T) {
			w := newWorld(t, calls(bash("echo new > a.txt; echo new > b.txt")), say("OVER"))
			w.put("a.txt", "old\n")
			term := w.terminal(80, 24, "-n", "s", "--permission-mode", "auto", "go")
			term.shows("/undo takes back")
			term.say("/undo")
			term.shows("y undo")
			w.put("a.txt", "MINE\n")
			term.press("y")
			term.shows("changed since the preview", "conflict a.txt", "s undo, but skip", "f force")
			equal(t, "the other file", w.file("b.txt"), "new\n")
			term.press(key)
			term.shows("Restored ")
			equal(t, "files", w.file("a.txt")+w.file("b.txt"), want+"(none)")
			w.luc(0, "redo", "s")
			term.shows("Went forward again")
		})
	}
}

func TestEscEscGoesBackToAnEarlierPrompt(t *testing.T) {
	t.Parallel()
	for key, want := range map[string]string{"y": "1(none)(none)", "c": "123"} {
		t.Run(key, func(t *testing.T) {
			w := newWorld(t, calls(write("a", "1")), say("A"), calls(write("b", "2")), say("B"),
				calls(write("c", "3")), say("LAST"), say("AGAIN"))
			w.auto("FIRST")
			w.luc(0, "-p", "-c", "--permission-mode", "auto", "SECOND")
			w.luc(0, "-p", "-c", "--permission-mode", "auto", "THIRD")
			term := w.terminal(80, 24, "open", "s")
			term.shows("LAST", "Changed c", "Ask for something")
			term.press("Escape")
			term.shows("esc again")
			term.press("Escape")
			term.shows("▸ THIRD")
			term.press("Down", "Enter")
			lacks(t, term.shows("and 1 later one?", "remove   b", "remove   c", "c conversation only"), "remove   a")
			term.press(key)
			term.until("the prompt to be back", func(text string) bool {
				return strings.Count(text, "› SECOND") == 2 && !strings.Contains(text, "later one?")
			})
			equal(t, "files", w.file("a")+w.file("b")+w.file("c"), want)
			term.say(" ANEW")
			conversation := said(w.request(7))
			has(t, conversation, "FIRST", "SECOND ANEW")
			lacks(t, conversation, "THIRD")
		})
	}
}

func TestTheReviewFollowsATurnRevertsAndComments(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	second := reply{Text: "HALF WAY", Hold: gate, Calls: []scripted.Call{bash("echo BETA > b.txt")}}
	w := newWorld(t, calls(write("a.txt", "ALPHA\n")), second, say("OVER"), say("NOTED"))
	term := w.terminal(80, 24, "--permission-mode", "auto", "go")
	term.shows("HALF WAY")
	term.say("/diff")
	term.shows("q close", "ALPHA")
	close(gate)
	term.shows("BETA")
	term.press("r")
	term.shows("Remove a.txt")
	term.press("y")
	term.shows("Reverted a.txt")
	equal(t, "files", w.file("a.txt")+w.file("b.txt"), "(none)BETA\n")
	term.until("the list without the file", func(string) bool { return !strings.Contains(term.visible(), "ALPHA") })
	term.press("G", "c")
	term.say("USE GAMMA")
	term.press("q")
	term.shows("OVER", "USE GAMMA")
	equal(t, "requests before the comments are sent", w.requestCount(), 3)
	term.press("Enter")
	has(t, said(w.request(4)), "b.txt", "USE GAMMA")
}

func TestASubagentsCommandShowsWhatItChanged(t *testing.T) {
	w := castWorld(t, cast{
		"go":   {calls(agent("part", nil)), say("OVER")},
		"part": {calls(bash("echo x > made.txt")), say("THE REPORT")},
	})
	for _, args := range [][]string{{"-n", "s", "--permission-mode", "auto", "go"}, {"open", "s"}} {
		shown := w.terminal(80, 24, args...).shows("Changed made.txt")
		inOrder(t, shown, "about part › Bash echo x", "created made.txt", "OVER")
		equal(t, "times shown", strings.Count(shown, "created made.txt"), 1)
	}
}
