package window

import (
	"bytes"
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

func callBlock(id, name, arguments string) model.Block {
	return model.Block{Type: api.BlockToolCall, Call: model.Call{ID: id, Name: name, Arguments: arguments}}
}

// stored returns the message as a restart finds it.
func stored(t *testing.T, m api.AssistantMessage) api.AssistantMessage {
	event, err := api.NewEvent("s", "t", m)
	payload, _ := event.Payload()
	if err != nil || payload == nil {
		t.Fatalf("%+v cannot be stored: %v", m, err)
	}
	return payload.(api.AssistantMessage)
}

func TestMessageRoundTrips(t *testing.T) {
	blocks := []model.Block{
		{Type: api.BlockThinking, Text: "hm é", Native: `{"sig": "a"}`}, {Type: api.BlockText, Text: "one "},
		callBlock("a", "Read", `{"z":1.0,"a":"<"}`), {Type: api.BlockOpaque, Native: "{}"},
		{Type: api.BlockThinking, Native: `"b"`}, {Type: api.BlockText, Text: "😀"}, callBlock("b", "mcp__x-y", "{}"),
	}
	m := stored(t, Message(model.Reply{Blocks: blocks}, noneTaken))
	if got := blocksOf(m); !reflect.DeepEqual(got, blocks) || m.Text != "one 😀" || m.Thinking != "hm é" {
		t.Errorf("%+v\nfrom %+v", got, m)
	}
}

func TestArguments(t *testing.T) {
	deep := strings.Repeat(`{"a":`, 65) + "1" + strings.Repeat("}", 65)
	for arguments, want := range map[string][2]string{ // input, malformed
		"": {"{}", ""}, " null ": {"{}", ""}, `{ "a": [1, 2] }`: {`{"a":[1,2]}`, ""},
		`{"a":"\ud83d","n":1.0}`: {"{\"a\":\"\ufffd\",\"n\":1.0}", ""},
		`{"a":`:                  {"{}", `{"a":`}, "[1]": {"{}", "[1]"}, "{}{}": {"{}", "{}{}"}, deep: {"{}", deep},
	} {
		call := Message(model.Reply{Blocks: []model.Block{callBlock("a", "T", arguments)}}, noneTaken).ToolCalls[0]
		if got := [2]string{string(call.Input), call.Malformed}; got != want {
			t.Errorf("%q gives %q, want %q", arguments, got, want)
		}
	}
	cut := Message(model.Reply{Stop: model.StopMaxTokens, Blocks: []model.Block{callBlock("a", "T", ""), callBlock("b", "T", "")}}, noneTaken)
	if cut.ToolCalls[0].Malformed != "" || cut.ToolCalls[1].Malformed == "" {
		t.Errorf("only the last call was cut off: %+v", cut.ToolCalls)
	}
}

func TestAnImportedMessageIsNotTrusted(t *testing.T) {
	got := blocksOf(api.AssistantMessage{
		Text: "hi", ToolCalls: []api.ToolCall{{CallID: "a", Input: []byte("null")}},
		Blocks: []api.Block{{Type: api.BlockText, Length: -1}, {Type: api.BlockText, Length: 99}, {Type: api.BlockToolCall}, {Type: api.BlockToolCall}},
	})
	if want := []model.Block{{Type: api.BlockText}, {Type: api.BlockText, Text: "hi"}, callBlock("a", "unnamed", "{}")}; !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
}

func FuzzAnyReplyCanBeSentBack(f *testing.F) {
	f.Add("", "", "", "")
	f.Add("used", "no such.tool", "{\"a\": \"\u2028\xff\"}", "\xf0\x9f")
	f.Add(strings.Repeat("i", 200), strings.Repeat("é", 99), `{"\uDC00":1}`, "text")
	sendable := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	f.Fuzz(func(t *testing.T, id, name, arguments, text string) {
		call, words := callBlock(id, name, arguments), model.Block{Type: api.BlockText, Text: text, Native: text}
		m := Message(model.Reply{Blocks: []model.Block{call, call, words, words}}, func(id string) bool { return id == "used" })
		blocks := blocksOf(m)
		if later := blocksOf(stored(t, m)); !reflect.DeepEqual(blocks, later) {
			t.Fatalf("a restart changes the request from\n%+v to\n%+v", blocks, later)
		}
		seen := map[string]bool{"": true, "used": true}
		for _, b := range blocks[:2] {
			var compact bytes.Buffer
			c := b.Call
			if seen[c.ID] || len(c.ID) > maxIDLength || !sendable.MatchString(c.Name) || json.Compact(&compact, []byte(c.Arguments)) != nil ||
				compact.String() != c.Arguments || c.Arguments[0] != '{' || !utf8.ValidString(c.ID+c.Arguments+blocks[2].Text) {
				t.Fatalf("%+v", c)
			}
			seen[c.ID] = true
		}
	})
}
