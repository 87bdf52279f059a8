package analysis

import (
	"slices"
	"strings"
)

// launcher describes the call if it is of a program that runs another.
func (c *call) launcher() bool {
	if among("bash sh dash ash zsh ksh mksh fish csh tcsh", c.name) {
		c.shell()
		return true
	}
	l, ok := launchers()[c.name]
	if !ok {
		if among("parallel script expect", c.name) {
			c.unknown(c.name + " runs commands that it puts together")
		}
		return false
	}
	g := l.grammar
	g.ordered = true
	line := c.parse(&g)
	if c.name == "command" && line.has("-v -V") {
		c.ReadOnly = true
		return true
	}
	skipped := line.operands[:min(l.skip, len(line.operands))]
	words := line.operands[len(skipped):]
	if line.doubtful || slices.ContainsFunc(skipped, func(g argument) bool { return !g.single }) {
		c.unknown(c.name + " has arguments that are not understood")
	}
	c.Wrapper = !l.authority
	switch c.name {
	case "command", "builtin": // these stay in the shell
		end := c.run(words, c.input)
		end.output, c.end = nil, &end
	case "xargs":
		c.subshell(func() { c.xargs(line, words) })
	default:
		c.subshell(func() { c.launch(l, line, words) })
	}
	return true
}

func (c *call) launch(l *launcher, line commandLine, words []argument) {
	for _, dir := range line.values(l.chdir) {
		c.state, _ = c.moved(dir, false)
	}
	if l.elsewhere || len(line.values(l.chdir)) > 1 {
		c.raise(adrift)
	}
	if c.name == "env" && len(words) > 0 && words[0].is("-") {
		words = words[1:]
		c.raise(vague | altered)
	}
	if l.authority || c.name == "exec" && line.has("-c") || c.name == "env" && line.has("-i --ignore-environment") {
		c.raise(vague)
	}
	if c.name == "env" {
		for _, name := range line.values("-u --unset") {
			c.setNamed(name)
		}
	}
	if l.assigns {
		words = c.environment(words)
	}
	scripts := line.values(l.scripts)
	if i := slices.IndexFunc(words, func(g argument) bool { return g.is("-c") }); l.authority && l.scripts != "" && i >= 0 && i <= 1 {
		scripts, words = words[i+1:], nil
	}
	switch {
	case len(scripts) > 0:
		c.unknown(c.name + " runs text as a command")
		c.script(spelt(append(scripts, words...)))
	case len(words) == 0:
		if c.Wrapper, c.ReadOnly = false, !l.authority; l.authority {
			c.unknown(c.name + " may start a shell that reads its input")
			c.scriptFromInput()
		}
	case l.joins:
		if slices.ContainsFunc(words, func(g argument) bool { return !g.literal }) || words[0].mayBeOption() || line.has("-o -F") {
			c.unknown("the command that " + c.name + " runs is not known")
		}
		c.script(spelt(words))
	default:
		c.run(words, c.input)
	}
}

// environment sets the leading NAME=value arguments, and returns the others.
func (c *call) environment(words []argument) []argument {
	for ; len(words) > 0 && words[0].single; words = words[1:] {
		if text, sure := words[0].sure(); sure && strings.Contains(text, "=") {
			name, rest, _ := strings.Cut(text, "=")
			c.set(name, words[0].part(rest).value, true)
		} else if name, _, found := strings.Cut(words[0].shown, "="); found && isName(name) {
			c.set(name, value{}, true)
		} else {
			break
		}
	}
	return words
}

func (c *call) xargs(line commandLine, words []argument) {
	items := argument{shown: "..."}
	placeholders := line.values("-I -i --replace")
	if c.input != nil && c.input.lines.listing != nil && !line.has("-a --arg-file -d --delimiter") {
		l := *c.input.lines.listing
		l.whole = line.has("-0 --null")
		items.listing, items.noOption = &l, c.input.lines.noOption
	}
	if len(words) == 0 {
		words = []argument{literalArgument("echo")}
	}
	if len(placeholders) == 0 {
		c.run(append(slices.Clone(words), items), nil)
		return
	}
	placeholder, sure := placeholders[0].sure()
	if !sure {
		placeholder = "{}"
	}
	if len(placeholders) > 1 || !sure && line.has("-I") || line.has("-n -L -l --max-args") {
		c.unknown("xargs has arguments that are not understood")
	}
	c.run(replaced(words, placeholder, items), nil)
}

// replaced puts each item in the place of a placeholder, as xargs -I and find -exec do.
func replaced(words []argument, placeholder string, item argument) []argument {
	words = slices.Clone(words)
	for i, word := range words {
		if placeholder != "{}" { // it could occur in an inserted word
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
