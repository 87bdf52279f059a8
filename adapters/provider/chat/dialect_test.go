package chat

import (
	"slices"
	"strings"
	"testing"

	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

func TestEachQuirkOverridesTheGuessAlone(t *testing.T) {
	req := Request(User("a"), Assistant(Call("x", "Read", "{}")), Result("x", "r"), User("b"))
	req.MaxTokens, req.Effort = 9, api.EffortLow
	req.Tools = []api.ToolSpec{{Name: "Read"}}
	quirks := []struct {
		name string
		// host and model make the guess true.
		host, model string
		// sign is in the body when the quirk is on, or if absent when it is off.
		sign   string
		absent bool
	}{
		{"max_completion_tokens", "api.openai.com", "m", "max_completion_tokens", false},
		{"no_stream_options", "api.mistral.ai", "m", "stream_options", true},
		{"short_call_ids", "test", "devstral", `"x"`, true},
		{"bridge_after_results", "test", "devstral", bridgeText, false},
		{"reasoning_content", "api.deepseek.com", "m", "reasoning_content", false},
		{"thought_signature", "generativelanguage.googleapis.com", "gemini-3-pro", "thought_signature", false},
		{"no_reasoning_effort", "test", "m", "reasoning_effort", true},
		{"disable_tool_validation", "api.groq.com", "m", "disable_tool_validation", false},
		{"cache_control", "test", "claude-sonnet-5", "cache_control", false},
		{"prompt_cache_key", "api.fireworks.ai", "m", "prompt_cache_key", false},
	}
	var names []string
	for _, q := range quirks {
		names = append(names, q.name)
		guessed := sent(t, q.host, q.model, req)
		off := sentBy(t, Provider{Quirks: map[string]bool{q.name: false}}, q.host, q.model, req)
		on := sentBy(t, Provider{Quirks: map[string]bool{q.name: true}}, "test", "m", req)
		for _, other := range quirks {
			shows := func(body string) bool { return strings.Contains(body, other.sign) != other.absent }
			if same := other == q; shows(on) != same || shows(off) != (shows(guessed) && !same) {
				t.Errorf("%s is wrong when %s is set:\n on %s\noff %s", other.name, q.name, on, off)
			}
		}
	}
	if !slices.Equal(QuirkNames(), names) {
		t.Errorf("the quirks are %v", QuirkNames())
	}
}

func TestReasoningContentCanBeWithheld(t *testing.T) {
	req := Request(User("a"), Assistant(Thinking("hm", reasoningContentField), Text("b")), User("c"), Assistant(Text("d")))
	wantAt(t, sent(t, "test", "m", req), "messages.#.reasoning_content", `["hm",""]`)
	wantAt(t, sentBy(t, Provider{Quirks: map[string]bool{"reasoning_content": false}}, "test", "m", req), "messages.#.reasoning_content", `[]`)
}

func TestEffortFitsTheServer(t *testing.T) {
	for _, c := range []struct {
		host    string
		asked   api.Effort
		efforts []api.Effort
		want    string
	}{
		{"test", "", []api.Effort{api.EffortLow}, ""},
		{"test", api.EffortLow, nil, `"low"`},
		{"test", api.EffortXHigh, nil, `"high"`},
		{"api.groq.com", api.EffortMax, nil, `"high"`},
		{"api.openai.com", api.EffortXHigh, nil, `"xhigh"`},
		{"api.openai.com", api.EffortMax, []api.Effort{api.EffortLow, api.EffortHigh}, `"high"`},
		{"api.mistral.ai", api.EffortMedium, nil, `"high"`},
		{"api.mistral.ai", api.EffortLow, []api.Effort{"none", api.EffortHigh}, `"high"`},
		{"openrouter.ai", api.EffortMax, nil, `"max"`},
		{"api.deepseek.com", api.EffortMax, []api.Effort{api.EffortHigh, api.EffortMax}, `"max"`},
	} {
		wantAt(t, sentBy(t, Provider{Efforts: c.efforts}, c.host, "m", model.Request{Effort: c.asked}), "reasoning_effort", c.want)
	}
}
