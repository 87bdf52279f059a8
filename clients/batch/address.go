package batch

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"
)

// login is the user name and password from a repository's address. Either may be a token.
type login struct{ user, password string }

// isPath reports whether git takes a repository's name for a local path: it has no colon before its first slash.
func isPath(repo string) bool {
	first, _, _ := strings.Cut(repo, "/")
	return !strings.Contains(first, ":")
}

// splitLogin takes the login out of an address. Its errors never quote the address.
func splitLogin(address string) (string, login, error) {
	scheme, rest, isURL := strings.Cut(address, "://")
	scheme = strings.ToLower(scheme)
	if !isURL {
		if user, _, hasUser := strings.Cut(address, "@"); hasUser && strings.Contains(user, ":") && !strings.Contains(user, "/") {
			return "", login{}, errors.New("repo seems to hold a password; write it as https://USER:PASSWORD@HOST/PATH")
		}
		return address, login{}, nil
	}
	if scheme != "http" && scheme != "https" {
		host, _, _ := strings.Cut(rest, "/")
		user, _, hasUser := strings.Cut(host, "@")
		if hasUser && (strings.Contains(user, ":") || strings.Contains(scheme, "http")) {
			return "", login{}, errors.New("repo can hold a password only if it starts with https:// or http://; leave it out")
		}
		return address, login{}, nil
	}

	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || strings.ContainsAny(address, "?#") {
		return "", login{}, errors.New("repo is no address of the form https://[USER:PASSWORD@]HOST/PATH; " +
			"in a password, write / as %2F, ? as %3F, # as %23 and % as %25")
	}
	if parsed.User == nil {
		return address, login{}, nil
	}
	password, _ := parsed.User.Password()
	found := login{user: parsed.User.Username(), password: password}
	if strings.ContainsAny(found.user+found.password, "\r\n\x00") {
		return "", login{}, errors.New("the login in repo cannot hold a control character")
	}
	parsed.User = nil
	return parsed.String(), found, nil
}

// passTo returns git with the login for one address. The login goes through the environment to a
// credential helper, so it is on no command line, in no clone's configuration, and sent to no other host.
func (l login) passTo(g git, address string) git {
	parsed, err := url.Parse(address)
	if l == (login{}) || err != nil {
		return g
	}
	setting := "credential." + parsed.Scheme + "://" + parsed.Host + ".helper="
	const helper = `!f() { printf 'username=%s\npassword=%s\n' "$LUC_GIT_USER" "$LUC_GIT_PASSWORD"; }; f`
	// The empty helper drops the user's own, which would store the login.
	g.flags = []string{"-c", setting, "-c", setting + helper}
	if l.password == "" {
		// A name alone may be a token, or may choose among the user's own logins, whose helpers then come first.
		g.flags = []string{"-c", setting + helper}
	}
	g.environ = append(slices.Clip(g.environ), "LUC_GIT_USER="+l.user, "LUC_GIT_PASSWORD="+l.password)
	g.secret = cmp.Or(l.password, l.user)
	return g
}
