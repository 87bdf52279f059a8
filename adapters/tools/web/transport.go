package web

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/engine/tool"
)

const timeLimit = 30 * time.Second

// timeBudget is the time limit of a call. Only the call's own work counts against it, so
// a user may take any time over an approval.
type timeBudget struct{ limit, spent time.Duration }

// spend runs work within the time that is left.
func (b *timeBudget) spend(ctx context.Context, work func(context.Context) error) error {
	began := time.Now()
	limited, cancel := context.WithTimeout(ctx, b.limit-b.spent)
	defer cancel()
	err := work(limited)
	b.spent += time.Since(began)
	if err != nil && ctx.Err() == nil && b.spent >= b.limit {
		return fmt.Errorf("it took longer than the limit of %v", b.limit)
	}
	return err
}

// newTransport returns a transport for one request to u, which follows the client's proxy
// and certificate variables. It keeps no connection open, so each request dials.
func newTransport(env *tool.Env, u *url.URL, dialer *net.Dialer) (transport *http.Transport, proxied bool, err error) {
	route, err := netpolicy.Environment(env.Getenv).Route(u)
	if err != nil {
		return nil, false, err
	}
	roots, err := route.Trust.Load()
	if err != nil {
		return nil, false, err
	}
	return &http.Transport{
		Proxy:                  http.ProxyURL(route.Proxy),
		DialContext:            dialer.DialContext,
		TLSClientConfig:        &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout:    timeLimit,
		ForceAttemptHTTP2:      true,
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: 256 << 10,
	}, route.Proxy != nil, nil
}
