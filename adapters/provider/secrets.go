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

// environmentKeys returns the values of the provider's key variables that are set.
// Its error names a variable and never quotes the value.
func (s Setup) environmentKeys(d Definition) ([]string, error) {
	var keys []string
	for _, name := range d.keyVariables() {
		key := s.variable(name)
		if !IsHeaderSafe(key) {
			return nil, fmt.Errorf("%s holds a line break or another character that no key has; copy the key again", name)
		}
		if key != "" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// IsHeaderSafe reports whether text can be sent in a header.
func IsHeaderSafe(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

// headers returns a provider's own headers with their variables expanded, and the values
// in them that may be secrets. Its error never quotes a value.
func (s Setup) headers(d Definition) (http.Header, []string, error) {
	header := http.Header{}
	var secrets []string
	for name, template := range d.Headers {
		var unsetErr error
		value := os.Expand(template, func(variable string) string {
			value := s.variable(variable)
			if value == "" {
				unsetErr = fmt.Errorf("the header %s of %s needs the variable %s, which is not set", name, d.ID, variable)
			}
			secrets = append(secrets, value)
			return value
		})
		if !IsHeaderSafe(name+value) || strings.ContainsAny(name, " :") {
			return nil, nil, fmt.Errorf("the header %.40q of %s holds a character that no header has", name, d.ID)
		}
		if unsetErr != nil {
			return nil, nil, unsetErr
		}
		header.Set(name, value)
		if namesSecret(name) {
			secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
		}
	}
	return header, secrets, nil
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
		if namesSecret(name) {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}

// namesSecret reports whether the name of a header or a query parameter suggests a credential.
func namesSecret(name string) bool {
	name = strings.ToLower(name)
	words := []string{"key", "token", "secret", "pass", "auth", "sig", "code", "credential"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}
