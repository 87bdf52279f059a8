package permission

import (
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// grant allows a call if the mode or the allow rules cover each of its effects.
// Otherwise it asks, and names the rules that are missing.
func (d *decision) grant() api.Verdict {
	script := d.Effects.Script
	whole := d.findAllowRule(func(r *compiledRule) bool {
		isCommand := script != nil && !d.Effects.Typed
		return r.namesCall(d.Request) ||
			isCommand && r.command != nil && r.command.whole != "" && r.command.whole == strings.TrimSpace(script.Text)
	})
	switch {
	case d.Mode == api.ModeSandboxed && d.Confined():
		return d.byMode(api.ActionAllow, "it runs in the sandbox")
	case d.Mode == api.ModeAuto:
		return d.byMode(api.ActionAllow, "no deny or ask rule names it")
	case whole != nil:
		return byRule(whole, api.ActionAllow, "a rule allows the whole call")
	case d.Advice.Action == api.ActionAllow:
		return d.Advice
	case d.Effects.Typed:
		program := d.Effects.Subject
		return d.requireRule(func(*compiledRule) bool { return false }, "it types into "+program, taskInput+"("+program+")")
	}
	var parts []api.Verdict
	if d.Effects.ServedBy != "" {
		parts = append(parts, d.requireRule(func(*compiledRule) bool { return false }, "it is served by "+d.Effects.ServedBy, d.Tool))
	}
	for _, host := range d.Effects.Hosts {
		parts = append(parts, d.requireRule(func(r *compiledRule) bool { return r.namesHost(host) }, "it contacts "+host, webFetch+"(domain:"+host+")"))
	}
	for _, access := range d.Effects.OwnAccesses() {
		parts = append(parts, d.grantPath(access))
	}
	if script != nil {
		parts = append(parts, d.grantScript(script)...)
	}
	return d.combine(parts)
}

// combine asks if any part does, and otherwise names the first rule that was needed.
func (d *decision) combine(parts []api.Verdict) api.Verdict {
	v := d.byMode(api.ActionAllow, "it only looks at the workspace")
	var missing []string
	for _, part := range parts {
		missing = append(missing, part.SuggestedRules...)
		if v.Action == api.ActionAllow && (part.Action == api.ActionAsk || part.Action != "" && v.Rule == "") {
			v = part
		}
	}
	v.SuggestedRules = missing
	if v.Action == api.ActionAsk && d.Mode == api.ModeSandboxed && d.Effects.Script != nil {
		v.Reason += ", and there is no sandbox: " + d.NoSandbox
	}
	return v
}

func (d *decision) findAllowRule(match func(*compiledRule) bool) *compiledRule {
	return d.find(func(r *compiledRule) bool { return !r.restricts() && match(r) })
}

// requireRule allows one effect if a rule matches, and otherwise asks.
func (d *decision) requireRule(match func(*compiledRule) bool, effect, suggestion string) api.Verdict {
	if r := d.findAllowRule(match); r != nil {
		return byRule(r, api.ActionAllow, effect)
	}
	v := d.byMode(api.ActionAsk, effect)
	v.SuggestedRules = []string{suggestion}
	return v
}

// grantPath returns no action for a read that needs no rule.
func (d *decision) grantPath(a tool.Access) api.Verdict {
	inside := tool.Within(a.Path, d.places.Workspace) || withinAny(a.Path, d.places.Added)
	effect := describeAccess(a)
	switch {
	case a.Use != tool.Write && (inside || withinAny(a.Path, d.places.Readable) || d.isSavedOutput(a.Path)):
		return api.Verdict{}
	case d.inMemory(a):
		return d.byMode(api.ActionAllow, effect+", in the project's memory")
	case inside && (d.Mode == api.ModeAcceptEdits || d.Mode == api.ModeSandboxed):
		return d.byMode(api.ActionAllow, effect+", inside the workspace")
	case !inside:
		effect += ", outside the workspace"
	}
	return d.requireRule(func(r *compiledRule) bool { return r.matchesAccess(a) }, effect, d.places.ruleForPath(a))
}

// inMemory allows writing only notes, since a folder there could pass for a repository.
func (d *decision) inMemory(a tool.Access) bool {
	dir := d.places.Memory
	return dir != "" && tool.Within(a.Path, dir) && (a.Use != tool.Write || filepath.Dir(a.Path) == dir && strings.HasSuffix(a.Path, ".md"))
}

func (d *decision) grantScript(script *tool.Script) (parts []api.Verdict) {
	for _, unknown := range script.Unknown {
		parts = append(parts, d.byMode(api.ActionAsk, "it cannot be checked in advance: "+unknown.Why))
	}
	if script.Reveals != "" {
		parts = append(parts, d.byMode(api.ActionAsk, script.Reveals))
	}
	for _, call := range script.Invocations {
		covered := d.requireRule(func(r *compiledRule) bool {
			return r.command != nil && r.command.covers(call)
		}, "it runs "+quoteCommand(call.Words), ruleForCommand(call.Words))
		if call.Altered || !call.ReadOnly && !call.Wrapper || covered.Action == api.ActionAllow {
			parts = append(parts, covered)
			continue
		}
		for _, access := range call.Paths {
			part := d.grantPath(access)
			if part.Action == api.ActionAsk { // a directory's rule would allow far more than the command's
				part.SuggestedRules = covered.SuggestedRules
			}
			parts = append(parts, part)
		}
	}
	return parts
}
