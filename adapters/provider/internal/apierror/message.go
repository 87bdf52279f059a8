package apierror

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// minSecret is the length below which a secret also occurs inside ordinary
// words. Local servers are given keys such as "x".
const minSecret = 8

const (
	maxMessage = 1000
	redacted   = "[redacted]"
)

// Sanitize makes a message one short line without secrets or control
// characters. It scrubs before it cuts, or half a key could remain.
func Sanitize(message string, secrets []string) string {
	longestFirst := slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range longestFirst {
		message = scrub(message, secret)
	}
	var line strings.Builder
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		if line.Len() > 0 {
			line.WriteByte(' ')
		}
		if line.WriteString(word); line.Len() > maxMessage {
			return strings.ToValidUTF8(line.String()[:maxMessage], "") + "..."
		}
	}
	return strings.ToValidUTF8(line.String(), "")
}

func scrub(message, secret string) string {
	if len(secret) >= minSecret {
		for _, form := range []string{secret, url.QueryEscape(secret), strings.ReplaceAll(secret, "/", `\/`)} {
			message = strings.ReplaceAll(message, form, redacted)
		}
		return message
	}
	word, err := regexp.Compile(`(^|\W)` + regexp.QuoteMeta(secret) + `(\W|$)`)
	if secret == "" || err != nil {
		return message
	}
	return word.ReplaceAllString(message, "${1}"+redacted+"${2}")
}
