package responses

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// sent returns the body that a server would get. Nothing leaves the process.
func sent(t *testing.T, req model.Request, efforts ...api.Effort) string {
	t.Helper()
	var body []byte
	provider := &Provider{Key: "k", Efforts: efforts, Endpoint: Canned("https://test/v1", Events(completed()), func(r *http.Request) {
		if body, _ = io.ReadAll(r.Body); r.URL.Path != "/v1/responses" || r.Header.Get("Authorization") != "Bearer k" {
			t.Errorf("posted to %s with %v", r.URL, r.Header)
		}
	})}
	if _, err := provider.Stream(t.Context(), req, Quiet{}); err != nil || !gjson.ValidBytes(body) {
		t.Fatalf("sent %s: %v", body, err)
	}
	return string(body)
}

func wantAt(t *testing.T, body, path, want string) {
	t.Helper()
	if got := gjson.Get(body, path).Raw; got != want {
		t.Errorf("%s\n got %s\nwant %s", path, got, want)
	}
}

func with(block model.Block, object string) model.Block {
	block.Native = wrapNative(object)
	return block
}

func TestTheMinimumIsSent(t *testing.T) {
	req := Request(User("hi"), Assistant(Text("a"), Call("x", "Read", `{"a":1}`)), Result("x", " \n"))
	req.System, req.MaxOutput = "Be brief.", 100
	req.Tools = []api.ToolSpec{{Name: "Read", Description: "Reads.", InputSchema: []byte(`{ "type": "object" }`)}}
	wantAt(t, sent(t, req), "@this", `{"model":"m","stream":true,"store":false,"instructions":"Be brief.",`+
		`"tools":[{"type":"function","name":"Read","description":"Reads.","strict":false,"parameters":{"type":"object"}}],`+
		`"input":[{"type":"message","role":"user","content":"hi"},{"type":"message","role":"assistant","content":"a"},`+
		`{"type":"function_call","call_id":"x","name":"Read","arguments":"{\"a\":1}"},`+
		`{"type":"function_call_output","call_id":"x","output":"(no output)"}]}`)
}

func TestTheLimitIsBounded(t *testing.T) {
	for want, req := range map[string]model.Request{
		"500": {MaxTokens: 500}, "400": {MaxTokens: 400, MaxOutput: 900}, "300": {MaxTokens: 500, MaxOutput: 300}, "16": {MaxTokens: 1},
	} {
		wantAt(t, sent(t, req), "max_output_tokens", want)
	}
}

func TestOnlyReasonersAreAskedForReasoning(t *testing.T) {
	const include = `["reasoning.encrypted_content"]`
	for name, want := range map[string]string{
		"gpt-5.5": include, "openai/o3": include, "GPT-6": include, "gpt-4.1": "", "gpt-5-chat-latest": "", "olmo": "", "alias": "",
	} {
		body := sent(t, model.Request{Model: name})
		wantAt(t, body, "include", want)
		wantAt(t, body, "reasoning", "")
	}
	wantAt(t, sent(t, Request(), api.EffortLow), "include", include)

	body := sent(t, model.Request{Effort: api.EffortMax})
	wantAt(t, body, "include", include)
	wantAt(t, body, "reasoning", `{"effort":"max","summary":"auto"}`)
	wantAt(t, sent(t, model.Request{Effort: api.EffortMax}, api.EffortLow, api.EffortXHigh), "reasoning.effort", `"xhigh"`)
	wantAt(t, sent(t, model.Request{ThinkingBudget: 10000}), "reasoning.effort", `"medium"`)
}

func TestGapsAreFilled(t *testing.T) {
	body := sent(t, Request(Assistant(Text("a")), User("b"), Assistant(), Assistant(Text(" ")), User(""), User("c"), Assistant(Text("d")), Assistant(Text("e"))))
	wantAt(t, body, "input.#.content", `["Continue.","a","b","c","d","Continue.","e","Continue."]`)
}

