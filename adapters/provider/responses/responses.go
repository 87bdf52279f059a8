// Package responses speaks OpenAI's Responses protocol. The server is asked to
// store nothing, so each request carries the whole history, reasoning included.
package responses

import (
	"context"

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
}

// Stream implements model.Provider.
func (p *Provider) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	return p.Endpoint.Stream(ctx, req, progress, httpstream.Request{
		Path:    Path,
		Header:  httpstream.Bearer(p.Key),
		Encode:  func(body *rawjson.Body) { encodeRequest(body, req, p.Efforts) },
		Decoder: &decoder{output: output{progress: progress}},
	})
}
