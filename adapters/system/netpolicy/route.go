package netpolicy

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// Environment reads a client's variables. Its errors never quote a proxy, which
// may hold a password.
type Environment func(name string) string

func (e Environment) get(name string) string { return strings.TrimSpace(e(name)) }

func (e Environment) getAnyCase(name string) string {
	return cmp.Or(e.get(name), e.get(strings.ToLower(name)))
}

// Copy keeps only the variables that say how servers are reached.
func (e Environment) Copy() Environment {
	values := map[string]string{}
	names := []string{"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"}
	for _, name := range names {
		if value := e(name); value != "" {
			values[name] = value
		}
	}
	return func(name string) string { return values[name] }
}

// Route is the way to a server.
type Route struct {
	Proxy *url.URL // nil for a direct connection
	Trust Trust    // zero if nothing on the way uses TLS
}

// Route returns the way to u.
func (e Environment) Route(u *url.URL) (r Route, err error) {
	if !e.Exempts(u) {
		r.Proxy, err = e.Proxy(u.Scheme)
		if err != nil {
			return Route{}, err
		}
	}
	if u.Scheme == "https" || (r.Proxy != nil && r.Proxy.Scheme == "https") {
		r.Trust, err = e.Trust()
	}
	return r, err
}

// Exempts reports whether u is reached without a proxy, as this machine always is.
func (e Environment) Exempts(u *url.URL) bool {
	// httpproxy goes direct when it cannot read a value, so it is not given the real proxies.
	config := httpproxy.Config{HTTPProxy: "proxy", HTTPSProxy: "proxy", NoProxy: e.getAnyCase("NO_PROXY")}
	proxy, _ := config.ProxyFunc()(u) // it fails only under CGI
	return proxy == nil || Localhost(u.Hostname())
}

// Proxy returns the proxy for the URLs of a scheme that are not exempt, or nil.
func (e Environment) Proxy(scheme string) (*url.URL, error) {
	name := strings.ToUpper(scheme) + "_PROXY"
	value := e.getAnyCase(name)
	if value == "" {
		return nil, nil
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
