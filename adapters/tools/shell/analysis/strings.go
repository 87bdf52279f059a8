package analysis

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/api/render"
)

// isInteger reports whether text is digits after an optional dash. The empty text counts.
func isInteger(text string) bool {
	return strings.Trim(strings.TrimPrefix(text, "-"), "0123456789") == ""
}

// isName reports whether text can be the name of a variable.
func isName(text string) bool {
	return text != "" && (text[0] < '0' || text[0] > '9') && !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

// inList reports whether word is in a list that is separated by spaces.
func inList(list, word string) bool {
	for word != "" && !strings.Contains(word, " ") {
		i := strings.Index(list, word)
		if i < 0 {
			break
		}
		end := i + len(word)
		if (i == 0 || list[i-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
		_, list, _ = strings.Cut(list[end:], " ")
	}
	return false
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func containsAny(text string, pieces ...string) bool {
	return slices.ContainsFunc(pieces, func(piece string) bool { return strings.Contains(text, piece) })
}

// shorten shortens text that is quoted in a reason.
func shorten(text string) string {
	if len(text) <= 80 {
		return text
	}
	return render.Prefix(text, 80) + "..."
}

// SingleQuote returns text as one shell word that sh and bash read alike in every locale.
// syntax.Quote cannot do this for a name with unprintable characters: it refuses the name
// for sh, and for bash it writes \u escapes, whose meaning depends on the locale.
func SingleQuote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
