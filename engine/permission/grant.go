package permission

import (
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// grant allows a call if the mode or the allow rules cover each of its effects.
// Otherwise it asks, and names the rules that are missing.
func (j *judge) grant() api.Verdict {
	script := j.Effects.Script
	whole := j.allowing(func(r *placedRule) bool {
		return r.namesCall(j.Request) || script != nil && r.command != nil && r.command.whole != "" && r.command.whole == strings.TrimSpace(script.Text)
	})
	switch {
	case j.Mode == api.ModeSandboxed && j.Confined():
		return j.byMode(api.ActionAllow, "it runs in the sandbox")
	case j.Mode == api.ModeAuto:
		return j.byMode(api.ActionAllow, "no deny or ask rule names it")
	case whole != nil:
		return byRule(whole, api.ActionAllow, "a rule allows the whole call")
	case j.Advice.Action == api.ActionAllow:
		return j.Advice
	}
	var parts []api.Verdict
	if j.Effects.Foreign != "" {
		parts = append(parts, j.needs(func(*placedRule) bool { return false }, "it is served by "+j.Effects.Foreign, j.Tool))
	}
	for _, host := range j.Effects.Hosts {
		parts = append(parts, j.needs(func(r *placedRule) bool { return r.namesHost(host) }, "it contacts "+host, webFetch+"(domain:"+host+")"))
	}
	for _, access := range j.Effects.OwnAccesses() {
		parts = append(parts, j.grantPath(access))
	}
	if script != nil {
		parts = append(parts, j.grantScript(script)...)
	}
	return j.sum(parts)
}

// sum asks if any part does, and otherwise names the first rule that was needed.
func (j *judge) sum(parts []api.Verdict) api.Verdict {
	v := j.byMode(api.ActionAllow, "it only looks at the workspace")
	var missing []string
	for _, part := range parts {
		missing = append(missing, part.SuggestedRules...)
		if v.Action == api.ActionAllow && (part.Action == api.ActionAsk || part.Action != "" && v.Rule == "") {
			v = part
		}
	}
	if v.SuggestedRules = missing; v.Action == api.ActionAsk && j.Mode == api.ModeSandboxed && j.Effects.Script != nil {
		v.Reason += ", and there is no sandbox: " + j.NoSandbox
	}
	return v
}

func (j *judge) allowing(match func(*placedRule) bool) *placedRule {
	return j.find(func(r *placedRule) bool { return !r.restricts() && match(r) })
}

// needs allows one effect if a rule matches, and otherwise asks.
func (j *judge) needs(match func(*placedRule) bool, effect, suggestion string) api.Verdict {
	if r := j.allowing(match); r != nil {
		return byRule(r, api.ActionAllow, effect)
	}
	v := j.byMode(api.ActionAsk, effect)
	v.SuggestedRules = []string{suggestion}
	return v
}

// grantPath returns no action for a read that needs no rule.
func (j *judge) grantPath(a tool.Access) api.Verdict {
	inside := tool.Within(a.Path, j.places.Workspace) || withinAny(a.Path, j.places.Added)
	effect := describe(a)
	switch {
	case a.Use != tool.Write && (inside || withinAny(a.Path, j.places.Readable) || j.isSavedOutput(a.Path)):
		return api.Verdict{}
	case j.inMemory(a):
		return j.byMode(api.ActionAllow, effect+", in the project's memory")
	case inside && (j.Mode == api.ModeAcceptEdits || j.Mode == api.ModeSandboxed):
		return j.byMode(api.ActionAllow, effect+", inside the workspace")
	case !inside:
		effect += ", outside the workspace"
	}
	return j.needs(func(r *placedRule) bool { return r.touches(a) }, effect, j.places.ruleForPath(a))
}

// inMemory allows writing only notes, since a folder there could pass for a repository.
func (j *judge) inMemory(a tool.Access) bool {
	dir := j.places.Memory
	return dir != "" && tool.Within(a.Path, dir) && (a.Use != tool.Write || filepath.Dir(a.Path) == dir && strings.HasSuffix(a.Path, ".md"))
}

func (j *judge) grantScript(script *tool.Script) (parts []api.Verdict) {
	for _, unknown := range script.Unknown {
		parts = append(parts, j.byMode(api.ActionAsk, "it cannot be checked in advance: "+unknown.Why))
	}
	if script.Reveals != "" {
		parts = append(parts, j.byMode(api.ActionAsk, script.Reveals))
	}
	for _, call := range script.Invocations {
		covered := j.needs(func(r *placedRule) bool { return r.command != nil && r.command.covers(call) }, "it runs "+brief(call.Words), ruleForCommand(call.Words))
		if call.Altered || !call.ReadOnly && !call.Wrapper || covered.Action == api.ActionAllow {
			parts = append(parts, covered)
			continue
		}
		for _, access := range call.Paths {
			part := j.grantPath(access)
			if part.Action == api.ActionAsk { // a directory's rule would allow far more than the command's
				part.SuggestedRules = covered.SuggestedRules
			}
			parts = append(parts, part)
		}
	}
	return parts
}
