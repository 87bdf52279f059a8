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

// secretFlow follows the values of variables that are named like secrets. Such a
// value is redacted where it is printed whole, and any program that needs an
// approval or a rule may use it. What remains is a read-only command that prints a
// part of the value, or another form of it.
type secretFlow struct {
	// expanded are those whose expansion no call has yet taken as an argument.
	expanded []string
	// printed are those that went to the output as they are.
	printed []string
	// diverted says that output may go to a process substitution.
	diverted bool
}

func (a *analyzer) reveal(secret, how string) {
	if a.out.Reveals == "" {
		a.out.Reveals = how + ", which could show a secret in " + secret + " in a form that is not redacted"
	}
}

// holdsSecret reports whether the redactor would find a secret in a variable of the environment.
func (a *analyzer) holdsSecret(name string) bool {
	value := a.getenv(name)
	entry := name + "=" + value
	return value != "" && tool.NewSecrets().WithVariable(name, value).Redact(entry) != entry
}

// printValue notes that a secret is printed without its name. One that could be
// an ordinary word is then not redacted.
func (a *analyzer) printValue(secret string) {
	name, isVariable := strings.CutPrefix(secret, "$")
	value := a.getenv(name)
	if isVariable && tool.NewSecrets().WithVariable(name, value).Redact(value) == value {
		a.reveal(secret, "it prints a variable")
	}
	a.printSecret(secret)
}

// expandSecret notes the expansion of a parameter, if that is a secret.
func (a *analyzer) expandSecret(n *syntax.ParamExp, quoted bool) {
	name := n.Param.Value
	isLastArgument := name == "_" && len(a.secrets.printed) > 0
	if !isLastArgument && !a.holdsSecret(name) {
		return
	}
	_, oddSplitting := a.state.vars["IFS"]
	splits := !quoted && (oddSplitting || strings.ContainsAny(a.getenv(name), " \t\n"))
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
		a.secrets.expanded = append(a.secrets.expanded, "$"+name)
	default:
		a.reveal("$"+name, "it expands "+brief(a.sourceOf(n)))
	}
}

// takeSecret returns a secret that is expanded during a walk, or "". The caller answers for it.
func (a *analyzer) takeSecret(walk func()) string {
	outer := a.secrets.expanded
	a.secrets.expanded = nil
	walk()
	taken := a.secrets.expanded
	a.secrets.expanded = outer
	if len(taken) == 0 {
		return ""
	}
	return taken[0]
}

func (a *analyzer) printSecret(secret string) {
	if secret != "" {
		a.secrets.printed = append(a.secrets.printed, secret)
	}
}

// captureSecrets walks a substitution. A secret that it prints counts as expanded in its place.
func (a *analyzer) captureSecrets(walk func()) {
	first := len(a.secrets.printed)
	inner := a.takeSecret(walk)
	if inner != "" {
		a.reveal(inner, "it passes a variable on")
	}
	a.secrets.expanded = append(a.secrets.expanded, a.secrets.printed[first:]...)
}

// useSecrets judges what a call that has been described does with secrets.
func (c *call) useSecrets(args []argument) {
	switch {
	case c.name == "printenv" && slices.ContainsFunc(args, func(g argument) bool { return !g.literal || g.mayBeOption() }),
		among("printenv set", c.name) && len(args) == 0,
		c.name == "env" && !c.Wrapper:
		c.printSecret(wholeEnvironment)
	case c.name == "printenv":
		for _, arg := range args {
			if c.holdsSecret(arg.shown) {
				c.printValue("$" + arg.shown)
			}
		}
	}
	i := slices.IndexFunc(args, func(g argument) bool { return g.secret != "" })
	if i < 0 {
		return
	}
	innermost := c.out.Invocations[len(c.out.Invocations)-1]
	switch {
	case c.name == "echo", c.name == "printf" && i > 0 && printsWhole(args[0]):
		for _, arg := range args {
			c.printValue(arg.secret)
		}
	case among("test [", c.name) && i > 0 && (args[i-1].is("-n") || args[i-1].is("-z")):
		c.printSecret(args[i].secret) // set -x would
	case c.ReadOnly, c.Wrapper && innermost.ReadOnly:
		c.reveal(args[i].secret, "it gives a variable to "+c.name)
	}
}

func printsWhole(format argument) bool {
	text, sure := format.sure()
	return sure && !strings.HasPrefix(text, "-") && !strings.Contains(strings.ReplaceAll(text, "%s", ""), "%")
}

// pipeSecrets walks the right side of a pipe, into which flow the secrets that
// were printed from first on.
func (a *analyzer) pipeSecrets(first int, consumer *syntax.Stmt, walk func()) {
	piped := len(a.secrets.printed)
	start := len(a.out.Invocations)
	walk()
	if piped == first {
		return
	}
	secret := a.secrets.printed[first]
	calls := a.out.Invocations[start:]
	_, isSimple := consumer.Cmd.(*syntax.CallExpr)
	isSimple = isSimple && len(calls) == 1 && len(a.functions) == 0
	switch {
	case isSimple && calls[0].ReadOnly && keepsLines(calls[0]):
	case isSimple && (!calls[0].ReadOnly || dropsValues(calls[0], a.secrets.printed[first:piped])):
		a.secrets.printed = slices.Delete(a.secrets.printed, first, piped)
	default:
		a.reveal(secret, "it pipes a variable into "+brief(a.sourceOf(consumer)))
	}
}

// keepsLines reports whether a program passes on only whole lines of its input.
func keepsLines(call tool.Invocation) bool {
	const digits = " -0 -1 -2 -3 -4 -5 -6 -7 -8 -9"
	var g grammar
	switch call.Words[0] {
	case "grep", "egrep", "fgrep", "rg":
		g = grammar{texts: "-e -m -A -B -C", flags: "-c -i -n -q -v -w -x -E -F -P --ignore-case --invert-match --extended-regexp"}
	case "head", "tail":
		g = grammar{texts: "-n", flags: "--" + digits}
	case "sort":
		g = grammar{texts: "-k -t", flags: "-f -n -r -u -V"}
	case "cat", "uniq":
		g = grammar{flags: "-c -n"}
	default:
		return false
	}
	var args []argument
	for _, word := range call.Words[1:] {
		args = append(args, literalArgument(word))
	}
	return call.Known == len(call.Words) && !g.parse(args).doubtful
}

// dropsValues reports whether a program passes on only a count, or only the names of variables.
func dropsValues(call tool.Invocation, secrets []string) bool {
	if call.Known < len(call.Words) {
		return false
	}
	onlyAssignments := !slices.ContainsFunc(secrets, func(secret string) bool { return secret != wholeEnvironment })
	const names = "cut-d=-f1 cut-f1-d= seds/=.*// awk-F={print$1}"
	spelling := strings.ReplaceAll(strings.Join(call.Words, ""), " ", "")
	return call.Words[0] == "wc" || onlyAssignments && among(names, spelling)
}

// settleSecrets judges what is left at the end of the command.
func (a *analyzer) settleSecrets() {
	writes := slices.ContainsFunc(a.out.Redirections, func(r tool.Access) bool { return r.Use == tool.Write })
	if len(a.secrets.expanded) > 0 {
		a.reveal(a.secrets.expanded[0], "it passes a variable on")
	}
	if len(a.secrets.printed) > 0 && (writes || a.secrets.diverted) {
		a.reveal(a.secrets.printed[0], "it may write a variable to a file or a program")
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
			if match[1] == "" || c.holdsSecret(match[1]) {
				c.reveal(wholeEnvironment, "the program of "+c.name+" reads variables")
			}
		}
	}
}
