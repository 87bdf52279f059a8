package browser

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"time"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
)

// proxy makes every connection for the pages. Chromium resolves no name itself, so
// the address that the hostPolicy judges is the one that is connected to.
type proxy struct {
	routes
	policy *hostPolicy
	// direct carries plain HTTP straight to a site, and relayed carries it through the client's proxy.
	direct, relayed *http.Transport
	// discardLog drops the log of net/http, whose errors quote addresses that may hold secrets.
	discardLog *log.Logger
}

// serveProxy runs a proxy on a loopback port until ctx ends.
func serveProxy(ctx context.Context, policy *hostPolicy, r routes) (address string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	p := &proxy{routes: r, policy: policy, discardLog: log.New(io.Discard, "", 0)}
	p.direct = &http.Transport{DisableCompression: true, DisableKeepAlives: true, DialContext: p.dial}
	p.relayed = &http.Transport{DisableCompression: true, DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: r.roots}}
	p.relayed.Proxy = func(request *http.Request) (*url.URL, error) { return r.upstream(request.URL), nil }
	server := &http.Server{Handler: p, ErrorLog: p.discardLog, BaseContext: func(net.Listener) context.Context { return ctx }}
	go func() { _ = server.Serve(listener) }()
	context.AfterFunc(ctx, func() { server.Close() })
	return listener.Addr().String(), nil
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		r.URL.Scheme = "https"
	}
	transport := p.direct
	upstream := p.upstream(r.URL)
	if upstream != nil {
		transport = p.relayed
	}
	host, err := netpolicy.CanonicalHost(r.URL.Hostname())
	if err == nil && netpolicy.PrivateWithoutLookup(host) {
		err = p.policy.checkPrivateConnection(host)
	}
	if err != nil {
		p.abort(w, r, err)
	}
	if r.Method == http.MethodConnect {
		p.tunnel(w, r, upstream)
		return
	}
	forwarder := httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL = r.In.URL }, // This keeps the query as it was.
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      p.discardLog,
		ErrorHandler:  p.abort,
	}
	w.Header()["Content-Type"] = nil // Otherwise net/http would guess a type.
	forwarder.ServeHTTP(w, r)
}

// abort drops the connection, since an error page would pass for the site's own. It does not return.
func (p *proxy) abort(_ http.ResponseWriter, r *http.Request, err error) {
	if host, invalid := netpolicy.CanonicalHost(r.URL.Hostname()); invalid == nil && r.Context().Err() == nil {
		p.policy.connectionFailed(host, err)
	}
	panic(http.ErrAbortHandler)
}

// tunnel serves a CONNECT request, through the client's proxy if upstream is not nil.
func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request, upstream *url.URL) {
	var remote net.Conn
	var err error
	if upstream != nil {
		remote, err = p.tunnelThrough(r.Context(), upstream, r.Host)
	} else {
		remote, err = p.dial(r.Context(), "tcp", r.Host)
	}
	if err != nil {
		p.abort(w, r, err)
	}
	defer remote.Close()
	local, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer local.Close()
	go func() {
		_, _ = io.Copy(remote, buffered)
		remote.Close()
	}()
	_, _ = io.WriteString(local, "HTTP/1.1 200 OK\r\n\r\n")
	_, _ = io.Copy(local, remote)
}

// dial resolves a host, has its addresses judged, and connects to the first address that answers.
func (p *proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	host, err := netpolicy.CanonicalHost(name)
	if err != nil {
		return nil, err
	}
	addresses, err := p.resolve(ctx, name) // name keeps a final dot, which matters to the resolver.
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(addresses, netpolicy.Private) {
		if err := p.policy.checkPrivateConnection(host); err != nil {
			return nil, err
		}
	}
	// The addresses share the time of an action.
	dialer := net.Dialer{Timeout: actionLimit / time.Duration(min(len(addresses)+1, 10))}
	var firstErr error
	for _, ip := range addresses {
		conn, err := dialer.DialContext(ctx, network, net.JoinHostPort(ip.Unmap().String(), port))
		if err == nil {
			return conn, nil
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, firstErr
}
