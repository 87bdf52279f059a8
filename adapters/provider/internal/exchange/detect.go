package exchange

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
)

// Target is a server and a model, from whose names an adapter guesses their quirks.
type Target struct{ Host, Model string }

// At reports whether the server is in one of the domains.
func (t Target) At(domains ...string) bool {
	return slices.ContainsFunc(domains, func(domain string) bool { return netpolicy.Within(strings.ToLower(t.Host), domain) })
}

// Named reports whether the model's id holds one of the lower-case words.
func (t Target) Named(words ...string) bool { return containsAny(strings.ToLower(t.Model), words...) }

// IsOpenAIReasoner recognises the o series, and GPT from 5 on, also behind a gateway.
func IsOpenAIReasoner(model string) bool {
	name := strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
	return name >= "o1" && name < "o:" || name >= "gpt-5" && name < "gpt-:" // ':' follows '9'
}
