package frontmatter

import "strings"

// splitList cuts text at the commas and line ends outside brackets.
func splitList(text string) (items []string) {
	depth, start := 0, 0
	for i := range len(text) {
		if depth = nest(depth, text[i]); depth == 0 && (text[i] == ',' || text[i] == '\n') {
			items, start = append(items, text[start:i]), i+1
		}
	}
	return append(items, text[start:])
}

// withoutBrackets opens a list that YAML refused, such as "[*.go, *.md]".
func withoutBrackets(text string) string {
	if !strings.HasPrefix(text, "[") || !strings.HasSuffix(text, "]") {
		return text
	}
	depth := 0
	for i := range len(text) - 1 {
		if depth = nest(depth, text[i]); depth == 0 {
			return text
		}
	}
	return text[1 : len(text)-1]
}

// rejoin mends items that YAML cut inside parentheses, as in "[Bash(a, b)]".
func rejoin(pieces []string) (items []string) {
	depth, start := 0, 0
	for i, piece := range pieces {
		depth += strings.Count(piece, "(") - strings.Count(piece, ")")
		if depth <= 0 {
			items, start, depth = append(items, strings.Join(pieces[start:i+1], ", ")), i+1, 0
		}
	}
	return append(items, pieces[start:]...)
}

// nest returns the depth of brackets after c.
func nest(depth int, c byte) int {
	switch c {
	case '(', '[', '{':
		return depth + 1
	case ')', ']', '}':
		return max(depth-1, 0)
	}
	return depth
}
