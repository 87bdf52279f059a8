// Package netpolicy says which hosts are private, and how a client reaches a server:
// through which proxy, and trusting which certificate authorities. It connects to nothing.
package netpolicy

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// CanonicalHost returns the one spelling of a host, so that no other spelling gets past a rule.
// The text of its error is meant to follow the words "the URL", and does not quote the host.
func CanonicalHost(host string) (string, error) {
	if strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		ascii, err := idna.Lookup.ToASCII(host)
		if err != nil {
			return "", fmt.Errorf("has an invalid host name: %w", err)
		}
		host = ascii
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		return addr.Unmap().String(), nil
	}
	labels := strings.Split(host, ".")
	last := labels[len(labels)-1]
	switch {
	case host == "":
		return "", errors.New("names no host")
	case slices.Contains(labels, "") || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "":
		return "", errors.New("has an invalid host name")
	case strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x"): // some resolvers take 127.1 for an address
		return "", errors.New("has an address in an unusual form; write it as four decimal numbers")
	}
	return host, nil
}

// PrivateWithoutLookup reports whether a canonical host is private without being looked up.
func PrivateWithoutLookup(host string) bool {
	addr, err := netip.ParseAddr(host)
	return (err == nil && Private(addr)) || Localhost(host)
}

// Localhost reports whether a host, in any letter case, is a name of this machine.
func Localhost(host string) bool {
	return Within(strings.TrimSuffix(strings.ToLower(host), "."), "localhost")
}

// Within reports whether host is a domain or lies below it.
func Within(host, domain string) bool {
	return host == domain || strings.HasSuffix(host, "."+domain)
}

// Private reports whether an address may lead to this machine or its network.
func Private(addr netip.Addr) bool {
	addr = addr.WithZone("").Unmap()
	in := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	switch {
	case in("64:ff9b::/96"): // NAT64, which ends in an IPv4 address
		b := addr.As16()
		return Private(netip.AddrFrom4([4]byte(b[12:])))
	case addr.Is6():
		return !in("2000::/3") || in("2001::/32") || in("2002::/16") // all that is not global, and tunnels to IPv4
	}
	return !addr.IsGlobalUnicast() || addr.IsPrivate() || slices.ContainsFunc([]string{
		"0.0.0.0/8",     // this network
		"100.64.0.0/10", // carrier-grade NAT, and VPNs
		"192.0.0.0/24",  // protocol assignments
		"198.18.0.0/15", // benchmarking
		"240.0.0.0/4",   // reserved
	}, in)
}
