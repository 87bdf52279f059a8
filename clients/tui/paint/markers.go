package paint

import "strings"

// This file recognises the markers with which a line of Markdown starts.

const (
	blanks     = " \t"
	whitespace = blanks + "\n"
	// codeIndent is the indentation that makes a line code, and the distance between tab stops.
	codeIndent = 4
)

// countLeading counts the bytes at the start of text that are in set.
func countLeading(text, set string) int { return len(text) - len(strings.TrimLeft(text, set)) }

// endsWord reports whether text ends at i, or has a blank there.
func endsWord(text string, i int) bool { return i == len(text) || text[i] == ' ' || text[i] == '\t' }

// columnAfter returns the column that follows a space or a tab.
func columnAfter(column int, blank byte) int {
	if blank == '\t' {
		return column + codeIndent - column%codeIndent
	}
	return column + 1
}

// indentation returns the width of a line's leading blanks, and what follows them.
func indentation(line string) (columns int, text string) {
	length := countLeading(line, blanks)
	for i := range length {
		columns = columnAfter(columns, line[i])
	}
	return columns, line[length:]
}

// outdent takes up to so many columns of blanks off a line.
func outdent(line string, columns int) string {
	removed := 0
	for removed < columns && line != "" && (line[0] == ' ' || line[0] == '\t') {
		removed = columnAfter(removed, line[0])
		line = line[1:]
	}
	return strings.Repeat(" ", max(0, removed-columns)) + line
}

// cutContainerMarker reads the marker of a quote or a list item that lies inside depth containers.
func cutContainerMarker(line string, depth int) (c container, rest string, found bool) {
	indent, text := indentation(line)
	if quoted, isQuote := strings.CutPrefix(text, ">"); isQuote {
		quote := container{marker: span{"│ ", format{role: Subtle}}, isQuote: true}
		return quote, strings.TrimPrefix(quoted, " "), true
	}
	const maxDigits = 9
	digits := countLeading(text, "0123456789")
	markerEnd := digits + 1
	if digits > maxDigits || digits == len(text) || !endsWord(text, markerEnd) || isRule(text) {
		return container{}, line, false
	}
	var number, bullet string
	switch mark := text[digits]; {
	case digits > 0 && (mark == '.' || mark == ')'):
		number = text[:markerEnd] + " "
	case digits == 0 && (mark == '-' || mark == '*' || mark == '+'):
		bullet = []string{"• ", "◦ "}[depth%2]
	default:
		return container{}, line, false
	}
	padding, rest := indentation(text[markerEnd:])
	item := container{
		marker:     span{number + bullet, format{role: Muted}},
		minIndent:  indent + 2, // Two columns nest under a number too, as their writer means them to.
		textIndent: indent + markerEnd + min(max(padding, 1), codeIndent),
	}
	if checkbox, afterCheckbox, isTask := cutCheckbox(rest); isTask {
		item.marker = span{number + checkbox.text, checkbox.format}
		rest = afterCheckbox
	}
	return item, rest, true
}

// cutCheckbox reads the "[ ]" or "[x]" of a task, and returns it as it is shown.
func cutCheckbox(text string) (checkbox span, rest string, found bool) {
	const length = len("[ ]")
	if len(text) < length || !endsWord(text, length) {
		return span{}, text, false
	}
	rest = strings.TrimLeft(text[length:], blanks)
	switch text[:length] {
	case "[ ]":
		return span{"[ ] ", format{role: Muted}}, rest, true
	case "[x]", "[X]":
		return span{"[✓] ", format{role: Success}}, rest, true
	}
	return span{}, text, false
}

// isRule reports whether text is a horizontal rule, such as "---" or "* * *".
func isRule(text string) bool {
	if countLeading(text, "-*_") == 0 {
		return false
	}
	mark := text[:1]
	return strings.Trim(text, mark+blanks) == "" && strings.Count(text, mark) >= 3
}

// underlineLevel returns the level of the heading that text underlines, or 0.
func underlineLevel(text string) int {
	text = strings.TrimRight(text, blanks)
	switch {
	case len(text) < 3:
		return 0
	case strings.Trim(text, "=") == "":
		return 1
	case strings.Trim(text, "-") == "":
		return 2
	}
	return 0
}

// parseHeading returns the level and the title of a "#" line. The level of any other line is 0.
func parseHeading(text string) (level int, title string) {
	level = countLeading(text, "#")
	if level == 0 || level > 6 || !endsWord(text, level) {
		return 0, text
	}
	title = text[level:]
	withoutClosingMarks := strings.TrimRight(strings.TrimRight(title, blanks), "#")
	if strings.HasSuffix(withoutClosingMarks, " ") {
		title = withoutClosingMarks
	}
	return level, strings.TrimLeft(title, blanks)
}

// parseFence returns the backticks or tildes that open or close a code block, and the
// words after them. The marks of any other line are "".
func parseFence(text string) (marks, info string) {
	length := max(countLeading(text, "`"), countLeading(text, "~"))
	if length < 3 {
		return "", ""
	}
	if text[0] == '`' && strings.Contains(text[length:], "`") { // The line starts with inline code.
		return "", ""
	}
	return text[:length], strings.Trim(text[length:], blanks)
}
