// Package permission decides whether a tool call runs, needs an approval or is
// refused. It looks at the call's declared effects, so every kind of tool is
// judged alike.
package permission

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/luc-harness/luc/api"
)

// The tool names that a rule can give a pattern of their own kind. Read stands
// for every read of a path and Edit for every write, by whatever tool.
const (
	bash      = "Bash"
	read      = "Read"
	edit      = "Edit"
	webFetch  = "WebFetch"
	taskInput = "TaskInput"
)

// Rules written for Claude Code may call the tool Agent by its former name.
const agent, formerAgent = "Agent", "Task"

var errUnclosed = errors.New("has a [ or { that is not closed; put a backslash before it to mean the character")

// Rule allows, denies or asks about the calls that it matches.
type Rule struct {
	Action api.Action
	// Text is the rule as written, and Source where: a file and line, or a flag.
	Text, Source string
	// FromProject keeps an allow rule from lifting a built-in one.
	FromProject bool
	// Managed says that it is an administrator's.
	Managed bool
	// Below is the folder, from the workspace, whose settings it is from, if that is not its root.
	Below string

	tool     string // may hold *
	spec     string // empty: every call of the tool
	command  *commandPattern
	anywhere bool // command also matches an argument or a line of input
	flat     bool // spec is a path in which * crosses /, for reads and writes alike
}

// Parse reads a rule such as Bash(go test:*), Read(./.env) or WebFetch.
func Parse(action api.Action, text, source string) (Rule, error) {
	r := Rule{Action: action, Text: strings.TrimSpace(text), Source: source}
	if err := r.parse(); err != nil {
		return r, fmt.Errorf("the rule %.200q %w", r.Text, err)
	}
	return r, nil
}

func (r *Rule) parse() error {
	name, spec, hasSpec, err := Split(r.Text)
	if err != nil {
		return err
	}
	if len(SplitList(r.Text)) > 1 && strings.HasPrefix(r.Text, name+"(") {
		return errors.New("is several rules; make each an item of the list")
	}
	r.tool = name
	if !hasSpec || spec == "*" && name != read && name != edit {
		return nil
	}
	r.spec = spec
	switch name {
	case bash:
		r.command, err = parseCommand(spec)
		return err
	case "Glob", "Grep", "LS", "NotebookRead", read:
		r.tool = read
	case "Write", "MultiEdit", "NotebookEdit", edit:
		r.tool = edit
	case webFetch:
		if host, ok := strings.CutPrefix(spec, "domain:"); !ok || host == "" || strings.ContainsAny(host, "/ ") {
			return errors.New("must name a host, as in WebFetch(domain:go.dev)")
		}
		return nil
	case formerAgent:
		r.tool = agent
		return nil
	case "SlashCommand":
		r.tool = "Skill"
		r.spec = cmp.Or(strings.TrimPrefix(spec, "/"), spec)
		return nil
	case agent, "Skill", "WebSearch", "PowerShell", taskInput:
		return nil
	default:
		return errors.New("gives a pattern to a tool that takes none; check the tool's name, or leave the brackets out")
	}
	if !doublestar.ValidatePattern(spec) {
		return errUnclosed
	}
	return nil
}

// Split parts Tool(spec) into the tool's name, in its usual letter case, and the
// text in the brackets.
func Split(text string) (name, spec string, hasSpec bool, err error) {
	name, spec, hasSpec = strings.Cut(text, "(")
	name = strings.TrimSpace(name)
	spec, closed := strings.CutSuffix(spec, ")")
	spec = strings.TrimSpace(spec)
	unfitForName := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.*", r)
	}
	switch {
	case name == "" || strings.ContainsFunc(name, unfitForName):
		return "", "", false, errors.New("must start with a tool's name, as in Bash(go test:*)")
	case hasSpec && !closed:
		return "", "", false, errors.New("lacks its closing bracket")
	case hasSpec && spec == "":
		return "", "", false, errors.New("has empty brackets; leave them out to match every call")
	}
	for _, known := range []string{bash, read, edit, webFetch, "Write", "Glob", "Grep"} {
		if strings.EqualFold(name, known) {
			name = known
		}
	}
	return name, spec, hasSpec, nil
}

// SplitList parts rules at the commas and blanks outside their brackets. Text
// that is one rule only as a whole, as a quoted script may be, stays whole.
func SplitList(text string) (rules []string) {
	depth, start := 0, 0
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || depth <= 0 && strings.IndexByte(", \t\r\n", text[i]) >= 0:
			if i > start {
				rules = append(rules, text[start:i])
			}
			start = i + 1
		case text[i] == '\\' && i+1 < len(text):
			i++
		case text[i] == '"' || text[i] == '\'':
			i += 1 + strings.IndexByte(text[i+1:], text[i])
		case text[i] == '(':
			depth++
		case text[i] == ')':
			depth--
		}
	}
	malformed := func(rule string) bool {
		_, _, _, err := Split(rule)
		return err != nil
	}
	if slices.ContainsFunc(rules, malformed) && !malformed(strings.TrimSpace(text)) {
		return []string{text}
	}
	return rules
}

