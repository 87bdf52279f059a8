package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// terminal is a real one, in a tmux server of its own.
type terminal struct {
	w      *world
	socket string
}

// terminal runs luc with some arguments, and then a shell that says how it ended.
func (w *world) terminal(columns, rows int, args ...string) *terminal {
	w.t.Helper()
	needs(w.t, "tmux")
	term := &terminal{w, filepath.Join(w.Dir, fmt.Sprint("tmux", len(args), columns))}
	term.tmux(append([]string{"-u", "-f", "/dev/null", "new-session", "-d", "-x", fmt.Sprint(columns), "-y", fmt.Sprint(rows), "-c", w.Repo,
		"sh", "-c", `"$@"; echo "exit $?"; stty -a | grep -o -e '-*icanon'; exec cat`, "sh", binary}, args...)...)
	w.t.Cleanup(func() { term.tmux("kill-server") })
	return term
}

func (term *terminal) tmux(args ...string) string {
	term.w.t.Helper()
	cmd := exec.Command("tmux", append([]string{"-S", term.socket}, args...)...)
	cmd.Env = term.w.with("LANG=C.UTF-8").Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		term.w.t.Fatalf("tmux %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (term *terminal) press(keys ...string) { term.tmux(append([]string{"send-keys"}, keys...)...) }

func (term *terminal) say(text string) {
	term.tmux("send-keys", "-l", text)
	term.press("Enter")
}

// all returns the scrollback and the screen, with wrapped lines joined.
func (term *terminal) all() string { return term.tmux("capture-pane", "-p", "-J", "-S", "-") }

func (term *terminal) until(what string, happened func(string) bool) (text string) {
	t := term.w.t
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("the terminal shows:\n%s", text)
		}
	}()
	eventually(t, what, func() bool { text = term.all(); return happened(text) })
	return text
}

func (term *terminal) shows(parts ...string) (text string) {
	term.w.t.Helper()
	for _, part := range parts {
		text = term.until("the terminal to show "+part, func(text string) bool { return strings.Contains(text, part) })
	}
	return text
}

func (term *terminal) drops(part string) {
	term.w.t.Helper()
	term.until("the terminal to drop "+part, func(text string) bool { return !strings.Contains(text, part) })
}

func TestTwoTerminalsAndAnEditorShareASession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, reply{Text: "Let me **write** it.", Calls: []scripted.Call{write("a.txt", "NEW LINE\n")}}, say("ALL DONE"))
	editor := w.editor("editor").open("default")
	one, two := w.terminal(80, 24, "open", "s"), w.terminal(200, 50, "open", "s")
	one.shows("scripted-model · default · ", "% context · $0.00 · +2 clients")
	two.shows("+2 clients")
	one.say("THE PROMPT")
	one.shows("Write needs approval", "y allow")
	two.shows("THE PROMPT", "Let me write it.", "1 + NEW LINE", "Edit(", "y allow", "approval ")
	two.press("y")
	for _, term := range []*terminal{one, two} {
		term.shows("Write a.txt  approved in terminal", "ALL DONE")
		term.drops("y allow")
	}
	equal(t, "text", editor.event("turn.ended").Get("data.text").Str, "ALL DONE")
	editor.wantNoGap(0)
	equal(t, "file", w.file("a.txt"), "NEW LINE\n")
	equal(t, "replies shown", strings.Count(one.all(), "Let me write it."), 1)
	one.press("C-d")
	one.shows("To come back: luc open", "exit 0", "\nicanon")
	two.shows("+1 client")
}

