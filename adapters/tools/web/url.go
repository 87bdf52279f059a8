package web

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
)

const maxURL = 8 << 10

// parseURL returns an http or https URL with its host spelled as permission rules spell it.
// An error completes a sentence that starts with "the URL", and does not quote the URL.
func parseURL(text string) (*url.URL, error) {
	if len(text) > maxURL {
		return nil, fmt.Errorf("is longer than the limit of %d bytes", maxURL)
	}
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil:
		return nil, fmt.Errorf("is malformed: %w", errors.Unwrap(err))
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("must start with http:// or https://")
	case u.User != nil:
		return nil, errors.New("holds a user name or password; leave that out")
	}
	host, err := netpolicy.CanonicalHost(u.Hostname())
	if err != nil {
		return nil, err
	}
	port := u.Port()
	if n, err := strconv.ParseUint(port, 10, 16); port != "" && (err != nil || n == 0) {
		return nil, errors.New("has a port outside 1 to 65535")
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(host, port), ":")
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u, nil
}
