package e2e

import (
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestPromptsOutlastSessionsAndCanBeSearched(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply { return say("DONE") })
	for _, prompt := range []string{"paint the door RED", "paint the wall blue", "sweep the floor"} {
		w.luc(0, "-p", prompt)
	}
	term := w.terminal(80, 24)
	term.shows("Ask for something")
	term.until("the newest prompt of another session", func(text string) bool {
		term.press("Down", "Up") // The history is loaded after the start.
		return strings.Contains(text, "› sweep the floor")
	})
	term.press("Down")
	term.shows("Ask for something")
	term.tmux("send-keys", "-l", "PAINT")
	term.press("C-r")
	lacks(t, term.shows("▸ paint the wall blue", "paint the door RED"), "sweep")
	term.press("C-r", "Enter")
	term.shows("› paint the door RED")
	equal(t, "requests", w.requestCount(), 3)
	term.say(" again")
	same(t, "prompt", w.texts(4, "user"), "paint the door RED again")
}
