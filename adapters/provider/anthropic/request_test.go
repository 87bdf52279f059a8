package anthropic

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

const marker = compat.ShortBreakpoint

func sent(t *testing.T, req model.Request) string {
	t.Helper()
	body, _ := sentBy(t, Provider{}, "http://test", req)
	return body
}

func withTools(req model.Request) model.Request {
	req.Tools = []api.ToolSpec{{Name: "Read"}}
	return req
}

func sentBy(t *testing.T, provider Provider, base string, req model.Request) (string, http.Header) {
	t.Helper()
	var body []byte
	var header http.Header
	provider.Endpoint = Canned(base, Events(stop), func(r *http.Request) {
		body, _ = io.ReadAll(r.Body)
		header = r.Header
	})
	if _, err := provider.Stream(t.Context(), req, Quiet{}); err != nil || !gjson.ValidBytes(body) {
		t.Fatalf("sent %s: %v", body, err)
	}
	return string(body), header
}

func wantAt(t *testing.T, body, path, want string) {
	t.Helper()
	if got := gjson.Get(body, path).Raw; got != want {
		t.Errorf("%s\n got %s\nwant %s", path, got, want)
	}
}

func TestResultsShareOneMessageAndBreakpointsMove(t *testing.T) {
	failed := Result("y", "")
	failed.Failed = true
	req := Request(User("a"), Assistant(Text("b")), User("c"), Assistant(Call("x", "Read", `{"a":1}`), Call("y", "Read", "{}")), Result("x", "d"), failed, User("e"))
	req.System = "Be brief."
	req.Tools = []api.ToolSpec{{Name: "Read", Description: "Reads.", InputSchema: []byte(`{ "type": "object" }`)}}
	wantAt(t, sent(t, req), "@this", `{"model":"m","stream":true,"max_tokens":32000,`+
		`"tools":[{"name":"Read","description":"Reads.","input_schema":{"type":"object"}}],`+
		`"system":[{"type":"text","text":"Be brief."`+marker+`}],"messages":[`+
		`{"role":"user","content":[{"type":"text","text":"a"}]},{"role":"assistant","content":[{"type":"text","text":"b"}]},`+
		`{"role":"user","content":[{"type":"text","text":"c"`+marker+`}]},`+
		`{"role":"assistant","content":[{"type":"tool_use","id":"x","name":"Read","input":{"a":1}},{"type":"tool_use","id":"y","name":"Read","input":{}}]},`+
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"x","content":"d"},`+
		`{"type":"tool_result","tool_use_id":"y","is_error":true,"content":"(no output)"},{"type":"text","text":"e"`+marker+`}]}]}`)

	req.System = " "
	wantAt(t, sent(t, req), "[system,tools.0.cache_control.type]", `["ephemeral"]`)
}

func TestThinkingGoesBackOnlySignedAndToItsModel(t *testing.T) {
	req := Request(User("a"), Assistant(Thinking("hm", `"s1"`), Opaque(`{"type":"redacted_thinking", "data":"\u003d"}`),
		Thinking("unsigned", ""), Thinking("", `"s2"`), Text("b"), Thinking("cut off", `"s3"`)), User("c"))
	wantAt(t, sent(t, req), "messages.1.content", `[{"type":"thinking","thinking":"hm","signature":"s1"},`+
		`{"type":"redacted_thinking", "data":"\u003d"},{"type":"thinking","thinking":"","signature":"s2"},{"type":"text","text":"b"}]`)
	req.Source = "test/next"
	wantAt(t, sent(t, req), "messages.1.content", `[{"type":"text","text":"b"}]`)
}

func TestThinkingLimits(t *testing.T) {
	const adaptive = `["adaptive","high",32000]`
	for _, c := range []struct {
		model       string
		max, budget int
		want        string
	}{
		{"m", 500, 0, `[500]`},
		{"m", 0, 1, `["enabled",1024,32000]`},
		{"m", 500, 2000, `["enabled",2000,2500]`},
		{"m", 3000, 2000, `["enabled",2000,3000]`},
		{"claude-opus-4-20250514", 0, 31999, `["enabled",31999,40191]`},
		{"claude-3-7-sonnet-latest", 0, 2000, `["enabled",2000,32000]`},
		{"claude-sonnet-4-6", 0, 2000, `["enabled",2000,32000]`},
		{"anthropic/claude-opus-4.7", 0, 20000, adaptive},
		{"claude-sonnet-5", 0, 20000, adaptive},
	} {
		req := Request(User("a"))
		req.Model, req.MaxTokens, req.ThinkingBudget = c.model, c.max, c.budget
		wantAt(t, sent(t, req), "[thinking.type,thinking.budget_tokens,output_config.effort,max_tokens,temperature,tool_choice]", c.want)
	}

	req := withTools(Request(User("a"), Foreign(Call("x", "Read", "{}")), Result("x", "b")))
	req.ThinkingBudget = 2000
	wantAt(t, sent(t, req), "thinking", "")
	req.Messages = append(req.Messages, Assistant(Text("c")), User("d"))
	wantAt(t, sent(t, req), "thinking.type", `"enabled"`)
}

func TestNothingEmptyIsSent(t *testing.T) {
	body := sent(t, Request(Assistant(Text("\n"), Text("a")), User("b"), Assistant(), Assistant(Text(" ")), Assistant(Thinking("hm", `"s"`)), User(" "), User("c"), Assistant(Text("d"))))
	wantAt(t, body, "messages.#.content.#.text", `[["Continue."],["a"],["b","c"],["d"],["Continue."]]`)
}

func TestImages(t *testing.T) {
	const image = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"cG5n"}}`
	const missing = `{"type":"text","text":"` + model.MissingImage + `"}`
	failed := Result("y", "", Image())
	failed.Failed = true
	body := sent(t, withTools(Request(User("", Image()), Assistant(Call("x", "Read", "{}"), Call("y", "Read", "{}")), Result("x", "a", Image(), LostImage()), failed)))
	wantAt(t, body, "messages.0.content.#.type", `["image"]`)
	wantAt(t, body, "messages.2.content.#.content", `[[{"type":"text","text":"a"},`+image+`,`+missing+`],[`+missing+`]]`)
}

