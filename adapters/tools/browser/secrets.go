package browser

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/tool"
)

// maxSecretBytes bounds the length of a secret. At worst, a search takes that many steps for each byte of text.
const maxSecretBytes = 1 << 10

// secrets find the values that the login handler has typed, however short, also
// as a page is likely to repeat them: in another letter case, with other blanks,
// or escaped for a URL, HTML or JSON.
type secrets struct {
	spellings []string
	pattern   *regexp.Regexp
}

func (s *secrets) add(value string) {
	spelling := valueExpression(value)
	if spelling == "" || slices.Contains(s.spellings, spelling) {
		return
	}
	s.spellings = append(s.spellings, spelling)
	s.pattern = regexp.MustCompile("(?i)" + strings.Join(s.spellings, "|"))
	s.pattern.Longest() // One value may begin with another.
}

// valueExpression returns a regular expression that matches each spelling of a value.
func valueExpression(value string) string {
	var b strings.Builder
	for _, r := range strings.TrimSpace(value) {
		if unicode.IsSpace(r) {
			b.WriteString(`(?:[\s\pZ+]|%(?:25)*2[0b]|` + runeExpression(r) + `|\\[tnrf])*`)
		} else {
			b.WriteString(runeExpression(r))
		}
	}
	return b.String()
}

// runeExpression matches a character as it is, behind a backslash, percent-encoded any
// number of times, as a JSON escape, or as an HTML entity.
func runeExpression(r rune) string {
	literal := regexp.QuoteMeta(string(r))
	if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return literal
	}
	percent := ""
	for _, b := range []byte(string(r)) {
		percent += fmt.Sprintf("%%(?:25)*%02x", b)
	}
	forms := fmt.Sprintf(`\\?%s|%s|\\u%04x|&#0*%d;|&#x0*%x;`, literal, percent, r, r, r)
	entities := map[rune]string{'&': "amp", '<': "lt", '>': "gt", '"': "quot", '\'': "apos"}
	if name, ok := entities[r]; ok {
		forms += "|&" + name + ";"
	}
	return "(?:" + forms + ")"
}

// find returns where the values stand in a text.
func (s secrets) find(text string) [][]int {
	if s.pattern == nil {
		return nil
	}
	return s.pattern.FindAllStringIndex(text, -1)
}

func (s secrets) redact(text string) string {
	if s.pattern == nil {
		return text
	}
	return s.pattern.ReplaceAllLiteralString(text, tool.Redacted)
}

// oneLine returns a page's text as one line, with the secrets redacted, cut to about maxBytes.
func (s secrets) oneLine(text string, maxBytes int) string {
	text = strings.Join(strings.Fields(s.redact(text)), " ")
	if len(text) > maxBytes {
		return render.Prefix(text, maxBytes) + "…"
	}
	return text
}
