package permission

import (
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Request is one call to judge.
type Request struct {
	Tool string
	// Parts are the tools whose calls this one stands for. A rule against one of them holds for it too.
	Parts   []string
	Effects tool.Effects
	Mode    api.PermissionMode
	// Sandbox says that a command is to be confined even if the mode is not sandboxed.
	Sandbox bool
	// NoSandbox says why commands cannot be confined here, if they cannot.
	NoSandbox string
	// Advice is a hook's. To ask binds; to allow only stands for a missing rule.
	Advice api.Verdict
	// Discards, if set, says whose uncommitted work the call would throw away.
	Discards string
	// SavedOutput, if set, reports whether a path is output that the session saved.
	SavedOutput func(path string) bool
}

// Confined reports whether the call runs in the sandbox.
func (r Request) Confined() bool {
	return (r.Mode == api.ModeSandboxed || r.Sandbox) && r.NoSandbox == "" && r.Effects.Script != nil && !r.Effects.Unconfined
}

func (r Request) isSavedOutput(path string) bool { return r.SavedOutput != nil && r.SavedOutput(path) }

// decision is one call being judged under one policy.
type decision struct {
	*Policy
	Request
	// liftingRules are the rules that would answer the built-in questions about the call.
	liftingRules []string
}

// Decide is the one decision on any call. Deny beats ask beats allow, in every mode.
func (p *Policy) Decide(r Request) api.Verdict {
	d := &decision{Policy: p, Request: r}
	restriction := d.restrict()
	switch {
	case restriction.Action == api.ActionDeny:
		return restriction
	case r.Mode == api.ModePlan && !r.Effects.ReadOnly():
		return d.byMode(api.ActionDeny, "the session is in plan mode, which only looks; say what you would do instead")
	case r.Mode == api.ModeSandboxed && r.Effects.Unconfined:
		return stronger(restriction, d.byMode(api.ActionAsk, "it would run outside the sandbox"))
	}
	verdict := stronger(restriction, d.grant())
	if verdict.Action == api.ActionAsk {
		verdict.SuggestedRules = d.suggest()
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

func byRule(r *compiledRule, action api.Action, reason string) api.Verdict {
	return api.Verdict{Action: action, Reason: reason, Rule: r.Text, Source: r.Source}
}

func (d *decision) byMode(action api.Action, reason string) api.Verdict {
	return api.Verdict{Action: action, Reason: reason, Source: "the mode " + string(d.Mode)}
}

// suggest returns the narrowest rules under which the call would run unasked, or
// none if no allow rule can do that. It tries them, so they are sure to match.
func (d *decision) suggest() []string {
	const longest = 4 << 10 // nobody would read a longer rule, or need it again
	if script := d.Effects.Script; script != nil && len(script.Text) > longest {
		return nil
	}
	candidates := [][]string{slices.Concat(d.liftingRules, d.grant().SuggestedRules)}
	if script := d.Effects.Script; script != nil {
		candidates = append(candidates, append(d.liftingRules, ruleForScript(script.Text)))
	}
	for _, texts := range candidates {
		texts = slices.Compact(slices.Sorted(slices.Values(texts)))
		rules, err := ParseAll(api.ActionAllow, texts, "")
		again := &decision{Policy: d.With(rules), Request: d.Request}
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
	return err != nil || (&decision{Policy: (&Policy{places: p.places}).With([]Rule{parsed}), Request: r}).restrict().Action != ""
}
