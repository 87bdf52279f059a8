package schema_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/extension/mcp/internal/schema"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

func adapt(text string) (string, error) {
	var input any
	if err := json.Unmarshal([]byte(text), &input); err != nil {
		return "", err
	}
	adapted, err := schema.Adapt(input)
	return string(adapted), err
}

func cases() map[string]string {
	return map[string]string{
		`null`: `{"properties":{},"type":"object"}`,
		`{"$schema":"x","properties":{"a":{"type":"array"},"b":true,"type":{"type":"any","required":true,"default":{"$ref":1}}}}`:    `{"properties":{"a":{"items":{},"type":"array"},"b":{},"type":{"default":{"$ref":1}}},"type":"object"}`,
		`{"oneOf":[{"properties":{"k":{"const":1},"a":{}},"required":["k","a"]},{"properties":{"k":{"const":2}},"required":["k"]}]}`: `{"properties":{"a":{},"k":{"anyOf":[{"const":1},{"const":2}]}},"required":["k"],"type":"object"}`,
		`{"allOf":[{"$ref":"#/$defs/a~1b"},{"required":["b"]}],"$defs":{"a/b":{"properties":{"a":{}},"required":["a"]}}}`:            `{"properties":{"a":{}},"required":["a","b"],"type":"object"}`,
		`{"type":"object","properties":{"next":{"$ref":"#","description":"d"},"far":{"$ref":"https://example.com/s"}}}`:              `{"properties":{"far":{},"next":{"description":"d","type":"object"}},"type":"object"}`,
		`{"properties":{"n":{"minimum":0,"exclusiveMinimum":true},"t":{"items":[{"type":"string"}]}}}`:                               `{"properties":{"n":{"exclusiveMinimum":0},"t":{"items":{"anyOf":[{"type":"string"}]}}},"type":"object"}`,
	}
}

func TestAdapt(t *testing.T) {
	for input, want := range cases() {
		if got, err := adapt(input); got != want {
			t.Errorf("%s\ngot  %s, %v\nwant %s", input, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	doubling := `{"$ref":"#/d0"`
	for i := range 30 {
		doubling += fmt.Sprintf(`,"d%d":{"properties":{"a":{"$ref":"#/d%d"},"b":{"$ref":"#/d%[2]d"}}}`, i, i+1)
	}
	for input, want := range map[string]string{
		`"text"`: "not an object", `{"type":"array"}`: "must be an object", `{"properties":{"a b":{}}}`: `named "a b"`,
		`{"properties":{"a":{"enum":1}}}`: "not valid", doubling + "}": "over the limit",
	} {
		if _, err := adapt(input); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.80s: %v", input, err)
		}
	}
}

func FuzzAdapt(f *testing.F) {
	for input := range cases() {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		adapted, err := adapt(input)
		if err != nil {
			return
		}
		if _, err := tool.NewSet(tool.Tool{Spec: api.ToolSpec{InputSchema: json.RawMessage(adapted)}}); err != nil {
			t.Fatal(adapted, err)
		}
		if gjson.Get(adapted, "[type,anyOf,oneOf,allOf,$ref]").Raw != `["object"]` {
			t.Fatal(adapted)
		}
	})
}
