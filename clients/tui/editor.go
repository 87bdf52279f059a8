package tui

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

// editor is a text with a cursor. Unlike the usual widgets it keeps every
// character that it is given, tabs too.
type editor struct {
	text string
	// cursor is an offset in bytes, between two graphemes.
	cursor int
	// labels are shown in place of single characters.
	labels map[string]string
}

// set replaces the text, and puts the cursor at its end.
func (e *editor) set(text string) { e.replace(0, len(e.text), text) }

func (e *editor) insert(text string) { e.replace(e.cursor, e.cursor, text) }

func (e *editor) replace(from, to int, text string) {
	e.text = e.text[:from] + text + e.text[to:]
	e.cursor = from + len(text)
}

func (e *editor) beforeCursor() string { return e.text[:e.cursor] }

func (e *editor) afterCursor() string { return e.text[e.cursor:] }

func (e *editor) lineStart() int { return strings.LastIndexByte(e.beforeCursor(), '\n') + 1 }

func (e *editor) lineEnd() int {
	restOfLine, _, _ := strings.Cut(e.afterCursor(), "\n")
	return e.cursor + len(restOfLine)
}

// nextGrapheme returns the end of the grapheme that starts at an offset.
func (e *editor) nextGrapheme(offset int) int {
	grapheme, _, _, _ := uniseg.FirstGraphemeClusterInString(e.text[offset:], -1)
	return offset + len(grapheme)
}

// previousGrapheme returns the start of the grapheme before the cursor. Graphemes can
// only be found forwards, so it walks from the start of the line.
func (e *editor) previousGrapheme() int {
	offset := e.lineStart()
	if offset == e.cursor {
		return max(e.cursor-1, 0)
	}
	for e.nextGrapheme(offset) < e.cursor {
		offset = e.nextGrapheme(offset)
	}
	return offset
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

// wordBeforeCursor returns the text from the last space up to the cursor.
func (e *editor) wordBeforeCursor() string {
	before := e.beforeCursor()
	return before[len(strings.TrimRightFunc(before, inWord)):]
}

// wordStart returns the start of the word before the cursor, across any spaces.
func (e *editor) wordStart() int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(e.beforeCursor(), unicode.IsSpace), inWord))
}

// wordEnd returns the end of the word after the cursor, across any spaces.
func (e *editor) wordEnd() int {
	return len(e.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(e.afterCursor(), unicode.IsSpace), inWord))
}

// moveLine moves to the same column of the line above or below, and reports whether there is such a line.
func (e *editor) moveLine(direction int) bool {
	column := ansi.StringWidth(e.text[e.lineStart():e.cursor])
	inOtherLine := e.lineEnd() + 1
	if direction == up {
		inOtherLine = e.lineStart() - 1
	}
	if inOtherLine < 0 || inOtherLine > len(e.text) {
		return false
	}
	e.cursor = inOtherLine
	end := e.lineEnd()
	e.cursor = e.lineStart()
	for column > 0 && e.cursor < end {
		next := e.nextGrapheme(e.cursor)
		column -= ansi.StringWidth(e.text[e.cursor:next])
		e.cursor = next
	}
	return true
}

// press handles the keys that any text field has.
func (e *editor) press(key tea.KeyPressMsg) {
	switch key.String() {
	case "left", "ctrl+b":
		e.cursor = e.previousGrapheme()
	case "right", "ctrl+f":
		e.cursor = e.nextGrapheme(e.cursor)
	case "alt+left", "ctrl+left", "alt+b":
		e.cursor = e.wordStart()
	case "alt+right", "ctrl+right", "alt+f":
		e.cursor = e.wordEnd()
	case "home", "ctrl+a":
		e.cursor = e.lineStart()
	case "end", "ctrl+e":
		e.cursor = e.lineEnd()
	case "backspace", "ctrl+h", "shift+backspace":
		e.replace(e.previousGrapheme(), e.cursor, "")
	case "delete", "ctrl+d":
		e.replace(e.cursor, e.nextGrapheme(e.cursor), "")
	case "ctrl+w", "alt+backspace":
		e.replace(e.wordStart(), e.cursor, "")
	case "ctrl+u":
		e.replace(e.lineStart(), e.cursor, "")
	case "ctrl+k":
		e.replace(e.cursor, e.lineEnd(), "")
	case "ctrl+j", "shift+enter", "alt+enter":
		e.insert("\n")
	default:
		e.insert(key.Text)
	}
}

// layout returns at most maxRows rows around the cursor, and the cursor's place among
// them. It looks only at the text that could show.
func (e *editor) layout(width, maxRows int) (rows []string, x, y int) {
	const maxBytesPerCell = 16
	reach := maxBytesPerCell * width * maxRows
	offset := max(e.cursor-reach, 0)
	rest := e.text[offset:min(e.cursor+reach, len(e.text))]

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
		shown := cmp.Or(e.labels[grapheme], strings.ReplaceAll(render.Safe(grapheme), "\t", "    "))
		cells := ansi.StringWidth(shown)
		rowIsFull := column+max(cells, 1) > width
		startsWord := strings.HasSuffix(row.String(), " ")
		if column > 0 && (rowIsFull || startsWord && wordNeedsNewRow(upcoming, width-column, width)) {
			endRow()
		}
		if offset <= e.cursor {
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
	return firstN(rows[top:], maxRows), x, y - top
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
