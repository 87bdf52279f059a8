package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/engine/tool"
)

// gate decides where a session's browser may go. The hosts that it is given are canonical.
type gate struct {
	notes *notes

	asking sync.Mutex // held while a host is judged
	ask    func(tool.Effects) error

	mu sync.Mutex
	// allowed has the hosts that the tab may show, with whether they may be private.
	allowed map[string]bool
	// page is the host that the tab shows, and heading the one that it last set out for.
	page, heading string
	trouble       error // why it did not get there
}

func newGate(n *notes) *gate { return &gate{notes: n, allowed: map[string]bool{}} }

// lend lets the gate ask through a call. Taking that back waits for an open question.
func (g *gate) lend(ask func(tool.Effects) error) (takeBack func()) {
	g.asking.Lock()
	defer g.asking.Unlock()
	g.ask = ask
	return func() { g.lend(nil) }
}

// allow records a host that the pipeline has let through.
func (g *gate) allow(host string, private bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.allowed[host] = g.allowed[host] || private
}

// admit judges the tab's next document, before its name is even looked up.
func (g *gate) admit(ctx context.Context, u *url.URL, r routes) bool {
	g.asking.Lock()
	defer g.asking.Unlock()
	host, err := netpolicy.CanonicalHost(u.Hostname())
	if err != nil {
		err = fmt.Errorf("the url %w", err)
	} else {
		err = g.authorize(host, netpolicy.PlainlyPrivate(host))
	}
	if err == nil && r.upstream(u) == nil {
		addresses, _ := r.resolve(ctx, u.Hostname()) // the proxy will meet the same error
		err = g.authorize(host, slices.ContainsFunc(addresses, netpolicy.Private))
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.trouble = nil; err != nil {
		g.trouble = fmt.Errorf("the browser did not go to %s: %w", u.Hostname(), err)
		return false
	}
	g.heading = host
	return true
}

func (g *gate) authorize(host string, private bool) error {
	g.mu.Lock()
	mayBePrivate, allowed := g.allowed[host]
	g.mu.Unlock()
	switch {
	case allowed && (mayBePrivate || !private):
		return nil
	case g.ask == nil:
		g.notes.add("The page tried to go to %s, which is not allowed yet; BrowserNavigate can ask for it.", host)
		return errors.New("it is not allowed yet")
	}
	err := g.ask(tool.Effects{Hosts: []string{host}, Private: private})
	if err == nil {
		g.allow(host, private)
	}
	return err
}

// arrive records the host of the document that the tab now shows.
func (g *gate) arrive(host string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.page, g.heading = host, host
}

// crossing reports whether a host is private while the tab is between a public page and a private one.
func (g *gate) crossing(host string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.allowed[host] && g.allowed[g.page] != g.allowed[g.heading]
}

// permitsFromPage judges, by its name, the host of a request that the page makes for itself.
func (g *gate) permitsFromPage(host string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return !g.allowed[host] && !netpolicy.PlainlyPrivate(host) || g.opens(host, g.page) == nil
}

// connectPrivately judges a connection that has turned out to lead to a private address.
func (g *gate) connectPrivately(host string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if host == g.heading {
		return g.opens(host, host)
	}
	return g.opens(host, g.page)
}

// opens is the rule for private hosts: each must be allowed, and only a private page may use it.
func (g *gate) opens(host, page string) error {
	if g.allowed[host] && g.allowed[page] {
		return nil
	}
	g.notes.add("The page's request to %s was refused. A private host is open only to a private page, and only once BrowserNavigate has been there.", host)
	return errors.New("it is on this machine or a private network")
}

// fail records why a host was not reached, if the tab is on its way there.
func (g *gate) fail(host string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if host == g.heading {
		g.trouble = fmt.Errorf("%s cannot be reached: %w", host, err)
	}
}

func (g *gate) lastTrouble() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.trouble
}
