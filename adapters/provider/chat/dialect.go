package chat

import (
	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// dialect is what one server or model needs and others refuse. The zero value
// is what most of them accept.
type dialect struct {
	caching
	// efforts are the levels for a model that the catalogue does not know. An empty list allows any level.
	efforts []api.Effort

	// completionTokens names the limit max_completion_tokens.
	completionTokens bool
	// noStreamOptions is for servers that report usage unasked and refuse the field.
	noStreamOptions bool
	// shortCallIDs wants ids of nine alphanumerics.
	shortCallIDs bool
	// bridgeAfterResults wants an assistant message between a result and a user message.
	bridgeAfterResults bool
	// reasoningContent wants reasoning_content on every assistant message, even if empty.
	reasoningContent bool
	// noReasoningContent refuses reasoning_content, even from a model that wrote it.
	noReasoningContent bool
	// thoughtSignature wants a signature on the first call of every message.
	thoughtSignature bool
	// noReasoningEffort refuses reasoning_effort.
	noReasoningEffort bool
	// disableToolValidation is for a server that otherwise fails a call of any tool that the request does not declare.
	disableToolValidation bool
}

func guessDialect(host, model string) dialect {
	target := compat.Target{Host: host, Model: model}
	openAI := target.At("openai.com", "openai.azure.com")
	mistral := target.At("mistral.ai") ||
		target.Named("mistral", "ministral", "magistral", "devstral", "codestral", "mixtral", "pixtral", "voxtral")
	// Groq and Cerebras serve these models too, but refuse fields that they do not know.
	deepSeekOrKimi := target.Named("deepseek", "kimi") && !target.At("groq.com", "cerebras.ai")
	return dialect{
		caching:               guessCaching(target),
		efforts:               guessEfforts(target, openAI, mistral),
		disableToolValidation: target.At("groq.com"),
		completionTokens:      openAI || compat.IsOpenAIReasoner(model),
		noStreamOptions:       target.At("mistral.ai"),
		shortCallIDs:          mistral,
		bridgeAfterResults:    mistral,
		reasoningContent:      target.At("deepseek.com", "moonshot.ai", "moonshot.cn", "kimi.com") || deepSeekOrKimi,
		thoughtSignature:      target.At("googleapis.com") && target.Named("gemini"),
	}
}

func guessEfforts(target compat.Target, openAI, mistral bool) []api.Effort {
	switch {
	case openAI, target.At("openrouter.ai"), compat.ClaudeVersion(target.Model) >= 407:
		return nil
	case target.Named("kimi-k3", "glm-5.3", "glm-5.4"):
		return []api.Effort{api.EffortLow, api.EffortHigh, api.EffortMax}
	case mistral: // Its only other level is none, which turns reasoning off.
		return []api.Effort{api.EffortHigh}
	case target.At("deepseek.com"):
		return nil
	}
	return []api.Effort{api.EffortLow, api.EffortMedium, api.EffortHigh}
}

// effort returns the reasoning_effort to send, or "".
func (d dialect) effort(req model.Request, levels []api.Effort) api.Effort {
	if d.noReasoningEffort {
		return ""
	}
	if len(levels) == 0 {
		levels = d.efforts
	}
	return compat.EffortOf(req, levels)
}

// callID keeps an id wherever that is allowed, because some models read their ids.
func (d dialect) callID(id string) string {
	if d.shortCallIDs && (len(id) != 9 || !compat.IsAlphanumeric(id, "")) {
		return compat.HashID(id, 9)
	}
	return compat.ChatCallID(id)
}

// quirk is a part of a dialect under the name by which a user sets it.
type quirk struct {
	name string
	on   *bool
}

func (d *dialect) quirks() []quirk {
	return []quirk{
		{"max_completion_tokens", &d.completionTokens},
		{"no_stream_options", &d.noStreamOptions},
		{"short_call_ids", &d.shortCallIDs},
		{"bridge_after_results", &d.bridgeAfterResults},
		{"reasoning_content", &d.reasoningContent},
		{"thought_signature", &d.thoughtSignature},
		{"no_reasoning_effort", &d.noReasoningEffort},
		{"disable_tool_validation", &d.disableToolValidation},
		{"cache_control", &d.cacheControl},
		{"prompt_cache_key", &d.promptCacheKey},
	}
}

// QuirkNames lists the keys of Provider.Quirks.
func QuirkNames() []string {
	var names []string
	for _, q := range new(dialect).quirks() {
		names = append(names, q.name)
	}
	return names
}

// withQuirks returns d as the user's settings change it.
func (d dialect) withQuirks(settings map[string]bool) dialect {
	for _, q := range d.quirks() {
		if on, set := settings[q.name]; set {
			*q.on = on
		}
	}
	_, set := settings["reasoning_content"]
	d.noReasoningContent = set && !d.reasoningContent
	return d
}
