// Package compat holds the rules that several wires follow to fit a request to what
// a vendor accepts: filler texts, call ids, limits, and guesses from a host or a model's name.
package compat

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// These are the texts that a wire supplies where a vendor refuses a gap in the history.
const (
	// Continue is the user's turn where the history has none: at its start, at
	// its end, or between two replies.
	Continue = "Continue."
	// NoOutput is the text of a blank tool result.
	NoOutput = "(no output)"
)

const alphanumerics = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

// HashID maps a call id to size (at most 32) letters and digits, the same each time.
func HashID(id string, size int) string {
	sum := sha256.Sum256([]byte(id))
	for i := range size {
		sum[i] = alphanumerics[int(sum[i])%len(alphanumerics)]
	}
	return string(sum[:size])
}

// CallID returns id if Anthropic's Messages and OpenAI's Responses take it, and else prefix and a hash of id.
func CallID(id, prefix string) string {
	if len(id) <= 64 && IsAlphanumeric(id, "_-") {
		return id
	}
	return prefix + HashID(id, 24)
}

// ChatCallID returns id if Chat Completions takes it, and else a hash of id.
func ChatCallID(id string) string {
	if len(id) <= 40 && IsAlphanumeric(id, "_-.:") {
		return id
	}
	return "call_" + HashID(id, 24)
}

// IsAlphanumeric reports whether id is not empty and has only letters, digits and the characters of extra.
func IsAlphanumeric(id, extra string) bool {
	return id != "" && strings.Trim(id, alphanumerics+extra) == ""
}

// IsBlank reports whether vendors would count text as empty.
func IsBlank(text string) bool { return strings.TrimSpace(text) == "" }

// MaxTokens returns the limit that req asks for, within the model's own limit, or 0 if req asks for none.
func MaxTokens(req model.Request) int {
	return min(req.MaxTokens, cmp.Or(req.MaxOutput, req.MaxTokens))
}

// HasImages reports whether any of the messages has an image.
func HasImages(messages []*model.Message) bool {
	return slices.ContainsFunc(messages, func(m *model.Message) bool { return len(m.Images) > 0 })
}

// EncodingKeys are the keys for Message.Encoded within one request.
type EncodingKeys struct{ current, stale string }

// NewEncodingKeys returns the keys for an encoding that depends on the given values.
func NewEncodingKeys(values ...any) EncodingKeys {
	key := fmt.Sprint(values...)
	return EncodingKeys{current: key, stale: "stale " + key}
}

// For returns a message's key, which changes when the message becomes stale.
func (k EncodingKeys) For(m *model.Message) string {
	if m.Stale {
		return k.stale
	}
	return k.current
}

// Target is a server and a model, from whose names an adapter guesses their quirks.
type Target struct{ Host, Model string }

// At reports whether the server is in one of the domains.
func (t Target) At(domains ...string) bool {
	return slices.ContainsFunc(domains, func(domain string) bool { return netpolicy.Within(strings.ToLower(t.Host), domain) })
}

// Named reports whether the model's id holds one of the lower-case words.
func (t Target) Named(words ...string) bool {
	id := strings.ToLower(t.Model)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(id, word) })
}

// IsOpenAIReasoner recognises the o series, and GPT from 5 on, also behind a gateway.
func IsOpenAIReasoner(model string) bool {
	name := strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
	isOSeries := name >= "o1" && name < "o:" // ':' is the character after '9'.
	isLateGPT := name >= "gpt-5" && name < "gpt-:"
	return isOSeries || isLateGPT
}

// effortForBudget returns the effort that is nearest to a thinking budget, for models that take no number.
func effortForBudget(budget int) api.Effort {
	switch {
	case budget <= 4096:
		return api.EffortLow
	case budget <= 16384:
		return api.EffortMedium
	}
	return api.EffortHigh
}

// EffortOf returns the effort that req asks for, in a word or as a budget, or ""
// if it asks for none. Given levels, it returns the nearest of them, and of two
// that are equally near the lower.
func EffortOf(req model.Request, levels []api.Effort) api.Effort {
	asked := req.Effort
	if asked == "" && req.ThinkingBudget > 0 {
		asked = effortForBudget(req.ThinkingBudget)
	}
	scale := asked.Values()
	at := slices.Index(scale, string(asked))
	if at < 0 {
		return asked
	}
	for distance := range scale {
		for _, i := range [...]int{at - distance, at + distance} {
			if i >= 0 && i < len(scale) && slices.Contains(levels, api.Effort(scale[i])) {
				return api.Effort(scale[i])
			}
		}
	}
	return asked
}
