package provider

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/provider/bedrock"
	"github.com/luc-harness/luc/adapters/provider/internal/httpstream"
	"github.com/luc-harness/luc/adapters/provider/vertex"
	"github.com/luc-harness/luc/adapters/system/netpolicy"
)

const (
	maxTransports = 16
	maxIdleConns  = 256 // per transport
	connectWait   = 30 * time.Second
	idleConnLife  = 90 * time.Second
)

// Pool shares connections between turns whose proxy and certificate settings
// are equal, and what is slow to find out again. It is safe for concurrent use.
type Pool struct {
	mu     sync.Mutex
	shared []sharedTransport // the one used last comes last

	keys     commandKeys
	windows  windows
	chatOnly sync.Map // the servers that have no Responses
	aws      bedrock.Cache
	google   vertex.Cache
}

type sharedTransport struct {
	route     route
	transport *http.Transport
}

// route is everything that a transport depends on.
type route struct {
	proxy string
	trust netpolicy.Trust
}

// NewPool returns an empty pool.
func NewPool() *Pool { return &Pool{} }

// Close closes the idle connections. Requests under way are not disturbed.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.shared {
		s.transport.CloseIdleConnections()
	}
	p.shared = nil
}

// router sends each request the way that a client's environment says. Credentials
// may be fetched from another host than the provider's, by another way.
type router struct {
	pool *Pool
	env  netpolicy.Environment

	origin    string // that was checked
	transport *http.Transport
}

// Transport returns the way to any server for a client with this environment.
func (p *Pool) Transport(getenv func(string) string) http.RoundTripper {
	return &router{pool: p, env: netpolicy.Environment(getenv).Copy()}
}

// check makes the way to one server ready, before the router is in use.
func (r *router) check(base *url.URL) (proxy *url.URL, err error) {
	way, err := r.env.Route(base)
	if err == nil {
		r.origin = base.Scheme + base.Host
		r.transport, err = r.pool.transport(way)
	}
	return way.Proxy, err
}

func (r *router) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme+req.URL.Host != r.origin {
		r = &router{pool: r.pool, env: r.env}
		if _, err := r.check(req.URL); err != nil {
			return nil, err
		}
	}
	return r.transport.RoundTrip(req)
}

func (p *Pool) transport(way netpolicy.Route) (*http.Transport, error) {
	r := route{trust: way.Trust}
	if way.Proxy != nil {
		r.proxy = way.Proxy.String()
	}

	if found := p.share(r, nil); found != nil {
		return found, nil
	}
	fresh, err := newTransport(way) // outside the lock, since it reads the client's certificates
	if err != nil {
		return nil, err
	}
	return p.share(r, fresh), nil
}

// share returns the transport of a route. If there is none it keeps fresh, unless that is nil.
func (p *Pool) share(r route, fresh *http.Transport) *http.Transport {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.shared, func(s sharedTransport) bool { return s.route == r }); i >= 0 {
		found := p.shared[i]
		p.shared = append(slices.Delete(p.shared, i, i+1), found)
		return found.transport
	}
	if fresh == nil {
		return nil
	}
	if len(p.shared) == maxTransports {
		// A turn that still holds it can go on; its connections then time out.
		go p.shared[0].transport.CloseIdleConnections()
		p.shared = slices.Delete(p.shared, 0, 1)
	}
	p.shared = append(p.shared, sharedTransport{r, fresh})
	return fresh
}

func newTransport(way netpolicy.Route) (*http.Transport, error) {
	roots, err := way.Trust.Load()
	if err != nil {
		return nil, err
	}
	return &http.Transport{
		Proxy:                  http.ProxyURL(way.Proxy),
		OnProxyConnectResponse: httpstream.CheckTunnel,
		DialContext:            (&net.Dialer{Timeout: connectWait}).DialContext,
		TLSClientConfig:        &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout:    connectWait,
		ForceAttemptHTTP2:      true,
		// Without pings, a retry would be sent down the same dead connection.
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: connectWait},
		DisableCompression:     true, // a compressor holds deltas back
		MaxIdleConns:           maxIdleConns,
		MaxIdleConnsPerHost:    maxIdleConns,
		IdleConnTimeout:        idleConnLife,
		MaxResponseHeaderBytes: 256 << 10,
	}, nil
}
