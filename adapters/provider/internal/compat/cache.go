package compat

import (
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/engine/model"
)

// The fields that mark the block up to which a request is cached, for five minutes or for an hour.
const (
	ShortBreakpoint = `,"cache_control":{"type":"ephemeral"}`
	LongBreakpoint  = `,"cache_control":{"type":"ephemeral","ttl":"1h"}`
)

// Breakpoint returns the field for every breakpoint of a request, or "" if the request is not worth
// a cache write. One lifetime for all keeps the rule that no longer one may follow a shorter one.
func Breakpoint(req model.Request, isClaude bool) string {
	version := ClaudeVersion(req.Model)
	hasLongLifetime := isClaude && (version == 0 || version >= 405) // Bedrock refuses it for earlier models.
	switch {
	case req.CacheKey == "":
		return ""
	case req.LongCache && hasLongLifetime:
		return LongBreakpoint
	}
	return ShortBreakpoint
}

// LastReply returns the index of the last assistant message, or -1. The previous request ended just before it.
// A breakpoint belongs there, because Claude looks back only 20 blocks for a cached prefix, and a round may add more.
func LastReply(messages []*model.Message) int {
	last := len(messages) - 1
	for last >= 0 && messages[last].Role != model.Assistant {
		last--
	}
	return last
}

// CacheKey returns the request's key in a form that fits every vendor's field or header, or "".
func CacheKey(req model.Request) string {
	if req.CacheKey == "" {
		return ""
	}
	return CallID(req.CacheKey, "")
}

// TakesCacheKey reports whether prompt_cache_key is documented for the server, or for the model behind a gateway.
func (t Target) TakesCacheKey() bool {
	return t.At("openai.com", "openai.azure.com", "mistral.ai", "fireworks.ai", "moonshot.ai", "moonshot.cn") || IsOpenAIReasoner(t.Model)
}

// EncodeCacheKey writes OpenAI's fields for its cache.
//
// It asks for no retention. A day is the default where it is free, except for organisations that have chosen
// to have no data kept. From GPT-5.6 a write costs extra, so a request without a key turns the cache off.
func EncodeCacheKey(body *rawjson.Body, req model.Request) {
	switch {
	case req.CacheKey != "":
		body.Raw(`,"prompt_cache_key":`)
		body.Quote(CacheKey(req))
	case GPTVersion(req.Model) >= 506:
		body.Raw(`,"prompt_cache_options":{"mode":"explicit"}`)
	}
}
