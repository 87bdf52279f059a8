package permission

import (
	"cmp"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// DecideHost is the decision on a connection out of the sandbox. It goes by the rules that name a
// domain. A rule for all of WebFetch or Bash is about that tool, and counts for nothing here.
func (p *Policy) DecideHost(r tool.HostRequest, mode api.PermissionMode) api.Verdict {
	d := &decision{Policy: p, Request: Request{Mode: mode}}
	ruleFor := func(action api.Action, host string) *compiledRule {
		return d.find(func(rule *compiledRule) bool {
			onlyByWildcard := r.Private && action == api.ActionAllow && rule.spec == "domain:*"
			return rule.Action == action && rule.spec != "" && !onlyByWildcard && rule.namesHost(host)
		})
	}
	reason := "the command wants to connect to " + r.Host
	asked := slices.Concat([]string{r.Host}, r.Companions)
	if r.Private { // each port there is another service
		reason = "the command wants to connect to " + r.Address() + ", which is on this machine or a private network"
		asked = []string{r.Address()}
	}
	for _, action := range []api.Action{api.ActionDeny, api.ActionAsk, api.ActionAllow} {
		if rule := cmp.Or(ruleFor(action, r.Host), ruleFor(action, r.Address())); rule != nil {
			return byRule(rule, action, reason)
		}
	}
	switch {
	case r.Listed:
		return api.Verdict{Action: api.ActionAllow, Reason: reason, Source: "sandbox.allowed_hosts"}
	case mode == api.ModeAuto && !r.Private:
		return d.byMode(api.ActionAllow, reason)
	}
	verdict := api.Verdict{Action: api.ActionAsk, Reason: reason, Source: "the sandbox"}
	for _, host := range asked {
		verdict.SuggestedRules = append(verdict.SuggestedRules, webFetch+"(domain:"+host+")")
	}
	return verdict
}