// PathRule allows or denies every use of the paths that match a pattern, in which
// * also matches /.
func PathRule(pattern string, allow bool, source string) (Rule, error) {
	r := Rule{Action: api.ActionDeny, Text: pattern, Source: source, tool: read, spec: pattern, flat: true}
	if allow {
		r.Action = api.ActionAllow
	}
	if !doublestar.ValidatePattern(pattern) {
		return r, fmt.Errorf("the pattern %.200q %w", pattern, errUnclosed)
	}
	return r, nil
}

// DeniedCommand denies a command, with any further arguments, also where it is
// an argument or the input of another, as SQL is.
func DeniedCommand(pattern, source string) (Rule, error) {
	command, err := parseCommand(strings.TrimSpace(pattern))
	if err != nil {
		return Rule{}, fmt.Errorf("the pattern %.200q %w", pattern, err)
	}
	command.open = true
	return Rule{Action: api.ActionDeny, Text: pattern, Source: source, tool: bash, spec: pattern, command: command, anywhere: true}, nil
}

// Misspelt returns the tool whose name a deny or ask rule misses by a letter. Any
// other unknown name may be that of a tool which another agent has.
func (r *Rule) Misspelt(tools []string) (meant string) {
	if !r.restricts() || r.spec != "" || slices.ContainsFunc(tools, r.names) {
		return ""
	}
	for _, tool := range tools {
		rest := []rune(strings.ToLower(tool))
		extra := 0
		for _, letter := range strings.ToLower(r.tool) {
			if i := slices.Index(rest, letter); i >= 0 {
				rest = slices.Delete(rest, i, i+1)
			} else {
				extra++
			}
		}
		if extra <= 1 && len(rest) <= 1 {
			return tool
		}
	}
	return ""
}

// names reports whether the rule is about every call of the tool.
func (r *Rule) names(tool string) bool {
	if r.spec != "" {
		return false
	}
	server := strings.HasPrefix(r.tool, "mcp__") && strings.HasPrefix(tool, r.tool+"__")
	return server || r.tool == formerAgent && tool == agent || wildcard(strings.Split(r.tool, "*")).matches(tool)
}

// namesCall is names, or that the rule is about the skill, the agent or the program that
// the call is for. A rule about every command is about typing too.
func (r *Rule) namesCall(call Request) bool {
	if call.Effects.Typed && r.names(bash) || r.restricts() && slices.ContainsFunc(call.Parts, r.names) {
		return true
	}
	if r.spec == "" || call.Effects.Subject == "" || r.tool != call.Tool {
		return r.names(call.Tool)
	}
	name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(r.spec), " *"), ":*")
	subject := strings.ToLower(call.Effects.Subject)
	_, bare, _ := strings.Cut(subject, ":")
	pattern := wildcard(strings.Split(name, "*"))
	return pattern.matches(subject) || strings.HasPrefix(subject, name+":") || r.restricts() && pattern.matches(bare)
}

func (r *Rule) namesHost(host string) bool {
	return r.tool == webFetch && (r.spec == "" ||
		wildcard(strings.Split(strings.ToLower(r.spec), "*")).matches("domain:"+strings.ToLower(host)))
}

func (r *Rule) restricts() bool { return r.Action != api.ActionAllow }

// ParseAll reads rules that share an action and a source.
func ParseAll(action api.Action, texts []string, source string) (rules []Rule, err error) {
	for _, text := range texts {
		rule, err := Parse(action, text, source)
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// Grants reads the allow rules of a skill or a command, passing over bad ones.
// Like a project's, they lift no built-in rule.
func Grants(texts []string, source string) (rules []Rule) {
	for _, text := range texts {
		if rule, err := Parse(api.ActionAllow, text, source); err == nil {
			rule.FromProject = true
			rules = append(rules, rule)
		}
	}
	return rules
}

// Denials reads the deny rules of a skill or a command. A bad one denies all of the
// tool that it starts with, since to pass over it would allow what it meant to deny.
func Denials(texts []string, source string) (rules []Rule) {
	for _, text := range texts {
		rule, err := Parse(api.ActionDeny, text, source)
		if err != nil {
			name, _, _ := strings.Cut(text, "(")
			rule, err = Parse(api.ActionDeny, name, source)
		}
		if err == nil {
			rules = append(rules, rule)
		}
	}
	return rules
}
