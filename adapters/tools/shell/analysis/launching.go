package analysis

import (
	"slices"
	"strings"
)

// describeLauncher describes the call if its program is known to run another program, and reports whether it is.
func describeLauncher(c *call) bool {
	if inList("bash sh dash ash zsh ksh mksh fish csh tcsh", c.name) {
		describeShell(c)
		return true
	}
	spec, ok := launchers()[c.name]
	if !ok {
		if inList("parallel script expect", c.name) {
			c.report.unknown(c.name + " runs commands that it puts together")
		}
		return false
	}
	g := spec.grammar
	g.stopsAtOperand = true
	line := c.parse(&g)
	if c.name == "command" && line.has("-v -V") {
		c.ReadOnly = true
		return true
	}
	skipped := line.operands[:min(spec.skip, len(line.operands))]
	words := line.operands[len(skipped):]
	if line.uncertain || slices.ContainsFunc(skipped, func(arg argument) bool { return !arg.single }) {
		c.report.unknown(c.name + " has arguments that are not understood")
	}
	c.Wrapper = !spec.doesMore
	switch c.name {
	case "command", "builtin": // these stay in the shell
		end := c.walker.run(words, c.input)
		end.output = nil
		c.end = &end
	case "xargs":
		c.shell.subshell(func() { walkXargs(c, line, words) })
	default:
		c.shell.subshell(func() { walkLaunched(c, spec, line, words) })
	}
	return true
}

// walkLaunched walks the command in words, in the directory and environment that the launcher gives it.
func walkLaunched(c *call, spec *launcherSpec, line commandLine, words []argument) {
	for _, dir := range line.values(spec.chdir) {
		c.shell.state, _ = c.shell.afterChdir(dir, false)
	}
	if spec.elsewhere || len(line.values(spec.chdir)) > 1 {
		c.shell.setFlags(dirUnknown)
	}
	if spec.elsewhere && c.name != "pkexec" { // that one only changes the directory
		c.shell.setFlags(filesElsewhere)
	}
	if c.name == "env" && len(words) > 0 && words[0].is("-") {
		words = words[1:]
		c.shell.setFlags(varsUnknown | envAltered)
	}
	if spec.doesMore || c.name == "exec" && line.has("-c") || c.name == "env" && line.has("-i --ignore-environment") {
		c.shell.setFlags(varsUnknown)
	}
	if c.name == "env" {
		for _, name := range line.values("-u --unset") {
			c.words.setNamed(name)
		}
	}
	if spec.assigns {
		words = setLeadingAssignments(c, words)
	}
	scripts := line.values(spec.scripts)
	// In "su user -c script", the option follows an operand.
	i := slices.IndexFunc(words, func(arg argument) bool { return arg.is("-c") })
	if spec.doesMore && spec.scripts != "" && i >= 0 && i <= 1 {
		scripts = words[i+1:]
		words = nil
	}
	switch {
	case len(scripts) > 0:
		c.report.unknown(c.name + " runs text as a command")
		c.walker.script(joinScript(append(scripts, words...)))
	case len(words) == 0:
		c.Wrapper = false
		c.ReadOnly = !spec.doesMore
		if spec.doesMore {
			c.report.unknown(c.name + " may start a shell that reads its input")
			walkScriptFromInput(c)
		}
	case spec.joins:
		if slices.ContainsFunc(words, func(arg argument) bool { return !arg.literal }) || words[0].mayBeOption() || line.has("-o -F") {
			c.report.unknown("the command that " + c.name + " runs is not known")
		}
		c.walker.script(joinScript(words))
	default:
		c.walker.run(words, c.input)
	}
}

// setLeadingAssignments sets the leading NAME=value arguments, and returns the others.
func setLeadingAssignments(c *call, words []argument) []argument {
	for ; len(words) > 0 && words[0].single; words = words[1:] {
		if text, sure := words[0].sure(); sure && strings.Contains(text, "=") {
			name, rest, _ := strings.Cut(text, "=")
			c.words.setVariable(name, words[0].part(rest).value, true)
		} else if name, _, found := strings.Cut(words[0].shown, "="); found && isName(name) {
			c.words.setVariable(name, value{}, true)
		} else {
			break
		}
	}
	return words
}

func walkXargs(c *call, line commandLine, words []argument) {
	items := argument{shown: "..."}
	placeholders := line.values("-I -i --replace")
	if c.input != nil && c.input.lines.listing != nil && !line.has("-a --arg-file -d --delimiter") {
		l := *c.input.lines.listing
		l.whole = line.has("-0 --null")
		items.listing = &l
		items.noOption = c.input.lines.noOption
	}
	if len(words) == 0 {
		words = []argument{literalArgument("echo")}
	}
	if len(placeholders) == 0 {
		c.walker.run(append(slices.Clone(words), items), nil)
		return
	}
	placeholder, sure := placeholders[0].sure()
	if !sure {
		placeholder = "{}"
	}
	if len(placeholders) > 1 || !sure && line.has("-I") || line.has("-n -L -l --max-args") {
		c.report.unknown("xargs has arguments that are not understood")
	}
	c.walker.run(replacePlaceholder(words, placeholder, items), nil)
}

// replacePlaceholder puts item in the place of each placeholder in words, as xargs -I and find -exec do.
func replacePlaceholder(words []argument, placeholder string, item argument) []argument {
	words = slices.Clone(words)
	for i, word := range words {
		if placeholder != "{}" { // such a placeholder could occur in an inserted word
			words[i].end = 0
		}
		if word.is(placeholder) {
			words[i] = argument{value: item.value, shown: word.shown, single: true}
		} else if word.texts == nil || strings.Contains(strings.Join(word.texts, "\n"), placeholder) {
			text, sure := word.sure()
			words[i] = argument{shown: word.shown, single: word.single}
			words[i].noOption = sure && !hasAnyPrefix(text, "-", placeholder)
		}
	}
	return words
}
