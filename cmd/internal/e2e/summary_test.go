package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestAHistoryTooLargeForOneRequestIsSummarisedInParts(t *testing.T) {
	t.Parallel()
	answer := smallModel(t, 8000, nil)
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		if gjson.GetBytes(r.Body, "tools").Exists() {
			return say(strings.Repeat("words ", 1000))
		}
		return answer(r)
	})
	const prompts = 8
	p := w.client("c").open("default")
	for i := range prompts {
		p.wait(p.start(fmt.Sprint("PROMPT ", i)))
	}
	w.configure("context_window: 8000\nthinking_budget: 1024\n")
	p.call("session/compact", on(nil))
	read := w.texts(prompts+1, "user")[0]
	for n := prompts + 2; n <= w.requestCount(); n++ {
		has(t, w.texts(n, "user")[0], "SUMMARY so far")
		read += w.texts(n, "user")[0]
	}
	equal(t, "thinking, for which a summary has no room", gjson.GetBytes(w.rawRequest(prompts+1).Body, "thinking").Raw, "")
	for i := range prompts {
		has(t, read, fmt.Sprint("PROMPT ", i))
	}
	equal(t, "compactions", len(w.stored("s", "context.compacted")), 1)
}

func TestTheModeAndQueuedInputOutlastAFailedAndAWholeSummary(t *testing.T) {
	t.Parallel()
	summary, release := held("SUMMARY")
	w := newWorld(t, say("OLD ANSWER"), refusal(400, "no"), summary, say("next"))
	p := w.client("c").open("plan")
	p.wait(p.start("OLD REQUEST"))
	has(t, p.fails(-32603, "session/compact", on(nil)), "kept as it was")
	p.start("/compact")
	has(t, w.texts(3, "user")[0], "OLD REQUEST", "OLD ANSWER")
	queued := p.start("QUEUED")
	release()
	equal(t, "answer", p.wait(queued).Get("text").Str, "next")
	has(t, said(w.request(4)), "SUMMARY", "Plan mode is on", "QUEUED")
	lacks(t, said(w.request(4)), "OLD")
}
