package tui

import (
	"strings"
	"testing"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

func TestTheCursorMovesByGraphemesAndCells(t *testing.T) {
	var e editor
	e.set("a你好👩‍👩‍👧")
	rows, x, y := e.layout(4, 9)
	if got := strings.Join(rows, "|"); got != "a你|好👩‍👩‍👧|" || x != 0 || y != 2 {
		t.Errorf("got %q with the cursor at %d, %d", got, x, y)
	}
	if e.press(tea.KeyPressMsg{Code: tea.KeyBackspace}); e.text != "a你好" {
		t.Errorf("backspace left %q", e.text)
	}
}

func TestAPasteIsOneCharacterUntilItIsSent(t *testing.T) {
	var c composer
	long := strings.Repeat("\tline\n", 30)
	c.insertCollapsed(long)
	c.insertCollapsed(long + "second")
	c.press(tea.KeyPressMsg{Code: tea.KeyLeft})
	c.press(tea.KeyPressMsg{Code: tea.KeyBackspace})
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
		var e editor
		e.set(cleanText(text))
		for _, n := range presses[:min(len(presses), 200)] { // each one lays the text out anew
			e.press(keys[int(n)%len(keys)])
			e.moveLine([]int{up, down}[n>>3&1])
			rows, _, y := e.layout(int(width)+1, 3)
			if shown := strings.Join(rows, ""); !utf8.ValidString(e.text) || y < 0 || y >= len(rows) || ansi.Strip(shown) != shown {
				t.Fatalf("%q is shown as %q, with the cursor in row %d", e.text, rows, y)
			}
		}
	})
}
