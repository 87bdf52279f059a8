// Package netproxy connects on behalf of programs that have no network of their own: sandboxed
// commands and the browser. It relays bytes, and never decrypts them.
package netproxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	socks "golang.org/x/net/proxy"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
)

const (
	lookupTimeout = 10 * time.Second
	dialTimeout   = 30 * time.Second
)

// Routes say how this machine reaches a host.
type Routes struct {
	// Upstream returns the client's proxy for an address, or nil.
	Upstream func(*url.URL) *url.URL
	Resolve  func(ctx context.Context, host string) ([]netip.Addr, error)
	// Roots verify a proxy that speaks TLS.
	Roots *x509.CertPool
}

// ReadRoutes reads the proxy and certificate variables of the client's environment.
func ReadRoutes(environment netpolicy.Environment) (Routes, error) {
	client := environment.Copy()
	proxies := map[string]*url.URL{}
	var trust netpolicy.Trust
	for _, scheme := range []string{"http", "https"} {
		proxy, err := client.Proxy(scheme)
		if proxy != nil && proxy.Scheme == "https" {
			trust, err = client.Trust()
		}
		if err != nil {
			return Routes{}, err
		}
		proxies[scheme] = proxy
	}
	roots, err := trust.Load()
	if err != nil {
		return Routes{}, err
	}
	upstream := func(u *url.URL) *url.URL {
		if client.Exempts(u) {
			return nil
		}
		return proxies[u.Scheme]
	}
	return Routes{Upstream: upstream, Resolve: resolve, Roots: roots}, nil
}

// LoopbackAddresses returns the addresses of localhost.
func LoopbackAddresses() []netip.Addr {
	return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
}

func resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if netpolicy.Localhost(host) {
		return LoopbackAddresses(), nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// DialFirst connects to the first of the addresses that answers. They share the time limit.
func DialFirst(ctx context.Context, dialer net.Dialer, addresses []netip.Addr, port int) (net.Conn, error) {
	dialer.Timeout = dialTimeout / time.Duration(min(len(addresses)+1, 10))
	var firstErr error
	for _, ip := range addresses {
		conn, err := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(ip.Unmap(), uint16(port)).String())
		if err == nil {
			return conn, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, cmp.Or(firstErr, errors.New("it has no address"))
}

// dialProxy connects to the client's proxy, which may well be private.
func (r Routes) dialProxy(ctx context.Context, proxy *url.URL) (net.Conn, error) {
	if proxy.Scheme == "https" {
		dialer := tls.Dialer{Config: &tls.Config{RootCAs: r.Roots}}
		return dialer.DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "443")))
	}
	return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "80")))
}

// TunnelThrough has the client's proxy connect to an address.
func (r Routes) TunnelThrough(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	if proxy.Scheme == "socks5" || proxy.Scheme == "socks5h" {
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
	buffered := bufio.NewReader(conn)
	response, err := http.ReadResponse(buffered, request) //nolint:bodyclose // the body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the proxy answered %d", response.StatusCode)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return bufferedConn{conn, buffered}, nil
}
