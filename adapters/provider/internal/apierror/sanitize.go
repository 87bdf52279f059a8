package apierror

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	// minSecret is the length below which a secret also occurs inside ordinary
	// words. Local servers are given keys such as "x".
	minSecret  = 8
	maxMessage = 1000
)

// Sanitize makes a message one short line without secrets or control characters.
// It redacts before it cuts, or half a key could remain.
func Sanitize(message string, secrets []string) string {
	longestFirst := slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range longestFirst {
		message = redact(message, secret)
	}
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	var line strings.Builder
	for word := range strings.FieldsFuncSeq(message, isSeparator) {
		if line.Len() > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(word)
		if line.Len() > maxMessage {
			return strings.ToValidUTF8(render.Prefix(line.String(), maxMessage), "") + "..."
		}
	}
	return strings.ToValidUTF8(line.String(), "")
}

// redact removes a secret in each form that a server may echo. It removes a short secret only where that is a whole word.
func redact(message, secret string) string {
	if len(secret) >= minSecret {
		for _, form := range []string{secret, url.QueryEscape(secret), strings.ReplaceAll(secret, "/", `\/`)} {
			message = strings.ReplaceAll(message, form, tool.Redacted)
		}
		return message
	}
	word, err := regexp.Compile(`(^|\W)` + regexp.QuoteMeta(secret) + `(\W|$)`)
	if secret == "" || err != nil {
		return message
	}
	return word.ReplaceAllString(message, "${1}"+tool.Redacted+"${2}")
}
