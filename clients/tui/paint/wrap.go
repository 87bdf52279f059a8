package paint

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api/render"
)

// tabCells is the most that a tab takes, wherever its line is put.
const tabCells = 8

// closingPunctuation holds the wide characters that must not start a row.
const closingPunctuation = "、。，．：；！？）」』】"

// Wrap makes text safe and breaks it into rows of at most width cells: after a
// blank, else between graphemes. It keeps every character.
func Wrap(text string, width int) []string {
	var rows []string
	for line := range strings.SplitSeq(render.Safe(text), "\n") {
		start := 0
		for _, end := range rowEnds(line, width) {
			rows = append(rows, line[start:end])
			start = end
		}
	}
	return rows
}

// rowEnds returns the offset at which each row of a line ends. An empty line has one row.
func rowEnds(line string, width int) []int {
	var ends []int
	start := 0
	for {
		wordStart, end := fit(line[start:], width)
		if start+end < len(line) && wordStart > 0 {
			end = wordStart
		}
		start += end
		ends = append(ends, start)
		if start == len(line) {
			return ends
		}
	}
}

// fit returns the end of what fits in width, which is one grapheme at least. It also
// returns the last offset up to there at which a word may start, or 0.
func fit(text string, width int) (wordStart, end int) {
	used := 0
	inIndentation := true
	for end < len(text) {
		grapheme, cells := firstGrapheme(text[end:])
		if cells == 2 && !inIndentation && !strings.ContainsAny(grapheme, closingPunctuation) {
			wordStart = end // Scripts of wide characters have no blanks between words.
		}
		used += cells
		if used > width && end > 0 {
			break
		}
		end += len(grapheme)
		if grapheme != " " && grapheme != "\t" {
			inIndentation = false
		} else if !inIndentation {
			wordStart = end
		}
	}
	return wordStart, end
}

// firstGrapheme returns the first grapheme of text, and its width.
func firstGrapheme(text string) (grapheme string, cells int) {
	switch {
	case text[0] == '\t':
		return "\t", tabCells
	case text[0] < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf):
		return text[:1], 1
	}
	return ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
}

// textWidth returns the width of the widest line of text, in cells.
func textWidth(text string) int {
	widest := 0
	for line := range strings.SplitSeq(text, "\n") {
		used := 0
		for line != "" {
			grapheme, cells := firstGrapheme(line)
			line = line[len(grapheme):]
			used += cells
		}
		widest = max(widest, used)
	}
	return widest
}
