package provider

import (
	"context"
	"net/http"
	"sync"

	"github.com/luc-harness/luc/adapters/provider/chat"
	"github.com/luc-harness/luc/adapters/provider/internal/apierror"
	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/httpstream"
	"github.com/luc-harness/luc/adapters/provider/responses"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// openAIServer builds the providers for a server that speaks one or both of OpenAI's wires.
// What such a server takes is known only once it has refused something.
type openAIServer struct {
	endpoint httpstream.Endpoint
	key      string
	efforts  []api.Effort
	quirks   map[string]bool
	// refusals is the set of the refusals that a fallback has cured.
	refusals *sync.Map
}

// overChat speaks only Chat Completions.
func (s openAIServer) overChat() model.Provider {
	full := chat.Provider{Endpoint: s.endpoint, Key: s.key, Efforts: s.efforts, Quirks: s.quirks}
	plain := full
	plain.NoCacheFields = true
	return s.fallback("cache fields on Chat Completions", refusesCacheFields, &full, &plain)
}

// overResponses speaks only Responses.
func (s openAIServer) overResponses() model.Provider {
	full := responses.Provider{Endpoint: s.endpoint, Key: s.key, Efforts: s.efforts}
	plain := full
	plain.NoCacheFields = true
	return s.fallback("cache fields on Responses", refusesCacheFields, &full, &plain)
}

// responsesFirst speaks Responses, and Chat Completions if the server has no path for Responses.
func (s openAIServer) responsesFirst() model.Provider {
	return s.fallback("Responses", lacksPath, s.overResponses(), s.overChat())
}

// bestFor speaks Chat Completions, unless the model refuses tools there. GPT does from 5.6, and with
// an effort from 5.4. Where the name does not tell, as with a deployment on Azure, the refusal does.
func (s openAIServer) bestFor(name string) model.Provider {
	if compat.GPTVersion(name) >= 506 {
		return s.responsesFirst()
	}
	return s.fallback("Chat Completions", asksForResponses, s.overChat(), s.responsesFirst())
}

func (s openAIServer) fallback(what string, isRefusal func(error) bool, first, second model.Provider) fallback {
	return fallback{first: first, second: second, isRefusal: isRefusal, what: what, server: endpointOf(s.endpoint.Base), known: s.refusals}
}

func refusesCacheFields(err error) bool {
	return apierror.RefusalMentions(err, "cache_control", "prompt_cache_key", "prompt_cache_options")
}

func asksForResponses(err error) bool { return apierror.RefusalMentions(err, "/v1/responses") }

func lacksPath(err error) bool {
	return apierror.HasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented)
}

// fallback sends a request in a second form if the server refuses the first.
// Once the second has worked for a model, it is used at once.
type fallback struct {
	first, second model.Provider
	isRefusal     func(error) bool
	// what names the part of the first form that may be refused.
	what, server string
	known        *sync.Map
}

// refusal says what a server does not take for one model.
type refusal struct{ what, server, model string }

func (f fallback) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	key := refusal{what: f.what, server: f.server, model: req.Model}
	if _, known := f.known.Load(key); !known {
		reply, err := f.first.Stream(ctx, req, progress)
		if !f.isRefusal(err) {
			return reply, err
		}
	}
	reply, err := f.second.Stream(ctx, req, progress)
	if err == nil {
		f.known.Store(key, true)
	}
	return reply, err
}
