package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/tool"
)

// restrict returns the strongest deny or ask rule that bears on the call, or no action.
func (d *decision) restrict() (v api.Verdict) {
	v = d.restrictLimits()
	for i := range d.rules {
		if r := &d.rules[i]; r.restricts() && r.namesCall(d.Request) {
			v = stronger(v, byRule(r, r.Action, "it uses "+d.Tool))
		} else if i := slices.IndexFunc(d.Effects.Hosts, r.namesHost); r.restricts() && i >= 0 {
			v = stronger(v, byRule(r, r.Action, "it contacts "+d.Effects.Hosts[i]))
		}
	}
	if d.Effects.Consent != "" {
		v = stronger(v, api.Verdict{Action: api.ActionAsk, Reason: d.Effects.Consent, Source: builtIn})
	}
	if d.Discards != "" && d.Mode != api.ModeAuto {
		v = stronger(v, api.Verdict{Action: api.ActionAsk, Reason: d.Discards, Source: builtIn})
	}
	if d.Effects.Private {
		v = stronger(v, d.restrictPrivate())
	}
	if d.Advice.Action == api.ActionAsk {
		v = stronger(v, d.Advice)
	}
	for _, access := range d.Effects.Accesses() {
		v = stronger(v, d.restrictPath(access))
	}
	if script := d.Effects.Script; script != nil {
		for i := range d.rules {
			if r := &d.rules[i]; r.restricts() {
				v = stronger(v, restrictScript(r, script))
			}
		}
		v = stronger(v, d.restrictGit(script))
	}
	return v
}

// restrictPrivate asks unless the user has allowed each host by its name.
func (d *decision) restrictPrivate() (v api.Verdict) {
	for _, host := range d.Effects.Hosts {
		if d.findAllowRule(func(r *compiledRule) bool { return r.spec != "" && r.spec != "domain:*" && r.namesHost(host) }) == nil {
			d.liftingRules = append(d.liftingRules, webFetch+"(domain:"+host+")")
			v = api.Verdict{
				Action: api.ActionAsk,
				Reason: "it contacts " + host + ", which is on this machine or a private network",
				Source: builtIn,
			}
		}
	}
	return v
}

func describeAccess(a tool.Access) string {
	return [...]string{tool.Read: "it reads ", tool.List: "it lists ", tool.Write: "it writes ", tool.Mention: "it names "}[a.Use] + a.Path
}

func (d *decision) restrictPath(a tool.Access) (v api.Verdict) {
	if a.Use == tool.Mention && strings.Contains(strings.TrimPrefix(a.Path, d.places.Cwd), " ") && !d.places.Exists(a.Path) {
		return v // prose, such as a commit message
	}
	for i := range d.rules {
		switch r := &d.rules[i]; {
		case !r.restricts() || !r.concerns(a.Use):
		case r.matchesAccess(a):
			v = stronger(v, byRule(r, r.Action, describeAccess(a)))
		case a.Tree && !a.Screened:
			if found := r.path.matchBelow(a, d.places); found != "" {
				v = stronger(v, byRule(r, api.ActionAsk, describeAccess(a)+" and all below it, which may reach "+found))
			}
		}
	}
	if a.Use != tool.Write && d.isSavedOutput(a.Path) || d.inMemory(a) {
		return v
	}
	lower := strings.ToLower(a.Path)
	for i := range d.guards {
		g := &d.guards[i]
		if !d.guardApplies(g, a, lower) {
			continue
		}
		if g.action == api.ActionAsk && g.name != "" {
			d.liftingRules = append(d.liftingRules, d.places.ruleForPath(a))
		}
		v = stronger(v, api.Verdict{Action: g.action, Reason: describeAccess(a) + ": " + g.why, Rule: g.text, Source: builtIn})
	}
	if a.Tree && !a.Screened && v.Action == "" {
		return d.guardTree(a)
	}
	return v
}

// guardApplies reports whether a guard applies to an access, and the user has not lifted it.
func (d *decision) guardApplies(g *guard, a tool.Access, lower string) bool {
	return g.applies(a, lower, d.Mode) && !d.lifted(g, a)
}

