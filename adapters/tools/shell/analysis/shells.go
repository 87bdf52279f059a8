package analysis

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// describeShell describes a call of bash or another shell.
func describeShell(c *call) {
	args := c.args
	inline := false // -c is given
	plain := true   // no option changes how the script is read
	for len(args) > 0 {
		text, _ := args[0].sure()
		if !hasAnyPrefix(text, "-", "+") {
			break
		}
		args = args[1:]
		if text == "--" || text == "-" {
			break
		}
		switch {
		case inList("--version --help", text) && len(c.args) == 1:
			c.ReadOnly = true
			return
		case inList("--norc --noprofile", text):
			continue
		case strings.HasSuffix(text, "o") && len(args) > 0:
			name, _ := args[0].sure()
			plain = plain && inList(plainShellOptions, name)
			args = args[1:]
			text = text[:len(text)-1]
		}
		inline = inline || !strings.HasPrefix(text, "--") && strings.Contains(text, "c")
		plain = plain && strings.Trim(text[1:], "ceuxvnl") == ""
	}
	if !plain {
		c.report.unknown(c.name + " has options that are not understood")
	}
	c.shell.subshell(func() {
		// The new shell has only the variables that were exported.
		for name := range c.shell.state.vars {
			c.shell.state = c.shell.state.with(name, value{})
		}
		if inline && len(args) > 0 {
			walkInlineScript(c, args[0])
			return
		}
		c.mentionAll()
		if len(args) == 0 || args[0].texts == nil || !plain || containsAny(strings.Join(args[0].texts, " "), "/dev/", "/proc/") {
			c.report.unknown(c.name + " runs the commands in its input")
			walkScriptFromInput(c)
		} else {
			c.use(tool.Mention, false, args[0])
		}
	})
}

// walkInlineScript walks the script of a shell's -c.
func walkInlineScript(c *call, arg argument) {
	text := joinScript([]argument{arg})
	if _, sure := arg.sure(); !sure || arg.private {
		c.report.unknown("the script of " + c.name + " -c is only known when it runs")
	}
	bashOnly := containsAny(strings.ReplaceAll(text, "$((", ""), "$'", `$"`, "$[", "((", "[[", "&>", "function", "select", "+=", "]=")
	if c.name != "bash" && (bashOnly || !inList("sh dash ash", c.name)) {
		c.report.unknown(c.name + " may read its script differently from bash")
	}
	// A login shell runs its profile first.
	c.Wrapper = !slices.ContainsFunc(c.args, func(arg argument) bool {
		return strings.HasPrefix(arg.shown, "-") && strings.Contains(arg.shown, "l") && !strings.HasPrefix(arg.shown, "--")
	})
	c.walker.script(text)
}

// walkScriptFromInput walks the script that a shell reads from its input, if that is known.
func walkScriptFromInput(c *call) {
	if c.input != nil && c.input.document != nil {
		c.walker.script(*c.input.document)
	}
}
