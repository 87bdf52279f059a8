// Package anthropic speaks the Anthropic Messages protocol.
package anthropic

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/luc-harness/luc/adapters/provider/internal/httpstream"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// Path is where requests go, below the base URL.
const Path = "/v1/messages"

// Provider implements model.Provider.
type Provider struct {
	Endpoint httpstream.Endpoint
	// Token is sent as a bearer token. Without one, Key is sent as x-api-key,
	// or as a bearer token to a server that wants that.
	Token, Key string
	// Efforts are the levels that the model takes, if they are known.
	Efforts []api.Effort
	// Quirks turn on or off what is otherwise guessed from the host and the model. The keys are among QuirkNames.
	Quirks map[string]bool
}

// Stream implements model.Provider.
func (p *Provider) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	d := dialectOf(p.Endpoint.Base, req, p.Efforts, p.Quirks)
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	key := cmp.Or(p.Token, p.Key)
	switch {
	case key == "":
	case p.Token != "" || d.bearerAuth:
		header.Set("Authorization", "Bearer "+key)
	default:
		header.Set("X-Api-Key", key)
	}
	return p.Endpoint.Stream(ctx, req, progress, httpstream.Request{
		Path:   Path,
		Header: header,
		Encode: func(body *rawjson.Body) {
			body.Raw(`{"model":`)
			body.Quote(req.Model)
			body.Raw(`,"stream":true`)
			d.encodeRequest(body, req)
		},
		Decoder: newDecoder(progress, d.breakpoint(req)),
	})
}

// Hosted is the protocol as the clouds serve it, with the model in the URL and
// the version in the body.
type Hosted struct {
	// Fields are the first fields of the body, as JSON with commas between them.
	Fields string
	// Efforts and Quirks are as in Provider.
	Efforts []api.Effort
	Quirks  map[string]bool
}

// Request returns the request to path, still without a credential.
func (h Hosted) Request(path string, req model.Request, progress model.Progress) httpstream.Request {
	d := dialectOf(&url.URL{}, req, h.Efforts, h.Quirks)
	return httpstream.Request{
		Path:   path,
		Header: http.Header{},
		Encode: func(body *rawjson.Body) {
			body.Raw(`{` + h.Fields)
			d.encodeRequest(body, req)
		},
		Decoder: newDecoder(progress, d.breakpoint(req)),
	}
}
