package browser

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const redacted = "[redacted]"

// maxSecretBytes bounds a search, which at worst takes that many steps for each byte of text.
const maxSecretBytes = 1 << 10

// secrets find the values that the login handler has typed, however short, also
// as a page is likely to repeat them: in another letter case, with other blanks,
// or escaped for a URL, HTML or JSON.
type secrets struct {
	spellings []string
	pattern   *regexp.Regexp
}

func (s *secrets) add(value string) {
	spelling := spell(value)
	if spelling == "" || slices.Contains(s.spellings, spelling) {
		return
	}
	s.spellings = append(s.spellings, spelling)
	s.pattern = regexp.MustCompile("(?i)" + strings.Join(s.spellings, "|"))
	s.pattern.Longest() // one value may begin with another
}

// spell returns a regular expression for a value.
func spell(value string) string {
	var b strings.Builder
	for _, r := range strings.TrimSpace(value) {
		if unicode.IsSpace(r) {
			b.WriteString(`(?:[\s\pZ+]|%(?:25)*2[0b]|` + spellRune(r) + `|\\[tnrf])*`)
		} else {
			b.WriteString(spellRune(r))
		}
	}
	return b.String()
}

func spellRune(r rune) string {
	literal := regexp.QuoteMeta(string(r))
	if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return literal
	}
	percent := ""
	for _, b := range []byte(string(r)) {
		percent += fmt.Sprintf("%%(?:25)*%02x", b)
	}
	forms := fmt.Sprintf(`\\?%s|%s|\\u%04x|&#0*%d;|&#x0*%x;`, literal, percent, r, r, r)
	if name, ok := map[rune]string{'&': "amp", '<': "lt", '>': "gt", '"': "quot", '\'': "apos"}[r]; ok {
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
	return s.pattern.ReplaceAllLiteralString(text, redacted)
}

// show returns a page's text as one line without values, cut to about so many bytes.
func (s secrets) show(text string, limit int) string {
	if text = strings.Join(strings.Fields(s.redact(text)), " "); len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}
