package git

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// maxShown is how many bytes of a name or a value a line shows.
const maxShown = 200

var (
	// urlSecret matches the user, the password and the query of a URL.
	urlSecret = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)(://).*@|[^/:]*:[^/]*@|(\?).*`) })
	// secretStart matches up to where a command may hold a secret: after a word or an
	// option that announces one, in an assignment or a URL, or at what looks like a token.
	secretStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(pass|pwd|token|secret|key|auth|bearer|cookie|user|login|\s-[pu]|=|://)|[^\s/]*:\S*@|[\w+]{20}`)
	})
)

// showName makes a path or a subsection, which may be a URL, fit for a line.
func showName(name string) string {
	return show(name, urlSecret().ReplaceAllString(name, "$1$2…"))
}

// showCommand makes a value fit for a line. It ends where a secret may begin, which
// for a credential helper is after the program.
func showCommand(command string, isCredentialHelper bool) string {
	shown := command[:min(len(command), 2*maxShown)]
	if isCredentialHelper {
		shown, _, _ = strings.Cut(shown, " ")
	}
	if at := secretStart().FindStringSubmatchIndex(shown); at != nil {
		shown = shown[:max(at[0], at[3])]
	}
	if shown != command {
		shown += "…"
	}
	return show(command, shown)
}

// show returns shown on one line, with a digest if it is not all of whole, so that
// the line changes whenever whole does.
func show(whole, shown string) string {
	if len(shown) > maxShown {
		shown = strings.ToValidUTF8(shown[:maxShown], "") + "…"
	}
	line := shown
	isUnprintable := func(r rune) bool { return !strconv.IsPrint(r) || r == '\uFFFD' }
	if strings.ContainsFunc(shown, isUnprintable) || strings.HasPrefix(shown, `"`) {
		line = strconv.Quote(shown)
	}
	if shown != whole {
		line += " " + digest(whole)
	}
	return line
}

func digest(content string) string {
	sum := sha256.Sum256([]byte(content))
	return fmt.Sprintf("(digest %x)", sum[:16])
}
