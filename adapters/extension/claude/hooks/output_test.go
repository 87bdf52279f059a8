package hooks

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

func outcomeOf(name, stdout string) (hook.Outcome, error) {
	ev, _ := findEvent(name)
	return (&handler{event: ev}).outcome(response{stdout: stdout}, parseOutput(stdout), api.ToolFinished{Status: api.ToolOK})
}

func specific(members string) string { return `{"hookSpecificOutput":{` + members + `}}` }

func TestOutput(t *testing.T) {
	blocked := hook.Outcome{Block: true, Reason: "r"}
	replaced := func(content string) hook.Outcome {
		return hook.Outcome{Finished: &api.ToolFinished{Status: api.ToolOK, Content: content}}
	}
	for _, c := range []struct {
		event, stdout string
		want          hook.Outcome
	}{
		{"SessionStart", "{}\n", hook.Outcome{}},
		{"SessionStart", `{"metrics":{"n":1}}`, hook.Outcome{}},
		{"SessionStart", "one\r\n\r\n  two\r\n", hook.Outcome{Context: "one\n\n  two"}},
		{"SessionStart", "Config:\n{\"a\":1}\n{braces}", hook.Outcome{Context: "Config:\n{\"a\":1}\n{braces}"}},
		{"SessionStart", `{"decision":"block","reason":"r"}`, hook.Outcome{}},
		{"UserPromptSubmit", "text\n" + specific(`"additionalContext":"more"`), hook.Outcome{Context: "text\nmore"}},
		{"UserPromptSubmit", "\ufeff{\r\n \"decision\": \"block\",\r\n \"reason\": \"r\", \"metrics\": 1\r\n}\r\n", blocked},
		{"PreToolUse", "only logged", hook.Outcome{}},
		{"PreToolUse", "banner\n{\n\"decision\":\"block\",\n\"reason\":\"r\"}", blocked},
		{"PreToolUse", strings.Repeat("{x\n", 40) + `{"decision":"block","reason":"r"}`, blocked},
		{"PreToolUse", `{"decision":"approve","suppressOutput":true}`, hook.Outcome{Permission: api.ActionAllow}},
		{"PreToolUse", specific(`"permissionDecision":"defer"`), hook.Outcome{Permission: api.ActionAsk}},
		{"PreToolUse", specific(`"permissionDecision":"ask","permissionDecisionReason":"r","updatedInput":{"a":1},"additionalContext":"c"`),
			hook.Outcome{Permission: api.ActionAsk, Reason: "r", Input: json.RawMessage(`{"a":1}`), Context: "c"}},
		{"PreToolUse", "{\"metrics\":1}\n" + specific(`"permissionDecision":"deny","permissionDecisionReason":"r"`) + "\n" + specific(`"permissionDecision":"allow"`), blocked},
		{"PreToolUse", `{"continue":false,"stopReason":"s","decision":"block","reason":"r","systemMessage":"m"}`, hook.Outcome{Halt: true, Reason: "s", Notice: "m"}},
		{"PermissionRequest", specific(`"decision":{"behavior":"allow","updatedInput":{}}`), hook.Outcome{Permission: api.ActionAllow, Input: json.RawMessage("{}")}},
		{"PermissionRequest", specific(`"decision":{"behavior":"deny","message":"r"}`), blocked},
		{"PermissionRequest", specific(`"decision":{"behavior":"deny","message":"r","interrupt":true}`), hook.Outcome{Halt: true, Reason: "r"}},
		{"PostToolUse", specific(`"updatedToolOutput":"new"`), replaced("new")},
		{"PostToolUse", specific(`"updatedToolOutput":""`), replaced("(no output)")},
		{"PostToolUse", specific(`"updatedToolOutput":{"stdout":"a","stderr":"b"}`), replaced("a\nb")},
		{"PostToolUse", specific(`"updatedMCPToolOutput":[{"type":"text","text":"a"},{"type":"text","text":"b"}]`), replaced("a\nb")},
		{"PostToolUse", specific(`"updatedToolOutput":null,"permissionDecision":"deny"`), hook.Outcome{}},
		{"Stop", `{"decision":"block","reason":"r","systemMessage":"m"}`, hook.Outcome{Block: true, Reason: "r", Notice: "m"}},
		{"Stop", specific(`"additionalContext":"r"`), blocked},
		{"Stop", `{"decision":"approve","reason":"fine"}`, hook.Outcome{}},
		{"PreCompact", `{"decision":"block","reason":"r"}`, blocked},
	} {
		t.Run(c.event, func(t *testing.T) {
			got, err := outcomeOf(c.event, c.stdout)
			same(t, err, nil)
			same(t, got, c.want)
		})
	}
	_, err := outcomeOf("PreToolUse", `{"decision":"block","reason":"a "quote""}`)
	fails(t, err, "not valid")
	_, err = outcomeOf("PreToolUse", specific(`"permissionDecision":"reject"`))
	fails(t, err, "reject", "allow, ask or deny")
}

func FuzzOutput(f *testing.F) {
	f.Add("text\n{}\n" + specific(`"permissionDecision":"ask","updatedInput":{"a":1},"updatedToolOutput":{"content":[{"text":"x"}]}`))
	f.Add("{\n\"continue\":false}{\"ok\":false,\"systemMessage\":\"\\ud800\"}\n{")
	f.Fuzz(func(t *testing.T, stdout string) {
		out := parseOutput(stdout)
		for _, text := range []string{out.text, out.reason, out.context, out.systemMessage, out.stopReason} {
			if len(text) > maxText || !utf8.ValidString(text) {
				t.Fatalf("bad text %q", text)
			}
		}
		if out.input != nil && (!json.Valid(out.input) || out.input[0] != '{') {
			t.Fatalf("bad input %q", out.input)
		}
		if after := parseOutput(`{"decision":"block"}` + "\n" + stdout); !after.block {
			t.Fatal("later output undid a block")
		}
		if answer, err := parseVerdict(stdout); err == nil && answer.stdout != "" {
			t.Fatal("a model's answer was taken for output")
		}
	})
}
