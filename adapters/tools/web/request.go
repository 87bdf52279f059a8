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
	maxRedirects = 10
	// lookupWait is short, since only the proxy may be able to resolve names.
	lookupWait = 2 * time.Second
)

var errPrivate = errors.New("it has a private address")

// visit follows one URL to its end, with leave for each host on the way.
type visit struct {
	env      *tool.Env
	resolver *net.Resolver
	time     allowance
	// allowed holds the hosts that may be contacted: true for those that may be private.
	allowed map[string]bool
	// release gives back the memory that was reserved for the last document.
	release func()
}

// effectsOf returns what can be told of contacting u before its host is looked up.
func effectsOf(u *url.URL) tool.Effects {
	return tool.Effects{Hosts: []string{u.Hostname()}, Private: netpolicy.PlainlyPrivate(u.Hostname())}
}

// follow returns the document that u leads to. The effects of u itself have been allowed.
func (v *visit) follow(ctx context.Context, u *url.URL) (document, error) {
	v.allowed = map[string]bool{u.Hostname(): effectsOf(u).Private}
	for range maxRedirects + 1 {
		doc, err := v.get(ctx, u)
		if errors.Is(err, errPrivate) {
			if err := v.authorize(ctx, tool.Effects{Hosts: []string{u.Hostname()}, Private: true}); err != nil {
				return document{}, fmt.Errorf("%s has a private address: %w", u.Hostname(), err)
			}
			doc, err = v.get(ctx, u)
		}
		if err != nil || doc.location == "" {
			return doc, err
		}
		if u, err = redirect(u, doc.location); err != nil {
			return document{}, fmt.Errorf("it redirects to %.200q, which %w", doc.location, err)
		}
		if _, known := v.allowed[u.Hostname()]; !known {
			if err := v.authorize(ctx, effectsOf(u)); err != nil {
				return document{}, fmt.Errorf("it redirects to %.200s: %w", u, err)
			}
		}
	}
	return document{}, fmt.Errorf("it redirects more than %d times", maxRedirects)
}

func redirect(from *url.URL, location string) (*url.URL, error) {
	if to, err := from.Parse(location); err == nil {
		location = to.String()
	}
	return parseURL(location)
}

func (v *visit) authorize(ctx context.Context, effects tool.Effects) error {
	err := v.env.Session.Authorize(ctx, effects)
	if err == nil {
		v.allowed[effects.Hosts[0]] = effects.Private
	}
	return err
}

// get makes one request. It fails with errPrivate rather than connect to an
// address that has not been allowed.
func (v *visit) get(ctx context.Context, u *url.URL) (doc document, err error) {
	dialer := &net.Dialer{Resolver: v.resolver, Timeout: timeLimit}
	transport, proxied, err := route(v.env, u, dialer)
	if err != nil {
		return doc, err
	}
	defer transport.CloseIdleConnections()
	guarded := !v.allowed[u.Hostname()]
	if guarded && !proxied {
		dialer.Control = refusePrivate
	}
	err = v.time.spend(ctx, func(ctx context.Context) error {
		if guarded && proxied && v.seemsPrivate(ctx, u.Hostname()) {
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
		doc, err = v.receive(ctx, u, response)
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

// seemsPrivate is all that can be known of a host that a proxy will dial.
func (v *visit) seemsPrivate(ctx context.Context, host string) bool {
	ctx, cancel := context.WithTimeout(ctx, lookupWait)
	defer cancel()
	addrs, _ := v.resolver.LookupNetIP(ctx, "ip", host)
	return slices.ContainsFunc(addrs, netpolicy.Private)
}
