package window

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// talker feeds a window as a session would.
type talker struct {
	*Window
	seq uint64
}

func (w *talker) take(event api.Payload) { w.seq++; w.Apply(w.seq, event) }

func (w *talker) step(arguments string, results ...string) {
	var reply model.Reply
	for i := range results {
		reply.Blocks = append(reply.Blocks, model.Block{Type: api.BlockToolCall, Call: model.Call{ID: fmt.Sprint("c", w.seq, "_", i), Name: "T", Arguments: `{"a":"` + arguments + `"}`}})
	}
	w.take(Message(reply, noneTaken))
	for i, text := range results {
		w.take(api.ToolFinished{CallID: reply.Blocks[i].Call.ID, Tool: "T", Status: api.ToolOK, Content: text})
	}
}

func noneLapsed(string) bool { return false }

func TestCompactionFitsAnyWindowAndPartsNoPair(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 1))
		b := NewBudget([]int{4000, 8000, 32000, 200_000}[seed%4], 32000, 20000)
		w := &talker{Window: New(nil)}
		w.take(api.ContextSet{System: strings.Repeat("s", b.QuarterBytes())})
		w.take(api.UserMessage{Text: "keep me", Origin: api.FromHarness, Pin: "p"})
		request := ""
		for step := range 80 {
			if step%30 == 0 {
				request = fmt.Sprint("request é ", step)
				w.take(api.UserMessage{Text: request, Origin: api.FromUser})
			}
			results := make([]string, 1+r.IntN(1+8*r.IntN(2)))
			for i := range results {
				results[i] = strings.Repeat("é", 1+r.IntN(b.QuarterBytes()/2))
			}
			w.step(strings.Repeat("a", r.IntN(2)*r.IntN(2)*r.IntN(b.QuarterBytes()/len(results)*3)), results...)
			if w.Tokens() <= b.Limit() {
				continue
			}
			event, left := w.PlanClearing(b)
			if cut, ok := w.PlanSummary(b, noneLapsed); left > b.Limit()*2/3 && ok {
				for _, part := range Transcript(cut.Old, 2*b.QuarterBytes()) {
					if len(part) > 2*b.QuarterBytes()+100 || !utf8.ValidString(part) {
						t.Fatalf("seed %d: a part of %d bytes", seed, len(part))
					}
				}
				event = cut.With(strings.Repeat("long summary ", 5000))
			}
			w.take(event)
			if w.Tokens() > b.Limit() && w.Tokens() > b.Window*4/5 {
				t.Fatalf("seed %d, step %d: %d tokens are left in a window of %d", seed, step, w.Tokens(), b.Window)
			}
			var open []string
			all, bytes := "", 0
			for _, m := range w.Request().Messages {
				if m.Role == model.ToolResult && (len(open) == 0 || open[0] != m.CallID) || m.Role != model.ToolResult && len(open) > 0 {
					t.Fatalf("seed %d, step %d: a call is parted from its result", seed, step)
				}
				switch m.Role {
				case model.ToolResult:
					open = open[1:]
				case model.User:
					all += m.Text + "\x00"
				}
				for _, block := range m.Blocks {
					open = append(open, block.Call.ID)
				}
				bytes += messageBytes(m)
			}
			if len(open) > 0 || bytes != w.historyBytes || !strings.Contains(all, request+"\x00") || !strings.Contains(all, "keep me") {
				t.Fatalf("seed %d, step %d: open %v, %d of %d bytes, user messages %.300q", seed, step, open, bytes, w.historyBytes, all)
			}
		}
	}
}

func TestAReportCountsUntilTheNextCompaction(t *testing.T) {
	w := &talker{Window: New(nil)}
	w.take(api.UserMessage{Text: strings.Repeat("x", 4000), Origin: api.FromUser})
	w.take(api.AssistantMessage{Bill: api.Bill{Usage: api.Usage{InputTokens: 1000, CacheReadTokens: 89_000}}})
	if got := w.Tokens(); got < 90_000 || got > 90_100 {
		t.Errorf("with the report: %d", got)
	}
	cut, _ := w.PlanSummary(Budget{Window: 100_000}, noneLapsed)
	if w.take(cut.With("short")); w.Tokens() > 200 {
		t.Errorf("after the compaction: %d", w.Tokens())
	}
	if _, again := w.PlanSummary(Budget{Window: 100_000}, noneLapsed); again {
		t.Error("a summary alone is compacted again")
	}
}

func TestTheFixedPromptFitsItsRoom(t *testing.T) {
	schema := json.RawMessage(`{"type":"object","properties":{"description":{"type":"string","description":"` + strings.Repeat("d", 300) + `"}}}`)
	var tools []api.ToolSpec
	for i := range 12 {
		tools = append(tools, api.ToolSpec{Name: fmt.Sprint("T", i), Description: "One. " + strings.Repeat("More. ", 50), InputSchema: schema})
	}
	sections := []Section{{Text: strings.Repeat("long ", 300), Brief: "brief"}, {Source: "/a", Text: "first rule " + strings.Repeat("é", 9000)}, {Source: "/b", Text: "small"}}
	for room := 750; room < 40_000; room += 193 {
		c, lost := Compose(sections, tools, room)
		length := 0
		for _, s := range c.Sections {
			length += s.Length
		}
		if ContextBytes(c) > room || length != len(c.System) || !utf8.ValidString(c.System) || !strings.Contains(c.System, "first rule") || !strings.HasSuffix(c.System, "small") ||
			!bytes.Contains(c.Tools[0].InputSchema, []byte(`"description":{`)) || (len(lost) > 0) != strings.Contains(c.System, "[Cut") {
			t.Fatalf("room %d: %d bytes, lost %q: %.200q", room, ContextBytes(c), lost, c.System)
		}
	}
}
