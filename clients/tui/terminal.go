package tui

import (
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// terminal is what is known of the user's terminal: its size, its focus and its colours.
type terminal struct {
	width, height int
	focused       bool

	// style is made from the three fields after it, by restyle.
	style   *paint.Style
	dark    bool
	profile colorprofile.Profile
	// theme is nil for the default colours.
	theme *api.Theme
}

// newTerminal guesses from the environment, until the terminal itself answers.
func newTerminal() *terminal {
	colors := os.Getenv("COLORFGBG")
	light := strings.HasSuffix(colors, ";15") || strings.HasSuffix(colors, ";7")
	t := &terminal{width: 80, height: 24, dark: !light, profile: colorprofile.Env(os.Environ())}
	t.restyle()
	return t
}

func (t *terminal) resize(width, height int) {
	t.width = max(width, 4)
	t.height = max(height, 4)
}

// textWidth is the width for text. The last column stays free.
func (t *terminal) textWidth() int { return t.width - 1 }

// restyle makes the style anew. What is in the scrollback keeps its colours.
func (t *terminal) restyle() {
	if t.theme == nil {
		t.style = paint.NewStyle(nil, t.dark, t.profile)
		return
	}
	dark := t.theme.Inherits == "dark" || t.theme.Inherits == "auto" && t.dark
	t.style = paint.NewStyle(t.theme.Colors, dark, t.profile)
}

// notify rings and sends a desktop notification, if the user may be looking elsewhere.
func (t *terminal) notify(text string) tea.Cmd {
	if t.focused {
		return nil
	}
	return tea.Raw("\x1b]9;luc: " + text + "\x1b\\\a")
}
