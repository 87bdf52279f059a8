package e2e

import (
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestGPTGetsItsToolsOverResponses(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{
		"known by its name":   {"-m", "gpt-5.6-sol"},
		"told by the refusal": {"-m", "gpt-5.5", "--effort", "high"},
	} {
		t.Run(name, func(t *testing.T) {
			w := scriptedWorld(t, scripted.Chat, scripted.Sequence(calls(read("a.txt")), say("done")))
			equal(t, "answer", w.luc(0, append(args, "-p", "go")...).Stdout, "done\n")
			equal(t, "wire", w.rawRequest(2).Wire, scripted.Responses)
			equal(t, "refusals", len(w.Model.Refusals()), strings.Count(name, "refusal"))
		})
	}
}

func TestGeminiCallsADeferredToolThroughToolSearch(t *testing.T) {
	t.Parallel()
	search := scripted.Tool("ToolSearch", obj{"tool": "Glob", "input": obj{"pattern": "*.txt"}})
	w := scriptedWorld(t, scripted.Chat, scripted.Sequence(calls(search), say("done")))
	w.put("found.txt", "")
	w.luc(0, "-p", "-m", "gemini-3.7-flash", "go")
	has(t, w.texts(2, "tool")[0], "found.txt")
}

func TestReasoningWithOnlyAClosingTagIsNotTheAnswer(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Chat, scripted.Sequence(reply{Text: "The user greets me.\n</think>\n\nHello.", DeltaSize: 3}))
	equal(t, "answer", w.auto("hi").Stdout, "Hello.\n")
	same(t, "thinking", field(w.stored("s", "message.assistant"), "data.thinking"), "The user greets me.")
}
