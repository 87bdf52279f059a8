package tool

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
)

// probe is a set whose one tool declares the command that it decoded.
func probe(t testing.TB) *Set {
	spec := api.ToolSpec{Name: "T", InputSchema: []byte(`{"required": ["command"], "properties": {
		"command": {"type": "string"}, "n": {"type": "integer"}, "x": {"type": "number"}, "on": {"type": "boolean"},
		"list": {"type": "array"}, "mode": {"type": "string", "enum": ["a", "b"]}, "any": {"type": ["string", "number"]}}}`)}
	set, err := NewSet(New(spec, func(_ *Env, in struct {
		Command  string `json:"command" also:"cmd"`
		MaxCount int    `json:"max_count"`
	}) (Call, error) {
		return Call{Effects: Effects{Script: &Script{Text: in.Command}}}, nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestInputIsCheckedAndMended(t *testing.T) {
	set := probe(t)
	for fields, want := range map[string]string{
		`"any":2,"mode":"a"`:               `{"command":"<","any":2,"mode":"a"}`,
		`"z":1`:                            `there is no field "z"; the fields are any, command, list, mode, n, on, x`,
		`"maxCount":1,"cmd":"<"`:           `{"command":"<","max_count":1}`,
		`"cmd":"rm"`:                       `"cmd" is another name for command, which has another value; give only command`,
		`"n":" 10 ","on":"true","x":"1.5"`: `{"command":"<","n":10,"on":true,"x":1.5}`,
		`"n":1e2,"list":"[1, 2]"`:          `{"command":"<","list":[1,2],"n":100}`,
		`"n":9007199254740993,"on":null`:   `{"command":"<","n":9007199254740993}`,
		`"n":1.5`:                          "n must be of type integer",
		`"n":""`:                           "n must be of type integer",
		`"n":"NaN"`:                        "n must be of type integer",
		`"on":"yes"`:                       "on must be of type boolean",
		`"list":"[1"`:                      "list must be of type array",
		`"max_count":"20"`:                 `{"command":"<","max_count":20}`,
		`"mode":true`:                      "mode must be of type string",
		`"mode":"c"`:                       "mode must be one of [a b]",
		`"Command":"rm"`:                   `"Command" is another name for command, which has another value; give only command`,
		`"command":"rm"`:                   "a field is given twice; give each once",
		`"comm\u0061nd":"rm"`:              "a field is given twice; give each once",
	} {
		_, got, err := set.Prepare(nil, api.ToolCall{Tool: "T", Input: []byte(`{"command":"<",` + fields + `}`)})
		if err != nil {
			got = []byte(strings.TrimPrefix(err.Error(), "invalid input for T: "))
		}
		if string(got) != want {
			t.Errorf("%s gives %s, want %s", fields, got, want)
		}
	}
	for want, call := range map[string]api.ToolCall{
		`no tool "Other"; the tools are T`: {Tool: "Other"},
		`no tool "TT"; use T`:              {Tool: "TT"},
		`It began: {"comm`:                 {Tool: "T", Malformed: `{"comm`},
		"command is required":              {Tool: "T", Input: []byte(`{"command":null}`)},
	} {
		if _, _, err := set.Prepare(nil, call); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestANameWithOneMeaningIsUnderstood(t *testing.T) {
	named := func(name string, aliases ...string) Tool {
		return Tool{Spec: api.ToolSpec{Name: name}, Aliases: aliases}
	}
	set := new(Set).With(named("Bash", "shell"), named("TodoWrite"), named("Read"), named("read"))
	for sent, want := range map[string]string{
		"bash": "Bash", "shell": "Bash", "functions.Bash:0": "Bash", "Bash<|channel|>commentary": "Bash", "todo_write": "TodoWrite",
		"functions.Read": "Read", "read": "read", "READ": "READ", "sh": "sh",
	} {
		if got := set.Resolve(api.ToolCall{Tool: sent}).Tool; got != want {
			t.Errorf("%s is taken for %s, want %s", sent, got, want)
		}
	}
}

func FuzzInput(f *testing.F) {
	f.Add(`{"command":"ls","n":"1e1","on":null,"list":"[]"}`)
	f.Add(`{"command":"ls","command":"rm"}`)
	set := probe(f)
	f.Fuzz(func(t *testing.T, text string) {
		call, input, err := set.Prepare(nil, api.ToolCall{Tool: "T", Input: []byte(strings.ToValidUTF8(text, "?"))})
		if err != nil {
			return
		}
		var shown string // by a reader that takes the first of two fields
		if err := json.Unmarshal([]byte(gjson.GetBytes(input, "command").Raw), &shown); err != nil || shown != call.Effects.Script.Text {
			t.Fatalf("%s shows %q and runs %q", input, shown, call.Effects.Script.Text)
		}
		if _, again, err := set.Prepare(nil, api.ToolCall{Tool: "T", Input: input}); err != nil || string(again) != string(input) {
			t.Fatalf("%s became %s, %v", input, again, err)
		}
	})
}
