package analysis

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/engine/tool"
)

// wholeEnvironment stands in the place of a variable's name for all of them.
const wholeEnvironment = "the environment"

// secretFlow follows the values of variables that are named like secrets. Such a value is
// redacted where it is printed whole, and any program that needs an approval or a rule may
// use it. The remaining danger, which secretFlow reports, is a read-only command that prints
// a part of the value, or another form of it. A secret is named "$NAME" or wholeEnvironment.
type secretFlow struct {
	report *report
	shell  *shell
	source *source
	// hasFunctions reports whether the command has defined a function, which could stand in for any program.
	hasFunctions func() bool

	// expanded lists the secrets whose expansion no call has yet taken as an argument.
	expanded []string
	// printed lists the secrets that went to the output unchanged.
	printed []string
	// diverted says that output may go to a process substitution.
	diverted bool
}

// holdsSecret reports whether the redactor would find a secret in a variable of the environment.
func (f *secretFlow) holdsSecret(name string) bool {
	value := f.shell.getenv(name)
	entry := name + "=" + value
	return value != "" && tool.NewSecrets().WithVariable(name, value).Redact(entry) != entry
}

// printValue records that a secret is printed without its name. A value that could be
// an ordinary word is then not redacted.
func (f *secretFlow) printValue(secret string) {
	name, isVariable := strings.CutPrefix(secret, "$")
	value := f.shell.getenv(name)
	if isVariable && tool.NewSecrets().WithVariable(name, value).Redact(value) == value {
		f.report.reveal(secret, "it prints a variable")
	}
	f.print(secret)
}

// expandParameter notes the expansion of a parameter, if that is a secret.
func (f *secretFlow) expandParameter(n *syntax.ParamExp, quoted bool) {
	name := n.Param.Value
	isLastArgument := name == "_" && len(f.printed) > 0
	if !isLastArgument && !f.holdsSecret(name) {
		return
	}
	_, customIFS := f.shell.state.vars["IFS"]
	splits := !quoted && (customIFS || strings.ContainsAny(f.shell.getenv(name), " \t\n"))
	keepsWhole := n.Slice == nil && n.Repl == nil && !n.Excl && !splits
	if n.Exp != nil {
		switch n.Exp.Op {
		case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
			return
		case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		default:
			keepsWhole = false
		}
	}
	switch {
	case n.Length:
	case keepsWhole:
		f.expanded = append(f.expanded, "$"+name)
	default:
		f.report.reveal("$"+name, "it expands "+shorten(f.source.of(n)))
	}
}

// take calls walk, and returns the first secret that it expands, or "". The caller
// must then judge what becomes of that secret.
func (f *secretFlow) take(walk func()) string {
	outer := f.expanded
	f.expanded = nil
	walk()
	taken := f.expanded
	f.expanded = outer
	if len(taken) == 0 {
		return ""
	}
	return taken[0]
}

func (f *secretFlow) print(secret string) {
	if secret != "" {
		f.printed = append(f.printed, secret)
	}
}

// capture walks a substitution. A secret that it prints counts as expanded in its place.
func (f *secretFlow) capture(walk func()) {
	first := len(f.printed)
	inner := f.take(walk)
	if inner != "" {
		f.report.reveal(inner, "it passes a variable on")
	}
	f.expanded = append(f.expanded, f.printed[first:]...)
}

// useSecrets judges what a call that has been described does with secrets.
func (c *call) useSecrets(args []argument) {
	switch {
	case c.name == "printenv" && slices.ContainsFunc(args, func(arg argument) bool { return !arg.literal || arg.mayBeOption() }),
		inList("printenv set", c.name) && len(args) == 0,
		c.name == "env" && !c.Wrapper:
		c.secrets.print(wholeEnvironment)
	case c.name == "printenv":
		for _, arg := range args {
			if c.secrets.holdsSecret(arg.shown) {
				c.secrets.printValue("$" + arg.shown)
			}
		}
	}
	i := slices.IndexFunc(args, func(arg argument) bool { return arg.secret != "" })
	if i < 0 {
		return
	}
	innermost := c.report.script.Invocations[len(c.report.script.Invocations)-1]
	switch {
	case c.name == "echo", c.name == "printf" && i > 0 && printsWhole(args[0]):
		for _, arg := range args {
			c.secrets.printValue(arg.secret)
		}
	case inList("test [", c.name) && i > 0 && (args[i-1].is("-n") || args[i-1].is("-z")):
		c.secrets.print(args[i].secret) // set -x would print it
	case c.ReadOnly, c.Wrapper && innermost.ReadOnly:
		c.report.reveal(args[i].secret, "it gives a variable to "+c.name)
	}
}

