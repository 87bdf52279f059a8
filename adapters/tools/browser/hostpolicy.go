package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/adapters/system/netproxy"
	"github.com/luc-harness/luc/engine/tool"
)

// hostPolicy decides where a session's browser may go. The hosts that it is given are canonical.
type hostPolicy struct {
	notes *notes

	askMu sync.Mutex // held while a host is judged
	// ask gets permission for a new host. It is nil while no call may ask.
	ask func(tool.Effects) error

	mu sync.Mutex
	// allowed has the hosts that the tab may show. The value says whether a host may be private.
	allowed map[string]bool
	// page is the host that the tab shows.
	page string
	// destination is the host that the tab last set out for, and failure is why it did not get there.
	destination string
	failure     error
}

func newHostPolicy(n *notes) *hostPolicy { return &hostPolicy{notes: n, allowed: map[string]bool{}} }

// setAsk sets how permission for a new host is asked for. It waits for a question that is open.
func (p *hostPolicy) setAsk(ask func(tool.Effects) error) {
	p.askMu.Lock()
	defer p.askMu.Unlock()
	p.ask = ask
}

// allow records a host for which permission has been given.
func (p *hostPolicy) allow(host string, private bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.allowed[host] = p.allowed[host] || private
}

// allowsNavigation judges the address of the tab's next document, and records the verdict.
func (p *hostPolicy) allowsNavigation(ctx context.Context, u *url.URL, r netproxy.Routes) bool {
	p.askMu.Lock()
	defer p.askMu.Unlock()
	host, err := p.authorizeURL(ctx, u, r)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.failure = fmt.Errorf("the browser did not go to %s: %w", u.Hostname(), err)
		return false
	}
	p.destination = host
	p.failure = nil
	return true
}

// authorizeURL gets permission for a URL's host by its name, before that name is even
// looked up, and then for its addresses. The caller holds askMu.
func (p *hostPolicy) authorizeURL(ctx context.Context, u *url.URL, r netproxy.Routes) (host string, err error) {
	host, err = netpolicy.CanonicalHost(u.Hostname())
	if err != nil {
		return "", fmt.Errorf("the url %w", err)
	}
	if err := p.authorize(host, netpolicy.PrivateWithoutLookup(host)); err != nil {
		return "", err
	}
	if r.Upstream(u) != nil {
		return host, nil // The client's proxy resolves the name.
	}
	addresses, _ := r.Resolve(ctx, u.Hostname()) // luc's proxy will meet the same error.
	return host, p.authorize(host, slices.ContainsFunc(addresses, netpolicy.Private))
}

func (p *hostPolicy) authorize(host string, private bool) error {
	p.mu.Lock()
	mayBePrivate, allowed := p.allowed[host]
	p.mu.Unlock()
	if allowed && (mayBePrivate || !private) {
		return nil
	}
	if p.ask == nil {
		p.notes.add("The page tried to go to %s, which is not allowed yet; BrowserNavigate can ask for it.", host)
		return errors.New("it is not allowed yet")
	}
	if err := p.ask(tool.Effects{Hosts: []string{host}, Private: private}); err != nil {
		return err
	}
	p.allow(host, private)
	return nil
}

// arrivedAt records the host of the document that the tab now shows.
func (p *hostPolicy) arrivedAt(host string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.page = host
	p.destination = host
}

// dependsOnNavigation reports whether a host is private while the tab moves between a
// public page and a private page. Only the private page may use the host.
func (p *hostPolicy) dependsOnNavigation(host string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.allowed[host] && p.allowed[p.page] != p.allowed[p.destination]
}

// allowsSubrequest judges, by its name, the host of a request that the page makes for itself.
func (p *hostPolicy) allowsSubrequest(host string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	private := p.allowed[host] || netpolicy.PrivateWithoutLookup(host)
	return !private || p.checkPrivateLocked(host, p.page) == nil
}

// checkPrivateConnection judges a connection that has turned out to lead to a private address.
func (p *hostPolicy) checkPrivateConnection(host string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if host == p.destination {
		return p.checkPrivateLocked(host, host)
	}
	return p.checkPrivateLocked(host, p.page)
}

// checkPrivateLocked is the rule for a private host: it must have been allowed, and only a private page may use it.
func (p *hostPolicy) checkPrivateLocked(host, page string) error {
	if p.allowed[host] && p.allowed[page] {
		return nil
	}
	p.notes.add("The page's request to %s was refused. "+
		"A private host is open only to a private page, and only once BrowserNavigate has been there.", host)
	return errors.New("it is on this machine or a private network")
}

// connectionFailed records why a host was not reached, if the tab is on its way there.
func (p *hostPolicy) connectionFailed(host string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if host == p.destination {
		p.failure = fmt.Errorf("%s cannot be reached: %w", host, err)
	}
}

// navigationError returns why the tab did not reach its last destination, or nil.
func (p *hostPolicy) navigationError() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failure
}