func TestCallIDsFitTheAlphabet(t *testing.T) {
	ids := []string{"read:0", "read.0", "read_0", "é", strings.Repeat("a", 500)}
	req := withTools(Request(User("a"), Foreign()))
	for _, id := range ids {
		req.Messages[1].Blocks = append(req.Messages[1].Blocks, Call(id, "Read", "{}"))
		req.Messages = append(req.Messages, Result(id, "b"))
	}
	body := sent(t, req)
	calls := gjson.Get(body, "messages.1.content.#.id")
	wantAt(t, body, "messages.2.content.#.tool_use_id", calls.Raw)
	distinct := map[string]bool{}
	for _, id := range calls.Array() {
		if regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(id.Str) {
			distinct[id.Str] = true
		}
	}
	if len(distinct) != len(ids) {
		t.Errorf("got %s", calls.Raw)
	}
}

func TestNativeDataOfOtherProtocolsStaysBehind(t *testing.T) {
	for _, block := range []model.Block{
		Thinking("hm", `"reasoning_content"`), Thinking("hm", `"reasoning"`), Thinking("hm", `{"id":"rs_1"}`),
		Opaque(`[{"type":"redacted_thinking"}]`), Opaque(`{"type":"reasoning","encrypted_content":"x"}`),
	} {
		req := withTools(Request(User("a"), Assistant(block, Call("x", "Read", "{}")), Result("x", "b")))
		req.ThinkingBudget = 2000
		wantAt(t, sent(t, req), "[thinking,messages.1.content.#.type]", `[["tool_use"]]`)
	}
}

func TestWithoutToolsCallsBecomeText(t *testing.T) {
	failed := Result("y", "")
	failed.Failed = true
	req := Request(User("a"), Assistant(Thinking("hm", `"s"`), Text("b"), Call("x", "Read", `{"a":1}`), Call("y", "Read", "{}")), Result("x", "c", Image()), failed)
	for range 2 { // each encoding replaces the other in the messages
		body := sent(t, req)
		wantAt(t, body, "messages.#.content.#.type", `[["text"],["text","text","text"],["text","image","text"]]`)
		wantAt(t, body, "messages.#.content.#.text", `[["a"],["b","[Called Read with {\"a\":1}]","[Called Read with {}]"],["[Read returned]\nc","[Read failed]\n(no output)"]]`)
		wantAt(t, sent(t, withTools(req)), "messages.#.content.#.type", `[["text"],["thinking","text","tool_use","tool_use"],["tool_result","tool_result"]]`)
	}
}
