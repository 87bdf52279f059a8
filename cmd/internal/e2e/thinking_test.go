package e2e

import (
	"bytes"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// boundClaude is a name under which the scripted model binds its thinking to the conversation.
const boundClaude = "claude-sonnet-5-5"

// claudeRoutes are the ways to such a model. The scripted model passes on its thinking as the named gateway does.
var claudeRoutes = []struct {
	name, model string
	wire        scripted.Wire
}{
	{"Messages", "anthropic/" + boundClaude, scripted.Anthropic},
	{"LiteLLM", "openai/" + boundClaude, scripted.Chat},
	{"OpenRouter", "openai/anthropic/claude-sonnet-5.5", scripted.Chat},
}

// thinker thinks before every reply, and answers a prompt with one call and then with words.
func thinker(r *scripted.Request) reply {
	c, err := r.Parse()
	if err != nil || len(c.Tools) == 0 || c.Messages[len(c.Messages)-1].Role == "tool" {
		return reply{Thinking: "pondered", Text: "done " + strings.Repeat("and done ", 1000)}
	}
	return reply{Thinking: "pondered", Calls: []scripted.Call{scripted.Tool("Glob", obj{"pattern": "*.txt"})}}
}

func (w *world) lastSignatures() int {
	return bytes.Count(w.rawRequest(w.requestCount()).Body, []byte(scripted.Signature))
}

func TestNoStaleThinkingIsSentAfterAChange(t *testing.T) {
	t.Parallel()
	changes := map[string]struct {
		change func(*world)
		// flags are for the turns after the change.
		flags []string
	}{
		"AGENTS.md":     {change: func(w *world) { w.put("AGENTS.md", "Use tabs.\n") }},
		"skill":         {change: func(w *world) { w.own("skills/count/SKILL.md", "---\ndescription: Counts.\n---\nCount.") }},
		"system prompt": {change: func(*world) {}, flags: []string{"--system-prompt", "Be brief."}},
	}
	for _, route := range claudeRoutes {
		for name, c := range changes {
			t.Run(route.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				w := scriptedWorld(t, route.wire, thinker).with("LUC_MODEL=" + route.model)
				w.auto("first")
				w.luc(0, "-p", "-c", "second")
				equal(t, "signatures before the change", w.lastSignatures(), 3)

				c.change(w)
				flags := c.flags
				w.luc(0, append(flags, "-p", "-c", "third")...)
				afterChange := w.lastSignatures()
				w.kill()
				w.luc(0, append(flags, "-p", "-c", "fourth")...)
				equal(t, "signatures after a restart", w.lastSignatures(), afterChange+2)
				same(t, "refusals", w.Model.Refusals())
			})
		}
	}
}

func TestNoStaleThinkingIsSentAfterACompaction(t *testing.T) {
	t.Parallel()
	for _, route := range claudeRoutes {
		t.Run(route.name, func(t *testing.T) {
			t.Parallel()
			glob := reply{Thinking: "pondered", Calls: []scripted.Call{scripted.Tool("Glob", obj{"pattern": "*.txt"})}}
			w := scriptedWorld(t, route.wire, scripted.Sequence(
				say(strings.Repeat("words ", 2000)),
				glob, refusal(http.StatusBadRequest, "prompt is too long"), say("THE SUMMARY"), glob, say("fits now"),
			)).with("LUC_MODEL=" + route.model)
			w.auto("first")
			equal(t, "answer", w.luc(0, "-p", "-c", "second").Stdout, "fits now\n")
			equal(t, "results, of which the first outlasted the compaction", len(w.texts(6, "tool")), 2)
			equal(t, "signatures", w.lastSignatures(), 1)
			same(t, "refusals", w.Model.Refusals())
		})
	}
}

func TestASummaryIsAskedForWithoutBoundThinking(t *testing.T) {
	t.Parallel()
	w := newWorld(t, reply{Thinking: "pondered", Text: strings.Repeat("words ", 2000)}, say("two"), say("THE SUMMARY"))
	w = w.with("LUC_MODEL=" + boundClaude)
	w.auto("first")
	w.luc(0, "-p", "-c", "second")
	w.luc(0, "-p", "-c", "/compact")
	same(t, "refusals", w.Model.Refusals())
	lacks(t, string(w.rawRequest(3).Body), "cache_control")
}

func TestASessionGoesOnAfterItsReasoningIsRefused(t *testing.T) {
	t.Parallel()
	const bound = "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation."
	for _, c := range []struct{ adapter, model, message string }{
		{"messages", boundClaude, bound},
		{"messages", "claude-sonnet-4-5", "messages.1.content.0: Invalid `signature` in `thinking` block"},
		{"bedrock", boundClaude, bound},
		{"vertex", boundClaude, bound},
		{"chat", boundClaude, bound},
		{"responses", "gpt-5.6", "The encrypted content for item rs_1 could not be verified."},
	} {
		t.Run(c.adapter+"/"+c.model, func(t *testing.T) {
			t.Parallel()
			var refusing atomic.Bool
			var refused atomic.Int32
			w := scriptedWorld(t, adapters[c.adapter].wire, func(r *scripted.Request) reply {
				switch {
				case !refusing.Load():
					return thinker(r)
				case bytes.Contains(r.Body, []byte(scripted.Signature)):
					refused.Add(1)
					return refusal(http.StatusBadRequest, c.message)
				}
				return say("recovered")
			})
			w = adapters[c.adapter].reach(w).with("LUC_MODEL=" + c.model)
			w.auto("first")

			refusing.Store(true)
			equal(t, "answer", w.luc(0, "-p", "-c", "second").Stdout, "recovered\n")
			w.kill()
			equal(t, "answer after a restart", w.luc(0, "-p", "-c", "third").Stdout, "recovered\n")
			equal(t, "refused requests", refused.Load(), 1)
		})
	}
}

// TestClaudeThinksAndCachesThroughAGateway is opt-in, like TestThroughAGateway.
func TestClaudeThinksAndCachesThroughAGateway(t *testing.T) {
	program := os.Getenv("LUC_TEST_LITELLM")
	if program == "" {
		t.Skip("set LUC_TEST_LITELLM to the litellm program of: pip install 'litellm[proxy]'")
	}
	w := scriptedWorld(t, scripted.Anthropic, thinker)
	w.Model.SimulateCache()
	gateway := scripted.Server{URL: startGateway(t, program, w.Model.URL)}
	w = w.keyless().with(gateway.Env(scripted.Chat)...).with("LUC_MODEL=" + boundClaude)

	w.auto("first")
	w.luc(0, "-p", "-c", "second")
	equal(t, "signatures", w.lastSignatures(), 3)
	var cached int64
	for _, message := range w.stored("s", "message.assistant") {
		usage := message.Get("data.usage")
		equal(t, "uncached tokens", usage.Get("input_tokens").Int(), 0)
		equal(t, "tokens read", usage.Get("cache_read_input_tokens").Int(), cached)
		cached += usage.Get("cache_creation_input_tokens").Int()
	}

	w.luc(0, "-p", "-c", "--system-prompt", "Be brief.", "third")
	equal(t, "signatures after a change", w.lastSignatures(), 1)
	same(t, "refusals", w.Model.Refusals())
}
