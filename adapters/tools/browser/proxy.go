package browser

import (
	"cmp"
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
// the address that the gate judges is the one that is connected to.
type proxy struct {
	routes
	gate *gate
	// direct and relayed carry plain HTTP, without and with the client's proxy.
	direct, relayed *http.Transport
	silence         *log.Logger // errors would quote addresses, which may hold secrets
}

// serveProxy listens on loopback until life ends.
func serveProxy(life context.Context, g *gate, r routes) (address string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	p := &proxy{routes: r, gate: g, silence: log.New(io.Discard, "", 0)}
	p.direct = &http.Transport{DisableCompression: true, DisableKeepAlives: true, DialContext: p.dial}
	p.relayed = &http.Transport{DisableCompression: true, DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: r.roots}}
	p.relayed.Proxy = func(request *http.Request) (*url.URL, error) { return r.upstream(request.URL), nil }
	server := &http.Server{Handler: p, ErrorLog: p.silence, BaseContext: func(net.Listener) context.Context { return life }}
	go func() { _ = server.Serve(listener) }()
	context.AfterFunc(life, func() { server.Close() })
	return listener.Addr().String(), nil
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		r.URL.Scheme = "https"
	}
	transport, upstream := p.direct, p.upstream(r.URL)
	if upstream != nil {
		transport = p.relayed
	}
	host, err := netpolicy.CanonicalHost(r.URL.Hostname())
	if err == nil && netpolicy.PlainlyPrivate(host) {
		err = p.gate.connectPrivately(host)
	}
	if err != nil {
		p.fail(w, r, err)
	}
	if r.Method == http.MethodConnect {
		p.tunnel(w, r, upstream)
		return
	}
	forwarder := httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL = r.In.URL }, // with the query as it was
		Transport: transport, FlushInterval: -1, ErrorLog: p.silence, ErrorHandler: p.fail,
	}
	w.Header()["Content-Type"] = nil // or net/http would guess one
	forwarder.ServeHTTP(w, r)
}

// fail drops the connection, since an answer would pass for the site's own. It does not return.
func (p *proxy) fail(_ http.ResponseWriter, r *http.Request, err error) {
	if host, invalid := netpolicy.CanonicalHost(r.URL.Hostname()); invalid == nil && r.Context().Err() == nil {
		p.gate.fail(host, err)
	}
	panic(http.ErrAbortHandler)
}

func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request, upstream *url.URL) {
	var far net.Conn
	var err error
	if upstream != nil {
		far, err = p.tunnelThrough(r.Context(), upstream, r.Host)
	} else {
		far, err = p.dial(r.Context(), "tcp", r.Host)
	}
	if err != nil {
		p.fail(w, r, err)
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	go func() {
		_, _ = io.Copy(far, buffered)
		far.Close()
	}()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	_, _ = io.Copy(near, far)
}

func (p *proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	host, err := netpolicy.CanonicalHost(name)
	if err != nil {
		return nil, err
	}
	addresses, err := p.resolve(ctx, name) // a final dot matters to the resolver
	if err == nil && slices.ContainsFunc(addresses, netpolicy.Private) {
		err = p.gate.connectPrivately(host)
	}
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: actionLimit / time.Duration(min(len(addresses)+1, 10))}
	for _, ip := range addresses {
		conn, failure := dialer.DialContext(ctx, network, net.JoinHostPort(ip.Unmap().String(), port))
		if failure == nil {
			return conn, nil
		}
		err = cmp.Or(err, failure)
	}
	return nil, err
}
