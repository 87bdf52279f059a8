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
	"github.com/luc-harness/luc/engine/model"
)

const (
	maxTransports   = 16
	maxIdleConns    = 256 // per transport
	connectTimeout  = 30 * time.Second
	idleConnTimeout = 90 * time.Second
)

// Pool holds what turns share: connections, where their proxy and certificate settings
// are equal, and whatever is slow to find out again. It is safe for concurrent use.
type Pool struct {
	mu     sync.Mutex
	shared []sharedTransport // ordered from least to most recently used

	keys commandKeys
	// noWindow is the set of local models whose server does not tell their window.
	noWindow ttlCache[string, bool]
	// refusals is the set of wires and fields that servers do not take.
	refusals sync.Map
	// described holds what hosted providers have said of models that the catalogue lacks.
	described ttlCache[string, model.Info]
	aws       bedrock.Cache
	google    vertex.Cache
}

type sharedTransport struct {
	key       transportKey
	transport *http.Transport
}

// transportKey is everything that a transport depends on.
type transportKey struct {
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

// Transport returns a transport to any server for a client with this environment.
func (p *Pool) Transport(getenv func(string) string) http.RoundTripper {
	return p.newClientTransport(getenv)
}

// clientTransport sends each request through the proxy, and with the certificates, that a
// client's environment gives for the request's host. That host need not be the provider's:
// credentials may be fetched from another.
type clientTransport struct {
	pool *Pool
	env  netpolicy.Environment

	// prepared is the transport for preparedOrigin, the server that most requests go to.
	preparedOrigin string
	prepared       *http.Transport
}

func (p *Pool) newClientTransport(getenv func(string) string) *clientTransport {
	return &clientTransport{pool: p, env: netpolicy.Environment(getenv).Copy()}
}

// prepare makes the transport to one server ready, so that bad settings show before any request.
// It returns the server's proxy, or nil. It must not be called once t is in use.
func (t *clientTransport) prepare(base *url.URL) (*url.URL, error) {
	route, err := t.env.Route(base)
	if err != nil {
		return nil, err
	}
	t.preparedOrigin = base.Scheme + base.Host
	t.prepared, err = t.pool.transportFor(route)
	return route.Proxy, err
}

func (t *clientTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme+req.URL.Host == t.preparedOrigin {
		return t.prepared.RoundTrip(req)
	}
	route, err := t.env.Route(req.URL)
	if err != nil {
		return nil, err
	}
	transport, err := t.pool.transportFor(route)
	if err != nil {
		return nil, err
	}
	return transport.RoundTrip(req)
}

// transportFor returns the shared transport of a route, which it makes if there is none.
func (p *Pool) transportFor(route netpolicy.Route) (*http.Transport, error) {
	key := transportKey{trust: route.Trust}
	if route.Proxy != nil {
		key.proxy = route.Proxy.String()
	}
	p.mu.Lock()
	found := p.findLocked(key)
	p.mu.Unlock()
	if found != nil {
		return found, nil
	}

	fresh, err := newTransport(route) // This is outside the lock, because it reads the client's certificates.
	if err != nil {
		return nil, err
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if found := p.findLocked(key); found != nil {
		return found, nil
	}
	if len(p.shared) == maxTransports {
		// A turn that still holds the oldest transport can go on. Its connections then time out.
		go p.shared[0].transport.CloseIdleConnections()
		p.shared = slices.Delete(p.shared, 0, 1)
	}
	p.shared = append(p.shared, sharedTransport{key: key, transport: fresh})
	return fresh, nil
}

// findLocked returns the transport for key, or nil, and marks it as the most recently used.
func (p *Pool) findLocked(key transportKey) *http.Transport {
	i := slices.IndexFunc(p.shared, func(s sharedTransport) bool { return s.key == key })
	if i < 0 {
		return nil
	}
	found := p.shared[i]
	p.shared = append(slices.Delete(p.shared, i, i+1), found)
	return found.transport
}

func newTransport(route netpolicy.Route) (*http.Transport, error) {
	roots, err := route.Trust.Load()
	if err != nil {
		return nil, err
	}
	return &http.Transport{
		Proxy:                  http.ProxyURL(route.Proxy),
		OnProxyConnectResponse: httpstream.CheckTunnel,
		DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:        &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		// Without pings, a retry would be sent down the same dead connection.
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: connectTimeout},
		DisableCompression:     true, // A compressor holds deltas back.
		MaxIdleConns:           maxIdleConns,
		MaxIdleConnsPerHost:    maxIdleConns,
		IdleConnTimeout:        idleConnTimeout,
		MaxResponseHeaderBytes: 256 << 10,
	}, nil
}