// printsWhole reports whether a format of printf prints its arguments unchanged.
func printsWhole(format argument) bool {
	text, sure := format.sure()
	return sure && !strings.HasPrefix(text, "-") && !strings.Contains(strings.ReplaceAll(text, "%s", ""), "%")
}

// pipe walks the right side of a pipe. The secrets in printed, from the index
// first on, flow into that side.
func (f *secretFlow) pipe(first int, consumer *syntax.Stmt, walk func()) {
	piped := len(f.printed)
	start := len(f.report.script.Invocations)
	walk()
	if piped == first {
		return
	}
	secret := f.printed[first]
	calls := f.report.script.Invocations[start:]
	_, isSimple := consumer.Cmd.(*syntax.CallExpr)
	isSimple = isSimple && len(calls) == 1 && !f.hasFunctions()
	switch {
	case isSimple && calls[0].ReadOnly && keepsLines(calls[0]):
	case isSimple && (!calls[0].ReadOnly || dropsValues(calls[0], f.printed[first:piped])):
		f.printed = slices.Delete(f.printed, first, piped)
	default:
		f.report.reveal(secret, "it pipes a variable into "+shorten(f.source.of(consumer)))
	}
}

// keepsLines reports whether a program passes on only whole lines of its input.
func keepsLines(call tool.Invocation) bool {
	const digits = " -0 -1 -2 -3 -4 -5 -6 -7 -8 -9"
	var g grammar
	switch call.Words[0] {
	case "grep", "egrep", "fgrep", "rg":
		g = grammar{valued: "-e -m -A -B -C", flags: "-c -i -n -q -v -w -x -E -F -P --ignore-case --invert-match --extended-regexp"}
	case "head", "tail":
		g = grammar{valued: "-n", flags: "--" + digits}
	case "sort":
		g = grammar{valued: "-k -t", flags: "-f -n -r -u -V"}
	case "cat", "uniq":
		g = grammar{flags: "-c -n"}
	default:
		return false
	}
	var args []argument
	for _, word := range call.Words[1:] {
		args = append(args, literalArgument(word))
	}
	return call.Known == len(call.Words) && !g.parse(args).uncertain
}

// dropsValues reports whether a program passes on only a count, or only the names of variables.
func dropsValues(call tool.Invocation, secrets []string) bool {
	if call.Known < len(call.Words) {
		return false
	}
	onlyAssignments := !slices.ContainsFunc(secrets, func(secret string) bool { return secret != wholeEnvironment })
	const names = "cut-d=-f1 cut-f1-d= seds/=.*// awk-F={print$1}"
	spelling := strings.ReplaceAll(strings.Join(call.Words, ""), " ", "")
	return call.Words[0] == "wc" || onlyAssignments && inList(names, spelling)
}

// finish judges what is left at the end of the command.
func (f *secretFlow) finish() {
	writes := slices.ContainsFunc(f.report.script.Redirections, func(r tool.Access) bool { return r.Use == tool.Write })
	if len(f.expanded) > 0 {
		f.report.reveal(f.expanded[0], "it passes a variable on")
	}
	if len(f.printed) > 0 && (writes || f.diverted) {
		f.report.reveal(f.printed[0], "it may write a variable to a file or a program")
	}
}

// These match a use of the environment in a program. The group is the name, if one is written there.
var (
	jqEnvironment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:(?:^|[^.\w$"])env|\$\s*ENV)\b(?:\.(\w+))?`)
	})
	awkEnvironment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`ENVIRON(?:\["(\w+)"\])?`) })
)

// readsEnvironment looks in the programs of jq or awk for a variable that may be a secret.
func (c *call) readsEnvironment(programs []argument, use *regexp.Regexp) {
	for _, program := range programs {
		for _, match := range use.FindAllStringSubmatch(strings.Join(program.texts, "\n"), -1) {
			if match[1] == "" || c.secrets.holdsSecret(match[1]) {
				c.report.reveal(wholeEnvironment, "the program of "+c.name+" reads variables")
			}
		}
	}
}
