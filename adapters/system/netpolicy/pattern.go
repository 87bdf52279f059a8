package netpolicy

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// HostPattern names hosts, and perhaps one port of them.
type HostPattern struct {
	// Host is canonical. With Below, the pattern is for the names below it and not for
	// Host itself, and an empty Host stands for every host.
	Host  string
	Below bool
	// Port is 0 for every port.
	Port int
}

// ParseHostPattern reads host, *.host, or either with :port. An IPv6 address with a port is in brackets.
func ParseHostPattern(text string) (HostPattern, error) {
	pattern, err := parseHostPattern(strings.TrimSpace(text))
	if err != nil {
		return HostPattern{}, fmt.Errorf("%.80q %w; write it like example.com, *.example.com or localhost:5432", text, err)
	}
	return pattern, nil
}

func parseHostPattern(host string) (p HostPattern, err error) {
	if strings.ContainsAny(host, "/@") {
		return p, errors.New("is more than a host")
	}
	if name, port, err := net.SplitHostPort(host); err == nil {
		host = name
		p.Port, err = ParsePort(port)
		if err != nil {
			return p, err
		}
	} else if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	host, p.Below = strings.CutPrefix(host, "*.")
	if strings.Contains(host, "*") {
		return p, errors.New("has a * that is not the first part of a name")
	}
	p.Host, err = CanonicalHost(host)
	if p.Below && isAddress(p.Host) {
		return p, errors.New("has a * before an address")
	}
	return p, err
}

// ParsePort reads the number of a port. The text of its error is like that of CanonicalHost.
func ParsePort(text string) (int, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("has a port that is not a number from 1 to 65535")
	}
	return int(port), nil
}

func (p HostPattern) String() string {
	host := p.Host
	if p.Below {
		host = strings.TrimSuffix("*."+host, ".")
	}
	if p.Port == 0 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(p.Port))
}

// Matches reports whether the pattern covers a port of a canonical host.
func (p HostPattern) Matches(host string, port int) bool {
	switch {
	case p.Port != 0 && p.Port != port:
		return false
	case p.Below:
		return p.Host == "" || strings.HasSuffix(host, "."+p.Host)
	}
	return host == p.Host || Loopback(host) && Loopback(p.Host)
}

// Loopback reports whether a canonical host is one of the three usual names of the loopback.
func Loopback(host string) bool { return host == "localhost" || host == "127.0.0.1" || host == "::1" }

func isAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}
