package netproxy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"sync"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
)

// maxNotices is how many hosts one command is told of.
const maxNotices = 20

// Options describe the proxy of one command.
type Options struct {
	Access
	// Routes is called once, at the first connection.
	Routes func() (Routes, error)
	// Inside, if set, connects to a port of the command's own loopback. That comes before this machine's.
	Inside func(ctx context.Context, port int) (net.Conn, error)
	// Password, if set, is asked of every request, for a listener that others can reach too.
	Password string
	// Notice, if set, is given a sentence for each host that was not reached, since a program may keep
	// the cause to itself. Its calls do not overlap, and none follows Close.
	Notice func(text string)
}

// Proxy is the way out for one command and all that it starts.
type Proxy struct {
	options Options
	// alive ends with the command, and not with a request: a program that gives up and tries
	// again must not withdraw a question.
	alive  context.Context
	cancel context.CancelFunc

	mu       sync.Mutex
	listener net.Listener
	waiting  map[Target]int // connections that wait for the gate
	noticed  map[Target]bool
}

// New returns a proxy, which the caller must close.
func New(o Options) *Proxy {
	o.Routes = sync.OnceValues(o.Routes)
	p := &Proxy{options: o, waiting: map[Target]int{}, noticed: map[Target]bool{}}
	p.alive, p.cancel = context.WithCancel(context.Background())
	return p
}

// Close withdraws the open questions, and ends every connection.
func (p *Proxy) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range slices.Collect(maps.Keys(p.waiting)) {
		p.noticeLocked(t, fmt.Sprintf("The command ended while its connection to %s was waiting for approval", t))
	}
	p.cancel()
	if p.listener != nil {
		p.listener.Close()
	}
}

func (p *Proxy) noticeLocked(t Target, text string) {
	if p.options.Notice != nil && p.alive.Err() == nil && !p.noticed[t] && len(p.noticed) < maxNotices {
		p.noticed[t] = true
		p.options.Notice(text)
	}
}

// refusedError says that a connection may not be made, where other errors say that it could not be.
type refusedError struct{ error }

// failed tells of a connection that was not made, and returns the text.
func (p *Proxy) failed(t Target, err error) string {
	text := fmt.Sprintf("luc's sandbox could not connect to %s: %v", t, err)
	if errors.As(err, new(refusedError)) {
		text = fmt.Sprintf("luc's sandbox refused the connection to %s: %v", t, err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.noticeLocked(t, text)
	return text
}

// judge runs a check that may wait for the user.
func (p *Proxy) judge(t Target, check func() error) error {
	count := func(change int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.waiting[t] += change
		if p.waiting[t] == 0 {
			delete(p.waiting, t)
		}
	}
	count(1)
	defer count(-1)
	if err := check(); err != nil {
		return refusedError{err}
	}
	return nil
}

// way is how an allowed target is reached.
type way struct {
	Routes
	// upstream is the client's proxy, or nil.
	upstream *url.URL
	// dial connects to the target itself: through upstream, or else to an address that was checked.
	dial func(context.Context) (net.Conn, error)
}

// open gets permission for a target. The scheme chooses among the client's proxies.
func (p *Proxy) open(scheme string, t Target) (w way, err error) {
	access := p.options.Access
	if err := p.judge(t, func() error { return access.checkName(p.alive, t) }); err != nil {
		return w, err
	}
	w.Routes, err = p.options.Routes()
	if err != nil {
		return w, err
	}
	w.upstream = w.Upstream(&url.URL{Scheme: scheme, Host: t.String()})
	name := t.Host
	if netpolicy.Loopback(name) {
		name = "localhost" // a server may listen on either address
	}
	// The client's proxy looks the name up for itself. It may get another answer, or the
	// only one, but nothing better can be known here.
	addresses, err := w.Resolve(p.alive, name)
	if err != nil && w.upstream == nil {
		return w, err
	}
	if err := p.judge(t, func() error { return access.checkAddresses(p.alive, t, addresses) }); err != nil {
		return w, err
	}
	w.dial = func(ctx context.Context) (net.Conn, error) {
		if w.upstream != nil {
			return w.TunnelThrough(ctx, w.upstream, t.String())
		}
		return DialFirst(ctx, net.Dialer{}, addresses, t.Port)
	}
	return w, nil
}

// Carry takes over a connection that a program has made to a stand-in for a target.
func (p *Proxy) Carry(local net.Conn, t Target) {
	defer local.Close()
	var remote net.Conn
	w, err := p.open("https", t)
	if err == nil {
		remote, err = w.dial(p.alive)
	}
	if err != nil {
		p.failed(t, err)
		return
	}
	Relay(p.alive, local, remote)
}
