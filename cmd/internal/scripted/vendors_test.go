package scripted

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/anthropic"
	"github.com/luc-harness/luc/adapters/provider/chat"
	"github.com/luc-harness/luc/adapters/provider/responses"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// route is a way to a model. The host is only a name: every connection goes to the scripted server.
type route struct {
	wire        Wire
	host, model string
}

// claudeRoutes are the ways to a Claude that binds its thinking and caches by breakpoints.
var claudeRoutes = []route{
	{Anthropic, "vendor.test", "claude-sonnet-5-5"},
	{Chat, "openrouter.ai", "anthropic/claude-sonnet-5.5"},
	{Chat, "gateway.test", "claude-sonnet-5-5"},
}

// dialogue is a conversation with a scripted model through a provider.
type dialogue struct {
	t        *testing.T
	server   *Server
	provider model.Provider
	req      model.Request
	replies  chan Reply
	received chan *Request
	// sent is the last request that the script saw.
	sent *Request
}

func newDialogue(t *testing.T, r route) *dialogue {
	d := &dialogue{t: t, replies: make(chan Reply, 1), received: make(chan *Request, 1)}
	d.server = start(t, func(r *Request) Reply {
		d.received <- r
		return <-d.replies
	})
	transport := &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(d.server.URL, "http://"))
	}}
	t.Cleanup(transport.CloseIdleConnections)
	var overMessages anthropic.Provider
	overMessages.Endpoint.Base = &url.URL{Scheme: "http", Host: r.host, Path: "/"}
	overMessages.Endpoint.Transport = transport
	d.provider = map[Wire]model.Provider{
		Anthropic: &overMessages,
		Chat:      &chat.Provider{Endpoint: overMessages.Endpoint},
		Responses: &responses.Provider{Endpoint: overMessages.Endpoint},
	}[r.wire]
	d.req = model.Request{
		Model: r.model, Source: "own", System: "Be brief.", CacheKey: "session",
		Tools:    []api.ToolSpec{{Name: "Read"}},
		Messages: []*model.Message{{Role: model.User, Text: "hi"}},
	}
	return d
}

// try has the model give a reply, and adds that to the history with a result for each call.
func (d *dialogue) try(script Reply) (model.Reply, error) {
	d.t.Helper()
	d.replies <- script
	reply, err := d.provider.Stream(d.t.Context(), d.req, quiet{})
	select {
	case d.sent = <-d.received:
		if _, err := d.sent.Parse(); err != nil {
			d.t.Fatalf("%v\n%s", err, d.sent.Body)
		}
	case <-d.replies: // The request was refused before the script saw it.
	}
	if err != nil {
		return reply, err
	}
	d.req.Messages = append(d.req.Messages, &model.Message{Role: model.Assistant, Source: "own", Blocks: reply.Blocks})
	for _, block := range reply.Blocks {
		if block.Type == api.BlockToolCall {
			d.req.Messages = append(d.req.Messages, &model.Message{Role: model.ToolResult, CallID: block.Call.ID, Text: "a result"})
		}
	}
	return reply, nil
}

func (d *dialogue) step(script Reply) model.Reply {
	d.t.Helper()
	reply, err := d.try(script)
	if err != nil {
		d.t.Fatal(err)
	}
	return reply
}

func (d *dialogue) markStale() {
	for _, m := range d.req.Messages {
		m.Stale = m.Role == model.Assistant
	}
}

func (d *dialogue) wantSignatures(want int) {
	d.t.Helper()
	if got := strings.Count(string(d.sent.Body), Signature); got != want {
		d.t.Errorf("%d signatures, want %d: %s", got, want, d.sent.Body)
	}
}

func onRoutes(t *testing.T, routes []route, test func(*testing.T, *dialogue)) {
	for _, r := range routes {
		t.Run(fmt.Sprint(r), func(t *testing.T) { test(t, newDialogue(t, r)) })
	}
}

func thinkAndRead(calls int) Reply {
	return Reply{Thinking: "pondered", Calls: slices.Repeat([]Call{Tool("Read", nil)}, calls)}
}

