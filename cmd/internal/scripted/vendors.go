package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The rules in this file hold only for one vendor or family of models. The server tells them
// from the request's Host header and from the model's name, so none of them applies to Model.

func (r *Request) model() string { return gjson.GetBytes(r.Body, "model").Str }

func (r *Request) field(path string) gjson.Result { return gjson.GetBytes(r.Body, path) }

// modelMatches reports whether the model's name holds a match of pattern.
func (r *Request) modelMatches(pattern string) bool {
	name := r.model()
	return name != Model && regexp.MustCompile(pattern).MatchString(name)
}

// checkVendor returns the reason for which the vendor would answer HTTP 400, or else the signature for the reply's thinking.
func (r *Request) checkVendor() (signature string, err error) {
	if r.Wire == Chat && r.model() != Model {
		err = errors.Join(r.checkChatTools(), r.checkChatEffort(), r.checkChatCacheFields())
	}
	if err == nil && r.modelMatches(`claude-[a-z]+-(5[-.][1-9]\b|[6-9])`) {
		return r.prompt().sign()
	}
	return Signature, err
}

func (r *Request) checkChatTools() error {
	effort := r.field("reasoning_effort").Str
	reasons := r.modelMatches(`^gpt-(5\.[6-9]|[6-9])`) || (effort != "" && r.modelMatches(`^gpt-5\.[45]`))
	if reasons && effort != "none" && r.field("tools").Exists() {
		return fmt.Errorf("function tools with reasoning_effort are not supported for %s in /v1/chat/completions; use /v1/responses", r.model())
	}
	return nil
}

func (r *Request) checkChatEffort() error {
	var levels []string
	switch {
	case r.modelMatches(`^(mistral-medium|magistral)`):
		levels = []string{"none", "high"}
	case r.modelMatches(`^kimi-k3`):
		levels = []string{"low", "high", "max"}
	}
	effort := r.field("reasoning_effort").Str
	if effort != "" && levels != nil && !slices.Contains(levels, effort) {
		return fmt.Errorf("reasoning_effort %q is not one of %v", effort, levels)
	}
	return nil
}

func (r *Request) checkChatCacheFields() error {
	isStrict := r.Host == "api.groq.com" || r.Host == "generativelanguage.googleapis.com"
	for _, name := range []string{"prompt_cache_key", "prompt_cache_options", "session_id"} {
		if isStrict && r.field(name).Exists() {
			return fmt.Errorf("property %q is unsupported", name)
		}
	}
	// OpenRouter moves a part's marker to its tool result. LiteLLM leaves it inside, where Anthropic refuses it.
	results := r.field(`messages.#(role=="tool")#`)
	onPart := len(results.Get("#.content.0.cache_control").Array()) > 0
	onMessage := len(results.Get("#.cache_control").Array()) > 0
	isOpenRouter := r.Host == "openrouter.ai"
	if (onPart && !isOpenRouter) || (onMessage && isOpenRouter) {
		return errors.New("a tool result has its breakpoint where this gateway does not take it")
	}
	return nil
}

// asVendorSends returns the reply as the vendor would pass it on.
func (r *Request) asVendorSends(reply Reply) Reply {
	switch {
	case r.Host == "api.groq.com" && !r.field("disable_tool_validation").Bool():
		for _, call := range reply.Calls {
			if !r.declaration(call.Name).Exists() {
				return refusal(fmt.Errorf("attempted to call tool %q which was not in request.tools", call.Name))
			}
		}
	case r.Wire == Chat && r.modelMatches("gemini"):
		for i, call := range reply.Calls {
			reply.Calls[i].Arguments = asGeminiWrites(call.Arguments, r.declaration(call.Name).Get("parameters.properties"))
		}
	case r.Wire == Anthropic && r.modelMatches(`claude-[a-z]+-[5-9]`):
		reply.hidesThinking = r.field("thinking.display").Str != "summarized"
	}
	return reply
}

// declaration returns the declaration of a function on the Chat wire.
func (r *Request) declaration(name string) gjson.Result {
	return r.field(`tools.#(function.name==` + quote(name) + `).function`)
}

// asGeminiWrites fits the objects among a call's arguments to their declarations. An object that is
// declared without properties stays empty, and one that is declared as a string is written as a string.
func asGeminiWrites(arguments string, properties gjson.Result) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(arguments), &fields) != nil {
		return arguments
	}
	for name, declared := range properties.Map() {
		switch {
		case !strings.HasPrefix(string(fields[name]), "{"):
		case declared.Get("type").Str == "string":
			fields[name] = json.RawMessage(quote(string(fields[name])))
		case !declared.Get("properties").Exists():
			fields[name] = json.RawMessage("{}")
		}
	}
	written, _ := json.Marshal(fields) // What was JSON always encodes.
	return string(written)
}

func refusal(err error) Reply {
	return Reply{Status: http.StatusBadRequest, Body: errorBody(err.Error())}
}
