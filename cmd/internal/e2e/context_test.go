package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestInstructionFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(read("web/a.ts")), calls(read("web/b.ts")), say("one"), say("two"), say("three"))
	for path, text := range map[string]string{
		filepath.Join(w.Home, "AGENTS.md"): "GLOBAL", filepath.Join(w.Dir, "CLAUDE.md"): "ABOVE",
		"AGENTS.md": "\ufeffPROJECT\r\nsee @docs/x.md and @.env and @~/.ssh/id\r\n", "CLAUDE.md": "@AGENTS.md", "docs/x.md": "IMPORTED " + scripted.Key,
		".env": "HUNTER2", filepath.Join(w.Home, ".ssh/id"): "HUNTER2", ".claude/rules/ts.md": "---\npaths: ['**/*.ts']\n---\nTYPESCRIPT",
		"web/AGENTS.md": "NESTED", "web/a.ts": "a", "web/b.ts": "b",
	} {
		w.put(path, text)
	}
	must(t, os.Symlink(w.path(".env"), w.path("CLAUDE.local.md")))
	has(t, w.auto("go").Stderr, ".ssh/id")
	same(t, "system", regexp.MustCompile(`GLOBAL|ABOVE|PROJECT|IMPORTED|NESTED|TYPESCRIPT|HUNTER2|sk-scripted`).FindAllString(w.request(1).System, -1), "GLOBAL", "ABOVE", "PROJECT", "IMPORTED")
	w.kill()
	w.luc(0, "-p", "-c", "again")
	for _, word := range []string{"NESTED", "TYPESCRIPT"} {
		equal(t, word, strings.Count(string(w.rawRequest(2).Body), word)+strings.Count(string(w.rawRequest(4).Body), word), 2)
	}
	w.wantStablePrefix()
	has(t, w.luc(0, "context", "s").Stdout, "instructions", "docs/x.md", "web/AGENTS.md", "tool results", "Bash")

	w.put("AGENTS.md", "EDITED")
	w.luc(0, "-p", "-c", "after the edit")
	has(t, w.request(5).System, "EDITED")
}

func TestMemoryOutlastsSessions(t *testing.T) {
	t.Parallel()
	var dir atomic.Value
	var step atomic.Int32
	w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply {
		if in := func(name string) string { return filepath.Join(dir.Load().(string), name) }; step.Add(1) == 1 {
			return calls(write(in("tabs.md"), "---\ndescription: likes tabs\n---\nAlways."), write(in("old.md"), "---\ndisabled: true\n---\nGone."),
				write(in("MEMORY.md"), "- [TABS](tabs.md)\n- [STALE](old.md)\n"), write(in("../../credentials.json"), "{}"), write(in(".git/config"), "x"))
		}
		return say("ok")
	})
	dir.Store(w.json("memory", "list").Get("dir").Str)
	lacks(t, dir.Load().(string), w.Repo)
	w.luc(0, "-p", "-n", "s", "remember")
	has(t, w.request(1).System, dir.Load().(string))
	same(t, "writes", slices.Sorted(slices.Values(field(w.stored("s", "tool.finished"), "data.status"))), "denied", "denied", "ok", "ok", "ok")
	w.luc(0, "-p", "-c", "the same session")
	w.wantStablePrefix()

	w.luc(0, "-p", "a new session")
	has(t, w.request(4).System, "TABS")
	lacks(t, w.request(4).System, "STALE")
	has(t, w.luc(0, "memory", "list").Stdout, "likes tabs", "old (hidden)")
	w.with("EDITOR=sh -c 'echo EDITED >> \"$0\"'").luc(0, "memory", "edit")
	w.luc(0, "memory", "rm", "tabs")
	w.luc(2, "memory", "rm", "../../luc.db")
	equal(t, "index", w.luc(0, "memory", "show").Stdout, "- [STALE](old.md)\nEDITED\n")
	w.with("LUC_MEMORY_ENABLED=false").luc(0, "-p", "without")
	lacks(t, w.request(5).System, "EDITED", "MEMORY.md")
}

// smallModel refuses what does not fit its window, at 3.5 bytes a token. It answers
// a request without tools with a summary, and any other with the next step.
func smallModel(t *testing.T, window int, step func(n int) reply) func(*scripted.Request) reply {
	steps := 0
	return func(r *scripted.Request) reply {
		tokens := len(r.Body) * 2 / 7
		if total := tokens + int(gjson.GetBytes(r.Body, "max_tokens").Int()); total > window {
			t.Errorf("a request of %d tokens, with its reply, in a window of %d", total, window)
			return refusal(400, "prompt is too long")
		}
		answer := say("SUMMARY " + strings.Repeat("so far ", 40))
		if gjson.GetBytes(r.Body, "tools").Exists() {
			steps++
			answer = step(steps)
		}
		answer.Usage = &scripted.Usage{Input: tokens, Output: 10}
		return answer
	}
}

