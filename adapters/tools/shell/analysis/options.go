package analysis

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// grammar is a program's options, in lists that are separated by spaces.
type grammar struct {
	texts    string // take a value that is no file
	reads    string // take a file that is read
	writes   string // take a file that is written
	attached string // may have a value, but only in the same argument
	// flags take no value. If it is set, an option in no list is doubtful.
	flags   string
	ordered bool // the first operand ends the options
}

type option struct {
	name  string
	value argument
	whole bool // the name is known to be no abbreviation
}

type commandLine struct {
	options  []option
	operands []argument
	// doubtful says that there may be options other than those found.
	doubtful bool
	// dangling says that the last option lacks its value.
	dangling bool
	// lastOption is the last argument that is an option or the value of one.
	lastOption *argument
	// dashes is the "--" that ends the options, and before is how many operands precede it.
	dashes *argument
	before int
}

// parse splits the arguments as getopt does, and records the files that options name.
func (c *call) parse(g *grammar) commandLine {
	line := g.parse(c.args)
	for _, o := range line.options {
		if among(g.reads, o.name) {
			c.use(tool.Read, false, o.value)
		} else if among(g.writes, o.name) && !o.value.is("-") {
			c.use(tool.Write, false, o.value)
		}
	}
	return line
}

func (g *grammar) parse(all []argument) (line commandLine) {
	args := all
	for len(args) > 0 {
		arg := args[0]
		text, sure := arg.sure()
		switch {
		case text == "--":
			line.dashes = &args[0]
			line.before = len(line.operands)
			line.operands = append(line.operands, args[1:]...)
			return line
		case sure && len(text) > 1 && text[0] == '-':
			args = g.option(&line, arg, args[1:])
			line.lastOption = &all[len(all)-len(args)-1]
			continue
		case !sure && isInlineOption(arg) && g.flags == "":
			for _, text := range arg.texts {
				g.option(&line, arg.part(text), nil)
			}
			line.lastOption = &args[0]
			args = args[1:]
			continue
		}
		line.doubtful = line.doubtful || !sure && arg.mayBeOption()
		if g.ordered {
			line.operands = append(line.operands, args...)
			return line
		}
		line.operands, args = append(line.operands, arg), args[1:]
	}
	return line
}

// isInlineOption recognises the likes of --include=*.go, whatever they match.
func isInlineOption(arg argument) bool {
	return len(arg.texts) > 0 && !slices.ContainsFunc(arg.texts, func(text string) bool {
		return !strings.HasPrefix(text, "--") || !strings.Contains(text, "=")
	})
}

// option reads one argument of options, and returns the arguments that are left.
func (g *grammar) option(line *commandLine, arg argument, rest []argument) []argument {
	add := func(name, inline string, hasInline bool) {
		o := option{name: name, whole: g.takesValue(name)}
		switch {
		case hasInline:
			o.value = arg.part(inline)
		case g.takesValue(name) && len(rest) > 0:
			if o.value, rest = rest[0], rest[1:]; !o.value.single { // the others would be operands
				line.operands = append(line.operands, o.value)
				line.doubtful = line.doubtful || o.value.mayBeOption() || g.ordered || len(o.value.texts) == 0
			}
		case g.takesValue(name):
			line.dangling = true
		}
		line.doubtful = line.doubtful || g.flags != "" && !g.takesValue(name) && !among(g.flags, name) && !among(g.attached, name)
		line.options = append(line.options, o)
	}
	text := arg.texts[0]
	if strings.HasPrefix(text, "--") {
		name, inline, hasInline := strings.Cut(text, "=")
		isKnown := g.takesValue(name) || among(g.flags, name) || among(g.attached, name)
		if !isKnown && (!hasInline && abbreviates(name, g.texts) || abbreviates(name, g.reads) || abbreviates(name, g.writes)) {
			line.doubtful = true
		}
		add(name, inline, hasInline)
		return rest
	}
	for i := 1; i < len(text) && i < 64; i++ {
		name := "-" + text[i:i+1]
		if g.takesValue(name) || among(g.attached, name) {
			add(name, text[i+1:], i+1 < len(text))
			return rest
		}
		add(name, "", false)
	}
	line.doubtful = line.doubtful || len(text) > 64
	return rest
}

func (g *grammar) takesValue(name string) bool {
	return among(g.texts, name) || among(g.reads, name) || among(g.writes, name)
}

func abbreviates(name, list string) bool {
	return len(name) > 2 && (strings.HasPrefix(list, name) || strings.Contains(list, " "+name))
}

// has looks for one of the options, spelt in full.
func (l *commandLine) has(names string) bool {
	return slices.ContainsFunc(l.options, func(o option) bool { return among(names, o.name) })
}

// mayHave also accepts an abbreviation.
func (l *commandLine) mayHave(names string) bool {
	return slices.ContainsFunc(l.options, func(o option) bool { return among(names, o.name) || !o.whole && abbreviates(o.name, names) })
}

// only reports whether there is no option but these.
func (l *commandLine) only(names string) bool {
	return !l.doubtful && !slices.ContainsFunc(l.options, func(o option) bool { return !among(names, o.name) })
}

func (l *commandLine) values(names string) (values []argument) {
	for _, o := range l.options {
		if among(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// programs returns the texts that options give, or else the first operand, and the files after them.
func programs(line commandLine, inline, fromFile string) (texts, files []argument) {
	if texts = line.values(inline); len(texts) > 0 || line.has(fromFile) || len(line.operands) == 0 {
		return texts, line.operands
	}
	return line.operands[:1], line.operands[1:]
}

func allSatisfy(programs []argument, ok func(string) bool) bool {
	return !slices.ContainsFunc(programs, func(g argument) bool {
		return !g.single || g.texts == nil || slices.ContainsFunc(g.texts, func(text string) bool { return !ok(text) })
	})
}
