package tui

import (
	"strings"
	"testing"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

func TestTheCursorMovesByGraphemesAndCells(t *testing.T) {
	var e ui.Editor
	e.Set("a你好👩‍👩‍👧")
	rows, x, y := e.Layout(4, 9)
	if got := strings.Join(rows, "|"); got != "a你|好👩‍👩‍👧|" || x != 0 || y != 2 {
		t.Errorf("got %q with the cursor at %d, %d", got, x, y)
	}
	if e.Press(tea.KeyPressMsg{Code: tea.KeyBackspace}); e.Text != "a你好" {
		t.Errorf("backspace left %q", e.Text)
	}
}

func TestAPasteIsOneCharacterUntilItIsSent(t *testing.T) {
	var c composer
	long := strings.Repeat("\tline\n", 30)
	c.insertCollapsed(long)
	c.insertCollapsed(long + "second")
	c.Press(tea.KeyPressMsg{Code: tea.KeyLeft})
	c.Press(tea.KeyPressMsg{Code: tea.KeyBackspace})
	if got := c.take().text; got != long+"second" {
		t.Errorf("got %q", got)
	}
}

func FuzzEditor(f *testing.F) {
	f.Add("one two\n\t你好 👩‍👩‍👧 e\u0301\x1b[2J", []byte{0, 0, 2, 4, 1, 3, 5, 6, 7}, uint8(5))
	keys := []tea.KeyPressMsg{
		{Code: tea.KeyLeft}, {Code: tea.KeyRight}, {Code: tea.KeyBackspace}, {Code: tea.KeyDelete}, {Code: tea.KeyHome},
		{Code: 'w', Mod: tea.ModCtrl}, {Code: 'f', Mod: tea.ModAlt}, {Code: '好', Text: "好"},
	}
	f.Fuzz(func(t *testing.T, text string, presses []byte, width uint8) {
		var e ui.Editor
		e.Set(ui.CleanText(text))
		for _, n := range presses[:min(len(presses), 200)] { // each one lays the text out anew
			e.Press(keys[int(n)%len(keys)])
			e.MoveLine([]int{ui.Up, ui.Down}[n>>3&1])
			rows, _, y := e.Layout(int(width)+1, 3)
			if shown := strings.Join(rows, ""); !utf8.ValidString(e.Text) || y < 0 || y >= len(rows) || ansi.Strip(shown) != shown {
				t.Fatalf("%q is shown as %q, with the cursor in row %d", e.Text, rows, y)
			}
		}
	})
}
