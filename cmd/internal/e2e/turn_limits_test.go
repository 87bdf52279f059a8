package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// tenCentsARequest makes the usual input of a scripted reply cost that.
const tenCentsARequest = "models: {scripted-model: {price: {input: 1000, output: 0, cache_read: 0, cache_write: 0}}}\n"

func TestASummaryCountsTowardTheBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say(strings.Repeat("words ", 2000)), refusal(400, "prompt is too long"), say("SUMMARY"))
	w.configure(tenCentsARequest)
	w.auto("old")
	result := w.result("-c", "--max-cost", "0.05", "new")
	equal(t, "end", result.Get("[subtype,total_cost_usd]").Raw, `["error_max_budget_usd",0.1]`)
	equal(t, "requests", w.requestCount(), 3)
}

func TestARetryCountsTowardTheBudgetIfTheModelHadBegun(t *testing.T) {
	t.Parallel()
	cut := reply{Text: "half an ans", CutOff: true}
	w := newWorld(t, refusal(429, "slow down"), say("whole"), cut, say("whole"), cut)
	w.configure(tenCentsARequest)
	equal(t, "after a refusal", w.result("go").Get("total_cost_usd").Float(), 0.1)
	if result := w.result("go"); result.Get("total_cost_usd").Float() <= 0.1 || !result.Get("usage.estimated").Bool() {
		t.Errorf("after a cut stream: %s", result.Raw)
	}
	equal(t, "end", w.result("--max-cost", "0.05", "go").Get("subtype").Str, "error_max_budget_usd")
	equal(t, "requests", w.requestCount(), 5)
}

func TestQueuedInputSurvivesALimit(t *testing.T) {
	t.Parallel()
	first, release := held("working")
	first.Calls = []scripted.Call{bash("true")}
	w := newWorld(t, first, say("b"), say("c"))
	p := w.client("c").open("auto")
	turn := p.call("turn/start", on(obj{"prompt": "one", "max_turns": 1})).Get("turn_id").Str
	w.rawRequest(1)
	p.start("queued")
	p.call("turn/start", on(obj{"prompt": "steer", "when_busy": "steer"}))
	release()
	equal(t, "reason", p.wait(turn).Get("reason").Str, "max_turns")
	equal(t, "last answer", w.luc(0, "wait", "s").Stdout, "c\n")
	same(t, "prompts", w.texts(3, "user"), "one", "queued", "steer")
}

func TestTheLimitOfAReplyShrinksToWhatTheWindowLeaves(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Chat, smallModel(t, 8000, func(int) reply { return say("ok") }))
	w.configure("context_window: 8000\nmax_tokens: 8000\n")
	w.auto(strings.Repeat("word ", 2000))
	if limit := gjson.GetBytes(w.rawRequest(1).Body, "max_tokens").Int(); limit < 1000 {
		t.Errorf("max_tokens is %d", limit)
	}
}

func TestASilentProviderIsGivenUpAfterTheIdleTimeout(t *testing.T) {
	t.Parallel()
	w := newWorld(t, forever(""))
	w.configure("request: {idle_timeout: 20ms, retries: 0}")
	has(t, w.luc(1, "-p", "go").Stderr, "sent nothing for 20ms")
}
