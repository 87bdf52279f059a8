package anthropic

import (
	"maps"
	"net/url"
	"slices"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// dialect is what one server or model needs and others refuse.
type dialect struct {
	// efforts are the levels that the model takes. An empty list allows any level.
	efforts []api.Effort

	// bindsThinking may refuse signed thinking after the conversation before it has changed.
	bindsThinking bool
	// thinksByDefault thinks unasked, but shows its thinking only if asked.
	thinksByDefault bool

	// adaptiveThinking asks for an effort in place of a budget.
	adaptiveThinking bool
	// bearerAuth wants the key as a bearer token.
	bearerAuth bool
	// effortWithBudget sends the effort too, where the budget is ignored.
	effortWithBudget bool
	// noCacheControl refuses cache breakpoints.
	noCacheControl bool
	// noThinking refuses to be asked for thinking.
	noThinking bool
	// thinkingBeforeCalls wants a thinking block in every reply that has calls.
	thinkingBeforeCalls bool
	// unsignedThinking wants its thinking back even if it did not sign it.
	unsignedThinking bool
}

// quirks returns the fields of d by the names under which a user sets them.
func (d *dialect) quirks() map[string]*bool {
	return map[string]*bool{
		"adaptive_thinking":     &d.adaptiveThinking,
		"bearer_auth":           &d.bearerAuth,
		"effort_with_budget":    &d.effortWithBudget,
		"no_cache_control":      &d.noCacheControl,
		"no_thinking":           &d.noThinking,
		"thinking_before_calls": &d.thinkingBeforeCalls,
		"unsigned_thinking":     &d.unsignedThinking,
	}
}

// QuirkNames returns the keys that Quirks may have, sorted.
func QuirkNames() []string { return slices.Sorted(maps.Keys(new(dialect).quirks())) }

// dialectOf guesses the dialect, and then applies what the catalogue and the user's settings say.
func dialectOf(base *url.URL, req model.Request, efforts []api.Effort, overrides map[string]bool) dialect {
	d := guessDialect(base, req)
	if len(efforts) > 0 {
		d.efforts = efforts
	}
	for name, on := range overrides {
		if quirk := d.quirks()[name]; quirk != nil {
			*quirk = on
		}
	}
	return d
}

func guessDialect(base *url.URL, req model.Request) dialect {
	target := compat.Target{Host: base.Hostname(), Model: req.Model}
	deepSeek := target.At("deepseek.com") || target.Named("deepseek")
	kimi := target.At("kimi.com", "moonshot.ai", "moonshot.cn") || target.Named("kimi")
	ollama := target.At("ollama.com") || base.Port() == "11434"
	bearer := target.At("minimax.io", "minimaxi.com", "z.ai", "bigmodel.cn", "moonshot.ai", "moonshot.cn", "ollama.com")

	d := dialect{
		bearerAuth:          bearer || target.At("openrouter.ai"),
		effortWithBudget:    target.At("deepseek.com"),
		thinkingBeforeCalls: (deepSeek || kimi) && !ollama,
		unsignedThinking:    deepSeek || kimi || ollama || bearer || target.Named("minimax", "glm-", "qwen", "gpt-oss", "mimo-"),
	}
	if d.unsignedThinking { // The model is not Claude, though some of these servers answer to Claude's names.
		return d
	}
	version := compat.ClaudeVersion(req.Model)
	d.bindsThinking = compat.MayBindThinking(req.Model)
	d.thinksByDefault = version >= 500 || target.Named("claude-mythos")
	switch {
	case version >= 407 || target.Named("claude-mythos"):
		d.adaptiveThinking = true
	case version == 406: // Only Claude 4.6 takes both an effort and a budget.
		d.adaptiveThinking = req.Effort != ""
		d.efforts = []api.Effort{api.EffortLow, api.EffortMedium, api.EffortHigh, api.EffortMax}
	case version > 0 && version < 307:
		d.noThinking = true
	}
	return d
}

// breakpoint returns the field that marks the end of a prefix to cache, or "".
func (d dialect) breakpoint(req model.Request) string {
	if d.noCacheControl {
		return ""
	}
	return compat.Breakpoint(req, !d.unsignedThinking)
}
