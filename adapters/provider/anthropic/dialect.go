package anthropic

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// dialect is what one server or model needs and others refuse.
type dialect struct {
	// efforts are the levels that the model takes; empty allows any.
	efforts []api.Effort

	// adaptiveThinking asks for an effort in place of a budget.
	adaptiveThinking bool
	// bearerAuth wants the key as a bearer token.
	bearerAuth bool
	// effortWithBudget sends the effort too, where the budget is ignored.
	effortWithBudget bool
	// noCacheControl refuses breakpoints.
	noCacheControl bool
	// noThinking refuses to be asked for thinking.
	noThinking bool
	// thinkingBeforeCalls wants a thinking block in every reply that has calls.
	thinkingBeforeCalls bool
	// unsignedThinking wants its thinking back even if it did not sign it.
	unsignedThinking bool
}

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

func dialectOf(base *url.URL, req model.Request, efforts []api.Effort, overrides map[string]bool) dialect {
	d := detect(base, req)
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

func detect(base *url.URL, req model.Request) dialect {
	target := compat.Target{Host: base.Hostname(), Model: req.Model}
	at, named := target.At, target.Named
	deepSeek := at("deepseek.com") || named("deepseek")
	kimi := at("kimi.com", "moonshot.ai", "moonshot.cn") || named("kimi")
	ollama := at("ollama.com") || base.Port() == "11434"
	bearer := at("minimax.io", "minimaxi.com", "z.ai", "bigmodel.cn", "moonshot.ai", "moonshot.cn", "ollama.com")

	d := dialect{
		bearerAuth:          bearer || at("openrouter.ai"),
		effortWithBudget:    at("deepseek.com"),
		thinkingBeforeCalls: (deepSeek || kimi) && !ollama,
		unsignedThinking:    deepSeek || kimi || ollama || bearer || named("minimax", "glm-", "qwen", "gpt-oss", "mimo-"),
	}
	if d.unsignedThinking { // not Claude, though some of these answer to its names
		return d
	}
	switch version := claudeVersion(strings.ToLower(req.Model)); {
	case version >= 407 || named("claude-mythos"):
		d.adaptiveThinking = true
	case version == 406: // the only one to take both
		d.adaptiveThinking = req.Effort != ""
		d.efforts = []api.Effort{api.EffortLow, api.EffortMedium, api.EffortHigh, api.EffortMax}
	case version > 0 && version < 307:
		d.noThinking = true
	}
	return d
}

// claudeVersion returns 407 for Claude 4.7, and 0 for another model.
func claudeVersion(id string) int {
	_, name, _ := strings.Cut(id, "claude-")
	var version [2]int
	for i, digits := range strings.FieldsFunc(name, func(r rune) bool { return r < '0' || r > '9' }) {
		if i < len(version) && len(digits) <= 2 { // longer is a date
			version[i], _ = strconv.Atoi(digits)
		}
	}
	return version[0]*100 + version[1]
}
