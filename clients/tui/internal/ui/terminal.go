package ui

import (
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// Terminal is what is known of the user's terminal: its size, its focus and its colours.
type Terminal struct {
	Width, Height int
	focused       bool

	// Style is made from the three fields after it, by restyle.
	Style   *paint.Style
	dark    bool
	profile colorprofile.Profile
	// theme is nil for the default colours.
	theme *api.Theme
}

// NewTerminal guesses from the environment, until the terminal itself answers.
func NewTerminal() *Terminal {
	colors := os.Getenv("COLORFGBG")
	light := strings.HasSuffix(colors, ";15") || strings.HasSuffix(colors, ";7")
	t := &Terminal{Width: 80, Height: 24, dark: !light, profile: colorprofile.Env(os.Environ())}
	t.restyle()
	return t
}

// TextWidth is the width for text. The last column stays free.
func (t *Terminal) TextWidth() int { return t.Width - 1 }

// restyle makes the style anew. What is in the scrollback keeps its colours.
func (t *Terminal) restyle() {
	if t.theme == nil {
		t.Style = paint.NewStyle(nil, t.dark, t.profile)
		return
	}
	dark := t.theme.Inherits == "dark" || t.theme.Inherits == "auto" && t.dark
	t.Style = paint.NewStyle(t.theme.Colors, dark, t.profile)
}

// Notify rings and sends a desktop notification, if the user may be looking elsewhere.
func (t *Terminal) Notify(text string) tea.Cmd {
	if t.focused {
		return nil
	}
	return tea.Raw("\x1b]9;luc: " + text + "\x1b\\\a")
}

// Observe takes what a message says about the terminal, if anything.
func (t *Terminal) Observe(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		t.Width = max(msg.Width, 4)
		t.Height = max(msg.Height, 4)
	case tea.BackgroundColorMsg:
		t.dark = msg.IsDark()
		t.restyle()
	case tea.ColorProfileMsg:
		t.profile = msg.Profile
		t.restyle()
	case tea.FocusMsg:
		t.focused = true
	case tea.BlurMsg:
		t.focused = false
	}
}

// UseTheme applies the theme that a runtime names. An unknown name gives the default colours.
func (t *Terminal) UseTheme(runtime api.Runtime) {
	t.theme = nil
	for _, theme := range runtime.Themes {
		if theme.Name == runtime.UI.Theme {
			t.theme = &theme
		}
	}
	t.restyle()
}

// FullScreen returns the view of lines that take the whole terminal.
func FullScreen(lines []string, cursor *tea.Cursor) tea.View {
	view := tea.NewView(strings.Join(lines, "\n"))
	view.Cursor = cursor
	view.AltScreen = true
	view.MouseMode = tea.MouseModeCellMotion
	view.ReportFocus = true
	return view
}
