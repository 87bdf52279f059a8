package analysis

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

const fileTests = "-a -b -c -d -e -f -g -h -k -p -r -s -u -w -x -G -L -N -O -S"

// builtin describes the call if it is of one of bash's own commands.
func (c *call) builtin() bool {
	switch c.name {
	case ":", "true", "false", "echo", "type", "times", "dirs", "help":
		c.ReadOnly = true
	case "exit", "return", "break", "continue", "shift":
		c.ReadOnly = true
		c.mayAbort = c.mayAbort || len(c.args) > 1 || len(c.args) == 1 && !c.args[0].single
	case "pwd":
		c.ReadOnly = true
		if len(c.args) == 0 {
			c.output = &stream{lines: workingDirectory(c.state), oneLine: true}
		}
	case "cd", "pushd", "popd":
		c.cd()
	case "test", "[":
		c.testBuiltin()
	case "printf":
		c.printf()
	case "read":
		c.setsVariables(grammar{texts: "-a -d -i -n -N -p -t -u", flags: "-e -r -s"}, "-a")
	case "mapfile", "readarray":
		c.hasArrays = true
		c.setsVariables(grammar{texts: "-d -n -O -s -u", flags: "-t"}, "")
	case "unset":
		c.setsVariables(grammar{flags: "-v -f"}, "")
	case "getopts":
		if c.ReadOnly = true; len(c.args) > 1 && c.args[0].single {
			c.setNamed(c.args[1])
		} else {
			c.unknown("the variable that getopts sets is not known")
		}
	case "wait", "jobs":
		line := c.parse(&grammar{flags: "-n -f -l -r -s"})
		if c.ReadOnly = true; line.mayHave("-p -x") || slices.ContainsFunc(line.operands, func(g argument) bool { return g.mayBeOption() && !g.number }) {
			c.unknown(c.name + " has options that are not understood")
		}
	case "set":
		c.setOptions()
	case "shopt":
		c.shopt()
	case "trap":
		c.trap()
	case "eval":
		c.unknown("eval runs text as a command")
		c.script(spelt(c.args))
	case "source", ".":
		c.unknown(c.name + " runs the commands in a file")
		c.use(tool.Read, false, c.args[:min(1, len(c.args))]...)
	case "alias":
		c.unknown("an alias changes what a name runs")
		for _, arg := range c.args {
			_, text, _ := strings.Cut(spelt([]argument{arg}), "=")
			c.subshell(func() { c.script(text) })
		}
	case "hash", "enable", "fc", "bind", "complete", "compgen", "history", "let", "export", "declare", "typeset", "local", "readonly", "coproc":
		c.unknown(c.name + " can run commands or change what a name runs")
	default:
		return false
	}
	return true
}

// spelt joins arguments into a script, as eval and ssh do.
func spelt(args []argument) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = arg.shown; len(arg.texts) == 1 && !arg.private {
			words[i] = arg.texts[0]
		} else if n := len(arg.shown); n > 2 && arg.shown[0] == '"' && arg.shown[n-1] == '"' {
			words[i] = arg.shown[1 : n-1]
		}
	}
	return strings.Join(words, " ")
}

// testBuiltin looks for -v, which evaluates a subscript of the name after it.
func (c *call) testBuiltin() {
	c.ReadOnly = true
	for i, arg := range c.args {
		if arg.texts == nil && !arg.single && !arg.number && arg.listing == nil || !arg.single && slices.Contains(arg.texts, "-v") {
			c.evaluates(arg.value, arg.shown)
		}
		if i == 0 {
			continue
		}
		previous := c.args[i-1]
		mayAsk := slices.Contains(previous.texts, "-v") || previous.texts == nil && previous.mayBeOption() && !previous.number
		if mayAsk && (arg.texts == nil && !arg.number || strings.Contains(strings.Join(arg.texts, ""), "[")) {
			c.evaluates(arg.value, arg.shown)
		}
		if text, _ := previous.sure(); among(fileTests, text) && text != "-a" {
			c.use(tool.List, false, arg)
		}
	}
}

func (c *call) printf() {
	line := c.parse(&grammar{texts: "-v", ordered: true})
	c.ReadOnly = true
	for _, name := range line.values("-v") {
		c.setNamed(name)
	}
	if len(line.operands) == 0 {
		return
	}
	// Like -v, the conversion %n sets a variable.
	format := line.operands[0]
	if line.doubtful || format.texts == nil && len(line.operands) > 1 || slices.ContainsFunc(format.texts, storesCount) {
		c.evaluates(format.value, "the arguments of printf")
	}
}

func storesCount(format string) bool {
	return slices.ContainsFunc(strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:], func(conversion string) bool {
		return strings.HasPrefix(strings.TrimLeft(conversion, "0123456789#'-+ .*hjlLtz"), "n")
	})
}

func (c *call) setsVariables(g grammar, naming string) {
	g.ordered, c.ReadOnly = true, true
	line := c.parse(&g)
	if line.doubtful {
		c.unknown(c.name + " has options that are not understood")
	}
	c.hasArrays = c.hasArrays || line.has("-a")
	for _, name := range append(line.values(naming), line.operands...) {
		c.setNamed(name)
	}
}

// plainShellOptions change neither what runs nor what it is given.
const plainShellOptions = "errexit nounset pipefail xtrace verbose noclobber errtrace"

func (c *call) setOptions() {
	c.ReadOnly = true
	for i := 0; i < len(c.args); i++ {
		text, sure := c.args[i].sure()
		if text == "--" || sure && !hasAnyPrefix(text, "-", "+") {
			return
		}
		if strings.HasSuffix(text, "o") && i+1 < len(c.args) {
			i++
			name, _ := c.args[i].sure()
			sure, text = among(plainShellOptions, name), text[:len(text)-1]
		}
		switch letters := strings.Trim(text, "-+euxvCE"); {
		case sure && letters == "f":
			c.raise(oddGlobs)
		case sure && letters == "a":
			c.raise(altered)
		case !sure || letters != "":
			c.unknown("set changes how bash reads commands")
		}
	}
}

func (c *call) shopt() {
	c.ReadOnly = true
	c.raise(oddGlobs)
	for _, arg := range c.args {
		if text, _ := arg.sure(); !among("-s -u -q -p nullglob globstar dotglob nocaseglob nocasematch", text) {
			c.unknown("shopt changes how bash reads commands")
		}
	}
}

func (c *call) trap() {
	c.ReadOnly = true
	line := c.parse(&grammar{flags: "-l -p", ordered: true})
	if len(line.operands) == 0 {
		return
	}
	action, sure := line.operands[0].sure()
	switch {
	case !sure || line.operands[0].private:
		c.unknown("the command of a trap is only known when it runs")
		action = spelt(line.operands[:1])
	case action == "-" || action == "":
		return
	}
	// It runs later, in whatever directory the shell is in by then.
	c.subshell(func() { c.script(action) })
	c.traps = union(c.traps, []string{action})
}
