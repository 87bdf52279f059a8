package ui

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"

	"github.com/luc-harness/luc/api/render"
)

// Editor is a text with a cursor. Unlike the usual widgets it keeps every
// character that it is given, tabs too.
type Editor struct {
	Text string
	// Cursor is an offset in bytes, between two graphemes.
	Cursor int
	// Labels are shown in place of single characters.
	Labels map[string]string
}

// Set replaces the text, and puts the cursor at its end.
func (e *Editor) Set(text string) { e.Replace(0, len(e.Text), text) }

func (e *Editor) Insert(text string) { e.Replace(e.Cursor, e.Cursor, text) }

func (e *Editor) Replace(from, to int, text string) {
	e.Text = e.Text[:from] + text + e.Text[to:]
	e.Cursor = from + len(text)
}

func (e *Editor) BeforeCursor() string { return e.Text[:e.Cursor] }

func (e *Editor) afterCursor() string { return e.Text[e.Cursor:] }

func (e *Editor) lineStart() int { return strings.LastIndexByte(e.BeforeCursor(), '\n') + 1 }

func (e *Editor) lineEnd() int {
	restOfLine, _, _ := strings.Cut(e.afterCursor(), "\n")
	return e.Cursor + len(restOfLine)
}

// nextGrapheme returns the end of the grapheme that starts at an offset.
func (e *Editor) nextGrapheme(offset int) int {
	grapheme, _, _, _ := uniseg.FirstGraphemeClusterInString(e.Text[offset:], -1)
	return offset + len(grapheme)
}

// previousGrapheme returns the start of the grapheme before the cursor. Graphemes can
// only be found forwards, so it walks from the start of the line.
func (e *Editor) previousGrapheme() int {
	offset := e.lineStart()
	if offset == e.Cursor {
		return max(e.Cursor-1, 0)
	}
	for e.nextGrapheme(offset) < e.Cursor {
		offset = e.nextGrapheme(offset)
	}
	return offset
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

// WordBeforeCursor returns the text from the last space up to the cursor.
func (e *Editor) WordBeforeCursor() string {
	before := e.BeforeCursor()
	return before[len(strings.TrimRightFunc(before, inWord)):]
}

// wordStart returns the start of the word before the cursor, across any spaces.
func (e *Editor) wordStart() int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(e.BeforeCursor(), unicode.IsSpace), inWord))
}

// wordEnd returns the end of the word after the cursor, across any spaces.
func (e *Editor) wordEnd() int {
	return len(e.Text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(e.afterCursor(), unicode.IsSpace), inWord))
}

// MoveLine moves to the same column of the line above or below, and reports whether there is such a line.
func (e *Editor) MoveLine(direction int) bool {
	column := ansi.StringWidth(e.Text[e.lineStart():e.Cursor])
	inOtherLine := e.lineEnd() + 1
	if direction == Up {
		inOtherLine = e.lineStart() - 1
	}
	if inOtherLine < 0 || inOtherLine > len(e.Text) {
		return false
	}
	e.Cursor = inOtherLine
	end := e.lineEnd()
	e.Cursor = e.lineStart()
	for column > 0 && e.Cursor < end {
		next := e.nextGrapheme(e.Cursor)
		column -= ansi.StringWidth(e.Text[e.Cursor:next])
		e.Cursor = next
	}
	return true
}

// Press handles the keys that any text field has.
func (e *Editor) Press(key tea.KeyPressMsg) {
	switch key.String() {
	case "left", "ctrl+b":
		e.Cursor = e.previousGrapheme()
	case "right", "ctrl+f":
		e.Cursor = e.nextGrapheme(e.Cursor)
	case "alt+left", "ctrl+left", "alt+b":
		e.Cursor = e.wordStart()
	case "alt+right", "ctrl+right", "alt+f":
		e.Cursor = e.wordEnd()
	case "home", "ctrl+a":
		e.Cursor = e.lineStart()
	case "end", "ctrl+e":
		e.Cursor = e.lineEnd()
	case "backspace", "ctrl+h", "shift+backspace":
		e.Replace(e.previousGrapheme(), e.Cursor, "")
	case "delete", "ctrl+d":
		e.Replace(e.Cursor, e.nextGrapheme(e.Cursor), "")
	case "ctrl+w", "alt+backspace":
		e.Replace(e.wordStart(), e.Cursor, "")
	case "ctrl+u":
		e.Replace(e.lineStart(), e.Cursor, "")
	case "ctrl+k":
		e.Replace(e.Cursor, e.lineEnd(), "")
	case "ctrl+j", "shift+enter", "alt+enter":
		e.Insert("\n")
	default:
		e.Insert(key.Text)
	}
}

// Layout returns at most maxRows rows around the cursor, and the cursor's place among
// them. It looks only at the text that could show.
func (e *Editor) Layout(width, maxRows int) (rows []string, x, y int) {
	const maxBytesPerCell = 16
	reach := maxBytesPerCell * width * maxRows
	offset := max(e.Cursor-reach, 0)
	rest := e.Text[offset:min(e.Cursor+reach, len(e.Text))]

	var row strings.Builder
	column := 0
	endRow := func() {
		rows = append(rows, row.String())
		row.Reset()
		column = 0
	}
	segmenterState := -1
	for {
		upcoming := rest
		var grapheme string
		grapheme, rest, _, segmenterState = uniseg.FirstGraphemeClusterInString(rest, segmenterState)
		shown := cmp.Or(e.Labels[grapheme], strings.ReplaceAll(render.Safe(grapheme), "\t", "    "))
		cells := ansi.StringWidth(shown)
		rowIsFull := column+max(cells, 1) > width
		startsWord := strings.HasSuffix(row.String(), " ")
		if column > 0 && (rowIsFull || startsWord && wordNeedsNewRow(upcoming, width-column, width)) {
			endRow()
		}
		if offset <= e.Cursor {
			x, y = column, len(rows)
		}
		if grapheme == "" {
			break
		}
		offset += len(grapheme)
		if shown == "\n" {
			endRow()
			continue
		}
		row.WriteString(shown)
		column += cells
	}
	endRow()
	top := max(min(y-maxRows/2, len(rows)-maxRows), 0)
	return FirstN(rows[top:], maxRows), x, y - top
}

// wordNeedsNewRow reports whether the word that starts a text is too wide for the cells
// that are left, but fits a row of its own.
func wordNeedsNewRow(text string, cellsLeft, width int) bool {
	word := render.Prefix(text, utf8.UTFMax*(width+1))
	if end := strings.IndexAny(word, " \n"); end >= 0 {
		word = word[:end]
	}
	cells := ansi.StringWidth(word)
	return cells > cellsLeft && cells <= width
}

// CleanText makes text from outside valid UTF-8, with \n at the end of each line.
func CleanText(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(text, "\ufffd"))
}

// LentEditor is an editor as the full screens use it.
type LentEditor struct{ editor Editor }

func (e *LentEditor) Press(key tea.KeyPressMsg) { e.editor.Press(key) }
func (e *LentEditor) Insert(text string)        { e.editor.Insert(CleanText(text)) }
func (e *LentEditor) Set(text string)           { e.editor.Set(text) }
func (e *LentEditor) Text() string              { return e.editor.Text }

func (e *LentEditor) Layout(width, maxRows int) (rows []string, x, y int) {
	return e.editor.Layout(width, maxRows)
}
