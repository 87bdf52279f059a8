package tool

import (
	"strings"
	"unicode"
)

// PublicURL returns a URL as it may be shown, logged or sent to a model: with its
// user, password, query and fragment redacted. The text need not be a valid URL,
// since a bad one is what error messages most often quote. A plain SSH login, as
// in git@example.com:a/b, stays.
func PublicURL(text string) string {
	suffix := ""
	if end := strings.IndexAny(text, "?#"); end >= 0 {
		suffix = text[end:end+1] + Redacted
		if inPassword(text[:end]) && strings.Contains(text[end:], "@") {
			return schemeOf(text) + Redacted
		}
		text = text[:end]
	}
	scheme := schemeOf(text)
	rest := text[len(scheme):]
	authority, _, _ := strings.Cut(rest, "/")
	hasUser := !isSSHLogin(scheme, authority) && (strings.Contains(authority, "@") || inPassword(authority))
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && hasUser {
		rest = Redacted + rest[at:]
	}
	return scheme + rest + suffix
}

// PublicURLsIn returns a message with PublicURL applied to each URL in it.
func PublicURLsIn(message string) string {
	var public strings.Builder
	for message != "" {
		end := strings.IndexAny(message, " \t\r\n\"")
		if end < 0 {
			end = len(message)
		}
		word := message[:end]
		if mark := strings.Index(word, "://"); mark >= 0 {
			before := strings.TrimRightFunc(word[:mark], unicode.IsLetter)
			word = before + PublicURL(word[len(before):])
		}
		next := min(end+1, len(message))
		public.WriteString(word + message[end:next])
		message = message[next:]
	}
	return public.String()
}

// isSSHLogin reports whether an authority has a user without a password, and is
// that of an SSH address, where the user is no secret.
func isSSHLogin(scheme, authority string) bool {
	user, host, found := strings.Cut(authority, "@")
	if !found || strings.Contains(user, ":") || strings.Contains(host, "@") {
		return false
	}
	return strings.HasSuffix(scheme, "ssh://") || scheme == "" && inPassword(host) // a path follows the colon, and no port
}

// schemeOf returns the start of a URL up to and with its "://", or "".
func schemeOf(text string) string {
	scheme, _, found := strings.Cut(text, "://")
	if !found || strings.ContainsAny(scheme, ":/@?#") {
		return ""
	}
	return scheme + "://"
}

// inPassword reports whether the start of a URL has a colon that no port follows.
// The text after it is then a password with an unescaped /, ? or # in it.
func inPassword(start string) bool {
	authority, _, _ := strings.Cut(start[len(schemeOf(start)):], "/")
	_, port, hasColon := strings.Cut(authority[strings.LastIndexAny(authority, "]@")+1:], ":")
	return hasColon && (port == "" || strings.Trim(port, "0123456789") != "")
}
