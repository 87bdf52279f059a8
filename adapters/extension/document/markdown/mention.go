package markdown

import (
	"slices"
	"strings"
	"unicode"
)

// Mention returns the mention at the start of s, which is the text after an @. The mention
// ends at a backtick, at the target of a link, or at white space other than an escaped blank.
func Mention(s string) string {
	for i, r := range s {
		isEscapedBlank := r == ' ' && strings.HasSuffix(s[:i], `\`)
		if r == '`' || strings.HasPrefix(s[i:], "](") || (unicode.IsSpace(r) && !isEscapedBlank) {
			return s[:i]
		}
	}
	return s
}

// CandidatePaths returns the paths that a mention may stand for, the most literal first: as it is
// written, without the punctuation after it, and without its anchor too.
func CandidatePaths(mention string) []string {
	literal := strings.ReplaceAll(mention, `\ `, " ")
	withoutAnchor, _, _ := strings.Cut(literal, "#")
	return slices.Compact([]string{
		literal,
		strings.TrimRightFunc(literal, isTrailingPunctuation),
		strings.TrimRightFunc(withoutAnchor, isTrailingPunctuation),
	})
}

func isTrailingPunctuation(r rune) bool {
	return (unicode.IsPunct(r) && r != '/') || r == '>' || r == '|'
}