func TestImagesStayWhereTheyAre(t *testing.T) {
	const image = `{"type":"input_image","detail":"auto","image_url":"data:image/png;base64,cG5n"}`
	body := sent(t, Request(User("a", Image(), LostImage()), Assistant(Call("x", "Read", "{}")), Result("x", " ", Image())))
	wantAt(t, body, "input.0.content", `[{"type":"input_text","text":"a"},`+image+`,{"type":"input_text","text":"`+model.MissingImage+`"}]`)
	wantAt(t, body, "input.2.output", `[`+image+`]`)
}

func TestCallIDsFitTheServer(t *testing.T) {
	long := strings.Repeat("a", 64)
	body := sent(t, Request(User("a"), Assistant(Call(long+"1", "A", "{}"), Call(long+"2", "A", "{}")), Result(long+"1", "r"), Result(long+"2", "r")))
	ids := gjson.Get(body, "input.#.call_id").Array()
	if len(ids[0].Str) > 64 || ids[0].Str == ids[1].Str || ids[0].Str != ids[2].Str || ids[1].Str != ids[3].Str {
		t.Errorf("got %v", ids)
	}
}

func TestReasoningGoesBackWithWhatItLedTo(t *testing.T) {
	const first, second = `{"id": "rs_1","type":"reasoning","encrypted_content":"\u003d","new":1}`, `{"id":"rs_2","type":"reasoning","content":[{"text":"hm"}]}`
	one, two := with(Thinking("hm", ""), first), with(Thinking("", ""), second)
	text, call := with(Text("a"), `{"id":"msg_1","phase":"commentary"}`), with(Call("x", "A", "{}"), `{"id":"fc_1"}`)
	bare, blank := with(Thinking("hm", ""), `{"id":"rs_3","type":"reasoning","encrypted_content":null}`), with(Text(""), `{"id":"msg_2"}`)

	req := Request(User("a"), Assistant(one, text, two, call), Result("x", "r"))
	wantAt(t, sent(t, req), "[input.1,input.2,input.3,input.4]", `[`+first+
		`,{"type":"message","role":"assistant","phase":"commentary","id":"msg_1","status":"completed","content":[{"type":"output_text","annotations":[],"text":"a"}]},`+
		second+`,{"type":"function_call","id":"fc_1","call_id":"x","name":"A","arguments":"{}"}]`)
	req.Source = "test/next"
	wantAt(t, sent(t, req), "[input.#,input.#.id,input.#.phase]", `[4,[],[]]`)

	for _, c := range []struct {
		want   string
		blocks []model.Block
	}{
		{`[2,[],[]]`, []model.Block{one}},
		{`[2,[],[]]`, []model.Block{one, Text(" ")}},
		{`[4,["rs_1","msg_1"],["commentary"]]`, []model.Block{one, text, blank, two}},
		{`[5,["rs_1","rs_2","fc_1"],[]]`, []model.Block{one, two, call}},
		{`[5,["rs_1","msg_2","fc_1"],[]]`, []model.Block{one, blank, call}},
		{`[4,[],["commentary"]]`, []model.Block{bare, text, call}},
		{`[3,[],[]]`, []model.Block{one, bare, call}},
		{`[5,["rs_1","msg_1"],["commentary"]]`, []model.Block{one, text, bare, call}},
	} {
		wantAt(t, sent(t, Request(User("a"), Assistant(c.blocks...), User("b"))), "[input.#,input.#.id,input.#.phase]", c.want)
	}
}

func TestWhatOtherWiresLeftIsIgnored(t *testing.T) {
	history := func(native string) model.Request {
		text, call := Text("a"), Call("x", "A", "{}")
		text.Native, call.Native = native, native
		return Request(User("a"), Assistant(Thinking("hm", native), Opaque(native), text, call), Result("x", "r"))
	}
	for _, native := range []string{
		`"c2ln"`, `{"type":"redacted_thinking","data":"x"}`, `"reasoning_content"`, `[{"type":"reasoning.encrypted","id":"rs_1"}]`,
		`{"id":"rs_1","encrypted_content":"x"}`, `["responses",{"encrypted_content":"x"`,
	} {
		wantAt(t, sent(t, history(native)), "@this", sent(t, history("")))
	}
}
