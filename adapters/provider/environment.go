package provider

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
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
		if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
			return nil, fmt.Errorf("%s holds a line break or another character that no key has; copy the key again", name)
		}
		if key != "" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func (e environment) baseURL(v vendor) (*url.URL, error) {
	base, err := url.Parse(cmp.Or(e.get(v.urlVariable), v.defaultURL))
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" || strings.Contains(base.RawQuery, " ") {
		return nil, fmt.Errorf("%s is not an http:// or https:// URL such as %s", v.urlVariable, v.defaultURL)
	}
	path := strings.TrimRight(base.EscapedPath(), "/")
	if i := slices.IndexFunc(v.pasted, func(ending string) bool { return strings.HasSuffix(path, ending) }); i >= 0 {
		path = strings.TrimRight(strings.TrimSuffix(path, v.pasted[i]), "/")
	}
	base.Path, _ = url.PathUnescape(path) // EscapedPath is always well formed
	base.RawPath, base.Fragment, base.RawFragment = path, "", ""
	return base, nil
}

// proxy returns the proxy for base, or nil to connect directly.
func (e environment) proxy(base *url.URL) (*url.URL, error) {
	either := func(name string) string { return cmp.Or(e.get(name), e.get(strings.ToLower(name))) }
	name := strings.ToUpper(base.Scheme) + "_PROXY"
	value := either(name)
	if value == "" {
		return nil, nil
	}
	// httpproxy goes direct when it cannot read the value, so ask it only
	// whether base is exempt.
	exemptions := httpproxy.Config{HTTPProxy: "proxy", HTTPSProxy: "proxy", NoProxy: either("NO_PROXY")}
	if proxied, err := exemptions.ProxyFunc()(base); proxied == nil {
		return nil, err
	}
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	proxy, err := url.Parse(value)
	if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return nil, fmt.Errorf("%s is not a proxy URL such as http://proxy.example:3128", name)
	}
	return proxy, nil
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
