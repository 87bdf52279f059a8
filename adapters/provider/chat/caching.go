package chat

import (
	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/engine/model"
)

// caching is the part of a dialect that says how a server is asked to use its prompt cache.
type caching struct {
	// cacheControl wants Anthropic's breakpoints, without which the model caches nothing.
	cacheControl bool
	// resultsAsParts wants a result's breakpoint on a content part. LiteLLM wants it on the message.
	resultsAsParts bool

	// These say where the key goes that leads a session's requests to one cache:
	// into prompt_cache_key, into session_id, or into xAI's header.
	promptCacheKey, sessionID, grokConversation bool
}

func guessCaching(target compat.Target) caching {
	openRouter := target.At("openrouter.ai")
	return caching{
		cacheControl:     target.Named("claude") || (openRouter && target.Named("qwen/")),
		resultsAsParts:   openRouter,
		promptCacheKey:   target.TakesCacheKey(),
		sessionID:        openRouter,
		grokConversation: target.At("x.ai"),
	}
}

// breakpoint returns the field that marks the end of a prefix to cache, or "".
func (c caching) breakpoint(req model.Request) string {
	if !c.cacheControl {
		return ""
	}
	return compat.Breakpoint(req, !compat.Target{Model: req.Model}.Named("qwen"))
}

// appendResultContent appends the content of a tool message, and ends the message.
func (c caching) appendResultContent(out []byte, text string) []byte {
	if c.cacheControl && c.resultsAsParts {
		out = append(out, `,"content":[{"type":"text"`...)
		out = rawjson.AppendField(out, "text", text)
	} else {
		out = rawjson.AppendField(out, "content", text)
	}
	return append(out, c.resultEnd()...)
}

// resultEnd returns the bytes of a tool message that follow the place for a breakpoint.
func (c caching) resultEnd() string {
	if c.cacheControl && c.resultsAsParts {
		return `}]}`
	}
	return `}`
}

func (c caching) encodeKey(body *rawjson.Body, req model.Request) {
	if c.promptCacheKey {
		compat.EncodeCacheKey(body, req)
	}
	if c.sessionID && req.CacheKey != "" {
		body.Raw(`,"session_id":`)
		body.Quote(compat.CacheKey(req))
	}
}
