package provider

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/anthropic"
	"github.com/luc-harness/luc/adapters/provider/bedrock"
	"github.com/luc-harness/luc/adapters/provider/chat"
	"github.com/luc-harness/luc/adapters/provider/responses"
	"github.com/luc-harness/luc/adapters/provider/vertex"
)

// address returns where a provider's requests go, and in which protocol.
func (s Setup) address(d Definition) (*url.URL, Wire, error) {
	text := s.EnvironmentURL(d)
	origin := d.urlVariable
	if text == "" {
		text = s.configuredURL(d)
		origin = "the base_url of " + d.ID
	}
	base, err := url.Parse(text)
	if err != nil || !isServerURL(base) {
		return nil, "", fmt.Errorf("%s is not an http:// or https:// URL such as %s", origin, openAIBaseURL)
	}
	base.Fragment = ""
	base.RawFragment = ""
	trimPath(base, chat.Path, responses.Path, anthropic.Path) // People copy these along with the base URL.

	wire, err := s.chooseWire(d, base)
	if err != nil {
		return nil, "", err
	}
	if wire == WireAnthropic {
		trimPath(base, "/v1")
	}
	return base, wire, nil
}

// configuredURL returns the definition's base URL, or else a cloud's own address in the client's region.
func (s Setup) configuredURL(d Definition) string {
	switch {
	case d.BaseURL == "" && d.Wire == WireBedrock:
		return bedrock.BaseURL(bedrock.Region(s.Getenv))
	case d.BaseURL == "" && d.Wire == WireVertex:
		return vertex.BaseURL(vertex.Region(s.Getenv))
	}
	return d.BaseURL
}

func isServerURL(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && !strings.Contains(u.RawQuery, " ")
}

// trimPath removes the first of the suffixes that the path has, and the slashes around it.
func trimPath(base *url.URL, suffixes ...string) {
	path := strings.TrimRight(base.EscapedPath(), "/")
	for _, suffix := range suffixes {
		if rest, found := strings.CutSuffix(path, suffix); found {
			path = strings.TrimRight(rest, "/")
			break
		}
	}
	base.Path, _ = url.PathUnescape(path) // EscapedPath is always well formed.
	base.RawPath = path
}

// chooseWire returns the wire that the user names, or else the wire that the address suggests, or else the preset's wire.
func (s Setup) chooseWire(d Definition, base *url.URL) (Wire, error) {
	variable := strings.ToUpper(d.ID) + "_WIRE"
	if d.preset && s.variable(variable) != "" {
		wire := Wire(strings.ToLower(s.variable(variable)))
		if !wire.isValid() {
			return "", fmt.Errorf("%s must be one of: %s", variable, strings.Join(wire.Values(), ", "))
		}
		return wire, nil
	}

	guessed := wireAt(base)
	configured := s.Providers[d.ID].Wire
	fromManifest := !d.preset && d.Models != nil
	switch {
	case fromManifest:
		return cmp.Or(d.Wire, guessed, WireEither), nil
	case guessed == WireResponses && s.EnvironmentURL(d) != "":
		// OPENAI_BASE_URL means Chat Completions, wherever it points, for the models that take tools there.
		return cmp.Or(configured, WireChat), nil
	}
	return cmp.Or(configured, guessed, d.Wire, WireChat), nil
}

// namesWire reports whether a provider's wire is given by its definition, the settings or a variable, and so is no guess.
func (s Setup) namesWire(d Definition) bool {
	return d.Wire != "" || (d.preset && s.variable(strings.ToUpper(d.ID)+"_WIRE") != "")
}

// wireAt guesses the wire of a server from its address, or returns "".
func wireAt(base *url.URL) Wire {
	host := strings.ToLower(base.Hostname())
	switch {
	case strings.HasPrefix(host, "bedrock-runtime") && strings.HasSuffix(host, ".amazonaws.com") && base.Path == "":
		return WireBedrock
	case strings.Contains(host, "aiplatform.") && strings.HasSuffix(host, ".googleapis.com") && !strings.Contains(base.Path, "/endpoints/"):
		return WireVertex
	case host == "api.anthropic.com",
		host == "api.kimi.com" && base.Path == "/coding",
		strings.HasSuffix(strings.TrimSuffix(base.Path, "/v1"), "/anthropic"):
		return WireAnthropic
	case host == "api.openai.com":
		return WireResponses
	}
	return ""
}

// vendorAt returns the id of the preset whose vendor runs a server, or "".
func vendorAt(base *url.URL, wire Wire) string {
	if wire.isCloud() {
		return string(wire)
	}
	for _, d := range presets() {
		if !d.local && strings.Contains(d.BaseURL+"/", "//"+base.Host+"/") {
			return d.ID
		}
	}
	return ""
}

// regionIn returns the region in a cloud's own host name, or else fallback.
func regionIn(base *url.URL, fallback string) string {
	labels := strings.Split(base.Hostname(), ".")
	if len(labels) == 4 && wireAt(base) == WireBedrock {
		return labels[1]
	}
	if region, found := strings.CutSuffix(base.Hostname(), "-aiplatform.googleapis.com"); found {
		return region
	}
	return fallback
}

// isOnLocalNetwork reports whether a host is this machine or a machine on its network.
func isOnLocalNetwork(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate()
	}
	return !strings.Contains(host, ".") || strings.HasSuffix(host, ".local") || strings.HasSuffix(host, ".internal")
}

// endpointOf returns the name of a server in the log: its URL without user, password,
// query and fragment. Stored routes are compared with it, so its form must not change.
func endpointOf(base *url.URL) string {
	return (&url.URL{Scheme: base.Scheme, Host: base.Host, Path: base.Path, RawPath: base.RawPath}).String()
}
