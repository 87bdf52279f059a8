package provider

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/luc-harness/luc/adapters/provider/internal/credential"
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
	header, secrets, err := s.claudeCodeHeaders(d)
	if err != nil {
		return nil, nil, err
	}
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

// customHeadersVariable holds Claude Code's extra headers, each as "Name: Value" on a line of its own.
const customHeadersVariable = "ANTHROPIC_CUSTOM_HEADERS"

// claudeCodeHeaders returns the headers that Claude Code's variables give a provider, and the secrets in them.
func (s Setup) claudeCodeHeaders(d Definition) (http.Header, []string, error) {
	if !isClaudeCodeProvider(d) {
		return http.Header{}, nil, nil
	}
	header, secrets, err := parseHeaders(s.variable(customHeadersVariable))
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", customHeadersVariable, err)
	}
	// A gateway that signs the cloud's requests takes its own token, which the cloud itself must not get.
	isSigningGateway := d.Wire.isCloud() && s.hasCustomURL(d) && !s.pointsAtCloud(d) && s.skipsCloudAuth(d)
	token := s.variable("ANTHROPIC_AUTH_TOKEN")
	if isSigningGateway && token != "" && header.Get("Authorization") == "" {
		if !IsHeaderSafe(token) {
			return nil, nil, errors.New("ANTHROPIC_AUTH_TOKEN holds a line break or another character that no key has; copy the key again")
		}
		header.Set("Authorization", "Bearer "+token)
		secrets = append(secrets, token)
	}
	return header, secrets, nil
}

// skipsCloudAuth reports whether the client's environment leaves a cloud's credentials to a gateway.
func (s Setup) skipsCloudAuth(d Definition) bool {
	return credential.IsOn(s.variable("CLAUDE_CODE_SKIP_" + strings.ToUpper(string(d.Wire)) + "_AUTH"))
}

// parseHeaders reads lines of "Name: Value", and returns the values that are credentials too.
// Its error never quotes a line.
func parseHeaders(text string) (http.Header, []string, error) {
	header := http.Header{}
	var secrets []string
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		name, value, found := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		value = strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) || !IsHeaderSafe(value) {
			return nil, nil, fmt.Errorf("line %d is not a header; write each as `Name: Value`, in ASCII, on a line of its own", i+1)
		}
		header.Set(name, value)
		scheme, credentials, _ := strings.Cut(value, " ")
		switch {
		case strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "Basic"):
			secrets = append(secrets, strings.TrimSpace(credentials))
		case namesSecret(name):
			secrets = append(secrets, value)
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
	words := []string{"key", "token", "secret", "pass", "auth", "sig", "code", "credential", "cookie", "jwt"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}
