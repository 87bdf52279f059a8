package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheTerminalIsRestoredWhenSuspendedAndWhenTheDaemonIsGone(t *testing.T) {
	t.Parallel()
	needs(t, "tmux")
	w := newWorld(t, say("ANSWER"))
	term := &terminal{w, filepath.Join(w.Dir, "tmux")}
	const script = `set -m; mode() { echo "$1" $(stty -a | grep -o -e '-*icanon'); }
		"$0" go; mode suspended; read -r _; fg; mode "exit $?"; exec cat`
	term.tmux("-u", "-f", "/dev/null", "new-session", "-d", "-c", w.Repo, "sh", "-c", script, binary)
	t.Cleanup(func() { term.tmux("kill-server") })
	term.shows("ANSWER", "Ask for something")
	term.press("C-z")
	term.shows("suspended icanon")
	term.drops("Ask for something")
	term.press("Enter")
	term.shows("Ask for something")
	w.luc(0, "daemon", "stop")
	term.until("luc to end", func(text string) bool {
		_ = os.RemoveAll(filepath.Join(w.Home, "state")) // luc may be trying the lock just then
		return strings.Contains(text, "\nexit ")
	})
	term.shows("was deleted", "exit 1 icanon")
	equal(t, "the cursor is visible", term.tmux("display", "-p", "#{cursor_flag}"), "1\n")
}

func TestAReplyNeitherClearsTheScreenNorDrawsTheHistoryAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("EARLIER"), reply{Text: strings.Repeat("a paragraph\n\n", 30) + "LAST", DeltaSize: 5})
	term := w.terminal(80, 12, "go")
	term.shows("EARLIER", "Ask for something")
	term.tmux("pipe-pane", "cat >"+w.path("written"))
	term.say("more")
	eventually(t, "the reply to be written", func() bool { return strings.Contains(w.file("written"), "LAST") })
	lacks(t, w.file("written"), "\x1b[2J", "\x1b[3J", "\x1b[?1049h", "EARLIER")
}
