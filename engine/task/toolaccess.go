package task

import (
	"path"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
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

// common returns what two lists both allow; nil allows all.
func common(these, those []string) []string {
	if these == nil {
		return those
	}
	if those == nil {
		return these
	}
	return slices.DeleteFunc(slices.Concat(these, those), func(name string) bool { return !lists(these, name) || !lists(those, name) })
}

func lists(names []string, name string) bool {
	return slices.ContainsFunc(names, func(pattern string) bool {
		fits, _ := path.Match(pattern, name) // a bad pattern fits nothing
		return fits || strings.HasPrefix(name, "mcp__") && strings.HasPrefix(name, pattern+"__")
	})
}

// Has reports whether a session may have a tool. What changes a session's own
// terms, or outlasts it, is for the user's session alone.
func Has(sub *api.Subagent, name string) bool {
	switch {
	case sub == nil:
		return true
	case lists([]string{"*PlanMode", "*Worktree", "Team*", "Cron*", "RemoteTrigger", "Config"}, name) && !strings.Contains(name, "_"):
		return false
	case sub.Name != "" && lists([]string{"SendMessage", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate"}, name):
		return true
	}
	return sub.Tools == nil || lists(sub.Tools, name)
}
