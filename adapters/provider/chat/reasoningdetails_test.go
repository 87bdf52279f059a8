package chat

import (
	"testing"

	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
)

func TestThinkingBlocksAreJoinedUpToEachSignature(t *testing.T) {
	piece := func(text, signature string) string {
		return delta(`"thinking_blocks":[{"type":"thinking","thinking":"` + text + `","signature":"` + signature + `"}]`)
	}
	const blocks = `[{"type":"thinking","thinking":"hm","signature":"s"},{"type":"thinking","thinking":"so","signature":"t"}]`
	events := []string{piece("h", ""), piece("m", ""), piece("", "s"), piece("so", ""), piece("so", "t"), piece("cut off", ""), content("a")}
	reply := wantBlocks(t, events, Opaque(thinkingBlocksStart+blocks+`}`), Text("a"))
	wantAt(t, sent(t, "test", "m", Request(User("hi"), Assistant(reply.Blocks...))), "messages.1.thinking_blocks", blocks)
}

func TestAnAliasLosesOnlyClaudesStaleReasoning(t *testing.T) {
	for native, want := range map[string]string{
		`[{"format":"anthropic-claude-v1"}]`:         `["role","content"]`,
		thinkingBlocksStart + `[{"signature":"s"}]}`: `["role","content"]`,
		`[{"format":"google-gemini-v1"}]`:            `["role","content","reasoning_details"]`,
	} {
		stale := Assistant(Thinking("hm", reasoningField), Opaque(native), Text("a"))
		stale.Stale = true
		wantAt(t, sent(t, "test", "an-alias", Request(User("hi"), stale)), "messages.1.@keys", want)
	}
}
