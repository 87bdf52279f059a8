package chat

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// sent returns the body that host would get. Nothing leaves the process.
func sent(t *testing.T, host, name string, req model.Request) string {
	t.Helper()
	return sentBy(t, Provider{}, host, name, req)
}

func sentBy(t *testing.T, provider Provider, host, name string, req model.Request) string {
	t.Helper()
	var body []byte
	req.Model = name
	provider.Endpoint = Canned("https://"+host, Events("[DONE]"), func(r *http.Request) { body, _ = io.ReadAll(r.Body) })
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

func TestTheMinimumIsSent(t *testing.T) {
	req := Request(User("hi"), Assistant(Call("read:0", "Read", `{"a":1}`)), Result("read:0", " \n"))
	req.System = "Be brief."
	req.Tools = []api.ToolSpec{{Name: "Read", Description: "Reads.", InputSchema: []byte(`{ "type": "object" }`)}}
	wantAt(t, sent(t, "test", "m", req), "@this", `{"model":"m","stream":true,"stream_options":{"include_usage":true},`+
		`"tools":[{"type":"function","function":{"name":"Read","description":"Reads.","parameters":{"type":"object"}}}],`+
		`"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"hi"},`+
		`{"role":"assistant","content":null,"tool_calls":[{"id":"read:0","type":"function","function":{"name":"Read","arguments":"{\"a\":1}"}}]},`+
		`{"role":"tool","tool_call_id":"read:0","content":"(no output)"}]}`)
}

func TestLimitsByServer(t *testing.T) {
	req := Request(User("hi"))
	req.MaxTokens = 9
	req.CacheKey = ""
	for _, c := range [][3]string{
		{"test", "qwen3", `"stream_options","max_tokens"`},
		{"test", "openai/gpt-oss-20b", `"stream_options","max_tokens"`},
		{"test", "olmo", `"stream_options","max_tokens"`},
		{"test", "openai/o3", `"stream_options","max_completion_tokens"`},
		{"test", "gpt-5.2", `"stream_options","max_completion_tokens"`},
		{"api.openai.com", "any", `"stream_options","max_completion_tokens"`},
		{"api.mistral.ai", "any", `"max_tokens"`},
	} {
		wantAt(t, sent(t, c[0], c[1], req), "@keys", `["model","stream",`+c[2]+`,"messages"]`)
	}
	req.ThinkingBudget = 10000
	wantAt(t, sent(t, "test", "m", req), "reasoning_effort", `"medium"`)
}

func TestTheLimitIsBounded(t *testing.T) {
	for want, req := range map[string]model.Request{
		"": {MaxOutput: 9}, "500": {MaxTokens: 500}, "400": {MaxTokens: 400, MaxOutput: 900}, "300": {MaxTokens: 500, MaxOutput: 300},
	} {
		wantAt(t, sent(t, "test", "m", req), "max_tokens", want)
		wantAt(t, sent(t, "test", "o3", req), "max_completion_tokens", want)
	}
}

func TestRolesAlternate(t *testing.T) {
	body := sent(t, "test", "m", Request(Assistant(Text("a")), User("b"), Assistant(), Assistant(Text(" ")), User(""), User("c"), Assistant(Text("d")), Assistant(Text("e"))))
	wantAt(t, body, "messages.#.role", `["user","assistant","user","assistant","user","assistant","user"]`)
	wantAt(t, body, "messages.#.content", `["Continue.","a","b\n\nc","d","Continue.","e","Continue."]`)

	steered := Request(User("a"), Assistant(Call("x", "Read", "{}")), Result("x", "b"), User("c"))
	wantAt(t, sent(t, "test", "m", steered), "messages.#.role", `["user","assistant","tool","user"]`)
	wantAt(t, sent(t, "test", "Devstral-Small", steered), "messages.#.role", `["user","assistant","tool","assistant","user"]`)
}

func TestCallIDsFitTheServer(t *testing.T) {
	for name, pattern := range map[string]string{"mistral-large": `^[a-zA-Z0-9]{9}$`, "m": `^[!-~]{1,40}$`} {
		long := strings.Repeat("a", 50)
		ids := []string{long + "1", long + "2", "é \"", "read:0", "abcDEF123"}
		req := Request(User("a"), Assistant())
		for _, id := range ids {
			req.Messages[1].Blocks = append(req.Messages[1].Blocks, Call(id, "Read", "{}"))
			req.Messages = append(req.Messages, Result(id, "b"))
		}
		body := sent(t, "test", name, req)
		calls := gjson.Get(body, "messages.1.tool_calls.#.id")
		wantAt(t, body, "messages.#.tool_call_id", calls.Raw)
		distinct := map[string]bool{}
		for _, id := range calls.Array() {
			if regexp.MustCompile(pattern).MatchString(id.Str) {
				distinct[id.Str] = true
			}
		}
		if len(distinct) != len(ids) || !distinct["abcDEF123"] {
			t.Errorf("%s got %s", name, calls.Raw)
		}
	}
}

func TestImagesFollowTheLastResult(t *testing.T) {
	const image = `{"type":"image_url","image_url":{"url":"data:image/png;base64,cG5n"}}`
	body := sent(t, "test", "m", Request(User("a", Image(), LostImage()),
		Assistant(Call("x", "Read", "{}"), Call("y", "Read", "{}")), Result("x", "", Image()), Result("y", "b\nc", Image()), User("d")))
	wantAt(t, body, "messages.#.role", `["user","assistant","tool","tool","user"]`)
	wantAt(t, body, "messages.0.content", `[{"type":"text","text":"a\n\n`+model.MissingImage+`"},`+image+`]`)
	wantAt(t, body, "messages.4.content", `[{"type":"text","text":"Images from Read call x:"},`+image+
		`,{"type":"text","text":"Images from Read call y:"},`+image+`,{"type":"text","text":"d"}]`)
}

func TestReasoningGoesBack(t *testing.T) {
	round := func(reply *model.Message) []*model.Message { return []*model.Message{reply, Result("x", "r")} }
	x := Call("x", "Read", "{}")
	req := Request(User("a"))
	for _, reply := range []*model.Message{Foreign(Thinking("theirs", reasoningContentField), x), Assistant(Thinking("ours", reasoningContentField), x), Assistant(x)} {
		req.Messages = append(req.Messages, round(reply)...)
	}
	wantAt(t, sent(t, "test", "deepseek-reasoner", req), "messages.#.reasoning_content", `["","ours",""]`)
	wantAt(t, sent(t, "api.moonshot.ai", "any", req), "messages.#.reasoning_content", `["","ours",""]`)
	wantAt(t, sent(t, "test", "alias", req), "messages.#.reasoning_content", `["ours",""]`)
	wantAt(t, sent(t, "test", "deepseek", Request(Foreign(Text("a")), User("b"), User("", Image()))), "messages.#.reasoning_content", `["",""]`)
	wantAt(t, sent(t, "api.groq.com", "kimi-k2", Request(round(Assistant(x))...)), "messages.#.reasoning_content", `[]`)
	wantAt(t, sent(t, "test", "m", Request(Assistant(Thinking("hm", reasoningField), Text("a")))), "messages.1.reasoning", `"hm"`)
	wantAt(t, sent(t, "test", "m", Request(Assistant(Thinking("inline", ""), Text("a")))), "messages.1.@keys", `["role","content"]`)
}

func TestSignaturesGoOnlyToTheirModel(t *testing.T) {
	signed := Call("x", "Read", "{}")
	signed.Native = `{"google": "\u003d"}`
	req := Request(User("a"), Assistant(Thinking("hm", reasoningField), Opaque(`[{"data": 1}]`), signed), Result("x", "r"))
	body := sent(t, "test", "m", req)
	wantAt(t, body, "messages.1.@keys", `["role","content","reasoning_details","tool_calls"]`)
	wantAt(t, body, "messages.1.reasoning_details", `[{"data": 1}]`)
	wantAt(t, body, "messages.1.tool_calls.0.extra_content", signed.Native)

	req.Source = "test/next"
	body = sent(t, "test", "next", req)
	wantAt(t, body, "messages.1.@keys", `["role","content","tool_calls"]`)
	wantAt(t, body, "messages.1.tool_calls.0.extra_content", "")
	wantAt(t, sent(t, "generativelanguage.googleapis.com", "gemini-3-pro", req), "messages.1.tool_calls.0.extra_content", placeholderSignature)
}

func TestWhatOtherWiresLeftIsIgnored(t *testing.T) {
	body := func(thinking, opaque, call string) string {
		x := Call("x", "Read", "{}")
		x.Native = call
		return sent(t, "test", "m", Request(User("a"), Assistant(Thinking("hm", thinking), Opaque(opaque), x), Result("x", "r")))
	}
	const item = `["responses",{"id":"rs_1","encrypted_content":"x"}]`
	wantAt(t, body(item, item, item), "@this", body("", "", ""))
	wantAt(t, body(`"c2ln"`, `{"type":"redacted_thinking","data":"x"}`, ""), "@this", body("", "", ""))
}
