package permission

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Places say what the paths in rules and calls mean. All are absolute.
type Places struct {
	Cwd, Workspace string
	// Origin, if set, is the same two in the repository that Workspace is a worktree of.
	Origin *struct{ Cwd, Workspace string }
	// Added are further directories that count as part of the workspace.
	Added []string
	// Readable are the folders of skills and plugins, which may be read unasked.
	Readable []string
	// Homes are what ~ may stand for.
	Homes []string
	// State is luc's state folder, and Settings are the user's own files and folders
	// that make programs run or set the rules.
	State    string
	Settings []string
	// ClaudeDir, if set, is Claude Code's folder, which holds its credentials.
	ClaudeDir string
	// Memory, if set, is the folder of the model's notes, which it may read and write unasked.
	Memory string
	// Resolve follows the links in a path, which need not exist.
	Resolve func(path string) string
	// Locate and PlainName, if set, let a rule that restricts cover the names that look like
	// its own, as the tools do: Locate finds such a path, and PlainName spells them all alike.
	Locate, PlainName func(path string) string
	Exists            func(path string) bool
	// IsDir tells a virtualenv named .env from a file of secrets.
	IsDir func(path string) bool
	// MayHoldKey is false only for a file that is seen to hold no private key.
	MayHoldKey func(path string) bool
	// Find returns a path below dir that matches, "" if there is none, or dir if
	// there are too many to look at. With a glob, it looks only at the files whose
	// name matches it.
	Find func(dir, glob string, match func(path string) bool) string
	// GitHazard names an untrusted program that git would run in a directory, or is "".
	GitHazard func(dir string) string
}

// Policy is the rules of one turn. It does not change, and is safe for concurrent use.
type Policy struct {
	places Places
	limits Limits
	rules  []compiledRule
	guards []guard
}

type compiledRule struct {
	Rule
	path *pathPattern
}

// NewPolicy returns the built-in rules and the given ones.
func NewPolicy(places Places, limits Limits, rules []Rule) *Policy {
	return (&Policy{places: places, limits: limits, guards: places.guards()}).With(rules)
}

// With returns the policy with more rules.
func (p *Policy) With(rules []Rule) *Policy {
	more := *p
	more.rules = slices.Clip(p.rules)
	for _, r := range rules {
		if p.limits.ManagedRulesOnly != "" && !r.restricts() && !r.Managed {
			continue
		}
		placed := compiledRule{Rule: r}
		if r.spec != "" && (r.tool == read || r.tool == edit) {
			placed.path = p.places.compilePath(&r)
		}
		more.rules = append(more.rules, placed)
		if origin := p.places; placed.path != nil && r.restricts() && origin.Origin != nil { // a move lifts nothing
			origin.Cwd = origin.Origin.Cwd
			origin.Workspace = origin.Origin.Workspace
			more.rules = append(more.rules, compiledRule{r, origin.compilePath(&r)})
		}
	}
	return &more
}

// concerns reports whether the rule is about this kind of use. What may not be
// read may not be written either: an edit's errors and diff show the content.
func (r *compiledRule) concerns(use tool.Use) bool {
	switch {
	case r.flat:
		return true
	case r.tool == edit:
		return use == tool.Write
	case r.tool == read && r.path == nil:
		return use == tool.Read || use == tool.List
	}
	return r.tool == read && (use != tool.Write || r.restricts())
}

func (r *compiledRule) matchesAccess(a tool.Access) bool {
	return r.concerns(a.Use) && (r.path == nil || r.path.matches(a.Path))
}

func (p *Policy) find(match func(*compiledRule) bool) *compiledRule {
	for i := range p.rules {
		if match(&p.rules[i]) {
			return &p.rules[i]
		}
	}
	return nil
}

// lifted reports whether the user has allowed what a guard covers, by its name:
// a rule such as Read(~/**) was not written with keys in mind.
func (p *Policy) lifted(g *guard, a tool.Access) bool {
	name := g.name
	return name != "" && p.find(func(r *compiledRule) bool {
		return !r.restricts() && !r.FromProject && r.path != nil && strings.Contains(strings.ToLower(r.spec), strings.ToLower(name)) &&
			r.matchesAccess(a)
	}) != nil
}

// Hides reports whether a rule denies every call of a tool, so that the model
// need not be told of it. family is the Family of the tool.Tool.
func Hides(rules []Rule, toolName, family string) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool {
		return r.Action == api.ActionDeny && (r.names(toolName) || family != "" && r.names(family))
	})
}

// Hidden returns what an allowed search or command must pass over: all that a rule
// denies, and what one asks about unless the call's approval covered it.
func (p *Policy) Hidden(call Request) func(path string) bool {
	about := func(path string) api.Verdict {
		return (&decision{Policy: p, Request: call}).restrictPath(tool.Access{Path: path})
	}
	approved := map[string]string{} // path -> the rule that asked about it
	for _, a := range call.Effects.Accesses() {
		if asked := about(a.Path); asked.Action == api.ActionAsk && a.Use != tool.List {
			approved[a.Path] = asked.Rule
		}
	}
	guards := newSieve(p.guards)
	var rules []*compiledRule
	for i := range p.rules {
		if p.rules[i].restricts() && p.rules[i].concerns(tool.Read) {
			rules = append(rules, &p.rules[i])
		}
	}
	return func(path string) bool {
		if p.limits.ReadsInside != "" && withinAny(path, p.limits.Outside) {
			return true
		}
		matches := func(r *compiledRule) bool { return r.matchesAccess(tool.Access{Path: path}) }
		if !guards.catches(path) && !slices.ContainsFunc(rules, matches) {
			return false
		}
		found := about(path)
		for root, rule := range approved {
			if found.Action == api.ActionAsk && found.Rule == rule && tool.Within(path, root) {
				return false
			}
		}
		return found.Action == api.ActionDeny || found.Action == api.ActionAsk
	}
}

// GuardOf returns the rule that denies reading a file, or asks first, in any mode.
// It has no action if there is none.
func (p *Policy) GuardOf(path string) api.Verdict {
	d := &decision{Policy: p, Request: Request{Mode: api.ModeDefault}}
	return d.restrictPath(tool.Access{Path: path})
}
