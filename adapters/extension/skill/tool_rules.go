package skill

import (
	"strings"

	"github.com/luc-harness/luc/adapters/extension/claude/hooks"
)

// toolRules returns the tool names and rules under some keys of the front matter. Each comes
// once, and under the name that its tool has today.
func (d document) toolRules(keys ...string) []string {
	var items []string
	for _, key := range keys {
		items = append(items, d.fields.List(key)...)
	}
	var rules []string
	seen := map[string]bool{}
	for _, item := range items {
		for _, rule := range splitRules(item) {
			name, _, _ := strings.Cut(rule, "(")
			rule = hooks.CurrentName(name) + rule[len(name):]
			if !seen[rule] {
				seen[rule] = true
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// splitRules cuts text at the commas and blanks outside parentheses. A blank before a
// parenthesis cuts nothing, or "Bash (ls)" would allow every command.
func splitRules(text string) []string {
	const separators = ", \t\n"
	var rules []string
	for {
		text = strings.TrimLeft(text, separators)
		if text == "" {
			return rules
		}
		end := strings.IndexAny(text, separators+"(")
		if end < 0 {
			end = len(text)
		}
		rule := text[:end]
		text = strings.TrimLeft(text[end:], " \t")
		if strings.HasPrefix(text, "(") {
			pattern := parenthesized(text)
			rule += pattern
			text = text[len(pattern):]
		}
		rules = append(rules, rule)
	}
}

// parenthesized returns text up to the parenthesis that closes its first, or else all of it.
// Parentheses in quotes or after a backslash do not count.
func parenthesized(text string) string {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"', '\'':
			if length := strings.IndexByte(text[i+1:], text[i]); length >= 0 {
				i += length + 1
			}
		case '(':
			depth++
		case ')':
			depth--
			if depth == 0 {
				return text[:i+1]
			}
		}
	}
	return text
}
