package hooks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const maxMatcher = 4 << 10

// filter is a handler's matcher and its "if". The zero value matches everything.
type filter struct {
	matcher string
	// The matcher is parsed into either names or pattern.
	names   []string
	pattern *regexp.Regexp
	// rule is the permission rule in "if".
	rule string
}

func newFilter(matcher string) (filter, error) {
	f := filter{matcher: strings.TrimSpace(matcher)}
	if f.matcher == "" || f.matcher == "*" {
		return filter{}, nil
	}
	if len(matcher) > maxMatcher {
		return filter{}, fmt.Errorf("the matcher is over the limit of %d bytes; split it", maxMatcher)
	}
	if hasOnlyNameRunes(f.matcher, "- ,|") {
		for name := range strings.FieldsFuncSeq(f.matcher, func(r rune) bool { return r == ',' || r == '|' }) {
			name = strings.TrimSpace(name)
			f.names = append(f.names, name, CurrentName(name))
		}
		return f, nil
	}
	pattern, err := regexp.Compile(f.matcher)
	if err != nil {
		return filter{}, fmt.Errorf("the matcher must be names such as Write|Edit, or a regular expression without lookaround: %w", err)
	}
	f.pattern = pattern
	return f, nil
}

// hasOnlyNameRunes reports whether text has nothing but ASCII letters, digits, underscores and the extra characters.
func hasOnlyNameRunes(text, extra string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !isNameRune(r) && !strings.ContainsRune(extra, r) })
}

func isNameRune(r rune) bool {
	return r == '_' || ('0' <= r && r <= '9') || ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z')
}

// CurrentName returns the name of the tool that replaced a retired Claude Code tool. Other names stay as they are.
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

// matches compares the matcher with the subject, such as a tool's name, and asks fits about the rule.
// fits is nil where there is no tool call.
func (f filter) matches(subject string, fits func(rule string) bool) bool {
	if !f.matchesSubject(subject) {
		return false
	}
	return f.rule == "" || (fits != nil && fits(f.rule))
}

func (f filter) matchesSubject(subject string) bool {
	switch {
	case f.matcher == "":
		return true
	case subject == "MultiEdit" && f.matchesSubject("Edit"): // Otherwise MultiEdit would be a way around a guard.
		return true
	case f.pattern != nil:
		return f.pattern.MatchString(subject) || (subject == "Agent" && f.pattern.MatchString("Task"))
	}
	return slices.Contains(f.names, subject)
}

// matchesCommand allows for the ways in which a slash command may be typed: in any letter
// case, and without the name of its plugin.
func (f filter) matchesCommand(typed string) bool {
	lower := strings.ToLower(typed)
	if f.matches(typed, nil) || f.matches(lower, nil) {
		return true
	}
	inOtherCase := slices.ContainsFunc(f.names, func(name string) bool { return strings.EqualFold(name, typed) })
	withoutPlugin := strings.Contains(strings.ToLower(f.matcher), ":"+lower)
	return inOtherCase || withoutPlugin
}

// String describes the filter in words that follow an event's name.
func (f filter) String() (text string) {
	if f.matcher != "" {
		text = " on " + f.matcher
	}
	if f.rule != "" {
		text += " if " + f.rule
	}
	return text
}

// looksLikeRule catches the typing mistakes that would keep a hook from ever running.
func looksLikeRule(rule string) bool {
	name, rest, hasArgument := strings.Cut(rule, "(")
	return name != "" && !strings.ContainsAny(name, " \t|,)") && (!hasArgument || strings.HasSuffix(rest, ")"))
}
