package luc

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
)

func judge(t *testing.T, policy asset.Asset, name, input string) hook.Outcome {
	t.Helper()
	h := new(session).start(policy).Hooks[0]
	if h.Point != hook.Preflight || !h.Chained || !h.Closed || policy.Runs != "" {
		t.Errorf("the hook is %+v, and runs %q", h, policy.Runs)
	}
	e := hook.Event{Call: api.ToolCall{Tool: name, Input: json.RawMessage(input)}}
	if !h.Matches(e) {
		return hook.Outcome{}
	}
	return must(h.Run(t.Context(), e))
}

func TestPolicies(t *testing.T) {
	files := tree{"ui/a.yaml": ui + `approval_policies:
- {id: ask, tool_names: [Write, load_skill], mode: Confirm, title: "Write?", body_template: "{{.tool_name}} {{.arguments.path}}{{.arguments.no}}"}
- {id: no, tool_names: [edit, GREP], mode: deny}
- {id: plain, tool_names: [bash], mode: confirm}
- {id: endless, tool_names: [bash], mode: confirm, body_template: "{{range 9000000000000}}{{end}}"}`}
	policies := loadClean(t, files)
	for _, c := range []struct {
		policy      int
		tool, input string
		want        api.Action
		reason      string
	}{
		{0, "Write", `{"file_path":"a"}`, api.ActionAsk, "Write?\nwrite a"},
		{0, "Skill", `{}`, "", ""},
		{0, "Read", `{}`, "", ""},
		{1, "MultiEdit", `{}`, api.ActionDeny, "policy no denies"},
		{1, "Grep", `{}`, api.ActionDeny, "Grep"},
		{2, "Bash", `{"command":"ls"}`, api.ActionAsk, `bash {"command":"ls"}`},
		{2, "Bash", `{"command":"` + strings.Repeat("x", 1<<20) + `"}`, api.ActionAsk, "x..."},
		{3, "Bash", `{"command":"ls"}`, api.ActionAsk, "loops too long"},
	} {
		got := judge(t, policies[c.policy], c.tool, c.input)
		if wantText(t, got.Reason, c.reason); got.Permission != c.want {
			t.Errorf("%s: got %q", c.tool, got.Permission)
		}
	}
	if other := loadClean(t, files); other[0].Name == policies[0].Name {
		t.Error("another folder's policy would replace this one")
	}
}

func TestABrokenGuardDeniesEveryTool(t *testing.T) {
	for _, content := range []string{
		ui + "Approval_Policies: [", "id: u\napproval_policies: []", ui + "approval_policies: {id: a}",
		ui + "approval_policies: [{id: a, mode: forbid}]", ui + "approval_policies: [{id: a, mode: deny, tool_names: bash}]",
	} {
		found := load(t, tree{"ui/guard.yaml": content})
		if len(found.Assets) != 1 || len(found.Diagnostics) != 1 {
			t.Fatalf("%q: got %+v", content, found)
		}
		got := judge(t, found.Assets[0], "Read", "{}")
		if wantText(t, got.Reason, "guard.yaml:", "mend or remove"); got.Permission != api.ActionDeny || judge(t, found.Assets[0], "Skill", "{}").Permission != "" {
			t.Errorf("%q: got %+v", content, got)
		}
	}
	if found := load(t, tree{"ui/a.yaml": ui + "views: ["}); found.Assets != nil {
		t.Errorf("a file without policies gave %v", found.Assets)
	}
}

func TestAGuardOutlastsOtherFaultsOfItsFile(t *testing.T) {
	const policy = "approval_policies: [{id: a, mode: confirm, tool_names: [bash]"
	for _, rest := range []string{
		policy + "}]\ncommands: [{id: a}]",
		policy + ", body_template: '{{'}]",
		policy + "}]\nrequires_host_capabilities: [ui.3d]\ncommands: [{id: a, action: {kind: view.refresh}}]",
	} {
		found := load(t, tree{"ui/a.yaml": ui + rest})
		if len(found.Assets) != 1 || len(found.Diagnostics) != 1 || judge(t, found.Assets[0], "Bash", "{}").Permission != api.ActionAsk {
			t.Errorf("%q: got %+v", rest, found)
		}
	}
}

func TestCommandsAndViewsSpeakLucsTerms(t *testing.T) {
	const action = "action: {kind: tool.run, tool_name: read, arguments: {path: 2026-01-02}}"
	assets := loadClean(t, tree{"ui/a.yaml": ui + "commands: [{id: Show, name: Show it, " + action + "}]\n" +
		"views: [{id: v, placement: page, render: json, source_tool: bash, actions: [{id: go, " + action + "}]}]"})
	s, command, view := newSession(t), assets[0].Command, assets[1].View
	check := func(a api.ClientAction) {
		if a.ToolName != "Read" || string(a.Arguments) != `{"file_path":"2026-01-02"}` || !a.Blocking {
			t.Errorf("got %+v with %s", a, a.Arguments)
		}
	}
	s.Act = func(_ context.Context, _ string, a api.ClientAction) (api.ActionResult, error) {
		check(a)
		return api.ActionResult{Accepted: true, Data: map[string]any{"content": "text"}}, nil
	}
	if got := must(command.Run(t.Context(), s.Session, "")); got.Output != "text" || command.Name != "show" || command.Title != "Show it" {
		t.Errorf("%+v gave %+v", command.Command, got)
	}
	if _, err := command.Run(t.Context(), s.Session, "more"); err == nil {
		t.Error("arguments were passed over")
	}
	if check(view.Actions[0].Action); view.SourceTool != "Bash" || view.Title != "v" || view.Actions[0].Label != "go" {
		t.Errorf("got %+v", view)
	}
}

func TestRender(t *testing.T) {
	deep := strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	for _, c := range [][3]string{
		{"markdown", "# a", "# a"},
		{"json", `{"a":[1e999]}`, "```json\n{\n  \"a\": [\n    1e999\n  ]\n}\n```"},
		{"json", deep, "```json\n" + deep + "\n```"},
		{"kv", `{"b":"*x*\ny","a":12345678901234567890,"c":null}`, "- **a**: 12345678901234567890\n- **b**: \\*x\\* y\n- **c**:"},
		{"table", `[{"b":"x|y"},{"a":true}]`, "| a | b |\n| --- | --- |\n|  | x\\|y |\n| true |  |"},
		{"table", `[]`, ""},
		{"table", `[1]`, `[1]`},
		{"kv", `null`, `null`},
		{"json", `{`, `{`},
	} {
		if got := RenderView(c[0], c[1]); got != c[2] {
			t.Errorf("%s of %.80s: got %.200q", c[0], c[1], got)
		}
	}
}

func FuzzRender(f *testing.F) {
	f.Add(`[{"a":"b\n|"},{"c":{"d":1}}]`)
	f.Add(`{"a":"b"}`)
	f.Fuzz(func(t *testing.T, content string) {
		RenderView("json", content)
		RenderView("kv", content)
		var records []record
		if table := RenderView("table", content); json.Unmarshal([]byte(content), &records) == nil && table != content && table != "" {
			if got := strings.Count(table, "\n"); got != len(records)+1 {
				t.Fatalf("%d records gave %q", len(records), table)
			}
		}
	})
}
