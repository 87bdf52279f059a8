package markdown

import (
	"slices"
	"strings"
	"unicode"
)

// Mention returns the start of s, which follows an @, up to a backtick, the target of a link, or
// a space that is not escaped.
func Mention(s string) string {
	for i, r := range s {
		if r == '`' || strings.HasPrefix(s[i:], "](") || unicode.IsSpace(r) && (r != ' ' || !strings.HasSuffix(s[:i], `\`)) {
			return s[:i]
		}
	}
	return s
}

// Readings returns the paths that a mention may stand for, the most literal first.
func Readings(mention string) []string {
	literal := strings.ReplaceAll(mention, `\ `, " ")
	withoutAnchor, _, _ := strings.Cut(literal, "#")
	return slices.Compact([]string{literal, strings.TrimRightFunc(literal, isClosing), strings.TrimRightFunc(withoutAnchor, isClosing)})
}

func isClosing(r rune) bool { return r != '/' && unicode.IsPunct(r) || r == '>' || r == '|' }
