package scripted

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/provider/anthropic"
	"github.com/luc-harness/luc/adapters/provider/chat"
	"github.com/luc-harness/luc/adapters/provider/responses"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// The scripted model and the providers share no code, so each checks the other.

type quiet struct{}

func (quiet) Sent()                       {}
func (quiet) Arguments(string)            {}
func (quiet) Delta(api.DeltaKind, string) {}

func connect(t *testing.T, wire Wire, script func(*Request) Reply) model.Provider {
	t.Helper()
	base, err := url.Parse(start(t, script).URL)
	if err != nil {
		t.Fatal(err)
	}
	var overMessages anthropic.Provider
	overMessages.Endpoint.Base = base
	return map[Wire]model.Provider{
		Anthropic: &overMessages,
		Chat:      &chat.Provider{Endpoint: overMessages.Endpoint},
		Responses: &responses.Provider{Endpoint: overMessages.Endpoint},
	}[wire]
}

func TestProvidersReadTheReplies(t *testing.T) {
	for _, wire := range []Wire{Anthropic, Chat, Responses} {
		p := connect(t, wire, Sequence(
			Reply{Thinking: "hm", Text: "é\n\"🙂", DeltaSize: 1, Calls: []Call{Tool("A", map[string]string{"a": "é"}), Tool("B", nil)}},
			Reply{Stop: "max_tokens", NoUsage: true}, Reply{Stop: "refusal", NoUsage: true}, Reply{Stop: "odd", NoUsage: true},
			Reply{Usage: &Usage{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4}},
			Reply{Text: "a", CutOff: true},
		))
		for _, want := range []string{
			fmt.Sprint("hm é\n\"🙂 ", `{call_1 A {"a":"é"}} {call_2 B {}} tool_use `, api.Usage{
				InputTokens: InputTokens, OutputTokens: OutputTokens, CacheReadTokens: CacheReadTokens, CacheWriteTokens: CacheWriteTokens,
			}),
			"max_tokens {0 0", "refusal {0 0", "odd {0 0", "end_turn {1 2 3 4", "ended before", "past the end of the script",
		} {
			reply, err := p.Stream(t.Context(), model.Request{}, quiet{})
			got := ""
			for _, block := range reply.Blocks {
				if got += block.Text; block.Type == api.BlockToolCall {
					got += fmt.Sprint(block.Call)
				}
				got += " "
			}
			if got += fmt.Sprintln(reply.Stop, reply.Usage, err); !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", wire, got, want)
			}
		}
	}
}

// randomStep returns a user message, or a reply with the results of its calls.
func randomStep(r *rand.Rand, step int) []*model.Message {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	text := func() string { return pick("", " \n", "a", "\"é\\\x00\xff\n", "b"+marker) }
	images := func() []model.Image {
		data := pick("", "png")
		return slices.Repeat([]model.Image{{MediaType: "image/png", Load: func() ([]byte, error) { return []byte(data), nil }}}, r.IntN(6)/3*2)
	}
	if r.IntN(2) == 0 {
		return []*model.Message{{Role: model.User, Text: text(), Images: images()}}
	}
	reply := &model.Message{Role: model.Assistant, Source: pick("own", "other")}
	messages := []*model.Message{reply}
	overResponses := r.IntN(2) == 0
	for i := range r.IntN(5) {
		block := model.Block{Type: api.BlockType(pick("text", "thinking", "tool_call"))}
		if block.Type == api.BlockToolCall {
			block.Call = model.Call{ID: fmt.Sprint(pick("a", "read:", strings.Repeat("é", 40)), step, "_", i), Name: "Read", Arguments: "{}"}
			messages = append(messages, &model.Message{Role: model.ToolResult, CallID: block.Call.ID, Text: text(), Images: images(), Failed: r.IntN(3) == 0})
		} else {
			block.Text, block.Native = text(), pick("", `"reasoning_content"`)
		}
		if overResponses { // where every item has an id
			block.Native = fmt.Sprintf(`["responses",{"id":"i%d_%d","type":"reasoning","summary":[],"encrypted_content":%q}]`, step, i, pick("", "e", "e"))
		}
		reply.Blocks = append(reply.Blocks, block)
	}
	return messages
}

func TestAnyHistoryIsValidAndExtendsTheLast(t *testing.T) {
	for _, c := range []struct {
		wire  Wire
		model string
	}{{Anthropic, "m"}, {Chat, "m"}, {Chat, "mistral"}, {Chat, "claude-sonnet-5"}, {Responses, "m"}} {
		requests := make(chan *Request, 1)
		p := connect(t, c.wire, func(r *Request) Reply {
			requests <- r
			return Reply{}
		})
		for seed := range uint64(40) {
			r := rand.New(rand.NewPCG(seed, 0))
			req := model.Request{Model: c.model, Source: "own", System: "s", CacheKey: "k", LongCache: seed%2 == 0, ThinkingBudget: 1}
			req.Tools = []api.ToolSpec{{Name: "Read"}}
			var previous *Request
			for step := range 10 {
				req.Messages = append(req.Messages, randomStep(r, step)...)
				if _, err := p.Stream(t.Context(), req, quiet{}); err != nil {
					t.Fatal(err)
				}
				sent := <-requests
				conversation, err := sent.Parse()
				if err == nil && previous != nil {
					err = sent.Extends(previous)
				}
				if err != nil {
					t.Fatalf("%v, seed %d: %v\n%s", c, seed, err, sent.Body)
				}
				// A turn that an adapter supplied gives way to the user's own.
				if previous = sent; conversation.Messages[len(conversation.Messages)-1].Text == "Continue." {
					previous = nil
				}
			}
		}
	}
}

func TestAModelCanChangeItsWire(t *testing.T) {
	wires := []Wire{Anthropic, Chat, Responses}
	for _, first := range wires {
		p := connect(t, first, Sequence(Reply{Thinking: "pondered", Text: "a", Calls: []Call{Tool("A", nil)}}))
		req := model.Request{Model: "m", Source: "own", ThinkingBudget: 2000, Messages: []*model.Message{{Role: model.User, Text: "hi"}}}
		req.Tools = []api.ToolSpec{{Name: "A"}}
		reply, err := p.Stream(t.Context(), req, quiet{})
		if err != nil {
			t.Fatal(err)
		}
		req.Messages = append(req.Messages, &model.Message{Role: model.Assistant, Source: "own", Blocks: reply.Blocks},
			&model.Message{Role: model.ToolResult, CallID: "call_1", Text: "r"})
		for _, second := range wires {
			requests := make(chan *Request, 1)
			p := connect(t, second, func(r *Request) Reply {
				requests <- r
				return Reply{}
			})
			if _, err := p.Stream(t.Context(), req, quiet{}); err != nil {
				t.Fatal(err)
			}
			sent := <-requests
			if _, err := sent.Parse(); err != nil || strings.Contains(string(sent.Body), "pondered") != (first == second) {
				t.Errorf("%s, then %s: %v\n%s", first, second, err, sent.Body)
			}
		}
	}
}
