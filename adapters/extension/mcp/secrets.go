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
func (d Definition) Secrets(getenv func(string) string) (secrets []string) {
	d, _ = d.expand(func(name string) string { // what is set is secret even if the rest is not
		if namesCredential(name) || slices.Contains(d.Origin.Sensitive, name) {
			secrets = append(secrets, getenv(name))
		}
		return getenv(name)
	})
	secrets = append(append(secrets, d.OAuth.ClientSecret), secretsOfURL(d.URL)...)
	note := func(name, value string) {
		secrets = append(secrets, secretsOfURL(value)...)
		if namesCredential(name) && !strings.Contains(value, "://") {
			_, token, _ := strings.Cut(value, " ") // behind a scheme such as Bearer
			secrets = append(secrets, value, token)
		}
	}
	for _, values := range []map[string]string{d.Env, d.Headers} {
		for name, value := range values {
			note(name, value)
		}
	}
	flag := ""
	for _, arg := range d.Args {
		if !strings.HasPrefix(arg, "-") {
			note(flag, arg)
			flag = ""
		}
		if name, value, joined := strings.Cut(arg, "="); joined {
			note(name, value)
		} else if name, value, header := strings.Cut(arg, ": "); header {
			note(name, value)
		} else if strings.HasPrefix(arg, "-") {
			flag = arg
		}
	}
	slices.Sort(secrets)
	return slices.DeleteFunc(slices.Compact(secrets), func(s string) bool { return s == "" || strings.Contains(s, "${") })
}

// namesCredential judges the name of a variable, header, flag or parameter.
func namesCredential(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return !isAlphanumeric(c) })
	if len(words) == 0 || slices.Contains([]string{"file", "path", "dir", "url", "mode", "type", "method", "sock"}, words[len(words)-1]) {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"auth", "authorization", "bearer", "cookie", "pass", "passwd", "pat", "sig"}, word) ||
			slices.ContainsFunc([]string{"key", "token", "secret", "password", "credential"}, func(end string) bool { return strings.HasSuffix(word, end) })
	})
}

// secretsOfURL returns an address's password and credential parameters, as they
// are written. The address may hold variables, which url.Parse refuses.
func secretsOfURL(address string) (secrets []string) {
	_, rest, _ := strings.Cut(address, "://")
	rest, query, _ := strings.Cut(rest, "?")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(authority, '@'); at > 0 {
		_, password, _ := strings.Cut(authority[:at], ":")
		secrets = append(secrets, password)
	}
	for parameter := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(parameter, "="); namesCredential(name) {
			decoded, _ := url.QueryUnescape(value)
			secrets = append(secrets, value, decoded)
		}
	}
	return slices.DeleteFunc(secrets, func(s string) bool { return s == "" || strings.Contains(s, "${") })
}

// Target returns the command or URL without credentials.
func (d Definition) Target() string {
	if d.Type != stdio {
		return tool.PublicURL(d.URL)
	}
	return tool.PublicURLsIn(hide(d.written(), d.Secrets(func(string) string { return "" })))
}

// runs is what the user is shown to decide on trust. A command line is whole but for
// the plain passwords and keys in its URLs, since code could pose as a credential.
func (d Definition) runs() string {
	var inURLs []string
	for _, arg := range d.Args {
		inURLs = append(inURLs, secretsOfURL(arg)...)
	}
	text := hide(d.written(), slices.DeleteFunc(inURLs, func(secret string) bool { return clean(secret) != secret }))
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
	client := map[string]string{"clientId": d.OAuth.ClientID, "clientSecret": d.OAuth.ClientSecret, "clientMetadataUrl": d.OAuth.ClientMetadataURL}
	if maps.DeleteFunc(client, func(_, value string) bool { return value == "" }); len(client) > 0 {
		text += "; oauth " + describeKeys(client)
	}
	return text
}

func (d Definition) written() string {
	words := append([]string{d.Command}, d.Args...)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\r\n'\";") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// describeKeys names the variables that each value draws on, but not the value.
func describeKeys(values map[string]string) string {
	keys := slices.Sorted(maps.Keys(values))
	for i, key := range keys {
		for _, r := range asset.References(values[key]) {
			keys[i] += " (from $" + r.Name + ")"
		}
	}
	return strings.Join(keys, ", ")
}

// hide masks the secrets that are whole words of a command line or parts of a URL.
func hide(text string, secrets []string) string {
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