func TestTypingAnswersNoApprovalAndKeepsTheDraft(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	w := newWorld(t, reply{Hold: gate, Calls: []scripted.Call{bash("touch a")}}, calls(bash("touch b")), calls(bash("touch b")), say("FINISHED"))
	term := w.terminal(80, 24, "-n", "s", "go")
	term.shows("enter steers")
	term.tmux("send-keys", "-l", "may")
	term.shows("› may")
	close(gate)
	term.shows("needs approval", "tab turns to this")
	term.press("a", "y", "n")
	term.shows("› mayayn")
	term.press("C-c")
	term.shows("y allow")
	term.tmux("send-keys", "-l", "always")
	term.shows("› always", "tab turns to this")
	term.press("Tab")
	term.shows("y allow")
	term.press("Enter")
	equal(t, "answers", len(w.stored("s", "approval.resolved")), 0)
	term.press("n")
	term.shows("Tell the model why")
	term.say("NOT THAT")
	term.shows("touch b", "tab turns to this")
	term.press("Tab", "a")
	has(t, term.shows("FINISHED"), "› always")
	has(t, said(w.request(2)), "NOT THAT")
	has(t, w.json("trust").Raw, "touch b")
}

func TestLongOutputReachesTheScrollbackWholeAndHarmless(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	long := "x := \"" + strings.Repeat("long ", 40) + "\""
	for i := range 300 {
		fmt.Fprintf(&text, "line%03d\n", i)
	}
	const hostile = "\x1b]2;OWNED\a\x1b[2J\u009b2J"
	w := newWorld(t, reply{Text: "```go\n" + text.String() + long + "\n```\n\n你好 👩‍👩‍👧 " + hostile, DeltaSize: 3, Calls: []scripted.Call{write("f"+hostile, hostile), bash("echo '" + hostile + "'")}}, say("THE END"))
	term := w.terminal(60, 12, "--permission-mode", "auto", "go")
	// The second reply can show while the first is still being printed above it, a screenful at a time.
	shown := term.shows("THE END", `\x1b]2;OWNED`)
	has(t, shown, text.String(), "\n"+long, "你好", `\x1b]2;OWNED`)
	equal(t, "times shown", strings.Count(shown, "line299"), 1)
	lacks(t, term.tmux("display", "-p", "#{pane_title}"), "OWNED")
	term.tmux("resize-window", "-x", "10", "-y", "5")
	term.tmux("send-keys", "-l", "你好你好你好")
	term.press("C-t", "C-o", "Escape")
	term.tmux("resize-window", "-x", "80", "-y", "24")
	term.shows("› 你好你好你好")
}

func TestTheComposer(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply { return say("nothing more") })
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	w.put("deep/picture.png", picture.String())
	w.put("editor", "#!/bin/sh\necho \" EDITED\" >> \"$1\"")
	term := w.with("EDITOR=sh "+w.path("editor")).terminal(80, 24)
	term.shows("Ask for something")
	term.tmux("set-buffer", strings.Repeat("\tpasted\r\n", 20))
	term.tmux("paste-buffer", "-p", "-r")
	term.shows("[paste 1: 20 lines")
	term.press("Left", "Right")
	term.tmux("send-keys", "-l", "see @dppic")
	term.shows("deep/picture.png")
	term.press("Tab", "C-j", "x", "Enter")
	equal(t, "prompt", w.request(1).Messages[0].Text, strings.Repeat("\tpasted\n", 20)+"see @deep/picture.png \nx")
	equal(t, "images", w.request(1).Messages[0].Images, 1)
	term.shows("[1 image]", "nothing more")

	term.say("!echo SHELL$((6*7))")
	term.shows("SHELL42")
	term.press("Up", "C-g")
	term.shows("› !echo SHELL$((6*7)) EDITED")
	term.press("C-c")
	term.say("/nosuch")
	term.shows("There is no command /nosuch")
	term.say("/permi")
	term.shows("Choose a mode")
	term.say("acc")
	term.shows("· accept-edits ·")
	term.press("C-t")
	term.shows("[turn]", "rendering")
	term.press("Right")
	term.shows("[context]", "of 128000 tokens")
}

