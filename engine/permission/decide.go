package permission

import (
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Request is one call to judge.
type Request struct {
	Tool    string
	Effects tool.Effects
	Mode    api.PermissionMode
	// Sandbox says that a command is to be confined even if the mode is not sandboxed.
	Sandbox bool
	// NoSandbox says why commands cannot be confined here, if they cannot.
	NoSandbox string
	// Advice is a hook's. To ask binds; to allow only stands for a missing rule.
	Advice api.Verdict
	// SavedOutput, if set, reports whether a path is output that the session saved.
	SavedOutput func(path string) bool
}

// Confined reports whether the call runs in the sandbox.
func (r Request) Confined() bool {
	return (r.Mode == api.ModeSandboxed || r.Sandbox) && r.NoSandbox == "" && r.Effects.Script != nil && !r.Effects.Unconfined
}

func (r Request) isSavedOutput(path string) bool { return r.SavedOutput != nil && r.SavedOutput(path) }

// judge holds what one decision needs.
type judge struct {
	*Policy
	Request
	// lifts are the rules that would answer the built-in questions about the call.
	lifts []string
}

// Decide is the one decision on any call. Deny beats ask beats allow, in every mode.
func (p *Policy) Decide(r Request) api.Verdict {
	j := &judge{Policy: p, Request: r}
	restriction := j.restrict()
	switch {
	case restriction.Action == api.ActionDeny:
		return restriction
	case r.Mode == api.ModePlan && !r.Effects.ReadOnly():
		return j.byMode(api.ActionDeny, "the session is in plan mode, which only looks; say what you would do instead")
	case r.Mode == api.ModeSandboxed && r.Effects.Unconfined:
		return stronger(restriction, j.byMode(api.ActionAsk, "it would run outside the sandbox"))
	}
	verdict := stronger(restriction, j.grant())
	if verdict.Action == api.ActionAsk {
		verdict.SuggestedRules = j.suggest()
	}
	return verdict
}

// stronger prefers the first of two equal verdicts.
func stronger(a, b api.Verdict) api.Verdict {
	order := []api.Action{api.ActionAllow, api.ActionAsk, api.ActionDeny}
	if slices.Index(order, b.Action) > slices.Index(order, a.Action) {
		return b
	}
	return a
}

func byRule(r *placedRule, action api.Action, reason string) api.Verdict {
	return api.Verdict{Action: action, Reason: reason, Rule: r.Text, Source: r.Source}
}

func (j *judge) byMode(action api.Action, reason string) api.Verdict {
	return api.Verdict{Action: action, Reason: reason, Source: "the mode " + string(j.Mode)}
}

// suggest returns the narrowest rules under which the call would run unasked, or
// none if no allow rule can do that. It tries them, so they are sure to match.
func (j *judge) suggest() []string {
	const longest = 4 << 10 // nobody would read a longer rule, or need it again
	if script := j.Effects.Script; script != nil && len(script.Text) > longest {
		return nil
	}
	candidates := [][]string{slices.Concat(j.lifts, j.grant().SuggestedRules)}
	if script := j.Effects.Script; script != nil {
		candidates = append(candidates, append(j.lifts, ruleForScript(script.Text)))
	}
	for _, texts := range candidates {
		texts = slices.Compact(slices.Sorted(slices.Values(texts)))
		rules, err := ParseAll(api.ActionAllow, texts, "")
		again := &judge{Policy: j.With(rules), Request: j.Request}
		if err == nil && stronger(again.restrict(), again.grant()).Action == api.ActionAllow {
			return texts
		}
	}
	return nil
}

// Fits reports whether a call matches a rule, or might.
func (p *Policy) Fits(rule string, r Request) bool {
	parsed, err := Parse(api.ActionDeny, rule, "")
	r.Mode = api.ModeAuto
	return err != nil || (&judge{Policy: (&Policy{places: p.places}).With([]Rule{parsed}), Request: r}).restrict().Action != ""
}
