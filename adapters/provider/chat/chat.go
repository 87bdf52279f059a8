// Package chat speaks OpenAI's Chat Completions protocol, in the many ways in
// which other servers understand it.
package chat

import (
	"context"
	"net/http"

	"github.com/luc-harness/luc/adapters/provider/internal/exchange"
	"github.com/luc-harness/luc/engine/model"
)

// Path is where requests go, below the base URL.
const Path = "/chat/completions"

// Provider implements model.Provider.
type Provider struct {
	Endpoint exchange.Endpoint
	// Key is sent as a bearer token, if there is one.
	Key string
}

// Stream implements model.Provider.
func (p *Provider) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	header := http.Header{}
	if p.Key != "" {
		header.Set("Authorization", "Bearer "+p.Key)
	}
	dialect := dialectOf(p.Endpoint.Base.Hostname(), req.Model)
	return p.Endpoint.Stream(ctx, req, progress, exchange.Post{
		Path:    Path,
		Header:  header,
		Encode:  func(body *exchange.Body) { encodeRequest(body, req, dialect) },
		Decoder: &decoder{progress: progress},
	})
}
