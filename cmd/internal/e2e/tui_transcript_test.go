package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// visible returns the screen without the scrollback.
func (term *terminal) visible() string { return term.tmux("capture-pane", "-p") }

// inOrder fails unless a text holds its parts one after the other.
func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Errorf("want %q, in the order %q, in:\n%s", part, parts, text)
			return
		}
		rest = after
	}
}

func TestACommandShowsTheEndOfItsOutput(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("seq -f good%g 40")), calls(bash("seq -f bad%g 40; exit 3")), say("OVER"))
	term := w.terminal(80, 24, "--permission-mode", "auto", "go")
	term.shows("OVER")
	term.drops("○")
	shown := term.shows("bad40")
	inOrder(t, shown, "36 earlier lines", "good37", "good40", "exit code 3", "26 earlier lines", "bad27", "bad40")
	lacks(t, shown, "good36", "bad26", "Exit code")
	term.shows("Ask for something")
	eventually(t, "the cursor to be in the composer", func() bool { return term.tmux("display", "-p", "#{cursor_x}") == "2\n" })
}

func TestThePagerHasTheWholeSessionAndLosesNothingMeanwhile(t *testing.T) {
	t.Parallel()
	var many []scripted.Call
	for i := range 160 {
		many = append(many, read(fmt.Sprint("none", i)))
	}
	words, release := held("HELD WORDS\n\nMORE")
	words.Calls = []scripted.Call{write("a.txt", "NEW LINE\n")}
	w := newWorld(t, calls(bash("seq -f early%g 40")), calls(many...), say("FIRST END"), words, say("SECOND END"))
	w.auto("FIRST PROMPT")
	term := w.terminal(80, 24, "open", "s", "--permission-mode", "default")
	lacks(t, term.shows("FIRST END"), "early1")
	term.say("SECOND PROMPT")
	term.shows("HELD WORDS")
	term.press("C-o")
	term.shows("Transcript", "prompt 2 of 2")
	inOrder(t, term.visible(), "SECOND PROMPT", "HELD WORDS")
	term.press("g")
	term.until("the start", func(string) bool { return strings.Contains(term.visible(), "FIRST PROMPT") })
	term.say("/early30")
	term.shows("early31")

	release()
	term.shows("An approval waits")
	term.press("y", "G")
	term.shows("NEW LINE")
	term.press("q")
	term.shows("y allow")
	equal(t, "answers from the pager", len(w.stored("s", "approval.resolved")), 0)
	term.press("y")
	shown := term.shows("Changed a.txt")
	inOrder(t, shown, "FIRST END", "SECOND PROMPT", "HELD WORDS", "MORE", "Write a.txt", "SECOND END")
	equal(t, "replies shown", strings.Count(shown, "HELD WORDS"), 1)
}

func TestASubagentShowsItsWorkAndItsEdits(t *testing.T) {
	report, release := held("THE REPORT")
	w := castWorld(t, cast{
		"go":   {calls(agent("part", nil)), say("OVER")},
		"part": {calls(bash("echo LOOKED$((6*7))")), calls(write("b.txt", "FROM BELOW\n")), report},
	})
	term := w.terminal(80, 24, "-n", "s", "--permission-mode", "auto", "go")
	term.shows("about part › Write b.txt", "1 + FROM BELOW", "Agent about part  2 calls", "writing, after Write b.txt")
	late := w.terminal(100, 24, "open", "s")
	late.shows("Agent about part  2 calls")
	release()
	late.shows("OVER")
	shown := term.shows("Changed b.txt")
	inOrder(t, shown, "FROM BELOW", "● Agent about part", "OVER")
	lacks(t, shown, "LOOKED42")
	term.drops("○")
	late.press("C-o")
	late.shows("LOOKED42")
	inOrder(t, late.visible(), "LOOKED42", "FROM BELOW", "THE REPORT", "OVER")
}

func TestASubagentInTheBackgroundAsksAndEditsWhileTheSessionIsIdle(t *testing.T) {
	w := castWorld(t, cast{
		"go":   {calls(agent("part", obj{"run_in_background": true})), say("IT RUNS")},
		"part": {calls(write("b.txt", "FROM BELOW\n")), say("THE REPORT")},
	})
	term := w.terminal(80, 24, "go")
	term.shows("IT RUNS", "Agent about part  in the background", "waits for approval: Write b.txt",
		"Subagent “about part”: Write needs approval", "y allow")
	term.press("y")
	inOrder(t, term.shows("[completed]"), "about part › Write b.txt", "FROM BELOW", "[completed]")
	term.drops("○")
}

func TestEscClosesTheInspectorBeforeItCancels(t *testing.T) {
	t.Parallel()
	words, release := held("WORKING")
	w := newWorld(t, words)
	term := w.terminal(80, 24, "-n", "s", "go")
	term.shows("WORKING")
	term.press("C-t")
	term.shows("[turn]")
	term.press("Escape")
	term.drops("[turn]")
	release()
	term.shows("Ask for something")
	same(t, "ends", field(w.stored("s", "turn.ended"), "data.status"), "completed")
}

func TestAPromptIsNextToWhatItAsksAbout(t *testing.T) {
	t.Parallel()
	var long strings.Builder
	for i := range 60 {
		fmt.Fprintln(&long, "large", i)
	}
	w := newWorld(t, calls(write("small.txt", "SMALL\n"), write("large.txt", long.String()), write("last.txt", "LAST\n")), say("OVER"))
	term := w.terminal(80, 24, "go")
	lacks(t, term.shows("2 others waiting", "y allow"), "large 0", "LAST")
	has(t, term.visible(), "1 + SMALL")
	term.press("y")
	shown := term.shows("printed above", "large 59")
	afterLarge := shown[strings.LastIndex(shown, "large 59"):]
	inOrder(t, afterLarge, "Write needs approval", "large.txt", "y allow")
	lacks(t, afterLarge, "SMALL", "LAST")
	term.press("y")
	term.shows("1 + LAST", "Write small.txt", "y allow")
	equal(t, "the large file", w.file("large.txt"), long.String())
	equal(t, "the last file", w.file("last.txt"), "(none)")
}

func TestADroppedImageMayBeQuoted(t *testing.T) {
	w := pictureWorld(t)
	term := w.terminal(120, 24)
	term.shows("Ask for something")
	term.tmux("send-keys", "-l", "what is this?")
	term.paste("'" + w.path("open one.png") + "' ")
	term.shows("attaches open one.png")
	term.press("Enter")
	equal(t, "images of a paste", w.request(1).Messages[0].Images, 1)
	term.shows("SEEN", "Ask for something")
	term.say(`"` + w.path("open one.png") + `"`) // Some terminals type what is dropped.
	equal(t, "images of typed keys", w.request(2).Messages[2].Images, 1)
}

func TestThePagerHasWhatTheModelWasSpared(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("seq -f 'this is the line number %g of them' 3000")), say("OVER"))
	term := w.terminal(80, 24, "--permission-mode", "auto", "go")
	term.shows("OVER", "number 3000 ")
	lacks(t, said(w.request(2)), "number 1500 ")
	term.press("C-o")
	term.shows("prompt 1 of 1")
	term.say("/this is the line")
	term.shows(" of 3001") // The command has those words too.
	term.say("/number 1500 ")
	term.shows("number 1501 ")
}
