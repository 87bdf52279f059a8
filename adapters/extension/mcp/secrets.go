package mcp

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// Secrets returns the values in a definition that look like credentials.
func (d Definition) Secrets(getenv func(string) string) []string {
	var secrets []string
	// The error is ignored, because a variable that is set is secret even if others are unset.
	d, _ = d.expand(func(name string) string {
		if isCredentialName(name) || slices.Contains(d.Origin.Sensitive, name) {
			secrets = append(secrets, getenv(name))
		}
		return getenv(name)
	})
	secrets = append(secrets, d.OAuth.ClientSecret)
	secrets = append(secrets, secretsOfURL(d.URL)...)
	for _, values := range []map[string]string{d.Env, d.Headers} {
		for name, value := range values {
			secrets = append(secrets, secretsOfValue(name, value)...)
		}
	}
	secrets = append(secrets, secretsOfArgs(d.Args)...)
	slices.Sort(secrets)
	return slices.DeleteFunc(slices.Compact(secrets), isEmptyOrUnexpanded)
}

func isEmptyOrUnexpanded(value string) bool { return value == "" || strings.Contains(value, "${") }

// secretsOfValue returns the credentials in the value of a variable, a header or a flag.
func secretsOfValue(name, value string) []string {
	secrets := secretsOfURL(value)
	if isCredentialName(name) && !strings.Contains(value, "://") {
		_, token, _ := strings.Cut(value, " ") // The token may follow a scheme such as Bearer.
		secrets = append(secrets, value, token)
	}
	return secrets
}

// secretsOfArgs returns the credentials in arguments of the forms "--flag VALUE", "NAME=VALUE" and "Header: VALUE".
func secretsOfArgs(args []string) []string {
	var secrets []string
	flag := ""
	for _, arg := range args {
		isFlag := strings.HasPrefix(arg, "-")
		if !isFlag {
			secrets = append(secrets, secretsOfValue(flag, arg)...)
			flag = ""
		}
		name, value, hasValue := strings.Cut(arg, "=")
		if !hasValue {
			name, value, hasValue = strings.Cut(arg, ": ")
		}
		if hasValue {
			secrets = append(secrets, secretsOfValue(name, value)...)
		} else if isFlag {
			flag = arg
		}
	}
	return secrets
}

// isCredentialName judges the name of a variable, header, flag or parameter.
func isCredentialName(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return !isAlphanumeric(c) })
	if len(words) == 0 {
		return false
	}
	switch words[len(words)-1] {
	case "file", "path", "dir", "url", "mode", "type", "method", "sock":
		return false // A name such as KEY_FILE only says something about a credential.
	}
	return slices.ContainsFunc(words, isCredentialWord)
}

func isCredentialWord(word string) bool {
	switch word {
	case "auth", "authorization", "bearer", "cookie", "pass", "passwd", "pat", "sig":
		return true
	}
	suffixes := []string{"key", "token", "secret", "password", "credential"}
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(word, suffix) })
}

// secretsOfURL returns an address's password and credential parameters, as they
// are written. The address may hold variables, which url.Parse refuses.
func secretsOfURL(address string) []string {
	var secrets []string
	_, rest, _ := strings.Cut(address, "://")
	rest, query, _ := strings.Cut(rest, "?")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(authority, '@'); at > 0 {
		_, password, _ := strings.Cut(authority[:at], ":")
		secrets = append(secrets, password)
	}
	for parameter := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(parameter, "="); isCredentialName(name) {
			decoded, _ := url.QueryUnescape(value)
			secrets = append(secrets, value, decoded)
		}
	}
	return slices.DeleteFunc(secrets, isEmptyOrUnexpanded)
}

// Target returns the command or URL without credentials.
func (d Definition) Target() string {
	if d.Type != stdio {
		return tool.PublicURL(d.URL)
	}
	literalSecrets := d.Secrets(func(string) string { return "" })
	return tool.PublicURLsIn(redactWords(d.commandLine(), literalSecrets))
}

// describeForTrust returns what the user is shown to decide whether to trust the server.
// Code could pose as a credential, so a command line is shown whole, except for the
// plain passwords and keys in its URLs.
func (d Definition) describeForTrust() string {
	var inURLs []string
	for _, arg := range d.Args {
		inURLs = append(inURLs, secretsOfURL(arg)...)
	}
	plainSecrets := slices.DeleteFunc(inURLs, func(secret string) bool { return sanitize(secret) != secret })
	text := redactWords(d.commandLine(), plainSecrets)
	if d.Type != stdio {
		text = d.Target()
	}
	for _, r := range asset.References(d.URL) {
		if !strings.Contains(text, r.Text) {
			text += " (from $" + r.Name + ")"
		}
	}
	if len(d.Env) > 0 {
		text += "; env " + describeKeys(d.Env)
	}
	if len(d.Headers) > 0 {
		text += "; headers " + describeKeys(d.Headers)
	}
	client := map[string]string{
		"clientId":          d.OAuth.ClientID,
		"clientSecret":      d.OAuth.ClientSecret,
		"clientMetadataUrl": d.OAuth.ClientMetadataURL,
	}
	maps.DeleteFunc(client, func(_, value string) bool { return value == "" })
	if len(client) > 0 {
		text += "; oauth " + describeKeys(client)
	}
	return text
}

// commandLine returns the command for display; no shell ever runs it.
func (d Definition) commandLine() string {
	words := append([]string{d.Command}, d.Args...)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\r\n'\";") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// describeKeys lists the keys of a map, with the variables that each value refers to, but without the values.
func describeKeys(values map[string]string) string {
	keys := slices.Sorted(maps.Keys(values))
	for i, key := range keys {
		for _, r := range asset.References(values[key]) {
			keys[i] += " (from $" + r.Name + ")"
		}
	}
	return strings.Join(keys, ", ")
}

// redactWords masks the secrets that are whole words of a command line, or whole parts of a URL.
func redactWords(text string, secrets []string) string {
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, ":"+secret+"@", ":"+tool.Redacted+"@")
		for _, before := range []string{"=", " ", "'"} {
			for _, after := range []string{"&", " ", "'"} {
				pairs = append(pairs, before+secret+after, before+tool.Redacted+after)
			}
		}
	}
	return strings.TrimSuffix(strings.NewReplacer(pairs...).Replace(text+" "), " ")
}
