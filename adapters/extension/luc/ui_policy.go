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

// policy is an approval policy. It denies the calls of some tools, or makes the user confirm them.
type policy struct {
	id    string
	title string
	tools []string
	deny  bool
	// body is nil if the manifest has no usable body_template.
	body *tmpl.Text
}

func parsePolicy(parent *manifestFile, node *yaml.Node) (asset.Found, error) {
	var m struct {
		ID    string   `yaml:"id"`
		Tools []string `yaml:"tool_names"`
		Mode  string   `yaml:"mode"`
		Title string   `yaml:"title"`
		Body  string   `yaml:"body_template"`
	}
	f, err := parent.decodeEntry(node, &m)
	if err != nil {
		return asset.Found{}, err
	}
	mode := keyword(m.Mode)
	p := policy{id: strings.TrimSpace(m.ID), title: strings.TrimSpace(m.Title), tools: keywords(m.Tools), deny: mode == "deny"}
	switch {
	case p.id == "":
		return asset.Found{}, f.errorf("id", "a policy needs an id")
	case mode != "deny" && mode != "confirm":
		return asset.Found{}, f.errorf("mode", "the mode is %q; use confirm or deny", m.Mode)
	}

	// The following mistakes are reported, but the policy still applies.
	var found asset.Found
	if len(p.tools) == 0 {
		err := f.errorf("tool_names", "the policy %s names no tool, so it does nothing; list them in tool_names", p.id)
		found.Add(configfile.Fault(api.KindPolicy, f.path, err))
	}
	body, err := tmpl.ParseText("body_template", m.Body, tmpl.Tolerate)
	if err != nil {
		found.Add(configfile.Fault(api.KindPolicy, f.path, f.errorf("body_template", "%v", err)))
	} else if !isBlank(m.Body) {
		p.body = &body
	}
	found.Add(policyAsset(f, p.id, mode+" "+strings.Join(p.tools, ", "), p.covers, p.judge))
	return found, nil
}

// covers accepts the engine's name of a tool and the manifests' name, so "edit" also covers MultiEdit.
func (p policy) covers(tool string) bool {
	return slices.Contains(p.tools, keyword(tool)) || slices.Contains(p.tools, keyword(toolnames.Dialect{}.ExportName(tool)))
}

func (p policy) judge(call api.ToolCall) hook.Outcome {
	if p.deny {
		return hook.Outcome{Permission: api.ActionDeny, Reason: fmt.Sprintf("the approval policy %s denies %s", p.id, call.Tool)}
	}
	title := cmp.Or(p.title, "The approval policy "+p.id+" asks about this call.")
	question := strings.TrimSpace(title + "\n" + p.describeCall(call))
	return hook.Outcome{Permission: api.ActionAsk, Reason: withEllipsis(question, maxReason)}
}

// describeCall fills in the body template. Without one, or if it fails, the call is shown as it is.
func (p policy) describeCall(call api.ToolCall) string {
	name, arguments := protocol.ExportCall(call)
	raw := cmp.Or(string(arguments), "{}")
	if p.body == nil {
		return name + " " + raw
	}
	body, err := p.body.Fill(map[string]any{"tool_name": name, "arguments": tmpl.Arguments(arguments), "raw_args": raw})
	if err != nil {
		return fmt.Sprintf("(body_template failed: %v)\n%s %s", err, name, raw)
	}
	return body
}

// brokenPolicy returns a policy that denies every tool, in place of policies that cannot be read.
func brokenPolicy(f *manifestFile, cause error) asset.Found {
	diagnostic := configfile.Diagnose(api.KindPolicy, f.path, cause)
	reason := fmt.Sprintf("no tool may run while an approval policy is broken; the user must mend or remove its file (%s)", diagnostic)
	coversAll := func(string) bool { return true }
	deny := func(api.ToolCall) hook.Outcome { return hook.Outcome{Permission: api.ActionDeny, Reason: reason} }
	found := policyAsset(f, "broken", "deny every tool", coversAll, deny)
	diagnostic.Message += "; until this is mended, approvals_mode: policy denies every tool"
	found.Diagnostics = []api.Diagnostic{diagnostic}
	return found
}

// policyAsset returns a policy as a preflight hook. The asset's name includes the path of
// its file, so that a policy of another file cannot replace it.
func policyAsset(f *manifestFile, id, description string, covers func(string) bool, judge func(api.ToolCall) hook.Outcome) asset.Found {
	preflight := hook.Hook{
		Name: "policy " + id, Point: hook.Preflight, Chained: true, Closed: true,
		Matches: func(e hook.Event) bool { return !isSkillTool(e.Call.Tool) && covers(e.Call.Tool) },
		Run:     func(_ context.Context, e hook.Event) (hook.Outcome, error) { return judge(e.Call), nil },
	}
	extension := func(hook.Session) hook.Instance { return hook.Instance{Hooks: []hook.Hook{preflight}} }
	return f.asset(api.KindPolicy, id+"@"+f.path, description, "", asset.Content{Extension: extension})
}

// isSkillTool reports whether a tool only loads skills. No policy covers such a tool, and
// no manifest replaces it.
func isSkillTool(name string) bool { return name == "Skill" || name == "read_skill_resource" }
