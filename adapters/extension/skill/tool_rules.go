package skill

import (
	"strings"

	"github.com/luc-harness/luc/adapters/extension/claude/hooks"
)

// toolRules returns the names and rules in the items of a list of tools, each
// once and under the name that its tool has today.
func toolRules(items []string) (rules []string) {
	seen := map[string]bool{}
	for _, item := range items {
		for _, rule := range splitRules(item) {
			name, _, _ := strings.Cut(rule, "(")
			rule = hooks.CurrentName(name) + rule[len(name):]
			if !seen[rule] {
				seen[rule], rules = true, append(rules, rule)
			}
		}
	}
	return rules
}

// splitRules cuts text at the commas and blanks outside brackets. A blank before
// a bracket cuts nothing, or "Bash (ls)" would allow every command.
func splitRules(text string) (rules []string) {
	const separators = ", \t\n"
	for text = strings.TrimLeft(text, separators); text != ""; text = strings.TrimLeft(text, separators) {
		end := strings.IndexAny(text, separators+"(")
		if end < 0 {
			end = len(text)
		}
		name, spec := text[:end], ""
		if text = strings.TrimLeft(text[end:], " \t"); strings.HasPrefix(text, "(") {
			spec = bracketed(text)
		}
		rules, text = append(rules, name+spec), text[len(spec):]
	}
	return rules
}

// bracketed returns text up to the bracket that closes its first, or else all of it.
func bracketed(text string) string {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"', '\'':
			i += 1 + strings.IndexByte(text[i+1:], text[i])
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return text[:i+1]
			}
		}
	}
	return text
}

// inRules replaces the variables in rules.
func (v *values) inRules(rules []string) (filled []string) {
	for _, rule := range rules {
		name, spec, hasSpec := strings.Cut(rule, "(")
		switch {
		case !hasSpec:
		case strings.EqualFold(name, "Bash"):
			rule = name + "(" + v.inScript(spec)
		default:
			path := v.inText(spec)
			if !strings.HasPrefix(spec, "/") && strings.HasPrefix(path, "/") {
				path = "/" + path // with one slash, it would start at the project's root
			}
			rule = name + "(" + path
		}
		filled = append(filled, rule)
	}
	return filled
}
