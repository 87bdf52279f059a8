package provider

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/provider/anthropic"
	"github.com/luc-harness/luc/adapters/provider/bedrock"
	"github.com/luc-harness/luc/adapters/provider/execadapter"
	"github.com/luc-harness/luc/adapters/provider/internal/httpstream"
	"github.com/luc-harness/luc/adapters/provider/probe"
	"github.com/luc-harness/luc/adapters/provider/vertex"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/tool"
)

// connector builds a provider around a key, which may be empty. The provider keeps the secrets out of its errors.
type connector func(key string, secrets []string) model.Provider

// useProgram completes the choice for an exec adapter.
func (c *Choice) useProgram(d Definition, s Setup) {
	c.Endpoint = "exec:" + d.Program.Command
	c.Info = s.modelInfo(d, "", c.Model)
	c.connect = func(key string, secrets []string) model.Provider {
		environ := s.Environ()
		if key != "" && d.KeyVariable != "" {
			environ = tool.Setenv(environ, d.KeyVariable, key)
		}
		for name, value := range d.Program.Env {
			environ = tool.Setenv(environ, name, value)
		}
		adapter := &execadapter.Provider{
			Processes:    s.Processes,
			Command:      d.Program.Command,
			Args:         d.Program.Args,
			Dir:          d.Program.Dir,
			Environ:      environ,
			Umask:        s.Umask,
			IdleTimeout:  s.IdleTimeout,
			Secrets:      secrets,
			Capabilities: protocol.Capabilities(),
		}
		if d.Program.ClientActions && s.ClientAction != nil {
			adapter.Actions = func(ctx context.Context, action json.RawMessage) (json.RawMessage, error) {
				return s.ClientAction(ctx, "provider "+d.ID, action)
			}
		}
		return adapter
	}
}

// useServer completes the choice for an HTTP server.
func (c *Choice) useServer(d Definition, s Setup) error {
	base, wire, err := s.address(d)
	if err != nil {
		return err
	}
	transport := c.pool.newClientTransport(s.Getenv)
	proxy, err := transport.prepare(base)
	if err != nil {
		return err
	}
	header, headerSecrets, err := s.headers(d)
	if err != nil {
		return err
	}

	c.Endpoint = endpointOf(base)
	c.Info = s.modelInfo(d, vendorAt(base, wire), c.Model)
	c.secrets = slices.Concat(c.secrets, urlSecrets(base), urlSecrets(proxy), headerSecrets)
	speaksChat := wire == WireChat || wire == WireEither
	if d.local || (speaksChat && isOnLocalNetwork(base.Hostname())) {
		c.localServer = &probe.Server{Base: base, Transport: transport}
	}

	build := c.pool.wireBuilder(wire, d, s, transport, c.Model, c.Info.Efforts)
	c.connect = func(key string, secrets []string) model.Provider {
		endpoint := httpstream.Endpoint{Base: base, Transport: transport, Header: header, IdleTimeout: s.IdleTimeout, Secrets: secrets}
		return build(endpoint, key)
	}
	return nil
}

// buildFunc returns the provider that speaks one wire to an endpoint.
type buildFunc func(endpoint httpstream.Endpoint, key string) model.Provider

// wireBuilder reads what a wire needs of the client's environment at once, because the
// function that it returns runs when Setup.Getenv may no longer be called.
func (p *Pool) wireBuilder(wire Wire, d Definition, s Setup, transport http.RoundTripper, name string, efforts []api.Effort) buildFunc {
	switch wire {
	case WireAnthropic:
		isToken := d.ID == "anthropic" && s.variable("ANTHROPIC_AUTH_TOKEN") != ""
		return func(e httpstream.Endpoint, key string) model.Provider {
			if isToken {
				return &anthropic.Provider{Endpoint: e, Token: key, Efforts: efforts, Quirks: d.Quirks}
			}
			return &anthropic.Provider{Endpoint: e, Key: key, Efforts: efforts, Quirks: d.Quirks}
		}
	case WireBedrock:
		region := bedrock.Region(s.Getenv)
		credentials := p.aws.Source(s.Getenv, s.runCommand)
		return func(e httpstream.Endpoint, key string) model.Provider {
			return &bedrock.Provider{
				Endpoint: e, Region: regionIn(e.Base, region),
				Key: key, Credentials: credentials, Efforts: efforts, Quirks: d.Quirks,
			}
		}
	case WireVertex:
		project := vertex.Project(s.Getenv)
		region := vertex.Region(s.Getenv)
		credentials := p.google.Source(s.Getenv, transport, s.runCommand)
		return func(e httpstream.Endpoint, key string) model.Provider {
			return &vertex.Provider{
				Endpoint: e, Project: project, Region: regionIn(e.Base, region),
				Key: key, Credentials: credentials, Efforts: efforts, Quirks: d.Quirks,
			}
		}
	}
	mayLeaveChat := !s.namesWire(d)
	return func(e httpstream.Endpoint, key string) model.Provider {
		server := openAIServer{endpoint: e, key: key, efforts: efforts, quirks: d.Quirks, refusals: &p.refusals}
		switch {
		case wire == WireResponses:
			return server.overResponses()
		case wire == WireEither:
			return server.responsesFirst()
		case mayLeaveChat:
			return server.bestFor(name)
		}
		return server.overChat()
	}
}
