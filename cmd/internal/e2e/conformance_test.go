package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// adapters are the ways to reach a model. Each starts what stands between luc and
// a scripted model on the given wire, and returns the shell that uses it.
var adapters = map[string]struct {
	wire  scripted.Wire
	reach func(*world) *world
}{
	"messages":  {scripted.Anthropic, func(w *world) *world { return w }},
	"chat":      {scripted.Chat, func(w *world) *world { return w }},
	"responses": {scripted.Responses, func(w *world) *world { return w }},
	"bedrock": {scripted.Anthropic, func(w *world) *world {
		cloud, err := scripted.StartBedrock(w.Model)
		must(w.t, err)
		w.t.Cleanup(cloud.Close)
		return w.keyless().with(cloud.Env()...)
	}},
	"vertex": {scripted.Anthropic, func(w *world) *world {
		cloud, err := scripted.StartVertex(w.Model, w.Dir)
		must(w.t, err)
		w.t.Cleanup(cloud.Close)
		return w.keyless().with(cloud.Env()...)
	}},
	"exec": {scripted.Chat, func(w *world) *world {
		needs(w.t, "python3")
		must(w.t, os.CopyFS(filepath.Join(w.Home, "providers"), os.DirFS("../../../examples/exec-provider/providers")))
		return w.keyless().with("UPSTREAM_URL="+w.Model.URL+"/v1", "LUC_MODEL=relay/"+scripted.Model)
	}},
}

func needs(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
}

// conforms runs one test of the suite that every adapter passes.
func conforms(t *testing.T, replies func() []reply, test func(*testing.T, *world)) {
	t.Parallel()
	for name, adapter := range adapters {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, adapter.reach(scriptedWorld(t, adapter.wire, scripted.Sequence(replies()...))))
		})
	}
}

func refusal(status int, message string) reply {
	return reply{Status: status, Body: fmt.Sprintf(`{"type":"error","error":{"message":%q}}`, message)}
}

// result runs luc -p, however that ends, and returns its JSON record.
func (w *world) result(args ...string) gjson.Result {
	w.t.Helper()
	return gjson.Parse(rig.Start(w.Command(append([]string{"-p", "--output-format", "json"}, args...)...))().Stdout)
}

func TestConformanceOfAConversation(t *testing.T) {
	const text = "é \"quoted\" \\ 🙂\nend"
	conforms(t, func() []reply {
		glob := scripted.Tool("Glob", obj{"pattern": "*.txt"})
		return []reply{
			{Thinking: "let me look", Text: "Looking.", Calls: []scripted.Call{glob, scripted.Tool("Grep", obj{"pattern": "needle"})}},
			{Calls: []scripted.Call{{ID: "call_1", Name: "Glob", Arguments: `{"pattern": "*.t`}, {Name: "made.up", Arguments: ""}}},
			{Text: text, DeltaSize: 1}, {Text: "after the restart", NoUsage: true},
		}
	}, func(t *testing.T, w *world) {
		w.put("a.txt", "needle\n")
		events := lines(w.luc(0, "-p", "-n", "s", "--output-format", "events", "go").Stdout)
		last := events[len(events)-1].Get("data")
		equal(t, "answer", last.Get("text").Str, text)
		equal(t, "usage", last.Get("usage").Raw, `{"input_tokens":300,"output_tokens":60,"cache_read_input_tokens":90,"cache_creation_input_tokens":30}`)
		streamed := map[string]string{}
		for _, e := range events {
			streamed[e.Get("data.kind").Str] += e.Get("data.text").Str
		}
		same(t, "deltas", []string{streamed["thinking"], streamed["text"]}, "let me look", "Looking."+text)
		results := w.texts(3, "tool")
		has(t, results[0]+results[1], "a.txt")
		has(t, results[2], "not a complete JSON object")
		has(t, results[3], "there is no tool")

		w.kill()
		equal(t, "estimated", w.result("-c", "again").Get("usage.estimated").Bool(), true)
		w.wantStablePrefix()
	})
}

