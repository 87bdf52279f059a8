package luc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/extension/luc/tmpl"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
)

const maxReason = 4 << 10

type policy struct {
	id, title string
	tools     []string
	deny      bool
	body      *tmpl.Text
}

func parsePolicy(whole *file, node *yaml.Node) (none asset.Found, err error) {
	var m struct {
		ID    string   `yaml:"id"`
		Tools []string `yaml:"tool_names"`
		Mode  string   `yaml:"mode"`
		Title string   `yaml:"title"`
		Body  string   `yaml:"body_template"`
	}
	f, err := whole.entry(node, &m)
	if err != nil {
		return none, err
	}
	p := policy{id: strings.TrimSpace(m.ID), title: strings.TrimSpace(m.Title), tools: words(m.Tools), deny: word(m.Mode) == "deny"}
	switch {
	case p.id == "":
		return none, f.errorf("id", "a policy needs an id")
	case !p.deny && word(m.Mode) != "confirm":
		return none, f.errorf("mode", "the mode is %q; use confirm or deny", m.Mode)
	}
	var faults []api.Diagnostic
	if p.tools == nil {
		faults = append(faults, configfile.Diagnose(api.KindPolicy, f.path, f.errorf("tool_names", "the policy %s names no tool, so it does nothing; list them in tool_names", p.id)))
	}
	if body, err := tmpl.ParseText("body_template", m.Body, tmpl.Tolerate); err != nil {
		faults = append(faults, configfile.Diagnose(api.KindPolicy, f.path, f.errorf("body_template", "%v", err)))
	} else if word(m.Body) != "" {
		p.body = &body
	}
	found := guard(f, p.id, word(m.Mode)+" "+strings.Join(p.tools, ", "), p.covers, p.judge)
	found.Diagnostics = faults
	return found, nil
}

// covers takes a tool by either of its names, so "edit" is also MultiEdit.
func (p policy) covers(tool string) bool {
	return slices.Contains(p.tools, word(tool)) || slices.Contains(p.tools, word(toolnames.Dialect{}.ExportName(tool)))
}

func (p policy) judge(call api.ToolCall) hook.Outcome {
	if p.deny {
		return hook.Outcome{Permission: api.ActionDeny, Reason: fmt.Sprintf("the approval policy %s denies %s", p.id, call.Tool)}
	}
	name, arguments := protocol.ExportCall(call)
	raw := cmp.Or(string(arguments), "{}")
	body := name + " " + raw
	if p.body != nil {
		filled, err := p.body.Fill(map[string]any{"tool_name": name, "arguments": tmpl.Arguments(arguments), "raw_args": raw})
		if body = fmt.Sprintf("(body_template failed: %v)\n%s", err, body); err == nil {
			body = filled
		}
	}
	title := cmp.Or(p.title, "The approval policy "+p.id+" asks about this call.")
	return hook.Outcome{Permission: api.ActionAsk, Reason: shorten(strings.TrimSpace(title+"\n"+body), maxReason)}
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

// brokenGuard stands in for policies that cannot be read.
func brokenGuard(f *file, cause error) asset.Found {
	fault := configfile.Diagnose(api.KindPolicy, f.path, cause)
	denial := hook.Outcome{Permission: api.ActionDeny, Reason: fmt.Sprintf("no tool may run while an approval policy is broken; the user must mend or remove its file (%s)", fault)}
	found := guard(f, "broken", "deny every tool", func(string) bool { return true }, func(api.ToolCall) hook.Outcome { return denial })
	fault.Message += "; until this is mended, approvals_mode: policy denies every tool"
	found.Diagnostics = []api.Diagnostic{fault}
	return found
}

// guard names a policy after its file too, so that no other file's can replace it.
func guard(f *file, id, description string, covers func(tool string) bool, judge func(api.ToolCall) hook.Outcome) asset.Found {
	preflight := hook.Hook{
		Name: "policy " + id, Point: hook.Preflight, Chained: true, Closed: true,
		Matches: func(e hook.Event) bool { return !isSkillTool(e.Call.Tool) && covers(e.Call.Tool) },
		Run:     func(_ context.Context, e hook.Event) (hook.Outcome, error) { return judge(e.Call), nil },
	}
	extension := hook.Extension(func(hook.Session) hook.Instance { return hook.Instance{Hooks: []hook.Hook{preflight}} })
	return f.asset(api.KindPolicy, id+"@"+f.path, description, "", asset.Content{Extension: extension})
}

func isSkillTool(name string) bool { return name == "Skill" || name == "read_skill_resource" }