func TestSteeringCancellingLeavingAndARestart(t *testing.T) {
	t.Parallel()
	first, release := held("FIRST WORDS")
	w := newWorld(t, first, forever("SECOND WORDS"), forever("THIRD WORDS"), forever("FOURTH WORDS"))
	term := w.terminal(80, 24, "-n", "s", "go")
	term.shows("FIRST WORDS", "generating")
	term.say("STEER")
	term.tmux("send-keys", "-l", "LATER")
	term.press("Tab")
	term.shows("steering: STEER", "queued: LATER")
	release()
	term.shows("SECOND WORDS")
	lacks(t, said(w.request(2)), "LATER")
	term.press("Escape")
	term.shows("Cancelled.", "THIRD WORDS")
	term.press("C-c")
	term.until("two cancellations", func(text string) bool { return strings.Count(text, "Cancelled.") == 2 })
	w.kill()
	term.say("AFTER THE CRASH")
	term.shows("FOURTH WORDS")
	term.press("C-d")
	term.shows("The turn goes on. To come back", "exit 0")
	equal(t, "status", w.json("sessions", "show", "s").Get("status").Str, "running")
}

func TestQuestionsPlansAndTheSessionPicker(t *testing.T) {
	t.Parallel()
	questions := []obj{{"question": "WHICH ONE?", "options": []obj{{"label": "red"}, {"label": "blue"}}}, {"question": "WHY?"}}
	w := newWorld(t, calls(scripted.Tool("AskUserQuestion", obj{"questions": questions})), calls(scripted.Tool("ExitPlanMode", obj{"plan": "# THE PLAN"})), say("OVER"))
	w.client("script").open("plan").start("go")
	term := w.terminal(80, 24)
	term.shows("Ask for something")
	term.say("/resume")
	term.shows("waiting")
	term.press("Enter")
	term.shows("WHICH ONE?", "enter sends")
	term.press("Down", "Enter")
	term.shows("WHY?")
	term.say("just so")
	term.shows("THE PLAN", "y allow")
	term.press("y")
	term.shows("OVER", "· default ·")
	has(t, said(w.request(2)), "blue", "just so")
	equal(t, "sessions", len(w.json("sessions", "list").Array()), 1)
}

func TestTheFirstStartAsksForTrustAndAKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("touch a")), say("WELCOME"))
	w.put(".luc/config.yaml", "permission: {allow: ['Bash(touch:*)']}")
	w.configure("providers: {anthropic: {base_url: '" + w.Model.URL + "'}}")
	term := w.keyless().terminal(80, 24)
	for range 2 { // in either order
		if text := term.until("a prompt", func(text string) bool {
			return strings.Contains(text, "y trust") || strings.Contains(text, "enter chooses")
		}); strings.Contains(text, "y trust") {
			has(t, text, "Bash(touch:*)")
			term.press("y")
			term.shows("is trusted")
			continue
		}
		term.shows("▸ anthropic")
		term.press("Enter")
		term.shows("The key for anthropic")
		term.say(storedKey)
		term.shows("Saved the key for anthropic")
	}
	term.say("go")
	lacks(t, term.shows("WELCOME"), storedKey)
	equal(t, "key", w.rawRequest(1).Header.Get("X-Api-Key"), storedKey)
	has(t, w.luc(2).Stderr, "luc -p")
}

func TestAMissingProviderIsNamedBelowTheHistory(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("echo one >a")), calls(bash("echo two >b")), say("THE END"))
	w.auto("go")
	w.luc(0, "daemon", "stop")
	text := w.keyless().terminal(80, 24, "open", "s").shows("THE END", "enter chooses")
	_, below, _ := strings.Cut(text, "THE END")
	has(t, below, "no model provider is configured")
}

func TestTheInterfaceOutlivesARemoteLink(t *testing.T) {
	t.Parallel()
	first, release := held("FAR WORDS")
	m := twoMachines(t, first)
	term := m.near.terminal(100, 24, "--remote", "box", "go")
	term.shows(m.far.Repo, "FAR WORDS")
	m.down.Store(true)
	m.cut()
	term.shows("reconnecting")
	release()
	m.down.Store(false)
	term.drops("reconnecting")
	term.shows("Ask for something")
	term.press("C-d")
	term.shows("luc --remote box open", "exit 0")
}