// guardTree asks about the use of a whole directory that has something guarded
// below it. A read is checked file by file, since that is how secrets get out; for
// a write, only the places where guarded files are expected are looked at.
func (d *decision) guardTree(tree tool.Access) api.Verdict {
	var broken *guard
	guarded := func(path string) bool {
		inner := tool.Access{Path: path, Use: tree.Use}
		lower := strings.ToLower(path)
		for i := range d.guards {
			g := &d.guards[i]
			if d.guardApplies(g, inner, lower) && !d.sandboxCovers(g, path) && !d.inMemory(inner) {
				broken = g
				return true
			}
		}
		return false
	}
	found := ""
	for _, g := range d.guards {
		for _, path := range g.known {
			if found == "" && tree.Named == "" && tool.Within(path, tree.Path) && d.places.Exists(path) && guarded(path) {
				found = path
			}
		}
	}
	if found == "" && tree.Use != tool.Write {
		found = d.places.Find(tree.Path, tree.Named, guarded)
	}
	switch {
	case broken != nil:
		reason := describeAccess(tool.Access{Path: found, Use: tree.Use}) + ", which is below " + tree.Path + ": " + broken.why
		if tree.Use == tool.Write {
			reason += ". A command that picks its files, as with find -name, grep --include or git ls-files, would leave it out"
		}
		return api.Verdict{Action: api.ActionAsk, Reason: reason, Rule: broken.text, Source: builtIn}
	case found != "" && d.Mode != api.ModeAuto:
		return api.Verdict{
			Action: api.ActionAsk,
			Reason: describeAccess(tree) + " and all below it, which is too much to check for secrets",
			Source: builtIn,
		}
	}
	return api.Verdict{}
}

// sandboxCovers reports whether the call runs in a sandbox that enforces a guard at a path.
func (d *decision) sandboxCovers(g *guard, path string) bool {
	return d.Confined() && withinAny(path, g.known)
}

// restrictScript asks where a rule might be broken by what cannot be known.
func restrictScript(r *compiledRule, script *tool.Script) (v api.Verdict) {
	for _, unknown := range script.Unknown {
		if r.command != nil && !unknown.PathOnly || r.tool == read || r.tool == edit {
			v = stronger(v, byRule(r, api.ActionAsk, "it cannot be checked in advance ("+unknown.Why+"), and might break a rule"))
		}
	}
	if r.command == nil {
		return v
	}
	for _, call := range script.Invocations {
		switch does, might := r.command.mayMatch(call); {
		case does || r.anywhere && slices.ContainsFunc(call.Words[1:], r.command.occursIn):
			return byRule(r, r.Action, "it runs "+quoteCommand(call.Words))
		case might:
			v = stronger(v, byRule(r, api.ActionAsk, "it runs "+quoteCommand(call.Words)+", whose arguments might break a rule"))
		}
	}
	text := strings.TrimSpace(script.Text)
	if r.command.matches(text) ||
		r.anywhere && slices.ContainsFunc(script.Documents, r.command.occursIn) {
		return byRule(r, r.Action, "it runs "+quoteCommand([]string{text}))
	}
	return v
}

// restrictGit keeps git from running a repository's programs unseen. Where any
// command may run unasked, there is nothing to keep.
func (d *decision) restrictGit(script *tool.Script) api.Verdict {
	if d.Mode == api.ModeAuto || d.Mode == api.ModeSandboxed && d.Confined() {
		return api.Verdict{}
	}
	for _, call := range script.Invocations {
		if filepath.Base(call.Words[0]) != "git" {
			continue
		}
		if call.Dirs == nil {
			return api.Verdict{Action: api.ActionAsk, Reason: "it runs git in a directory that cannot be known in advance", Source: builtIn}
		}
		for _, dir := range call.Dirs {
			if hazard := d.places.GitHazard(dir); hazard != "" {
				return api.Verdict{
					Action: api.ActionAsk,
					Source: builtIn,
					Reason: "it runs git in " + dir + ", whose git configuration can make it run another program (" + hazard +
						"); `luc trust` there accepts that",
				}
			}
		}
	}
	return api.Verdict{}
}

func quoteCommand(words []string) string {
	const most = 120
	text := strings.Join(words, " ")
	if len(text) > most {
		text = render.Prefix(text, most) + "…"
	}
	return "`" + text + "`"
}
