package task

import (
	"path"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// toolNames returns the tools that a type's list of names and rules is about.
func toolNames(rules []string) []string {
	names := []string{}
	for _, rule := range rules {
		name, _, _ := strings.Cut(rule, "(")
		names = append(names, name)
	}
	return names
}

// intersect returns what two lists both allow; nil allows all.
func intersect(these, those []string) []string {
	if these == nil {
		return those
	}
	if those == nil {
		return these
	}
	return slices.DeleteFunc(slices.Concat(these, those), func(name string) bool {
		return !matchesAny(these, name) || !matchesAny(those, name)
	})
}

func matchesAny(names []string, name string) bool {
	return slices.ContainsFunc(names, func(pattern string) bool {
		fits, _ := path.Match(pattern, name) // a bad pattern fits nothing
		return fits || strings.HasPrefix(name, "mcp__") && strings.HasPrefix(name, pattern+"__")
	})
}

// HasTool reports whether a session may have a tool. sub is nil for the user's own session.
func HasTool(sub *api.Subagent, name string, audience tool.Audience) bool {
	switch {
	case sub == nil:
		return true
	case audience == tool.MainSession:
		return false
	case audience == tool.EveryTeamMember && sub.Name != "":
		return true
	}
	return sub.Tools == nil || matchesAny(sub.Tools, name)
}
