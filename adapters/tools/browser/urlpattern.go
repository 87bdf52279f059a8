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
		return pattern{}, errors.New(`url must spell out its scheme, host and port, since they decide who gets the values; ` +
			`* may follow the slash, as in "https://example.com/login*"`)
	case err != nil || !isWeb(u):
		return pattern{}, errors.New(`url must be an http or https address, as in "https://example.com/login*"`)
	case u.User != nil:
		return pattern{}, errors.New("url must not hold a user or a password; name them under fields")
	case strings.ContainsFunc(u.Host, func(r rune) bool { return r > unicode.MaxASCII }):
		return pattern{}, errors.New("url must spell its host in ASCII, in the form that starts with xn--")
	}
	path := "/" + strings.TrimPrefix(text[len(origin):], "/")
	return pattern{origin: originOf(u), parts: strings.Split(path, "*")}, nil
}

// matches reports whether an address fits the pattern: by its path alone, with its query, or with its fragment too.
func (p pattern) matches(address string) bool {
	u, err := url.Parse(address)
	if err != nil || !isWeb(u) || originOf(u) != p.origin {
		return false
	}
	spellings := []string{u.Path, u.EscapedPath(), u.RequestURI(), u.RequestURI() + "#" + u.EscapedFragment()}
	return slices.ContainsFunc(spellings, p.matchesPath)
}

func (p pattern) matchesPath(path string) bool {
	last := len(p.parts) - 1
	if last == 0 {
		return path == p.parts[0]
	}
	rest, found := strings.CutPrefix(path, p.parts[0])
	if !found {
		return false
	}
	for _, part := range p.parts[1:last] {
		_, rest, found = strings.Cut(rest, part)
		if !found {
			return false
		}
	}
	return strings.HasSuffix(rest, p.parts[last])
}

// originOf spells an origin as a page's location.origin does.
func originOf(u *url.URL) string {
	usual := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	address := strings.TrimSuffix(net.JoinHostPort(strings.ToLower(u.Hostname()), u.Port()), ":")
	return u.Scheme + "://" + strings.TrimSuffix(address, ":"+usual)
}
