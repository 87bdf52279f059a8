package chat

import (
	"slices"
	"testing"

	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/engine/model"
)

// streamContent returns the blocks of a reply whose content comes a byte at a time, and what was shown of it as text.
func streamContent(t *testing.T, req model.Request, text, stop string) (blocks []model.Block, shown string) {
	t.Helper()
	var events []string
	for _, piece := range text {
		events = append(events, content(string(piece)))
	}
	provider := Provider{Endpoint: Canned("https://test", Events(append(events, finish(stop), "[DONE]")...), nil)}
	progress := &Progress{T: t}
	reply, err := provider.Stream(t.Context(), req, progress)
	if err != nil {
		t.Fatal(err)
	}
	return reply.Blocks, progress.Text.String()
}

func TestALoneClosingTagEndsThinking(t *testing.T) {
	for text, want := range map[string][]model.Block{
		"hm\n</think>\n\na":          {Thinking("hm", openedInPrompt), Text("a")},
		"hm.</think>a </think>":      {Thinking("hm.", openedInPrompt), Text("a </think>")},
		"hm </think>":                {Thinking("hm", openedInPrompt)},
		"</think>\na":                {Text("a")},
		"the `</think>` tag":         nil,
		"it ends in </think> always": nil,
		`cut at "</think>" first`:    nil,
		"```\n</think>\n```":         nil,
	} {
		if want == nil {
			want = []model.Block{Text(text)}
		}
		if got, _ := streamContent(t, Request(User("hi")), text, "stop"); !slices.Equal(got, want) {
			t.Errorf("%q: got %+v", text, got)
		}
	}

	req := Request(User("hi"))
	req.Model = "claude-sonnet-5"
	if got, _ := streamContent(t, req, "a\n</think>\nb", "stop"); len(got) != 1 {
		t.Errorf("Claude writes no tags, yet got %+v", got)
	}
}

func TestTheNextReplyIsThinkingFromItsStart(t *testing.T) {
	req := Request(User("hi"), Assistant(Thinking("hm", openedInPrompt), Text("a")), User("more"))
	for _, c := range []struct {
		text, stop, shown string
		want              []model.Block
	}{
		{"so</think>\nb", "stop", "b", []model.Block{Thinking("so", openedInPrompt), Text("b")}},
		{"<think>so</think>b", "stop", "b", []model.Block{Thinking("so", ""), Text("b")}},
		{"only b <", "stop", "only b <", []model.Block{Text("only b <")}},
		{"so, and", "length", "", []model.Block{Thinking("so, and", openedInPrompt)}},
	} {
		if got, shown := streamContent(t, req, c.text, c.stop); !slices.Equal(got, c.want) || shown != c.shown {
			t.Errorf("%q: got %+v, and showed %q", c.text, got, shown)
		}
	}
}
