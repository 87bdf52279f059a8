// Package screentest has what the tests of the full screens share.
package screentest

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// Editor is a text field that can only add to its end.
type Editor struct{ text string }

func (e *Editor) Press(key tea.KeyPressMsg) { e.text += key.Text }
func (e *Editor) Insert(text string)        { e.text += text }
func (e *Editor) Set(text string)           { e.text = text }
func (e *Editor) Text() string              { return e.text }

// Layout returns the last rows.
func (e *Editor) Layout(width, maxRows int) (rows []string, x, y int) {
	rows = paint.Wrap(e.text, width)
	rows = rows[max(len(rows)-maxRows, 0):]
	return rows, ansi.StringWidth(rows[len(rows)-1]), len(rows) - 1
}

// Keys returns the presses that type a text. A line feed is enter, and \x1b is esc.
func Keys(text string) []tea.Msg {
	var keys []tea.Msg
	for _, r := range text {
		switch r {
		case '\n':
			keys = append(keys, tea.KeyPressMsg{Code: tea.KeyEnter})
		case '\t', '\x1b':
			keys = append(keys, tea.KeyPressMsg{Code: r})
		default:
			keys = append(keys, tea.KeyPressMsg{Code: r, Text: string(r)})
		}
	}
	return keys
}

// Text checks that lines fill a screen and hold nothing but safe text and colours. It returns the text.
func Text(t *testing.T, lines []string, width, height int) []string {
	t.Helper()
	if len(lines) != height {
		t.Fatalf("%d lines on a screen of %d", len(lines), height)
	}
	var texts []string
	for _, line := range lines {
		text := ansi.Strip(line)
		if text != paint.ParsePainted(line).Text || render.Safe(text) != text || ansi.StringWidth(text) > width {
			t.Fatalf("%q is unsafe, or wider than %d", line, width)
		}
		texts = append(texts, strings.TrimRight(text, " "))
	}
	return texts
}
