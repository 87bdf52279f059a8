package netproxy

import (
	"cmp"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
)

const proxyUser = "luc"

// Serve takes over a listener, speaks HTTP's proxy protocol on it, and returns the proxy's URL.
func (p *Proxy) Serve(listener net.Listener) string {
	listener = limit(listener)
	p.mu.Lock()
	p.listener = listener
	p.mu.Unlock()
	server := &http.Server{
		Handler:     http.HandlerFunc(p.serveRequest),
		ErrorLog:    discardLog(),
		BaseContext: func(net.Listener) context.Context { return p.alive },
	}
	go func() { _ = server.Serve(listener) }() // it ends with the listener
	context.AfterFunc(p.alive, func() { server.Close() })
	address := url.URL{Scheme: "http", Host: listener.Addr().String()}
	if p.options.Password != "" {
		address.User = url.UserPassword(proxyUser, p.options.Password)
	}
	return address.String()
}

// discardLog drops the log of net/http, whose errors quote addresses that may hold secrets.
func discardLog() *log.Logger { return log.New(io.Discard, "", 0) }

func (p *Proxy) serveRequest(w http.ResponseWriter, r *http.Request) {
	if !p.knowsPassword(r) {
		w.Header().Set("Proxy-Authenticate", `Basic realm="luc"`)
		http.Error(w, "luc's sandbox needs the password in HTTP_PROXY", http.StatusProxyAuthRequired)
		return
	}
	t, err := targetOf(r)
	if err != nil {
		http.Error(w, "luc's sandbox cannot serve this request, which "+err.Error(), http.StatusBadRequest)
		return
	}
	scheme := cmp.Or(r.URL.Scheme, "https")
	var route way
	if inside := p.dialInside(r.Context(), t); inside != nil {
		defer inside.Close()
		route.dial = func(context.Context) (net.Conn, error) { return inside, nil }
	} else {
		route, err = p.open(scheme, t)
	}
	switch {
	case err != nil:
		p.answerFailure(w, r, t, err)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r, t, route)
	default:
		p.forward(w, r, t, route)
	}
}

func (p *Proxy) knowsPassword(r *http.Request) bool {
	want := "Basic " + base64.StdEncoding.EncodeToString([]byte(proxyUser+":"+p.options.Password))
	return p.options.Password == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(want)) == 1
}

func targetOf(r *http.Request) (t Target, err error) {
	const maxNameLength = 253
	port := r.URL.Port()
	switch {
	case r.Method == http.MethodConnect:
		r.URL.Scheme = ""
	case r.URL.Scheme != "http":
		return t, errors.New("is neither CONNECT nor for an http:// URL")
	case port == "":
		port = "80"
	}
	t.Host, err = netpolicy.CanonicalHost(r.URL.Hostname())
	if err != nil {
		return t, err
	}
	if len(t.Host) > maxNameLength {
		return t, errors.New("has a host name that is too long")
	}
	t.Port, err = netpolicy.ParsePort(port)
	return t, err
}

// dialInside returns a connection to the command's own server, if the target is one. That needs no permission.
func (p *Proxy) dialInside(ctx context.Context, t Target) net.Conn {
	if p.options.Inside == nil || !IsLocal(t.Host) {
		return nil
	}
	conn, err := p.options.Inside(ctx, t.Port)
	if err != nil {
		return nil
	}
	return conn
}

// IsLocal reports whether a canonical host is one under which a development server is opened.
func IsLocal(host string) bool {
	return netpolicy.Loopback(host) || netpolicy.Localhost(host) || host == "0.0.0.0"
}

func (p *Proxy) answerFailure(w http.ResponseWriter, r *http.Request, t Target, err error) {
	refused := errors.As(err, new(refusedError))
	if !refused && r.Context().Err() != nil {
		panic(http.ErrAbortHandler) // the program has given up
	}
	text := p.failed(t, err) + "\n"
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	// Of the answer to a CONNECT most programs show only the status line, which net/http does not let us word.
	status := "502 luc's sandbox could not connect to " + t.String()
	if refused {
		status = "403 luc's sandbox refused the connection to " + t.String()
	}
	fmt.Fprintf(conn, "HTTP/1.1 %s\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s",
		status, len(text), text)
	// To close with a request's body unread would reset the connection, and lose the answer.
	defer context.AfterFunc(p.alive, func() { conn.Close() })()
	if closeWrite(conn) == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, t Target, route way) {
	remote, err := route.dial(p.alive)
	if err != nil {
		p.answerFailure(w, r, t, err)
		return
	}
	local, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		remote.Close()
		return
	}
	_, _ = io.WriteString(local, "HTTP/1.1 200 OK\r\n\r\n") // if this fails, so does the relay
	Relay(p.alive, bufferedConn{local, buffered.Reader}, remote)
}

// forward passes a plain request on, over a connection of its own.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, t Target, route way) {
	transport := &http.Transport{DisableCompression: true, DisableKeepAlives: true}
	if route.upstream != nil {
		transport.Proxy = http.ProxyURL(route.upstream)
		transport.TLSClientConfig = &tls.Config{RootCAs: route.Roots}
	} else {
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return route.dial(ctx) }
	}
	forwarder := httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL = r.In.URL }, // This keeps the query as it was.
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      discardLog(),
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { p.answerFailure(w, r, t, err) },
	}
	w.Header()["Content-Type"] = nil // Otherwise net/http would guess a type.
	forwarder.ServeHTTP(w, r)
}
