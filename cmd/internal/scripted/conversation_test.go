package scripted

import (
	"fmt"
	"strings"
	"testing"
)

const (
	marker = `,"cache_control":{"type":"ephemeral"}`
	hello  = `{"role":"user","content":"hi"}`
)

func request(wire Wire, messages ...string) *Request {
	return &Request{Wire: wire, Body: []byte(`{"model":"m","max_tokens":9,"messages":[` + strings.Join(messages, ",") + `]}`)}
}

func turn(role string, blocks ...string) string {
	return `{"role":"` + role + `","content":[` + strings.Join(blocks, ",") + `]}`
}

func TestParseRefusesWhatVendorsRefuse(t *testing.T) {
	use := func(id, input string) string {
		return `{"type":"tool_use","id":"` + id + `","name":"A","input":` + input + `}`
	}
	result := func(id string) string { return `{"type":"tool_result","tool_use_id":"` + id + `","content":"r"}` }
	calls := func(id, arguments string) string {
		return `{"role":"assistant","tool_calls":[{"id":"` + id + `","function":{"name":"A","arguments":"` + arguments + `"}}]}`
	}
	const tool, cached = `{"role":"tool","tool_call_id":"x","content":"r"}`, `{"type":"text","text":"a"` + marker + `}`
	x, y := use("x", "{}"), use("y", "{}")
	for _, c := range []struct {
		want string
		req  *Request
	}{
		{"<nil>", request(Anthropic, hello, turn("assistant", x, y), turn("user", result("x"), result("y"), cached))},
		{"no result", request(Anthropic, hello, turn("assistant", x), hello)},
		{"no open call", request(Anthropic, hello, turn("assistant", x), turn("user", result("x"), result("x")))},
		{"the one message", request(Anthropic, hello, turn("assistant", x, y), turn("user", result("x")), turn("user", result("y")))},
		{"not allowed here", request(Anthropic, hello, turn("assistant", x), turn("user", cached, result("x")))},
		{"twice", request(Anthropic, hello, turn("assistant", x, x))},
		{"does not match", request(Anthropic, hello, turn("assistant", use("a:b", "{}")))},
		{"not a JSON object", request(Anthropic, hello, turn("assistant", use("x", "[]")))},
		{"unsigned", request(Anthropic, hello, turn("assistant", `{"type":"thinking","thinking":"a"}`))},
		{"empty text", request(Anthropic, turn("user", `{"type":"text","text":" "}`))},
		{"empty message", request(Anthropic, turn("user"))},
		{"5 cache", request(Anthropic, turn("user", cached, cached, cached, cached, cached))},
		{"<nil>", request(Chat, hello, calls("x", "{}"), tool)},
		{"no result", request(Chat, hello, calls("x", "{}"))},
		{"no open call", request(Chat, hello, tool)},
		{"twice", request(Chat, hello, calls("x", "{}"), tool, calls("x", "{}"), tool)},
		{"not a JSON object", request(Chat, hello, calls("x", "{"), tool)},
		{"1 to 40", request(Chat, hello, calls(strings.Repeat("x", 41), "{}"))},
		{"empty message", request(Chat, hello, `{"role":"assistant","content":null}`)},
		{"not allowed here", request(Chat, hello, `{"role":"system","content":"late"}`)},
	} {
		if _, err := c.req.Parse(); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %s", c.req.Body, err, c.want)
		}
	}
}

func TestExtends(t *testing.T) {
	const a, b = `{"type":"text","text":"a"}`, `{"type":"text","text":"b"` + marker + `}`
	for _, c := range []struct {
		extends       bool
		before, after *Request
	}{
		{true, request(Anthropic, turn("user", b)), request(Anthropic, turn("user", `{"type":"text","text":"b"}`), hello)},
		{true, request(Anthropic, turn("user", a)), request(Anthropic, turn("user", a, b))},
		{true, request(Chat, hello), request(Chat, `{"role":"user","content":"hi\n\nagain"}`)},
		{false, request(Chat, hello), request(Chat, `{"role":"user","content":"high"}`)},
		{false, request(Chat, hello), request(Chat, `{"role":"user", "content":"hi"}`)},
		{false, request(Chat, hello, hello), request(Chat, hello)},
		{false, request(Anthropic, turn("user", a), hello), request(Anthropic, turn("user", a, b), hello)},
		{false, &Request{Body: []byte(`{"system":"a"}`)}, &Request{Body: []byte(`{"system":"b"}`)}},
		{false, &Request{Body: []byte(`{"tools":[1]}`)}, &Request{Body: []byte(`{"tools":[1,2]}`)}},
	} {
		if err := c.after.Extends(c.before); (err == nil) != c.extends {
			t.Errorf("%s after %s: %v", c.after.Body, c.before.Body, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(request(Anthropic, hello, turn("user", `{"type":"tool_result","content":[{"type":"image"}]}`)).Body)
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, wire := range []Wire{Anthropic, Chat} {
			if c, err := (&Request{Wire: wire, Body: body}).Parse(); err == nil && len(c.Messages) == 0 {
				t.Fatal("accepted a request without messages")
			}
		}
	})
}
