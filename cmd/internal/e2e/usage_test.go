package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestTheTraceExplainsACacheMiss(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply { return say("ok") }).with("ANTHROPIC_MODEL=claude-sonnet-5-6")
	w.Model.SimulateCache()
	w.luc(0, "-p", "-n", "s", strings.Repeat("a long prompt ", 2000))
	w.luc(0, "-p", "-c", "again")
	lacks(t, w.luc(0, "trace", "s").Stdout, "cache miss")
	w.put("AGENTS.md", "Be brief.")
	w.luc(0, "-p", "-c", "once more")
	has(t, w.luc(0, "trace", "s").Stdout, "cache miss of ", " more: the system prompt changed (", "AGENTS.md")

	total := w.json("usage").Get("total")
	equal(t, "misses", total.Get("cache_misses").Int(), 1)
	equal(t, "what they cost", total.Get("cache_miss_cost_usd").Float(), w.stored("s", "message.assistant")[2].Get("data.cache_miss.cost_usd").Float())
	if rate := total.Get("cache_hit_rate").Float(); rate < 0.3 || rate > 0.6 {
		t.Errorf("one request in three was read from the cache, yet the rate is %v", rate)
	}
}

func TestUsageCountsEachRequestOnce(t *testing.T) {
	t.Parallel()
	bill := func(r reply) reply {
		r.Usage = &scripted.Usage{Input: 1000, Output: 100, CacheRead: 3000}
		return r
	}
	w := newWorld(t, bill(calls(scripted.Tool("Agent", obj{"prompt": "look"}))), bill(say("report")), bill(say("done")), bill(say("forked")))
	w.configure("models: {priced: {price: {input: 1, output: 10, cache_read: 0.1}}}")
	w.luc(0, "-p", "-n", "s", "-m", "priced", "go")
	w.luc(0, "sessions", "fork", "s", "-n", "copy")
	w.luc(0, "sessions", "rewind", "s", "1")
	w.luc(0, "-p", "-r", "copy", "-m", "unknown", "go on")

	const columns = "[requests,usage.input_tokens,cache_hit_rate,cost_usd,unpriced_requests]"
	rows := func(args ...string) []string {
		return field(w.json(append([]string{"usage"}, args...)...).Get("rows").Array(), columns)
	}
	same(t, "by session", rows("--by", "session"), "[3,3000,0.75,0.0069]", "[1,1000,0.75,0,1]")
	same(t, "by model", rows("--by", "model"), "[3,3000,0.75,0.0069]", "[1,1000,0.75,0,1]")
	same(t, "by project", rows("--by", "project", "--since", "2d"), "[4,4000,0.75,0.0069,1]")
	same(t, "from next year", rows("--since", time.Now().AddDate(1, 0, 0).Format(time.DateOnly)))
	has(t, w.luc(0, "usage").Stdout, "DAY", "75%", "$0.0069+", "price is not known: 1")
	has(t, w.luc(2, "usage", "--by", "week").Stderr, "day, project, model, session")
	has(t, w.luc(2, "usage", "--since", "May").Stderr, "such as 7d")
}