func TestConformanceOfRetries(t *testing.T) {
	conforms(t, func() []reply {
		return []reply{refusal(429, "rate limit: too many tokens a minute"), refusal(529, "overloaded"), {Text: "half an ans", CutOff: true}, say("whole")}
	}, func(t *testing.T, w *world) {
		equal(t, "answer", w.auto("go").Stdout, "whole\n")
		same(t, "retries", field(w.stored("s", "provider.retried"), "data.attempt"), "1", "2", "3")
		same(t, "replies", field(w.stored("s", "message.assistant"), "data.text"), "whole")
		equal(t, "compactions", len(w.stored("s", "context.compacted")), 0)
	})
}

func TestConformanceOfFailures(t *testing.T) {
	conforms(t, func() []reply {
		cut := reply{Text: "cut", Stop: "max_tokens"}
		return []reply{refusal(401, "wrong key"), {}, {}, {}, {}, cut, cut, cut, cut, {Text: "no", Stop: "refusal"}, say("still sendable")}
	}, func(t *testing.T, w *world) {
		first := w.result("-n", "s", "go")
		has(t, first.Get("errors.0").Str, "wrong key")
		got := []gjson.Result{first, w.result("-c", "go"), w.result("-c", "go"), w.result("-c", "go"), w.result("-c", "go")}
		same(t, "ends", field(got, "stop_reason"), "provider", "empty_reply", "max_tokens", "refusal", "completed")
	})
}

func TestConformanceOfAnOverflow(t *testing.T) {
	conforms(t, func() []reply {
		return []reply{
			{Thinking: "hm", Calls: []scripted.Call{scripted.Tool("Glob", obj{"pattern": "*"})}}, say("first " + strings.Repeat("words ", 2000)),
			refusal(400, "prompt is too long"), say("THE SUMMARY"), say("fits now"),
		}
	}, func(t *testing.T, w *world) {
		w.auto("old request")
		equal(t, "answer", w.luc(0, "-p", "-c", "new request").Stdout, "fits now\n")
		equal(t, "tools of the summary", len(w.request(4).Tools), 0)
		has(t, w.texts(4, "user")[0], "old request", "Glob")
		has(t, strings.Join(w.texts(5, "user"), "\n"), "THE SUMMARY", "new request")
		lacks(t, string(w.rawRequest(5).Body), "old request")
	})
}

func TestConformanceOfACancel(t *testing.T) {
	conforms(t, func() []reply { return []reply{forever("so far"), say("next")} }, func(t *testing.T, w *world) {
		p := w.client("c").open("default")
		turn := p.start("go")
		p.event("message.delta")
		p.call("turn/cancel", on(nil))
		equal(t, "status", p.wait(turn).Get("status").Str, "cancelled")
		receive(t, w.rawRequest(1).Context.Done(), "the request to be dropped")
		equal(t, "answer", p.wait(p.start("again")).Get("text").Str, "next")
		same(t, "history", w.texts(2, "assistant"), "so far")
	})
}

func TestASessionMovesThroughEveryAdapter(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		if c, err := r.Parse(); err != nil || c.Messages[len(c.Messages)-1].Role == "tool" {
			return reply{Thinking: "done", Text: "ok"}
		}
		return reply{Thinking: "signed", Calls: []scripted.Call{{ID: "odd id:" + strings.Repeat("x", 60), Name: "Glob", Arguments: `{"pattern":"*"}`}}}
	})
	w.auto("start")
	for _, name := range []string{"responses", "chat", "bedrock", "responses", "vertex", "exec", "messages"} {
		adapters[name].reach(w.keyless().with(w.Model.Env(adapters[name].wire)...)).luc(0, "-p", "-c", "now through "+name)
	}
	equal(t, "results in the last request", len(w.texts(w.requestCount(), "tool")), 8)
}
