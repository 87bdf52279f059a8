package browser

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
)

// parseAddress checks an address from the model, and returns its host as permission rules
// spell it. If Chromium reads a different host from the address, the hostPolicy judges
// that host like the host of a redirect.
func parseAddress(text string) (address, host string, err error) {
	address = strings.TrimSpace(text)
	u, err := url.Parse(originPart(address))
	switch {
	case err != nil && strings.Contains(address, "://"):
		return "", "", fmt.Errorf("the url is malformed: %w", errors.Unwrap(err))
	case err != nil || !isWeb(u):
		return "", "", errors.New("the url must start with http:// or https:// and name a host")
	}
	host, err = netpolicy.CanonicalHost(u.Hostname())
	if err != nil {
		return "", "", fmt.Errorf("the url %w", err)
	}
	return address, host, nil
}

// originPart cuts an address after its host and port. Browsers take paths that net/url refuses.
func originPart(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	if end := strings.IndexAny(rest, `/\?#`); found && end >= 0 {
		return scheme + "://" + rest[:end]
	}
	return address
}

// hostOf returns the canonical host of an http or https address, and "" for any other address.
func hostOf(address string) string {
	_, host, _ := parseAddress(address)
	return host
}

func isWeb(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" }
