package shellsyntax

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// literal returns the one argument that a word becomes, unless that depends on
// a variable, a command, a pattern or an escape.
func literal(word *syntax.Word) (text string, known bool) {
	for _, part := range word.Parts {
		switch p := part.(type) {
		case *syntax.Lit:
			if strings.ContainsAny(p.Value, `\*?[{`) && word.Lit() != "[" {
				return "", false
			}
			text += p.Value
		case *syntax.SglQuoted:
			if p.Dollar {
				return "", false
			}
			text += p.Value
		case *syntax.DblQuoted:
			for _, inner := range p.Parts {
				lit, ok := inner.(*syntax.Lit)
				if !ok || p.Dollar || strings.Contains(lit.Value, "\\\n") {
					return "", false
				}
				text += lit.Value
			}
		default:
			return "", false
		}
	}
	return text, true
}

// literals returns the arguments that the words become, if all are known.
func literals(words []*syntax.Word) (args []string, known bool) {
	args = make([]string, len(words))
	for i, word := range words {
		if args[i], known = literal(word); !known {
			return nil, false
		}
	}
	return args, true
}
