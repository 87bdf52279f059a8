package paint

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api/render"
)

// A Painted is a line that has its colours, taken apart so that it can be wrapped and have parts of it marked.
type Painted struct {
	// Text is the line without colours, and with spaces for its tabs. Offsets refer to it.
	Text  string
	spans spans
}

// ParsePainted reads a line of this package's making. Any escape sequence other than SGR becomes text.
func ParsePainted(line string) Painted {
	var parts spans
	var current format
	for line != "" {
		start, end := findSGR(line)
		if start > 0 {
			parts = append(parts, span{strings.ReplaceAll(render.Safe(line[:start]), "\n", " "), current})
		}
		current.sequence += line[start:end]
		if line[start:end] == reset {
			current = format{}
		}
		line = line[end:]
	}
	parts = parts.expandTabs(tabCells)
	return Painted{Text: parts.String(), spans: parts}
}

// findSGR returns where the first SGR sequence is, or the end of the line if there is none.
func findSGR(line string) (start, end int) {
	for {
		skipped := strings.Index(line[end:], "\x1b[")
		if skipped < 0 {
			return len(line), len(line)
		}
		start = end + skipped
		end = start + len("\x1b[")
		end += countLeading(line[end:], "0123456789;")
		if strings.HasPrefix(line[end:], "m") {
			return start, end + 1
		}
	}
}

// RowEnds returns the offset at which each row ends when the line is wrapped.
func (p Painted) RowEnds(width int) []int { return rowEnds(p.Text, width) }

// A Match is a part of a painted line that a search has found.
type Match struct {
	Start, End int
	// Current makes the match stand out from the others.
	Current bool
}

// Row draws the part of a line between two offsets, with its matches marked.
func (s *Style) Row(line Painted, start, end int, matches []Match) string {
	row := line.spans.slice(start, end)
	for _, match := range matches {
		inRow := byteRange{max(match.Start, start) - start, min(match.End, end) - start}
		mark := format{attrs: reverse}
		if match.Current {
			mark = format{role: Warn, attrs: reverse | bold | underline}
		}
		if inRow.start < inRow.end {
			row = row.reformat([]byteRange{inRow}, mark)
		}
	}
	return s.draw(row)
}

// Clip cuts a painted line without tabs to a width.
func Clip(line string, width int) string { return ansi.Truncate(line, max(width, 0), "…") }

// Spread returns a row of exactly width cells, with one painted text at each end. The left one is cut if both do not fit.
func Spread(left, right string, width int) string {
	right = Clip(right, width)
	room := width - ansi.StringWidth(right)
	if right == "" {
		left = Clip(left, room)
	} else {
		left = Clip(left, room-1)
	}
	return left + strings.Repeat(" ", max(room-ansi.StringWidth(left), 0)) + right
}
