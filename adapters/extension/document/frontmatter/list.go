package frontmatter

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// sequenceItems returns the items of a YAML list as text.
func sequenceItems(list *yaml.Node) []string {
	// Aliases multiply what they name, so only an alias of a short text is followed.
	const maxAliased = 256
	var items []string
	for _, item := range list.Content {
		if target := followAlias(item); target.Kind == yaml.ScalarNode && len(target.Value) <= maxAliased {
			item = target
		}
		items = append(items, textOf(item))
	}
	if list.Style&yaml.FlowStyle != 0 {
		return rejoinParentheses(items)
	}
	return items
}

// rejoinParentheses joins items that YAML cut inside parentheses, as in "[Bash(a, b)]".
func rejoinParentheses(pieces []string) []string {
	var items []string
	depth := 0
	start := 0
	for i, piece := range pieces {
		depth += strings.Count(piece, "(") - strings.Count(piece, ")")
		if depth <= 0 {
			items = append(items, strings.Join(pieces[start:i+1], ", "))
			start = i + 1
			depth = 0
		}
	}
	return append(items, pieces[start:]...)
}

// textItems cuts text at the commas and line ends outside brackets.
func textItems(text string) []string {
	text = withoutBrackets(text)
	var items []string
	depth := 0
	start := 0
	for i := range len(text) {
		depth = depthAfter(depth, text[i])
		if depth == 0 && (text[i] == ',' || text[i] == '\n') {
			items = append(items, unquote(strings.TrimSpace(text[start:i])))
			start = i + 1
		}
	}
	return append(items, unquote(strings.TrimSpace(text[start:])))
}

// withoutBrackets removes the brackets around a list that YAML refused, such as "[*.go, *.md]".
func withoutBrackets(text string) string {
	if !strings.HasPrefix(text, "[") || !strings.HasSuffix(text, "]") {
		return text
	}
	depth := 0
	for i := range len(text) - 1 {
		depth = depthAfter(depth, text[i])
		if depth == 0 {
			return text // The first bracket closes early, as in "[a]*.[ch]".
		}
	}
	return text[1 : len(text)-1]
}

// depthAfter returns how many brackets are open after the character c.
func depthAfter(depth int, c byte) int {
	switch c {
	case '(', '[', '{':
		return depth + 1
	case ')', ']', '}':
		return max(depth-1, 0)
	}
	return depth
}
