package analysis

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// shell describes a call of bash or another shell.
func (c *call) shell() {
	args, inline, plain := c.args, false, true
	for len(args) > 0 {
		text, _ := args[0].sure()
		if !hasAnyPrefix(text, "-", "+") {
			break
		}
		if args = args[1:]; text == "--" || text == "-" {
			break
		}
		switch {
		case among("--version --help", text) && len(c.args) == 1:
			c.ReadOnly = true
			return
		case among("--norc --noprofile", text):
			continue
		case strings.HasSuffix(text, "o") && len(args) > 0:
			name, _ := args[0].sure()
			plain, args, text = plain && among(plainShellOptions, name), args[1:], text[:len(text)-1]
		}
		inline = inline || !strings.HasPrefix(text, "--") && strings.Contains(text, "c")
		plain = plain && strings.Trim(text[1:], "ceuxvnl") == ""
	}
	if !plain {
		c.unknown(c.name + " has options that are not understood")
	}
	c.subshell(func() {
		// The new shell has only the variables that were exported.
		for name := range c.state.vars {
			c.state = c.state.with(name, value{})
		}
		if inline && len(args) > 0 {
			c.inlineScript(args[0])
			return
		}
		c.mentionAll()
		if len(args) == 0 || args[0].texts == nil || !plain || containsAny(strings.Join(args[0].texts, " "), "/dev/", "/proc/") {
			c.unknown(c.name + " runs the commands in its input")
			c.scriptFromInput()
		} else {
			c.use(tool.Mention, false, args[0])
		}
	})
}

func (c *call) inlineScript(arg argument) {
	text := spelt([]argument{arg})
	if _, sure := arg.sure(); !sure || arg.private {
		c.unknown("the script of " + c.name + " -c is only known when it runs")
	}
	bashOnly := containsAny(strings.ReplaceAll(text, "$((", ""), "$'", `$"`, "$[", "((", "[[", "&>", "function", "select", "+=", "]=")
	if c.name != "bash" && (bashOnly || !among("sh dash ash", c.name)) {
		c.unknown(c.name + " may read its script differently from bash")
	}
	// A login shell runs its profile first.
	c.Wrapper = !slices.ContainsFunc(c.args, func(g argument) bool {
		return strings.HasPrefix(g.shown, "-") && strings.Contains(g.shown, "l") && !strings.HasPrefix(g.shown, "--")
	})
	c.script(text)
}

func (c *call) scriptFromInput() {
	if c.input != nil && c.input.document != nil {
		c.script(*c.input.document)
	}
}
