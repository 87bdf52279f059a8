package tool

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// SecretName reports whether an environment variable is named like a secret, as
// GITHUB_TOKEN and PGPASSWORD are, and TOKEN_FILE and MAX_TOKENS are not.
func SecretName(name string) bool {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 || strings.HasPrefix(name, "GIT_CONFIG_KEY_") || slices.Contains(words, "PUBLIC") {
		return false
	}
	if slices.Contains(words, "WEBHOOK") { // its address is its key
		return slices.Contains([]string{"WEBHOOK", "URL", "SECRET", "TOKEN", "KEY"}, words[len(words)-1])
	}
	aboutASecret := []string{
		"FILE", "PATH", "DIR", "URL", "URI", "ENDPOINT", "HOST", "PORT", "SOCK", "ID", "NAME", "USER", "USERNAME", "MODE", "TYPE", "METHOD",
		"SERVER", "DOMAIN", "ISSUER", "AUDIENCE", "PROVIDER", "BACKEND", "STORE", "ENV", "REGION", "TTL", "TIMEOUT",
		"LENGTH", "ALGORITHM", "PREFIX", "ENABLED", "COMMAND", "HELPER",
	}
	if slices.Contains(aboutASecret, words[len(words)-1]) {
		return false
	}
	keysOfData := []string{
		"CACHE", "SORT", "PARTITION", "PRIMARY", "FOREIGN", "ROUTING", "IDEMPOTENCY", "PROJECT", "OBJECT", "ISSUE", "LOCK", "RANGE", "SHARD",
	}
	wholeWords := []string{"KEY", "PASS", "PAT", "AUTH", "AUTHORIZATION", "COOKIE", "DSN", "JWT", "CREDS"}
	endings := []string{
		"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "CREDENTIAL", "CREDENTIALS",
	}
	for i, word := range words {
		if slices.Contains(wholeWords, word) || word == "PWD" && i > 0 {
			if word == "KEY" && i > 0 && slices.Contains(keysOfData, words[i-1]) {
				continue
			}
			return true
		}
		for _, ending := range endings {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
	}
	return false
}

// WithVariable returns s and the secrets in an environment variable: its value if it
// is named like one, and the password of any URL in it. A value that could be an
// ordinary word is removed only where it follows its name, as `env` prints it.
func (s Secrets) WithVariable(name, value string) Secrets {
	s = s.WithPasswordsIn(value).withAssignmentsIn(value)
	value = strings.TrimSpace(value)
	if !SecretName(name) || isSetting(value) {
		return s
	}
	if !isDistinctive(value) {
		return s.withBetween(name+"=", value, "\n").withBetween(name+`="`, value, `"`).withBetween(name+"='", value, "'")
	}
	if !strings.Contains(value, "\n") {
		s = s.withValue(value)
	}
	for line := range strings.Lines(strings.ReplaceAll(value, `\n`, "\n")) { // a private key has many, and may be printed in part
		line = strings.TrimSpace(line)
		isFrame := strings.HasPrefix(line, "-----") && strings.Count(line, "-----") == 2 && strings.HasSuffix(line, "-----")
		if isDistinctive(line) && !isFrame {
			s = s.withValue(line)
		}
	}
	return s
}

var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`(?i)(?:password|pwd|secret|token|api[-_]?key|accountkey|authorization)"?[=:] *"?(?:(?:bearer|basic)(?: |%20))?([^\s;,&"']+)`)
})

// withAssignmentsIn adds the secrets in a list of headers or a connection string.
func (s Secrets) withAssignmentsIn(text string) Secrets {
	lower := strings.ToLower(text)
	hints := []string{"passw", "pwd", "secret", "token", "key", "authoriz"}
	if !slices.ContainsFunc(hints, func(word string) bool { return strings.Contains(lower, word) }) {
		return s // which spares nearly every variable the expression
	}
	for _, match := range assignment().FindAllStringSubmatch(text, -1) {
		if isDistinctive(match[1]) && !isSetting(match[1]) && !strings.Contains(match[1], "$") {
			s = s.withValue(match[1])
		}
	}
	return s
}

var userInfo = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://([^\s/:@]*)(?::([^\s/@]+))?@`) })

// WithPasswordsIn returns s and the passwords of the URLs in a text. A token may
// stand in the place of the user.
func (s Secrets) WithPasswordsIn(text string) Secrets {
	const shortestToken = 20
	if !strings.Contains(text, "@") {
		return s
	}
	for _, match := range userInfo().FindAllStringSubmatch(text, -1) {
		user, password := match[1], match[2]
		if len(user) >= shortestToken && strings.ContainsFunc(user, unicode.IsDigit) {
			s = s.withValue(user)
		}
		if isDistinctive(password) {
			s = s.withValue(password)
		} else if password != "" {
			s = s.withBetween("://"+user+":", password, "@")
		}
	}
	return s
}

var fileOrAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(id_(rsa|dsa|ecdsa|ed25519)\w*|[\w./-]+\.(pem|key|json|pub)|(localhost|[a-z0-9-]+\.[a-z0-9.-]+):\d{2,5})$`)
})

// isSetting reports whether a value is a switch, a small number, a file or an address, whatever its name.
func isSetting(value string) bool {
	const longestNumber = 5
	isPath := strings.HasPrefix(value, "/") || strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./")
	if isPath && (strings.Contains(value, ".") || value == strings.ToLower(value)) { // base64 may start with a slash too
		return true
	}
	if fileOrAddress().MatchString(value) {
		return true
	}
	isNumber := strings.Trim(value, "0123456789") == "" && len(value) <= longestNumber
	return isNumber || slices.Contains([]string{"true", "false", "yes", "no", "on", "off", "none", "null"}, strings.ToLower(value))
}

// isDistinctive reports whether a value is unlikely to occur in a text by chance.
func isDistinctive(value string) bool {
	const shortest, longestWord = 7, 15
	isWord := !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
	isNumber := !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsDigit(r) })
	isPhrase := !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("-_. ", r) })
	switch {
	case strings.HasPrefix(strings.ToLower(value), "your"): // your-api-key
		return false
	case isWord && value[min(1, len(value)):] == strings.ToLower(value[min(1, len(value)):]):
		return len(value) > longestWord
	case isNumber || isPhrase:
		return len(value) >= minSecret
	}
	return len(value) >= shortest
}