func TestALongTurnInASmallWindow(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire scripted.Wire) {
		t.Parallel()
		const request, steps = "Mend the parser — “exactly” as I said.", 60
		w := scriptedWorld(t, wire, smallModel(t, 8000, func(n int) reply {
			switch {
			case n == 1:
				return calls(write("made.go", "x"), read("sub/a.txt"), scripted.Tool("Bash", obj{"command": "sleep 600", "run_in_background": true}),
					scripted.Tool("TodoWrite", obj{"todos": []obj{{"content": "MY TODO", "status": "pending"}}}))
			case n >= steps-1: // and again, when it is told that its job ends
				return say("finished")
			case n%10 == 0:
				return calls(read("big.txt"), read("big.txt"), read("big.txt"), bash("cat big.txt"))
			}
			return reply{Text: strings.Repeat("Thinking aloud. ", 30), Calls: []scripted.Call{bash(fmt.Sprintf("head -c %d big.txt", 300*(n%7)))}}
		})).with("LUC_CONTEXT_WINDOW=8000")
		w.put("big.txt", strings.Repeat("a line of the big file\n", 5000))
		w.put("AGENTS.md", "HOUSE RULE\n"+strings.Repeat("and more of them\n", 2000))
		w.put("sub/AGENTS.md", "NESTED RULE")
		w.put("sub/a.txt", "a")
		has(t, w.auto(request).Stderr, "leaves out the end of "+w.path("AGENTS.md"))

		last := w.request(w.requestCount())
		has(t, last.System, "HOUSE RULE")
		has(t, strings.Join(w.texts(w.requestCount(), "user"), "\n"), "SUMMARY", request, "MY TODO", "sleep 600", "made.go", "NESTED RULE")
		if fixed := gjson.GetBytes(w.rawRequest(1).Body, "[system,tools,messages.#(role==system)]").Raw; len(fixed)*2/7 > 2000 || len(last.Tools) < 7 {
			t.Errorf("the fixed prompt has %d bytes and the tools %v", len(fixed), last.Tools)
		}
		for _, result := range w.stored("s", "tool.finished") {
			if size := len(result.Get("data.content").Str); size*2/7 > 2000 {
				t.Errorf("a result of %d bytes", size)
			}
		}
		equal(t, "replies in the log", len(w.stored("s", "message.assistant")), steps)

		// Only a compaction may break the prefix.
		var previous *scripted.Request
		n, cleared := 0, 0
		for _, e := range w.json("sessions", "show", "s").Get("events").Array() {
			switch e.Get("type").Str {
			case "usage.added":
				n++
			case "context.compacted":
				if previous = nil; !e.Get("data.summary").Exists() {
					cleared++
				}
			case "message.assistant":
				if n++; previous != nil {
					must(t, w.rawRequest(n).Extends(previous))
				}
				previous = w.rawRequest(n)
			}
		}
		if cleared == 0 || n != w.requestCount() {
			t.Errorf("%d compactions only cleared output; %d of %d requests are billed", cleared, n, w.requestCount())
		}
	})
}

func TestCompactionOnDemand(t *testing.T) {
	t.Parallel()
	hung := forever("half a summ")
	w := newWorld(t, say("OLD ANSWER"), reply{}, reply{Text: "cut", Stop: "max_tokens"}, hung, say("SUMMARY"), say("next"), say("later"), say("rewound"), say("piped"))
	w.auto("OLD REQUEST")
	before := w.json("sessions", "show", "s").Get("last_seq").String()
	has(t, w.luc(1, "sessions", "compact", "s").Stderr, "kept as it was", "empty")
	p := w.client("c").attach()
	has(t, p.fails(-32603, "session/compact", on(nil)), "cut off")
	turn := p.start("/compact")
	w.rawRequest(4)
	p.fails(-32002, "session/compact", on(nil))
	p.call("turn/cancel", on(nil))
	equal(t, "cancelled", p.wait(turn).Get("status").Str, "cancelled")
	equal(t, "compactions so far", len(w.stored("s", "context.compacted")), 0)

	equal(t, "status", p.call("session/compact", on(obj{"instructions": "DWELL ON X"})).Get("status").Str, "idle")
	has(t, w.texts(5, "user")[0], "OLD REQUEST", "OLD ANSWER", "DWELL ON X")
	equal(t, "again", w.luc(0, "-p", "-c", "/compact").Stdout, "There is nothing to compact.\n")
	w.luc(0, "-p", "-c", "go on")
	has(t, w.texts(6, "user")[0], "SUMMARY", "go on")
	lacks(t, string(w.rawRequest(6).Body), "OLD", "/compact")
	w.kill()
	w.luc(0, "-p", "-c", "after a crash")
	must(t, w.rawRequest(7).Extends(w.rawRequest(6)))
	has(t, w.luc(0, "sessions", "show", "s").Stdout, "OLD REQUEST", "OLD ANSWER", "[summarised")

	w.client("d").attach().call("session/rewind", on(obj{"to_seq": json.Number(before)}))
	w.luc(0, "-p", "-c", "from before")
	same(t, "history", w.texts(8, "assistant"), "OLD ANSWER")
	piped := w.Command("-p")
	piped.Stdin = strings.NewReader("/compact is only data here")
	equal(t, "piped", w.exits(0, rig.Start(piped)).Stdout, "piped\n")
}

