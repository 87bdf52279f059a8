package analysis

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// fileTests are the operators of test that look at a file.
const fileTests = "-a -b -c -d -e -f -g -h -k -p -r -s -u -w -x -G -L -N -O -S"

// describeBuiltin describes the call if it is one of bash's own commands, and reports whether it is.
func describeBuiltin(c *call) bool {
	switch c.name {
	case ":", "true", "false", "echo", "type", "times", "dirs", "help":
		c.ReadOnly = true
	case "exit", "return", "break", "continue", "shift":
		c.ReadOnly = true
		if len(c.args) > 1 || len(c.args) == 1 && !c.args[0].single { // too many arguments are an error
			c.shell.mayAbort = true
		}
	case "pwd":
		c.ReadOnly = true
		if len(c.args) == 0 {
			c.output = &stream{lines: workingDirectory(c.shell.state), oneLine: true}
		}
	case "cd", "pushd", "popd":
		describeCd(c)
	case "test", "[":
		describeTest(c)
	case "printf":
		describePrintf(c)
	case "read":
		describeSetter(c, grammar{valued: "-a -d -i -n -N -p -t -u", flags: "-e -r -s"}, "-a")
	case "mapfile", "readarray":
		c.shell.hasArrays = true
		describeSetter(c, grammar{valued: "-d -n -O -s -u", flags: "-t"}, "")
	case "unset":
		describeSetter(c, grammar{flags: "-v -f"}, "")
	case "getopts":
		c.ReadOnly = true
		if len(c.args) > 1 && c.args[0].single {
			c.words.setNamed(c.args[1])
		} else {
			c.report.unknown("the variable that getopts sets is not known")
		}
	case "wait", "jobs":
		line := c.parse(&grammar{flags: "-n -f -l -r -s"})
		c.ReadOnly = true
		mayHideOption := slices.ContainsFunc(line.operands, func(arg argument) bool { return arg.mayBeOption() && !arg.number })
		if line.mayHave("-p -x") || mayHideOption {
			c.report.unknown(c.name + " has options that are not understood")
		}
	case "set":
		describeSet(c)
	case "shopt":
		describeShopt(c)
	case "trap":
		describeTrap(c)
	case "eval":
		c.report.unknown("eval runs text as a command")
		c.walker.script(joinScript(c.args))
	case "source", ".":
		c.report.unknown(c.name + " runs the commands in a file")
		c.use(tool.Read, false, c.args[:min(1, len(c.args))]...)
	case "alias":
		c.report.unknown("an alias changes what a name runs")
		for _, arg := range c.args {
			_, text, _ := strings.Cut(joinScript([]argument{arg}), "=")
			c.shell.subshell(func() { c.walker.script(text) })
		}
	case "hash", "enable", "fc", "bind", "complete", "compgen", "history", "let",
		"export", "declare", "typeset", "local", "readonly", "coproc":
		c.report.unknown(c.name + " can run commands or change what a name runs")
	default:
		return false
	}
	return true
}

// describeTest describes test and [. It looks for -v, which evaluates a subscript of the name after it.
func describeTest(c *call) {
	c.ReadOnly = true
	for i, arg := range c.args {
		isOpaque := arg.texts == nil && !arg.number && arg.listing == nil
		if !arg.single && (isOpaque || slices.Contains(arg.texts, "-v")) { // it may give both -v and a name
			c.words.evaluates(arg.value, arg.shown)
		}
		if i == 0 {
			continue
		}
		previous := c.args[i-1]
		mayFollowV := slices.Contains(previous.texts, "-v") || previous.texts == nil && previous.mayBeOption() && !previous.number
		mayHaveSubscript := arg.texts == nil && !arg.number || strings.Contains(strings.Join(arg.texts, ""), "[")
		if mayFollowV && mayHaveSubscript {
			c.words.evaluates(arg.value, arg.shown)
		}
		if text, _ := previous.sure(); inList(fileTests, text) && text != "-a" {
			c.use(tool.List, false, arg)
		}
	}
}

func describePrintf(c *call) {
	line := c.parse(&grammar{valued: "-v", stopsAtOperand: true})
	c.ReadOnly = true
	for _, name := range line.values("-v") {
		c.words.setNamed(name)
	}
	if len(line.operands) == 0 {
		return
	}
	// Like -v, the conversion %n sets a variable.
	format := line.operands[0]
	if line.uncertain || format.texts == nil && len(line.operands) > 1 || slices.ContainsFunc(format.texts, storesCount) {
		c.words.evaluates(format.value, "the arguments of printf")
	}
}

// storesCount reports whether a format of printf has the conversion %n.
func storesCount(format string) bool {
	return slices.ContainsFunc(strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:], func(conversion string) bool {
		return strings.HasPrefix(strings.TrimLeft(conversion, "0123456789#'-+ .*hjlLtz"), "n")
	})
}

// describeSetter describes a builtin whose operands name the variables that it sets.
// nameOptions lists the options whose values name variables too.
func describeSetter(c *call, g grammar, nameOptions string) {
	g.stopsAtOperand = true
	c.ReadOnly = true
	line := c.parse(&g)
	if line.uncertain {
		c.report.unknown(c.name + " has options that are not understood")
	}
	c.shell.hasArrays = c.shell.hasArrays || line.has("-a")
	for _, name := range append(line.values(nameOptions), line.operands...) {
		c.words.setNamed(name)
	}
}

// plainShellOptions change neither what runs nor what it is given.
const plainShellOptions = "errexit nounset pipefail xtrace verbose noclobber errtrace"

func describeSet(c *call) {
	c.ReadOnly = true
	for i := 0; i < len(c.args); i++ {
		text, sure := c.args[i].sure()
		if text == "--" || sure && !hasAnyPrefix(text, "-", "+") {
			return
		}
		if strings.HasSuffix(text, "o") && i+1 < len(c.args) {
			i++
			name, _ := c.args[i].sure()
			sure = inList(plainShellOptions, name)
			text = text[:len(text)-1]
		}
		letters := strings.Trim(text, "-+euxvCE") // what remains without the harmless options
		switch {
		case sure && letters == "f":
			c.shell.setFlags(globsChanged)
		case sure && letters == "a":
			c.shell.setFlags(envAltered)
		case !sure || letters != "":
			c.report.unknown("set changes how bash reads commands")
		}
	}
}

func describeShopt(c *call) {
	c.ReadOnly = true
	c.shell.setFlags(globsChanged)
	for _, arg := range c.args {
		if text, _ := arg.sure(); !inList("-s -u -q -p nullglob globstar dotglob nocaseglob nocasematch", text) {
			c.report.unknown("shopt changes how bash reads commands")
		}
	}
}

func describeTrap(c *call) {
	c.ReadOnly = true
	line := c.parse(&grammar{flags: "-l -p", stopsAtOperand: true})
	if len(line.operands) == 0 {
		return
	}
	action, sure := line.operands[0].sure()
	switch {
	case !sure || line.operands[0].private:
		c.report.unknown("the command of a trap is only known when it runs")
		action = joinScript(line.operands[:1])
	case action == "-" || action == "":
		return
	}
	// The action also runs later, in whatever directory the shell is in by then. See runTraps.
	c.shell.subshell(func() { c.walker.script(action) })
	c.walker.traps = union(c.walker.traps, []string{action})
}
