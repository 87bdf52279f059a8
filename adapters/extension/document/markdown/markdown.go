// Package markdown tells code from prose, so that callers can look for @mentions and
// embedded commands in the prose alone.
package markdown

import "strings"

// Line is a line without its indentation, its block quote marks and its line break.
type Line string

// LineOf returns the Line for a line as it stands in a file.
func LineOf(text string) Line { return Line(strings.TrimSpace(strings.TrimLeft(text, " \t>"))) }

// Content returns the line without the marker of a list item.
func (l Line) Content() string { return strings.TrimLeft(string(l), "-*+0123456789.) \t") }

// StartsBlock reports whether the line is blank, a heading or a list item. No code
// span goes on into it.
func (l Line) StartsBlock() bool {
	marker := strings.TrimSuffix(string(l), l.Content())
	return l == "" || l[0] == '#' || strings.HasSuffix(marker, " ")
}

// Opens returns the backticks or tildes with which the line opens a code block, or "".
func (l Line) Opens() (fence string) {
	content := l.Content()
	if !strings.HasPrefix(content, "```") && !strings.HasPrefix(content, "~~~") {
		return ""
	}
	info := strings.TrimLeft(content, content[:1])
	if content[0] == '`' && strings.Contains(info, "`") {
		return ""
	}
	return content[:len(content)-len(info)]
}

// Closes reports whether the line closes a fence that Opens returned.
func (l Line) Closes(fence string) bool {
	return strings.HasPrefix(string(l), fence) && strings.Trim(string(l), fence[:1]) == ""
}

// Backticks returns the number of backticks that text starts with.
func Backticks(text string) int {
	return len(text) - len(strings.TrimLeft(text, "`"))
}

// LastBacktickRuns returns, by length, where the last run of backticks in text[from:] starts.
// A run opens a code span only if another run of the same length follows.
func LastBacktickRuns(text string, from int) map[int]int {
	last := map[int]int{}
	for i := from; i < len(text); i++ {
		if n := Backticks(text[i:]); n > 0 {
			last[n] = i
			i += n
		}
	}
	return last
}
