package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// restrict returns the strongest deny or ask rule that bears on the call, or no action.
func (j *judge) restrict() (v api.Verdict) {
	v = j.restrictLimits()
	for i := range j.rules {
		if r := &j.rules[i]; r.restricts() && r.namesCall(j.Request) {
			v = stronger(v, byRule(r, r.Action, "it uses "+j.Tool))
		} else if i := slices.IndexFunc(j.Effects.Hosts, r.namesHost); r.restricts() && i >= 0 {
			v = stronger(v, byRule(r, r.Action, "it contacts "+j.Effects.Hosts[i]))
		}
	}
	if j.Effects.Consent != "" {
		v = stronger(v, api.Verdict{Action: api.ActionAsk, Reason: j.Effects.Consent, Source: builtIn})
	}
	if j.Effects.Private {
		v = stronger(v, j.restrictPrivate())
	}
	if j.Advice.Action == api.ActionAsk {
		v = stronger(v, j.Advice)
	}
	for _, access := range j.Effects.Accesses() {
		v = stronger(v, j.restrictPath(access))
	}
	if script := j.Effects.Script; script != nil {
		for i := range j.rules {
			if r := &j.rules[i]; r.restricts() {
				v = stronger(v, restrictScript(r, script))
			}
		}
		v = stronger(v, j.restrictGit(script))
	}
	return v
}

// restrictPrivate asks unless the user has allowed each host by its name.
func (j *judge) restrictPrivate() (v api.Verdict) {
	for _, host := range j.Effects.Hosts {
		if j.allowing(func(r *placedRule) bool { return r.spec != "" && r.spec != "domain:*" && r.namesHost(host) }) == nil {
			j.lifts = append(j.lifts, webFetch+"(domain:"+host+")")
			v = api.Verdict{Action: api.ActionAsk, Reason: "it contacts " + host + ", which is on this machine or a private network", Source: builtIn}
		}
	}
	return v
}

func describe(a tool.Access) string {
	return [...]string{tool.Read: "it reads ", tool.List: "it lists ", tool.Write: "it writes ", tool.Mention: "it names "}[a.Use] + a.Path
}

func (j *judge) restrictPath(a tool.Access) (v api.Verdict) {
	if a.Use == tool.Mention && strings.Contains(strings.TrimPrefix(a.Path, j.places.Cwd), " ") && !j.places.Exists(a.Path) {
		return v // prose, such as a commit message
	}
	for i := range j.rules {
		switch r := &j.rules[i]; {
		case !r.restricts() || !r.concerns(a.Use):
		case r.touches(a):
			v = stronger(v, byRule(r, r.Action, describe(a)))
		case a.Tree && !a.Screened:
			if found := r.path.matchBelow(a, j.places); found != "" {
				v = stronger(v, byRule(r, api.ActionAsk, describe(a)+" and all below it, which may reach "+found))
			}
		}
	}
	if a.Use != tool.Write && j.isSavedOutput(a.Path) || j.inMemory(a) {
		return v
	}
	lower := strings.ToLower(a.Path)
	for i := range j.guards {
		g := &j.guards[i]
		if !j.holds(g, a, lower) {
			continue
		}
		if g.action == api.ActionAsk && g.name != "" {
			j.lifts = append(j.lifts, j.places.ruleForPath(a))
		}
		v = stronger(v, api.Verdict{Action: g.action, Reason: describe(a) + ": " + g.why, Rule: g.text, Source: builtIn})
	}
	if a.Tree && !a.Screened && v.Action == "" {
		return j.guardTree(a)
	}
	return v
}

// holds reports whether a guard applies to an access, and the user has not lifted it.
func (j *judge) holds(g *guard, a tool.Access, lower string) bool {
	return g.applies(a, lower, j.Mode) && !j.lifted(g, a)
}

// guardTree asks about the use of a whole directory that has something guarded
// below it. A read is checked file by file, since that is how secrets get out; for
// a write, only the places where guarded files are expected are looked at.
func (j *judge) guardTree(tree tool.Access) api.Verdict {
	var broken *guard
	guarded := func(path string) bool {
		inner, lower := tool.Access{Path: path, Use: tree.Use}, strings.ToLower(path)
		for i := range j.guards {
			g := &j.guards[i]
			if j.holds(g, inner, lower) && !j.sandboxCovers(g, path) && !j.inMemory(inner) {
				broken = g
				return true
			}
		}
		return false
	}
	found := ""
	for _, g := range j.guards {
		for _, path := range g.known {
			if found == "" && tree.Named == "" && tool.Within(path, tree.Path) && j.places.Exists(path) && guarded(path) {
				found = path
			}
		}
	}
	if found == "" && tree.Use != tool.Write {
		found = j.places.Find(tree.Path, tree.Named, guarded)
	}
	switch {
	case broken != nil:
		reason := describe(tool.Access{Path: found, Use: tree.Use}) + ", which is below " + tree.Path + ": " + broken.why
		return api.Verdict{Action: api.ActionAsk, Reason: reason, Rule: broken.text, Source: builtIn}
	case found != "" && j.Mode != api.ModeAuto:
		return api.Verdict{Action: api.ActionAsk, Reason: describe(tree) + " and all below it, which is too much to check for secrets", Source: builtIn}
	}
	return api.Verdict{}
}

// sandboxCovers reports whether the call runs in a sandbox that enforces a guard at a path.
func (j *judge) sandboxCovers(g *guard, path string) bool {
	return j.Confined() && withinAny(path, g.known)
}

// restrictScript asks where a rule might be broken by what cannot be known.
func restrictScript(r *placedRule, script *tool.Script) (v api.Verdict) {
	for _, unknown := range script.Unknown {
		if r.command != nil && !unknown.PathOnly || r.tool == read || r.tool == edit {
			v = stronger(v, byRule(r, api.ActionAsk, "it cannot be checked in advance ("+unknown.Why+"), and might break a rule"))
		}
	}
	if r.command == nil {
		return v
	}
	for _, call := range script.Invocations {
		switch does, might := r.command.reaches(call); {
		case does || r.anywhere && slices.ContainsFunc(call.Words[1:], r.command.occursIn):
			return byRule(r, r.Action, "it runs "+brief(call.Words))
		case might:
			v = stronger(v, byRule(r, api.ActionAsk, "it runs "+brief(call.Words)+", whose arguments might break a rule"))
		}
	}
	if text := strings.TrimSpace(script.Text); r.command.matches(text) || r.anywhere && slices.ContainsFunc(script.Documents, r.command.occursIn) {
		return byRule(r, r.Action, "it runs "+brief([]string{text}))
	}
	return v
}

// restrictGit keeps git from running a repository's programs unseen. Where any
// command may run unasked, there is nothing to keep.
func (j *judge) restrictGit(script *tool.Script) api.Verdict {
	if j.Mode == api.ModeAuto || j.Mode == api.ModeSandboxed && j.Confined() {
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
			if hazard := j.places.GitHazard(dir); hazard != "" {
				return api.Verdict{Action: api.ActionAsk, Source: builtIn, Reason: "it runs git in " + dir + ", whose git configuration can make it run another program (" + hazard + "); `luc trust` there accepts that"}
			}
		}
	}
	return api.Verdict{}
}

func brief(words []string) string {
	const most = 120
	text := strings.Join(words, " ")
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return "`" + text + "`"
}
