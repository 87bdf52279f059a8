// Package chat speaks OpenAI's Chat Completions protocol, in the many ways in
// which other servers understand it.
package chat

import (
	"context"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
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
	// NoCacheFields is for a server that refuses the fields for the prompt cache.
	NoCacheFields bool
}

// Stream implements model.Provider.
func (p *Provider) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	d := guessDialect(p.Endpoint.Base.Hostname(), req.Model).withQuirks(p.Quirks)
	if p.NoCacheFields {
		d.caching = caching{}
	}
	header := httpstream.Bearer(p.Key)
	if d.grokConversation && req.CacheKey != "" {
		header.Set("X-Grok-Conv-Id", compat.CacheKey(req))
	}
	return p.Endpoint.Stream(ctx, req, progress, httpstream.Request{
		Path:   Path,
		Header: header,
		Encode: func(body *rawjson.Body) { encodeRequest(body, req, d, p.Efforts) },
		Decoder: &decoder{
			tags:               thinkTags{opened: promptOpensThinking(req)},
			progress:           progress,
			askedForLongWrites: d.breakpoint(req) == compat.LongBreakpoint,
			mayOmitOpenTag:     !compat.Target{Model: req.Model}.Named("claude", "gemini", "gpt-"),
		},
	})
}
