package provider

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
)

// environment reads a client's variables. Its errors name a variable and never
// quote the value, which may hold a credential.
type environment func(name string) string

func (e environment) get(name string) string { return strings.TrimSpace(e(name)) }

// keys returns the values of those variables that are set.
func (e environment) keys(names []string) ([]string, error) {
	var keys []string
	for _, name := range names {
		key := e.get(name)
		if !IsKey(key) {
			return nil, fmt.Errorf("%s holds a line break or another character that no key has; copy the key again", name)
		}
		if key != "" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// IsKey reports whether text can be sent in a header.
func IsKey(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

// headers returns a provider's own headers, and those values that may be secrets.
func (e environment) headers(d Definition) (header http.Header, secrets []string, err error) {
	header = http.Header{}
	for name, template := range d.Headers {
		value := os.Expand(template, func(variable string) string {
			if value := e.get(variable); value != "" {
				secrets = append(secrets, value)
				return value
			}
			err = fmt.Errorf("the header %s of %s needs the variable %s, which is not set", name, d.ID, variable)
			return ""
		})
		if !IsKey(name+value) || strings.ContainsAny(name, " :") {
			err = fmt.Errorf("the header %.40q of %s holds a character that no header has", name, d.ID)
		}
		if header.Set(name, value); isSecretParameter(strings.ToLower(name)) {
			secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
		}
	}
	return header, secrets, err
}

// urlSecrets returns the credentials in u, which may be nil, in each form that
// a server could echo.
func urlSecrets(u *url.URL) []string {
	if u == nil {
		return nil
	}
	var secrets []string
	if user := u.User; user != nil {
		password, _ := user.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		secrets = append(secrets, cmp.Or(password, user.Username()), basic)
	}
	for name, values := range u.Query() {
		if isSecretParameter(strings.ToLower(name)) {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}

func isSecretParameter(name string) bool {
	words := []string{"key", "token", "secret", "pass", "auth", "sig", "code", "credential"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}
