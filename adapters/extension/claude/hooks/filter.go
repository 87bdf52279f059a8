package hooks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const maxMatcher = 4 << 10

// filter is a handler's matcher and its "if". The zero value lets everything pass.
type filter struct {
	matcher string
	// The matcher is either names or a pattern.
	names   []string
	pattern *regexp.Regexp
	rule    string
}

func newFilter(matcher string) (f filter, err error) {
	switch f.matcher = strings.TrimSpace(matcher); {
	case f.matcher == "" || f.matcher == "*":
		return filter{}, nil
	case len(matcher) > maxMatcher:
		return filter{}, fmt.Errorf("the matcher is over the limit of %d bytes; split it", maxMatcher)
	case strings.ContainsFunc(f.matcher, func(r rune) bool { return !isNameRune(r) && !strings.ContainsRune("- ,|", r) }):
		if f.pattern, err = regexp.Compile(f.matcher); err != nil {
			return filter{}, fmt.Errorf("the matcher must be names such as Write|Edit, or a regular expression without lookaround: %w", err)
		}
		return f, nil
	}
	for name := range strings.FieldsFuncSeq(f.matcher, func(r rune) bool { return r == ',' || r == '|' }) {
		name = strings.TrimSpace(name)
		f.names = append(f.names, name, CurrentName(name))
	}
	return f, nil
}

func isNameRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// CurrentName returns the tool that has taken a retired one's place, or else name.
func CurrentName(name string) string {
	switch name {
	case "Task":
		return "Agent"
	case "LS":
		return "Glob"
	case "NotebookRead":
		return "Read"
	case "BashOutput":
		return "TaskOutput"
	case "KillShell", "KillBash":
		return "TaskStop"
	}
	return name
}

// passes holds the matcher against the subject, and the rule against fits, which
// is nil where there is no tool call.
func (f filter) passes(subject string, fits func(rule string) bool) bool {
	if subject == "MultiEdit" && f.passes("Edit", fits) { // or it would be a way around a guard
		return true
	}
	matches := f.matcher == "" || slices.Contains(f.names, subject)
	if f.pattern != nil {
		matches = f.pattern.MatchString(subject) || subject == "Agent" && f.pattern.MatchString("Task")
	}
	return matches && (f.rule == "" || fits != nil && fits(f.rule))
}

// String returns words to follow an event's name.
func (f filter) String() (text string) {
	if f.matcher != "" {
		text = " on " + f.matcher
	}
	if f.rule != "" {
		text += " if " + f.rule
	}
	return text
}

// looksLikeRule catches the slips that would keep a hook from ever running.
func looksLikeRule(rule string) bool {
	name, rest, hasArgument := strings.Cut(rule, "(")
	return name != "" && !strings.ContainsAny(name, " \t|,)") && (!hasArgument || strings.HasSuffix(rest, ")"))
}
