// Package model is the contract between the engine and a model provider.
// A provider only translates: it turns a Request into a Reply, reports progress
// on the way and classifies its errors. It never retries and never runs a tool.
package model

import (
	"context"

	"github.com/luc-harness/luc/api"
)

// Provider speaks to one endpoint with one credential. It is safe for
// concurrent use.
type Provider interface {
	// Stream sends one request and returns the whole reply. It fails with the
	// context's error once that is done, and otherwise with an *Error.
	Stream(ctx context.Context, req Request, progress Progress) (Reply, error)
}

// Request is everything a model is shown. Equal requests must encode to equal
// bytes, and a request that only adds messages must extend the earlier bytes.
type Request struct {
	// Model is the provider's own id for the model.
	Model string
	// Source is "provider/model". Native data is sent back only from assistant
	// messages with the same Source.
	Source   string
	System   string
	Tools    []api.ToolSpec
	Messages []*Message
	// MaxTokens limits the reply; 0 leaves that to the provider.
	MaxTokens int
	// ThinkingBudget is the number of tokens for reasoning; 0 asks for none.
	ThinkingBudget int
	// NoThinking says that a model which thinks unasked should think as little as it can.
	NoThinking bool
	// Effort, if set, is asked for in place of ThinkingBudget.
	Effort api.Effort
	// Temperature, if set, is sent on the wires of OpenAI and to exec adapters.
	Temperature *float64
	// MaxOutput is the most that the model and its window allow for the reply, or
	// 0. It asks for nothing: it bounds every limit and budget that is sent.
	MaxOutput int
	// CacheKey is the same for all the requests of a session, for providers that route
	// requests to a cache by a key. It is empty for a request that no other will extend,
	// which is then not worth writing to a cache.
	CacheKey string
	// LongCache asks for the cache's longer lifetime, where that costs more to write.
	LongCache bool
}

// Info is what is known of a model. A zero number is not known.
type Info struct {
	// Window and MaxOutput are in tokens.
	Window, MaxOutput int
	// TextOnly says that the model is known to take no images.
	TextOnly bool
	// PrefersPatches says that the model was trained to edit files with apply_patch.
	PrefersPatches bool
	// Efforts are the levels that it takes, from the lowest; empty if not known.
	Efforts []api.Effort
	// Price is nil if it is not known.
	Price *api.Price
}

// Progress receives news of a request. Stream makes no call after it returns.
type Progress interface {
	// Sent says that the request has left. It may be called from any goroutine.
	Sent()
	// Delta is more text. It must not be empty and holds whole runes.
	Delta(kind api.DeltaKind, text string)
	// Arguments is more of a tool call's input. It only counts toward the bill of
	// an attempt that gives no reply.
	Arguments(text string)
}

// Reply is a finished answer.
type Reply struct {
	Blocks []Block
	Stop   Stop
	// Explanation is what the provider says of a refusal, if anything.
	Explanation string
	// Usage is zero if the provider reported none.
	Usage api.Usage
}

// Stop says why the model stopped. A reason that the adapter does not know is
// passed on in the provider's own word.
type Stop string

// The reasons that the engine knows. Whether tools run depends on the blocks,
// not on StopToolUse.
const (
	StopEnd       Stop = "end_turn"
	StopToolUse   Stop = "tool_use"
	StopMaxTokens Stop = "max_tokens"
	StopRefusal   Stop = "refusal" // also a content filter
)