func TestBoundThinkingGoesBackUntilItIsStale(t *testing.T) {
	routes := append(slices.Clone(claudeRoutes), route{Responses, "gateway.test", "claude-opus-5-6"})
	changes := map[string]func(*model.Request){
		"system":  func(r *model.Request) { r.System = "Be thorough." },
		"tools":   func(r *model.Request) { r.Tools = append(r.Tools, api.ToolSpec{Name: "Grep"}) },
		"message": func(r *model.Request) { r.Messages[0] = &model.Message{Role: model.User, Text: "a summary"} },
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			onRoutes(t, routes, func(t *testing.T, d *dialogue) {
				for n := range 3 {
					d.step(thinkAndRead(1))
					d.wantSignatures(n)
				}
				change(&d.req)
				_, err := d.try(thinkAndRead(1))
				if failure, ok := errors.AsType[*model.Error](err); !ok || failure.Kind != model.StaleThinking {
					t.Fatalf("got %#v", err)
				}
				d.markStale()
				for n := range 3 {
					d.step(thinkAndRead(1))
					d.wantSignatures(n)
				}
			})
		})
	}
}

func TestThinkingBetweenOtherThinkingMayNotBeLeftOut(t *testing.T) {
	d := newDialogue(t, claudeRoutes[0])
	for range 3 {
		d.step(thinkAndRead(1))
	}
	d.req.Messages[3].Stale = true
	if _, err := d.try(Reply{}); err == nil {
		t.Error("a gap was accepted")
	}
	d.req.Messages[1].Stale = true
	d.step(Reply{})
}

func TestReasoningThatIsNotBoundOutlastsAChange(t *testing.T) {
	onRoutes(t, []route{
		{Anthropic, "vendor.test", "claude-sonnet-4-5"},
		{Anthropic, "vendor.test", "kimi-for-coding"},
		{Chat, "gateway.test", "claude-sonnet-5"},
		{Chat, "vendor.test", "deepseek-v4-pro"},
		{Responses, "vendor.test", "gpt-5.6"},
	}, func(t *testing.T, d *dialogue) {
		d.step(thinkAndRead(1))
		d.markStale()
		d.step(Reply{})
		if !strings.Contains(string(d.sent.Body), "pondered") {
			t.Errorf("the reasoning is gone: %s", d.sent.Body)
		}
	})
}

func TestABudgetIsNotAskedForInARunThatLostItsThinking(t *testing.T) {
	d := newDialogue(t, route{Anthropic, "gateway.test", "an-alias"})
	d.req.ThinkingBudget = 2000
	d.step(thinkAndRead(1))
	d.markStale()
	d.step(Reply{Text: "done"})
	d.wantSignatures(0)
	inRun := d.sent.field("thinking").Exists()
	d.step(Reply{})
	if afterRun := d.sent.field("thinking").Exists(); inRun || !afterRun {
		t.Errorf("thinking in the run: %v; after it: %v", inRun, afterRun)
	}
}

func TestEachStepReadsAllOfTheLastFromTheCache(t *testing.T) {
	routes := append(slices.Clone(claudeRoutes),
		route{Chat, "openrouter.ai", "qwen/qwen3-coder-plus"},
		route{Chat, "api.mistral.ai", "mistral-medium-3-5"},
		route{Chat, "x.openai.azure.com", "a-deployment"},
		route{Responses, "gateway.test", "gpt-5.6"},
	)
	onRoutes(t, routes, func(t *testing.T, d *dialogue) {
		cache := d.server.SimulateCache()
		var cached int64
		for _, calls := range []int{1, 2 * lookback, 1, 0} {
			usage := d.step(thinkAndRead(calls)).Usage
			if usage.CacheReadTokens != cached || usage.InputTokens != 0 || usage.CacheWriteTokens == 0 || usage.LongWriteTokens != 0 {
				t.Fatalf("got %+v after %d tokens: %s", usage, cached, d.sent.Body)
			}
			cached = usage.PromptTokens()
			cache.Advance(4 * time.Minute)
		}
		cache.Advance(time.Hour)
		if usage := d.step(Reply{}).Usage; usage.CacheReadTokens != 0 {
			t.Errorf("after an hour: %+v", usage)
		}
		d.req.CacheKey = ""
		if usage := d.step(Reply{}).Usage; usage.InputTokens != usage.PromptTokens() {
			t.Errorf("without a key: %+v", usage)
		}
	})
}

func TestTheLongCacheOutlastsAPause(t *testing.T) {
	onRoutes(t, claudeRoutes, func(t *testing.T, d *dialogue) {
		cache := d.server.SimulateCache()
		d.req.LongCache = true
		first := d.step(thinkAndRead(1)).Usage
		cache.Advance(50 * time.Minute)
		second := d.step(Reply{}).Usage
		if first.LongWriteTokens != first.PromptTokens() || second.CacheReadTokens != first.PromptTokens() {
			t.Errorf("got %+v, then %+v", first, second)
		}
	})
}

