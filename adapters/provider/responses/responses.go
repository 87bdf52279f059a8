// Package responses speaks OpenAI's Responses protocol. The server is asked to
// store nothing, so each request carries the whole history, reasoning included.
package responses

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/httpstream"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// Path is where requests go, below the base URL.
const Path = "/responses"

// Provider implements model.Provider.
type Provider struct {
	Endpoint httpstream.Endpoint
	// Key is sent as a bearer token, if there is one.
	Key string
	// Efforts are the levels that the model takes, if they are known.
	Efforts []api.Effort
	// NoCacheFields is for a server that refuses the fields for the prompt cache.
	NoCacheFields bool
}

// Stream implements model.Provider.
func (p *Provider) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	endpoint := p.Endpoint
	base, deployment := azureV1(endpoint.Base)
	endpoint.Base = base
	target := compat.Target{Host: base.Hostname(), Model: req.Model}
	opts := options{
		name:     cmp.Or(deployment, req.Model),
		efforts:  p.Efforts,
		cacheKey: !p.NoCacheFields && (target.TakesCacheKey() || target.At("x.ai", "openrouter.ai")),
	}
	return endpoint.Stream(ctx, req, progress, httpstream.Request{
		Path:    Path,
		Header:  httpstream.Bearer(p.Key),
		Encode:  func(body *rawjson.Body) { encodeRequest(body, req, opts) },
		Decoder: &decoder{output: output{progress: progress}},
	})
}

// azureV1 turns the address of one Azure deployment, which has only Chat Completions, into the resource's
// address for Responses and the name to ask for there. It returns any other address as it is, with no name.
func azureV1(base *url.URL) (v1 *url.URL, deployment string) {
	root, deployment, found := strings.Cut(base.Path, "/openai/deployments/")
	if !found {
		return base, ""
	}
	query := base.Query()
	query.Del("api-version")
	return &url.URL{Scheme: base.Scheme, User: base.User, Host: base.Host, Path: root + "/openai/v1", RawQuery: query.Encode()}, deployment
}
