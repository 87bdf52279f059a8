// Package chat speaks OpenAI's Chat Completions protocol, in the many ways in
// which other servers understand it.
package chat

import (
	"context"

	"github.com/luc-harness/luc/adapters/provider/internal/httpstream"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// Path is where requests go, below the base URL.
const Path = "/chat/completions"

// Provider implements model.Provider.
type Provider struct {
	Endpoint httpstream.Endpoint
	// Key is sent as a bearer token, if there is one.
	Key string
	// Efforts are the levels that the model takes, if they are known.
	Efforts []api.Effort
	// Quirks turn on or off what is otherwise guessed from the host and the
	// model. The keys are among QuirkNames.
	Quirks map[string]bool
}

// Stream implements model.Provider.
func (p *Provider) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	d := guessDialect(p.Endpoint.Base.Hostname(), req.Model).withQuirks(p.Quirks)
	return p.Endpoint.Stream(ctx, req, progress, httpstream.Request{
		Path:    Path,
		Header:  httpstream.Bearer(p.Key),
		Encode:  func(body *rawjson.Body) { encodeRequest(body, req, d, p.Efforts) },
		Decoder: &decoder{progress: progress},
	})
}
