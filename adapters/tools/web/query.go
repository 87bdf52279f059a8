package web

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
)

const (
	maxQuery   = 2000
	maxDomains = 50
)

// query is the input of WebSearch.
type query struct {
	Text    string   `json:"query"`
	Allowed []string `json:"allowed_domains,omitempty"`
	Blocked []string `json:"blocked_domains,omitempty"`
}

// normalize checks the query, and spells its domains as permission rules spell hosts.
func (q *query) normalize() error {
	q.Text = strings.TrimSpace(q.Text)
	switch {
	case q.Text == "":
		return errors.New("query is empty")
	case len(q.Text) > maxQuery:
		return fmt.Errorf("query is longer than the limit of %d bytes", maxQuery)
	case len(q.Allowed)+len(q.Blocked) > maxDomains:
		return fmt.Errorf("give at most %d domains", maxDomains)
	}
	for _, domains := range [][]string{q.Allowed, q.Blocked} {
		for i, given := range domains {
			domain := strings.TrimSpace(given)
			for _, prefix := range []string{"https://", "http://", "*."} {
				domain = strings.TrimPrefix(domain, prefix)
			}
			host, err := netpolicy.CanonicalHost(strings.TrimSuffix(domain, "/"))
			if err != nil {
				return fmt.Errorf("%.80q is no domain; give one such as go.dev, without a path", given)
			}
			domains[i] = host
		}
	}
	return nil
}

// withSites returns the text for a service that takes domains only as operators.
func (q query) withSites() string {
	if len(q.Allowed) == 0 {
		return q.Text
	}
	return q.Text + " site:" + strings.Join(q.Allowed, " OR site:")
}

// allows reports whether a result from a host may be shown. Results are always filtered
// here, because a service may ignore the domains.
func (q query) allows(host string) bool {
	covers := func(domain string) bool { return netpolicy.Within(host, domain) }
	if slices.ContainsFunc(q.Blocked, covers) {
		return false
	}
	return len(q.Allowed) == 0 || slices.ContainsFunc(q.Allowed, covers)
}
