package tool

import "strings"

// PublicURL returns a URL as it may be shown, logged or sent to a model: with its
// user, password, query and fragment redacted. The text need not be a valid URL,
// since a bad one is what error messages most often quote.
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
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && (strings.Contains(authority, "@") || inPassword(authority)) {
		rest = Redacted + rest[at:]
	}
	return scheme + rest + suffix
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
