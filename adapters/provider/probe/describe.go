package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// describeTimeout is the longest that a turn waits for a hosted provider's description of a model.
const describeTimeout = 3 * time.Second

// Describes reports whether a preset's provider gives the limits of its models.
func Describes(provider string) bool {
	return slices.Contains([]string{"anthropic", "gemini", "openrouter", "groq", "mistral", "moonshot"}, provider)
}

// Describe returns what a hosted provider says of a model. Window is 0 if it says nothing.
// isToken says that Anthropic is to get the key as a bearer token.
func (s Server) Describe(ctx context.Context, provider, id string, isToken bool) model.Info {
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	var info model.Info
	switch provider {
	case "anthropic":
		info = s.describeClaude(ctx, id, isToken)
	case "gemini":
		info = s.describeGemini(ctx, id)
	default:
		info = describeListed(s.fetch(ctx, s.Base.JoinPath("models")), id)
	}
	if info.MaxOutput >= info.Window {
		info.MaxOutput = 0
	}
	return info
}

func (s Server) describeClaude(ctx context.Context, id string, isToken bool) model.Info {
	s = s.withHeader("Anthropic-Version", "2023-06-01")
	if !isToken {
		s = s.withHeader("X-Api-Key", s.Key)
		s.Key = ""
	}
	answer := s.fetch(ctx, s.Base.JoinPath("v1", "models", url.PathEscape(id)))
	return model.Info{
		Window:    tokens(answer.Get("max_input_tokens")),
		MaxOutput: tokens(answer.Get("max_tokens")),
		TextOnly:  answer.Get("capabilities.image_input.supported").Type == gjson.False,
	}
}

// describeGemini asks Gemini's own API, which lies above the OpenAI-style one. That one gives no limits.
func (s Server) describeGemini(ctx context.Context, id string) model.Info {
	s = s.withHeader("X-Goog-Api-Key", s.Key)
	s.Key = ""
	own := *s.Base
	own.Path = strings.TrimSuffix(own.Path, "/openai")
	own.RawPath = ""
	answer := s.fetch(ctx, own.JoinPath("models", url.PathEscape(strings.TrimPrefix(id, "models/"))))
	return model.Info{Window: tokens(answer.Get("inputTokenLimit")), MaxOutput: tokens(answer.Get("outputTokenLimit"))}
}

// describeListed reads a model's entry in the list of OpenRouter, Moonshot, Groq or Mistral.
func describeListed(list gjson.Result, id string) model.Info {
	entries := list.Get("data").Array()
	i := slices.IndexFunc(entries, func(entry gjson.Result) bool { return strings.EqualFold(entry.Get("id").Str, id) })
	if i < 0 {
		return model.Info{}
	}
	entry := entries[i]
	inputs := entry.Get("architecture.input_modalities").Array()
	takesImages := slices.ContainsFunc(inputs, func(input gjson.Result) bool { return input.Str == "image" })
	return model.Info{
		Window:    cmp.Or(tokens(entry.Get("context_length")), tokens(entry.Get("context_window")), tokens(entry.Get("max_context_length"))),
		MaxOutput: cmp.Or(tokens(entry.Get("top_provider.max_completion_tokens")), tokens(entry.Get("max_completion_tokens"))),
		TextOnly:  len(inputs) > 0 && !takesImages,
		Price:     listedPrice(entry.Get("pricing")),
	}
}

// listedPrice reads OpenRouter's dollars for one token. A router, whose price depends on its choice, has -1.
func listedPrice(pricing gjson.Result) *api.Price {
	perMillion := func(name string) float64 { return math.Round(pricing.Get(name).Float()*1e12) / 1e6 }
	input := perMillion("prompt")
	price := &api.Price{
		Input:      input,
		Output:     perMillion("completion"),
		CacheRead:  cmp.Or(perMillion("input_cache_read"), input),
		CacheWrite: max(perMillion("input_cache_write"), input),
	}
	const dearest = 1e6
	for _, rate := range []float64{price.Input, price.Output, price.CacheRead, price.CacheWrite} {
		if rate < 0 || rate > dearest || math.IsNaN(rate) {
			return nil
		}
	}
	if !pricing.Get("prompt").Exists() || !pricing.Get("completion").Exists() {
		return nil
	}
	return price
}

// tokens returns a limit, or 0 for a value that cannot be one.
func tokens(value gjson.Result) int {
	if value.Int() < 0 || value.Int() > math.MaxInt32 {
		return 0
	}
	return int(value.Int())
}

// withHeader returns the server with one more header, unless the user has set that header.
func (s Server) withHeader(name, value string) Server {
	header := http.Header{name: {value}}
	maps.Copy(header, s.Header)
	s.Header = header
	return s
}

// fetch returns the server's JSON answer, which is empty after any failure.
func (s Server) fetch(ctx context.Context, u *url.URL) gjson.Result {
	var answer json.RawMessage
	if s.request(ctx, http.MethodGet, u, nil, &answer) != nil {
		return gjson.Result{}
	}
	return gjson.ParseBytes(answer)
}