func TestAnOverflowThatCompactionCannotCure(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	w := scriptedWorld(t, scripted.Chat, func(r *scripted.Request) reply {
		if broken.Load() && gjson.GetBytes(r.Body, "tools").Exists() || len(r.Body) > 100_000 {
			return reply{Status: 413}
		}
		return say("fine")
	})
	w.auto("small")
	huge := w.Command("-p", "-c")
	huge.Stdin = strings.NewReader(strings.Repeat("a huge prompt ", 100_000))
	has(t, w.exits(1, rig.Start(huge)).Stderr, "does not fit", "shorter prompt")
	equal(t, "the session goes on", w.luc(0, "-p", "-c", "something else").Stdout, "fine\n")

	broken.Store(true)
	before := w.requestCount()
	equal(t, "reason", w.result("-c", "go").Get("stop_reason").Str, "context")
	if made := w.requestCount() - before; made > 7 {
		t.Errorf("%d requests before giving up", made)
	}
	before = w.requestCount()
	w.with("LUC_COMPACTION_ENABLED=false").luc(1, "-p", "-c", "go")
	equal(t, "requests without compaction", w.requestCount()-before, 1)
}

func TestAWindowThatTheProviderNamesIsKept(t *testing.T) {
	t.Parallel()
	refused, steps := 0, 0
	w := scriptedWorld(t, scripted.Chat, func(r *scripted.Request) reply {
		switch {
		case len(r.Body)/4 > 16000:
			refused++
			return refusal(400, "This model's maximum context length is 16000 tokens.")
		case !gjson.GetBytes(r.Body, "tools").Exists():
			return say("summary")
		}
		if steps++; steps%15 == 0 {
			return say("done")
		}
		return reply{Calls: []scripted.Call{bash("yes | head -c 20000")}, Usage: &scripted.Usage{Input: len(r.Body) / 4}}
	})
	w.auto("go")
	w.kill()
	w.luc(0, "-p", "-c", "--permission-mode", "auto", "more")
	equal(t, "window", w.json("context", "s").Get("context_window").Int(), 16000)
	w.log.mu.Lock()
	defer w.log.mu.Unlock()
	equal(t, "refusals", refused, 1)
}

func TestASilentlyCutPromptIsReported(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Chat, scripted.Sequence(reply{Text: "ok", Usage: &scripted.Usage{Input: 2048, Output: 1}}))
	has(t, w.auto(strings.Repeat("word ", 8000)).Stderr, "read only 2048 tokens", "context_window")
}

func TestATextOnlyModelGetsWordsForImages(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(read("a.png")), say("seen"), say("blind"), say("seen again"))
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	w.put("a.png", picture.String())
	w.configure("models: {blind: {images: false}}\n")
	w.auto("look")
	w.luc(0, "-p", "-c", "-m", "blind", "and you?")
	w.luc(0, "-p", "-c", "back")
	equal(t, "images", fmt.Sprint(w.request(3).Messages[2].Images, w.request(4).Messages[2].Images), "0 1")
}

func TestBreakdownAddsUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, reply{Text: "ok", Usage: &scripted.Usage{Input: 1000, CacheRead: 4000}})
	w.put("AGENTS.md", strings.Repeat("rule ", 400))
	fresh := w.json("context")
	w.auto("go")
	used := w.client("c").attach().call("session/context", on(nil))
	for _, b := range []gjson.Result{fresh, used} {
		same(t, "parts", field(b.Get("parts").Array(), "kind"), "system", "tools", "instructions", "memory", "skills", "history")
		sum := int64(0)
		for _, tokens := range b.Get("parts.#.tokens").Array() {
			sum += tokens.Int()
		}
		equal(t, "sum", sum, b.Get("tokens").Int())
	}
	if tokens := used.Get("tokens").Int(); tokens < 5000 || tokens > 5100 || fresh.Get("parts.5.tokens").Int() != 0 || fresh.Get("parts.2.tokens").Int() < 500 {
		t.Errorf("fresh: %s\nused: %s", fresh.Raw, used.Raw)
	}
	equal(t, "sessions", len(w.json("sessions", "list").Array()), 1)
}
