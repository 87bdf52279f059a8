package permission

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// ForSubagent holds a call to the list of tools of a subagent's type. Where that names the
// call's tool only with patterns, as Bash(git:*) does, the call is denied unless
// they cover all of it. Otherwise the verdict has no action: the list grants nothing.
func (p *Policy) ForSubagent(tools []string, r Request) api.Verdict {
	var patterns []string
	for _, text := range tools {
		name, spec, hasSpec, _ := Split(text)
		if name == formerAgent {
			name = agent
		}
		switch {
		case name != r.Tool:
		case !hasSpec:
			return api.Verdict{}
		case name == agent:
			for subject := range strings.SplitSeq(spec, ",") {
				patterns = append(patterns, agent+"("+strings.TrimSpace(subject)+")")
			}
		default:
			patterns = append(patterns, text)
		}
	}
	if len(patterns) == 0 || (&Policy{places: p.places}).With(Grants(patterns, "")).covers(r) {
		return api.Verdict{}
	}
	return api.Verdict{
		Action: api.ActionDeny,
		Reason: "this subagent may use only " + strings.Join(patterns, ", "),
		Source: "the subagent's type",
	}
}

// covers reports whether the rules match all that a call does, with no help from the mode.
func (p *Policy) covers(call Request) bool {
	if p.find(func(r *compiledRule) bool { return r.namesCall(call) }) != nil {
		return true
	}
	if script := call.Effects.Script; script != nil {
		return len(script.Unknown) == 0 && !slices.ContainsFunc(script.Invocations, func(run tool.Invocation) bool {
			return !run.Wrapper && p.find(func(r *compiledRule) bool { return r.command != nil && r.command.covers(run) }) == nil
		})
	}
	accesses := call.Effects.OwnAccesses()
	hosts := call.Effects.Hosts
	for _, access := range accesses {
		if p.find(func(r *compiledRule) bool { return r.matchesAccess(access) }) == nil {
			return false
		}
	}
	for _, host := range hosts {
		if p.find(func(r *compiledRule) bool { return r.namesHost(host) }) == nil {
			return false
		}
	}
	return len(accesses)+len(hosts) > 0
}
