package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"unicode/utf8"

	"github.com/luc-harness/luc/api"
)

func TestParse(t *testing.T) {
	for message, want := range map[string]string{ // id, method, params, error code
		`{"jsonrpc":"2.0","id":1.50,"method":"m","params":{"b":1, "a":"<"},"x":0}`: `1.50 m {"b":1, "a":"<"} 0`,
		`{"jsonrpc":"2.0","method":"m","params":null}`:                             ` m null 0`,
		`{"jsonrpc":"2.0","ID":1,"method":"m"}`:                                    ` m  0`,
		`{"jsonrpc":"2.0","id":1,"Method":"m"}`:                                    `1   -32600`,
		`{"jsonrpc":"2.0","id":1,"method":null}`:                                   `1   -32600`,
		`{"jsonrpc":"2.0","id":1,"method":"m","params":3}`:                         `1 m 3 -32600`,
		`{"jsonrpc":"2.0","id":true,"method":"m"}`:                                 `   -32600`,
		`{"jsonrpc":"1.0","id":1,"method":"m"}`:                                    `1   -32600`,
		`null`:                                                                     `   -32600`,
		`{} {}`:                                                                    `   -32700`,
	} {
		requests, batch := Parse([]byte(message), 8)
		r := requests[0]
		if got := fmt.Sprintf("%s %s %s %d", r.ID, r.Method, r.Params, api.CodeOf(r.Err)); got != want || batch {
			t.Errorf("%s gives %q, want %q", message, got, want)
		}
	}
}

func TestNotice(t *testing.T) {
	if method, params, ok := ParseNotice(Notice("event", []byte(`{"a":{}}`))); !ok || method != "event" || string(params) != `{"a":{}}` {
		t.Errorf("%q, %s, %v", method, params, ok)
	}
	if _, _, ok := ParseNotice(Result([]byte("1"), []byte("{}"))); ok {
		t.Error("a response passed for a notification")
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`[{"jsonrpc":"2.0","id":"a","method":"m","params":[]},null,[[1]]]`))
	f.Add([]byte("{\"jsonrpc\":\"2.0\",\"id\":\"\xff\u2028\",\"method\":\"m\"}"))
	f.Fuzz(func(t *testing.T, message []byte) {
		requests, batch := Parse(message, 8)
		if len(requests) == 0 || !batch && len(requests) > 1 || !json.Valid(message) && (batch || requests[0].Err == nil) {
			t.Fatalf("%+v, batch: %v", requests, batch)
		}
		for _, r := range requests {
			if answer := Failure(r.ID, errors.Join(r.Err, errors.New(r.Method))); !json.Valid(answer) || !utf8.Valid(answer) {
				t.Fatalf("the answer is %q", answer)
			}
		}
	})
}