func TestTheKeyGoesWhereTheVendorTakesIt(t *testing.T) {
	for r, want := range map[route]string{
		{Chat, "openrouter.ai", "m"}:                          "||session",
		{Chat, "api.x.ai", "grok-4.5"}:                        "session||",
		{Responses, "api.x.ai", "grok-4.5"}:                   "|session|",
		{Chat, "api.fireworks.ai", "m"}:                       "|session|",
		{Chat, "api.groq.com", "openai/gpt-oss-120b"}:         "||",
		{Chat, "generativelanguage.googleapis.com", "gemini"}: "||",
		{Chat, "local.test", "qwen3"}:                         "||",
		{Responses, "local.test", "qwen3"}:                    "||",
	} {
		d := newDialogue(t, r)
		d.step(Reply{})
		got := d.sent.Header.Get("X-Grok-Conv-Id") + "|" + d.sent.field("prompt_cache_key").Str + "|" + d.sent.field("session_id").Str
		if got != want {
			t.Errorf("%v: got %s", r, got)
		}
	}
}

func TestGPTPaysForNoWriteWithoutAKey(t *testing.T) {
	for name, want := range map[string]string{"gpt-5.5": "", "gpt-5.6-sol": "explicit", "gpt-6": "explicit"} {
		d := newDialogue(t, route{Responses, "vendor.test", name})
		d.req.CacheKey = ""
		d.step(Reply{})
		if got := d.sent.field("prompt_cache_options.mode").Str; got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestClaudeShowsItsThinkingAndHasRoomForIt(t *testing.T) {
	for effort, want := range map[api.Effort]int64{"": 32000, api.EffortHigh: 32000, api.EffortXHigh: 64000, api.EffortMax: 64000} {
		d := newDialogue(t, claudeRoutes[0])
		d.req.Effort = effort
		thinking := d.step(thinkAndRead(1)).Blocks[0].Text
		if limit := d.sent.field("max_tokens").Int(); thinking != "pondered" || limit != want {
			t.Errorf("effort %q: thinking %q, limit %d", effort, thinking, limit)
		}
	}
}

func TestARefusalKeepsItsExplanation(t *testing.T) {
	routes := []route{{Anthropic, "vendor.test", Model}, {Chat, "vendor.test", Model}, {Responses, "vendor.test", Model}}
	onRoutes(t, routes, func(t *testing.T, d *dialogue) {
		reply := d.step(Reply{Text: "Well. ", Stop: "refusal", Explanation: "It is against the policy."})
		if reply.Stop != model.StopRefusal || reply.Explanation != "It is against the policy." {
			t.Errorf("got %+v", reply)
		}
	})
}

func TestEveryEffortIsOneThatTheModelTakes(t *testing.T) {
	for name, highest := range map[string]string{"mistral-medium-3-5": "high", "kimi-k3": "max"} {
		d := newDialogue(t, route{Chat, "vendor.test", name})
		for _, effort := range api.Effort("").Values() {
			d.req.Effort = api.Effort(effort)
			d.step(Reply{})
		}
		if got := d.sent.field("reasoning_effort").Str; got != highest {
			t.Errorf("%s: max became %q", name, got)
		}
	}
}

func TestGroqPassesOnACallOfADeferredTool(t *testing.T) {
	d := newDialogue(t, route{Chat, "api.groq.com", "openai/gpt-oss-120b"})
	if got := d.step(Reply{Calls: []Call{Tool("WebFetch", nil)}}).Blocks[0].Call.Name; got != "WebFetch" {
		t.Errorf("got %q", got)
	}
}

func TestGeminiCanFillTheInputOfToolSearch(t *testing.T) {
	const schema = `{"type":"object","properties":{"tool":{"type":"string"},"input":{"type":"object"}}}`
	d := newDialogue(t, route{Chat, "generativelanguage.googleapis.com", "gemini-3.7-flash"})
	d.req.Tools = []api.ToolSpec{{Name: "ToolSearch", InputSchema: []byte(schema)}}
	call := d.step(Reply{Calls: []Call{{Name: "ToolSearch", Arguments: `{"tool":"WebFetch","input":{"url":"u"}}`}}}).Blocks[0].Call
	if got := gjson.Get(call.Arguments, "input").Str; got != `{"url":"u"}` {
		t.Errorf("got %s", call.Arguments)
	}
}
