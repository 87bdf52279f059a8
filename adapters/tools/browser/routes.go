package browser

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"

	socks "golang.org/x/net/proxy"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/engine/tool"
)

// routes say how this machine reaches a host.
type routes struct {
	// upstream returns the client's proxy for an address, or nil.
	upstream func(*url.URL) *url.URL
	resolve  func(ctx context.Context, host string) ([]netip.Addr, error)
	// roots verify a proxy that speaks TLS. Chromium verifies the sites itself.
	roots *x509.CertPool
}

// readRoutes reads the proxy and certificate variables of the client's environment.
func readRoutes(env *tool.Env) (routes, error) {
	client := netpolicy.Environment(env.Getenv).Copy()
	proxies := map[string]*url.URL{}
	var trust netpolicy.Trust
	for _, scheme := range []string{"http", "https"} {
		proxy, err := client.Proxy(scheme)
		if proxy != nil && proxy.Scheme == "https" {
			trust, err = client.Trust()
		}
		if err != nil {
			return routes{}, err
		}
		proxies[scheme] = proxy
	}
	roots, err := trust.Load()
	if err != nil {
		return routes{}, err
	}
	upstream := func(u *url.URL) *url.URL {
		if client.Exempts(u) {
			return nil
		}
		return proxies[u.Scheme]
	}
	return routes{upstream: upstream, resolve: resolve, roots: roots}, nil
}

func resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if netpolicy.Localhost(host) {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*waitLimit)
	defer cancel()
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

func isSOCKS(u *url.URL) bool { return u.Scheme == "socks5" || u.Scheme == "socks5h" }

// dialProxy connects to the client's proxy, which may well be private.
func (r routes) dialProxy(ctx context.Context, proxy *url.URL) (net.Conn, error) {
	if proxy.Scheme == "https" {
		dialer := tls.Dialer{Config: &tls.Config{RootCAs: r.roots}}
		return dialer.DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "443")))
	}
	return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "80")))
}

// tunnelThrough has the client's proxy connect to an address.
func (r routes) tunnelThrough(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	if isSOCKS(proxy) {
		dialer, err := socks.FromURL(proxy, socks.Direct)
		if err != nil {
			return nil, err
		}
		return dialer.(socks.ContextDialer).DialContext(ctx, "tcp", address)
	}
	conn, err := r.dialProxy(ctx, proxy)
	if err != nil {
		return nil, err
	}
	unwatch := context.AfterFunc(ctx, func() { conn.Close() })
	defer unwatch()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if proxy.User != nil {
		password, _ := proxy.User.Password()
		credentials := base64.StdEncoding.EncodeToString([]byte(proxy.User.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+credentials)
	}
	_ = request.Write(conn) // If this fails, so does reading the response.
	// The browser speaks first in the tunnel, so the buffer swallows none of the tunnel's data.
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // the body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the proxy answered %d", response.StatusCode)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}
