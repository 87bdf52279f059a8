package mcp_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/api"
)

func TestOddToolsAreNamedAndAdapted(t *testing.T) {
	s := newWorld(t).session(fakes(t, "odd"))
	var reached []string
	for _, spec := range s.set().Specs() {
		if !regexp.MustCompile(`^mcp__odd__[A-Za-z0-9_-]{1,54}$`).MatchString(spec.Name) {
			t.Error(spec.Name)
		}
		lacks(t, string(spec.InputSchema), "anyOf")
		reached = append(reached, s.call(spec.Name, `{}`))
	}
	long := strings.Repeat("x", 80)
	equal(t, fmt.Sprint(reached), "[a.b a/b a_b c.d either "+long+"1 "+long+"2 日本]")
	equal(t, s.call("mcp__odd__a_b", `{}`)+s.call("mcp__odd__c_d", `{}`), "a_bc.d")
	contains(t, s.reported(), `its tool "hopeless" is left out: its input is of type string`)
}

func TestEffects(t *testing.T) {
	s := newWorld(t).session(fakes(t, "full", "plain"))
	for name, looks := range map[string]bool{"mcp__full__pid": true, "mcp__full__do": false, "ListMcpResources": true, "ReadMcpResource": true} {
		input := `{"server":"full","uri":"x"}`
		if name == "ListMcpResources" {
			input = `{"server":"full"}`
		}
		call, err := s.prepare(name, input)
		must(t, err)
		equal(t, call.Effects.ServedBy, "the MCP server full")
		equal(t, call.Effects.ClaimsReadOnly, looks)
	}
}

func TestResults(t *testing.T) {
	s := newWorld(t).session(fakes(t, "plain"))
	for reply, want := range map[string]string{
		`{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}`:                                "a\nb",
		`{"structuredContent":{"a":"<b>"}}`:                                                                  `{"a":"<b>"}`,
		`{"content":[{"type":"text","text":"{ \"a\": 1 }"}],"structuredContent":{"a":1}}`:                    `{ "a": 1 }`,
		`{"content":[{"type":"text","text":"hi"}],"structuredContent":{"result":"hi"}}`:                      "hi",
		`{"content":[{"type":"text","text":"1 found"}],"structuredContent":{"ids":[4]}}`:                     "1 found\n{\"ids\":[4]}",
		`{"content":[{"type":"resource_link","uri":"a://b","name":"B"}]}`:                                    "[link to the resource a://b (B)]",
		`{"content":[{"type":"resource","resource":{"uri":"a://b","mimeType":"text/plain","blob":"aGk="}}]}`: "[resource a://b]\nhi",
	} {
		equal(t, s.call("mcp__plain__do", `{"what":"reply","with":`+reply+`}`), want)
	}
	s.fail("mcp__plain__do", `{"what":"reply","with":{"content":[null]}}`)

	var wide bytes.Buffer
	must(t, png.Encode(&wide, image.NewGray(image.Rect(0, 0, 4000, 2))))
	result, err := s.try(t.Context(), "mcp__plain__do", `{"what":"reply","with":{"isError":true,"content":[{"type":"text","text":"why"},`+
		`{"type":"image","mimeType":"image/jpeg","data":`+quoted(wide.Bytes())+`},{"type":"audio","mimeType":"audio/wav","data":"aGk="}]}}`)
	contains(t, err, "says that the call failed")
	equal(t, result.Text, "why\n[2 bytes of audio/wav, saved as /blobs/0]")
	equal(t, s.blobs[result.Blobs[0]].String(), "hi")
	shown, _, err := image.DecodeConfig(bytes.NewReader(result.Images[0].Data))
	must(t, err)
	equal(t, shown.Width, 2000)
}

func TestLargeResults(t *testing.T) {
	t.Parallel()
	s := newWorld(t).session(fakes(t, "plain"))
	equal(t, len(s.call("mcp__plain__do", `{"what":"fill","size":5000000}`)), 5_000_000)
	contains(t, s.fail("mcp__plain__do", `{"what":"flood"}`), "over the limit of 32 MiB")
	s.call("mcp__plain__pid", `{}`)
}

func TestResourcesAndPrompts(t *testing.T) {
	w := newWorld(t)
	equal(t, slices.Contains(w.session(fakes(t, "plain")).set().Names(), "ListMcpResources"), false)
	s := w.session(fakes(t, "plain", "full"))
	equal(t, s.call("ListMcpResources", `{}`), "Server full:\nnote://1 (first)")
	equal(t, s.call("ReadMcpResource", `{"server":"full","uri":"note://1"}`), "[resource note://1]\na note")
	contains(t, s.fail("ReadMcpResource", `{"server":"plain","uri":"note://1"}`), "these do: full")

	equal(t, s.Commands(t.Context())[0].ArgumentHint, "<who> [how]")
	for arguments, want := range map[string]string{
		`Ann`: `{"who":"Ann"}`, `"Ann B" with $care `: `{"how":"with $care","who":"Ann B"}`, `Ann's 'a b'`: `{"how":"a b","who":"Ann's"}`,
	} {
		prompt, err := s.command("mcp__full__greet", arguments)
		must(t, err)
		equal(t, prompt, want)
	}
	_, err := s.command("mcp__full__greet", " ")
	contains(t, err, "who is missing; usage: /mcp__full__greet <who> [how]")
}

func TestRootsAreTheWorkspace(t *testing.T) {
	w := newWorld(t)
	contains(t, w.session(fakes(t, "plain")).call("mcp__plain__do", `{"what":"ask","method":"roots/list","params":{}}`), `"uri":"file://`+w.dir+`"`)
}

func TestElicitation(t *testing.T) {
	const ask = `{"what":"ask","method":"elicitation/create","params":{"message":"Who?","requestedSchema":{"type":"object","required":["age"],"properties":{` +
		`"age":{"type":"integer","minimum":1},"colour":{"type":"string","enum":["red","blue"],"default":"red"},"note":{"type":"string"}}}}}`
	w := newWorld(t)
	s := w.session(fakes(t, "plain"))
	typed, shown := []string{"0", "42", "", ""}, ""
	s.act = func(_ context.Context, dialog api.ClientAction) api.ActionResult {
		s.mu.Lock()
		defer s.mu.Unlock()
		if shown += dialog.Title + dialog.Body; len(typed) == 0 {
			return api.ActionResult{ChoiceID: "cancel"}
		}
		defer func() { typed = typed[1:] }()
		return api.ActionResult{Accepted: true, ChoiceID: "ok", Data: map[string]any{"input": typed[0]}}
	}
	equal(t, s.call("mcp__plain__do", ask), `{"action":"accept","content":{"age":42,"colour":"red"}}`)
	equal(t, s.call("mcp__plain__do", ask), `{"action":"decline"}`)
	s.mu.Lock()
	contains(t, shown, "MCP server plain", "Who?", "did not fit", "One of: red, blue")
	typed = []string{"1", "", ""}
	s.mu.Unlock()

	w.session(fakes(t, "plain")).hang(t.Context(), "mcp__plain__do") // now it could be for either
	equal(t, s.call("mcp__plain__do", ask), `{"action":"decline"}`)
}
