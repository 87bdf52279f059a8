package web

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/url"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/engine/tool"
)

// route returns a transport for one request to u, by the client's proxy and
// certificate variables. It keeps no connection, so each request dials.
func route(env *tool.Env, u *url.URL, dialer *net.Dialer) (transport *http.Transport, proxied bool, err error) {
	way, err := netpolicy.Environment(env.Getenv).Route(u)
	if err != nil {
		return nil, false, err
	}
	roots, err := way.Trust.Load()
	if err != nil {
		return nil, false, err
	}
	return &http.Transport{
		Proxy:                  http.ProxyURL(way.Proxy),
		DialContext:            dialer.DialContext,
		TLSClientConfig:        &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout:    timeLimit,
		ForceAttemptHTTP2:      true,
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: 256 << 10,
	}, way.Proxy != nil, nil
}
