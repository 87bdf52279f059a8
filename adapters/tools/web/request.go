package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	userAgent    = "Mozilla/5.0 (compatible; luc)"
	maxRedirects = 10
	// lookupTimeout is short, since only the proxy may be able to resolve names.
	lookupTimeout = 2 * time.Second
)

var errPrivate = errors.New("it has a private address")

// fetcher makes the requests of one call of WebFetch. It gets permission for each host on the way.
type fetcher struct {
	env      *tool.Env
	resolver *net.Resolver
	budget   timeBudget
	// allowed holds the hosts that may be contacted. The value says whether a host may be private.
	allowed map[string]bool
	// release gives back the memory that was reserved for the document. It is nil until then.
	release func()
}

// effectsOf returns the effects of contacting u, as far as they are known before its host is looked up.
func effectsOf(u *url.URL) tool.Effects {
	return tool.Effects{Hosts: []string{u.Hostname()}, Private: netpolicy.PrivateWithoutLookup(u.Hostname())}
}

// followRedirects returns the document that u leads to. The effects of u itself have been allowed.
func (f *fetcher) followRedirects(ctx context.Context, u *url.URL) (document, error) {
	f.allowed = map[string]bool{u.Hostname(): effectsOf(u).Private}
	for range maxRedirects + 1 {
		doc, err := f.get(ctx, u)
		if errors.Is(err, errPrivate) {
			if err := f.authorize(ctx, tool.Effects{Hosts: []string{u.Hostname()}, Private: true}); err != nil {
				return document{}, fmt.Errorf("%s has a private address: %w", u.Hostname(), err)
			}
			doc, err = f.get(ctx, u)
		}
		if err != nil || doc.location == "" {
			return doc, err
		}
		u, err = redirectTarget(u, doc.location)
		if err != nil {
			return document{}, fmt.Errorf("it redirects to %.200q, which %w", doc.location, err)
		}
		if _, known := f.allowed[u.Hostname()]; !known {
			if err := f.authorize(ctx, effectsOf(u)); err != nil {
				return document{}, fmt.Errorf("it redirects to %.200s: %w", u, err)
			}
		}
	}
	return document{}, fmt.Errorf("it redirects more than %d times", maxRedirects)
}

func redirectTarget(from *url.URL, location string) (*url.URL, error) {
	if to, err := from.Parse(location); err == nil {
		location = to.String()
	}
	return parseURL(location)
}

func (f *fetcher) authorize(ctx context.Context, effects tool.Effects) error {
	if err := f.env.Session.Authorize(ctx, effects); err != nil {
		return err
	}
	f.allowed[effects.Hosts[0]] = effects.Private
	return nil
}

// get makes one request. It fails with errPrivate rather than connect to a private
// address that has not been allowed.
func (f *fetcher) get(ctx context.Context, u *url.URL) (document, error) {
	dialer := &net.Dialer{Resolver: f.resolver, Timeout: timeLimit}
	transport, proxied, err := newTransport(f.env, u, dialer)
	if err != nil {
		return document{}, err
	}
	defer transport.CloseIdleConnections()
	mustBePublic := !f.allowed[u.Hostname()]
	if mustBePublic && !proxied {
		dialer.Control = refusePrivate
	}
	var doc document
	err = f.budget.spend(ctx, func(ctx context.Context) error {
		if mustBePublic && proxied && f.seemsPrivate(ctx, u.Hostname()) {
			return errPrivate
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
		if err != nil {
			return err
		}
		request.Header.Set("User-Agent", userAgent)
		request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		doc, err = f.readDocument(ctx, u, response)
		return err
	})
	return doc, err
}

// refusePrivate sees the very address that is about to be dialled, so a name
// cannot change its meaning between the check and the connection.
func refusePrivate(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || netpolicy.Private(to.Addr()) {
		return errPrivate
	}
	return nil
}

// seemsPrivate looks up a host that a proxy will dial. The proxy may get another answer,
// but nothing better can be known here.
func (f *fetcher) seemsPrivate(ctx context.Context, host string) bool {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addrs, _ := f.resolver.LookupNetIP(ctx, "ip", host)
	return slices.ContainsFunc(addrs, netpolicy.Private)
}
