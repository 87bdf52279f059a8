package netpolicy

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type variables map[string]string

func (v variables) route(scheme, host string) (Route, error) {
	return Environment(func(name string) string { return v[name] }).Copy().Route(&url.URL{Scheme: scheme, Host: host})
}

func TestWhichProxyIsUsed(t *testing.T) {
	t.Setenv("HTTP_PROXY", "daemon.invalid")
	const direct, unreadable = "<nil> <nil>", "<nil> HTTP_PROXY is not a proxy URL such as http://proxy.example:3128"
	for _, c := range []struct {
		host string
		env  variables
		want string
	}{
		{"a.invalid", nil, direct},
		{"a.invalid", variables{"HTTPS_PROXY": "proxy.invalid"}, direct},
		{"a.invalid", variables{"HTTP_PROXY": "proxy.invalid", "no_proxy": "x,.invalid"}, direct},
		{"localhost:1", variables{"HTTP_PROXY": "proxy.invalid"}, direct},
		{"App.Localhost.", variables{"HTTP_PROXY": "proxy.invalid"}, direct},
		{"127.0.0.1", variables{"HTTP_PROXY": "ftp://proxy.invalid"}, direct},
		{"a.invalid", variables{"http_proxy": " a:b@proxy.invalid:1\r"}, "http://a:b@proxy.invalid:1 <nil>"},
		{"a.invalid", variables{"HTTP_PROXY": "socks5h://upper.invalid", "http_proxy": "lower.invalid"}, "socks5h://upper.invalid <nil>"},
		{"a.invalid", variables{"HTTP_PROXY": "ftp://a:word@proxy.invalid"}, unreadable},
		{"a.invalid", variables{"HTTP_PROXY": "socks5://"}, unreadable},
	} {
		if r, err := c.env.route("http", c.host); fmt.Sprint(r.Proxy, err) != c.want {
			t.Errorf("%s with %q: got %v, %v, want %s", c.host, c.env, r.Proxy, err, c.want)
		}
	}
}

func TestWhichAuthoritiesAreTrusted(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	dir := t.TempDir()
	file := filepath.Join(dir, "ca.pem")
	if err := os.WriteFile(file, append([]byte("\ufeff"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})...), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_FILE", file)
	verify := func(scheme string, env variables) error {
		r, err := env.route(scheme, "a.invalid")
		if err != nil {
			return err
		}
		roots, err := r.Trust.Load()
		if err == nil {
			_, err = server.Certificate().Verify(x509.VerifyOptions{Roots: roots})
		}
		return err
	}
	for _, c := range []struct {
		scheme string
		env    variables
		want   string
	}{
		{"https", variables{"SSL_CERT_FILE": file}, "<nil>"},
		{"https", variables{"SSL_CERT_DIR": "/missing:" + dir}, "<nil>"},
		{"https", nil, "x509"},
		{"https", variables{"SSL_CERT_FILE": dir}, "SSL_CERT_FILE names"},
		{"https", variables{"SSL_CERT_DIR": "certs"}, "absolute"},
		{"http", variables{"SSL_CERT_DIR": "certs", "HTTP_PROXY": "https://proxy.invalid"}, "absolute"},
	} {
		if err := verify(c.scheme, c.env); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s with %q: got %v, want %s", c.scheme, c.env, err, c.want)
		}
	}
	if r, err := (variables{"SSL_CERT_DIR": "certs"}).route("http", "a.invalid"); r != (Route{}) || err != nil {
		t.Errorf("without TLS: got %v, %v", r, err)
	}
}
