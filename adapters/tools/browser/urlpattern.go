package browser

import (
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// pattern matches the addresses of a login page.
type pattern struct {
	origin string
	parts  []string // what stands between the stars, from the path on
}

// parsePattern never quotes the text in an error, since it may hold a password.
func parsePattern(text string) (pattern, error) {
	origin := originPart(text)
	u, err := url.Parse(origin)
	switch {
	case strings.Contains(origin, "*"):
		return pattern{}, errors.New(`url must spell out its scheme, host and port, since they decide who gets the values; * may follow the slash, as in "https://example.com/login*"`)
	case err != nil || !isWeb(u):
		return pattern{}, errors.New(`url must be an http or https address, as in "https://example.com/login*"`)
	case u.User != nil:
		return pattern{}, errors.New("url must not hold a user or a password; name them under fields")
	case strings.ContainsFunc(u.Host, func(r rune) bool { return r > unicode.MaxASCII }):
		return pattern{}, errors.New("url must spell its host in ASCII, in the form that starts with xn--")
	}
	return pattern{originOf(u), strings.Split("/"+strings.TrimPrefix(text[len(origin):], "/"), "*")}, nil
}

// matches tries the path alone, then with the query, then with the fragment too.
func (p pattern) matches(address string) bool {
	u, err := url.Parse(address)
	if err != nil || !isWeb(u) || originOf(u) != p.origin {
		return false
	}
	return slices.ContainsFunc([]string{u.Path, u.EscapedPath(), u.RequestURI(), u.RequestURI() + "#" + u.EscapedFragment()}, p.fits)
}

func (p pattern) fits(text string) bool {
	text, ok := strings.CutPrefix(text, p.parts[0])
	last := len(p.parts) - 1
	if !ok || last == 0 {
		return ok && text == ""
	}
	for _, part := range p.parts[1:last] {
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, p.parts[last])
}

// originOf spells an origin as a page's location.origin does.
func originOf(u *url.URL) string {
	usual := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	address := strings.TrimSuffix(net.JoinHostPort(strings.ToLower(u.Hostname()), u.Port()), ":")
	return u.Scheme + "://" + strings.TrimSuffix(address, ":"+usual)
}
