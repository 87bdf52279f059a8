// Package anthropic speaks the Anthropic Messages protocol.
package anthropic

import (
	"context"
	"net/http"

	"github.com/luc-harness/luc/adapters/provider/internal/exchange"
	"github.com/luc-harness/luc/engine/model"
)

// Path is where requests go, below the base URL.
const Path = "/v1/messages"

// Provider implements model.Provider.
type Provider struct {
	Endpoint exchange.Endpoint
	// Token is sent as a bearer token. Without one, Key is sent as x-api-key.
	Token, Key string
}

// Stream implements model.Provider.
func (p *Provider) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if p.Token != "" {
		header.Set("Authorization", "Bearer "+p.Token)
	} else {
		header.Set("X-Api-Key", p.Key)
	}
	return p.Endpoint.Stream(ctx, req, progress, exchange.Post{
		Path:    Path,
		Header:  header,
		Encode:  func(body *exchange.Body) { encodeRequest(body, req) },
		Decoder: &decoder{progress: progress},
	})
}
