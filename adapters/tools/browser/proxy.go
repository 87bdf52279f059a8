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

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/adapters/system/netproxy"
)

// proxy makes every connection for the pages. Chromium resolves no name itself, so
// the address that the hostPolicy judges is the one that is connected to.
type proxy struct {
	netproxy.Routes
	policy  *hostPolicy
	sandbox DialSandbox
	// direct carries plain HTTP straight to a site, and relayed carries it through the client's proxy.
	direct, relayed *http.Transport
	// discardLog drops the log of net/http, whose errors quote addresses that may hold secrets.
	discardLog *log.Logger
}

// serveProxy runs a proxy on a loopback port until ctx ends.
func serveProxy(ctx context.Context, policy *hostPolicy, r netproxy.Routes, sandbox DialSandbox) (address string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	p := &proxy{Routes: r, sandbox: sandbox, policy: policy, discardLog: log.New(io.Discard, "", 0)}
	p.direct = &http.Transport{DisableCompression: true, DisableKeepAlives: true, DialContext: p.dial}
	p.relayed = &http.Transport{DisableCompression: true, DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: r.Roots}}
	p.relayed.Proxy = func(request *http.Request) (*url.URL, error) { return r.Upstream(request.URL), nil }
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
	upstream := p.Upstream(r.URL)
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
		remote, err = p.TunnelThrough(r.Context(), upstream, r.Host)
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
// A server in the session's sandbox comes before one on the same port of this machine.
func (p *proxy) dial(ctx context.Context, _, address string) (net.Conn, error) {
	name, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := netpolicy.ParsePort(portText)
	if err != nil {
		return nil, err
	}
	host, err := netpolicy.CanonicalHost(name)
	if err != nil {
		return nil, err
	}
	addresses, err := p.Resolve(ctx, name) // name keeps a final dot, which matters to the resolver.
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(addresses, netpolicy.Private) {
		if err := p.policy.checkPrivateConnection(host); err != nil {
			return nil, err
		}
	}
	if p.sandbox != nil && netproxy.IsLocal(host) {
		if conn, err := p.sandbox(ctx, port); err == nil {
			return conn, nil
		}
	}
	return netproxy.DialFirst(ctx, net.Dialer{}, addresses, port)
}
