package provider

import (
	"context"
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/provider/anthropic"
	"github.com/luc-harness/luc/adapters/provider/bedrock"
	"github.com/luc-harness/luc/adapters/provider/chat"
	"github.com/luc-harness/luc/adapters/provider/execadapter"
	"github.com/luc-harness/luc/adapters/provider/internal/httpstream"
	"github.com/luc-harness/luc/adapters/provider/probe"
	"github.com/luc-harness/luc/adapters/provider/responses"
	"github.com/luc-harness/luc/adapters/provider/vertex"
	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/tool"
)

// useProgram makes the choice one of an exec adapter.
func (c *Choice) useProgram() {
	d, s := c.def, c.setup
	c.Endpoint, c.Info = "exec:"+d.Program.Command, s.info(d, "", c.Model)
	c.connect = func(key string, secrets []string) model.Provider {
		environ := s.Environ()
		if key != "" && d.KeyVariable != "" {
			environ = tool.Setenv(environ, d.KeyVariable, key)
		}
		for name, value := range d.Program.Env {
			environ = tool.Setenv(environ, name, value)
		}
		adapter := &execadapter.Provider{
			Processes: s.Processes, Command: d.Program.Command, Args: d.Program.Args, Dir: d.Program.Dir, Environ: environ, Umask: s.Umask,
			IdleTimeout: s.IdleTimeout, Secrets: secrets, Capabilities: protocol.Capabilities(),
		}
		if d.Program.ClientActions && s.Act != nil {
			adapter.Actions = func(ctx context.Context, action json.RawMessage) (json.RawMessage, error) {
				return s.Act(ctx, "provider "+d.ID, action)
			}
		}
		return adapter
	}
}

// useServer makes the choice one of an HTTP server.
func (c *Choice) useServer(d Definition, s Setup) error {
	base, wire, err := s.address(d)
	if err != nil {
		return err
	}
	transport := &router{pool: c.pool, env: netpolicy.Environment(s.Getenv).Copy()}
	proxy, err := transport.check(base)
	if err != nil {
		return err
	}
	endpoint := httpstream.Endpoint{Base: base, Transport: transport, IdleTimeout: s.IdleTimeout}
	var headerSecrets []string
	if endpoint.Header, headerSecrets, err = s.env().headers(d); err != nil {
		return err
	}
	vendor := vendorAt(base.Host)
	if wire == WireBedrock || wire == WireVertex {
		vendor = string(wire)
	}
	c.Endpoint, c.Info, c.secrets = endpointOf(base), s.info(d, vendor, c.Model), slices.Concat(c.secrets, urlSecrets(base), urlSecrets(proxy), headerSecrets)
	if d.local || isNearby(base.Hostname()) && (wire == WireChat || wire == WireEither) {
		c.server = &probe.Server{Base: base, Transport: transport}
	}
	build := c.pool.builder(wire, d, s, transport, c.Info.Efforts)
	c.connect = func(key string, secrets []string) model.Provider {
		endpoint := endpoint
		endpoint.Secrets = secrets
		return build(endpoint, key)
	}
	return nil
}

// endpointOf returns the name of a server in the log: its URL without user, password,
// query and fragment. Stored routes are compared with it, so its form must not change.
func endpointOf(base *url.URL) string {
	return (&url.URL{Scheme: base.Scheme, Host: base.Host, Path: base.Path, RawPath: base.RawPath}).String()
}

// builder reads what a wire needs of the environment now, and builds its adapter later.
func (p *Pool) builder(wire Wire, d Definition, s Setup, transport http.RoundTripper, efforts []api.Effort) func(httpstream.Endpoint, string) model.Provider {
	switch wire {
	case WireAnthropic:
		isToken := d.ID == "anthropic" && s.env().get("ANTHROPIC_AUTH_TOKEN") != ""
		return func(e httpstream.Endpoint, key string) model.Provider {
			if isToken {
				return &anthropic.Provider{Endpoint: e, Token: key, Efforts: efforts, Quirks: d.Quirks}
			}
			return &anthropic.Provider{Endpoint: e, Key: key, Efforts: efforts, Quirks: d.Quirks}
		}
	case WireBedrock:
		region, source := bedrock.Region(s.Getenv), p.aws.Source(s.Getenv, s.output)
		return func(e httpstream.Endpoint, key string) model.Provider {
			return &bedrock.Provider{Endpoint: e, Region: regionIn(e.Base, region), Key: key, Credentials: source, Efforts: efforts, Quirks: d.Quirks}
		}
	case WireVertex:
		project, region, source := vertex.Project(s.Getenv), vertex.Region(s.Getenv), p.google.Source(s.Getenv, transport, s.output)
		return func(e httpstream.Endpoint, key string) model.Provider {
			return &vertex.Provider{Endpoint: e, Project: project, Region: regionIn(e.Base, region), Key: key, Credentials: source, Efforts: efforts, Quirks: d.Quirks}
		}
	}
	return func(e httpstream.Endpoint, key string) model.Provider {
		viaChat, viaResponses := &chat.Provider{Endpoint: e, Key: key, Efforts: efforts, Quirks: d.Quirks}, &responses.Provider{Endpoint: e, Key: key, Efforts: efforts}
		switch wire {
		case WireResponses:
			return viaResponses
		case WireEither:
			return either{viaResponses, viaChat, endpointOf(e.Base), &p.chatOnly}
		}
		return viaChat
	}
}

// regionIn returns the region that a cloud's own host name holds, else the given one.
func regionIn(base *url.URL, region string) string {
	if labels := strings.Split(base.Hostname(), "."); len(labels) == 4 && wireAt(base) == WireBedrock {
		return labels[1]
	}
	if named, found := strings.CutSuffix(base.Hostname(), "-aiplatform.googleapis.com"); found {
		return named
	}
	return region
}

// isNearby reports whether a host is this machine or one on its network.
func isNearby(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate()
	}
	return !strings.Contains(host, ".") || strings.HasSuffix(host, ".local") || strings.HasSuffix(host, ".internal")
}
