package analysis

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// grammar describes a program's options. Each list holds names separated by spaces.
type grammar struct {
	valued   string // these take a value that is not a file
	reads    string // these take a file that is read
	writes   string // these take a file that is written
	attached string // these may have a value, but only in the same argument
	// flags take no value. If flags is set, an option that is in no list makes the line uncertain.
	flags          string
	stopsAtOperand bool // the first operand ends the options
}

type option struct {
	name     string
	value    argument
	fullName bool // the name is known not to be an abbreviation
}

// commandLine is a call's arguments, split into options and operands.
type commandLine struct {
	options  []option
	operands []argument
	// uncertain says that there may be options other than those found.
	uncertain bool
	// missingValue says that the last option lacks its value.
	missingValue bool
	// lastOption is the last argument that is an option or the value of one.
	lastOption *argument
	// dashes is the "--" that ends the options, and beforeDashes is how many operands precede it.
	dashes       *argument
	beforeDashes int
}

// parse splits the arguments as getopt does, and records the files that options name.
func (c *call) parse(g *grammar) commandLine {
	line := g.parse(c.args)
	for _, o := range line.options {
		if inList(g.reads, o.name) {
			c.use(tool.Read, false, o.value)
		} else if inList(g.writes, o.name) && !o.value.is("-") {
			c.use(tool.Write, false, o.value)
		}
	}
	return line
}

// parse splits arguments as getopt does.
func (g *grammar) parse(all []argument) (line commandLine) {
	args := all
	for len(args) > 0 {
		arg := args[0]
		text, sure := arg.sure()
		switch {
		case text == "--":
			line.dashes = &args[0]
			line.beforeDashes = len(line.operands)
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
		line.uncertain = line.uncertain || !sure && arg.mayBeOption()
		if g.stopsAtOperand {
			line.operands = append(line.operands, args...)
			return line
		}
		line.operands = append(line.operands, arg)
		args = args[1:]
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
		o := option{name: name, fullName: g.takesValue(name)}
		switch {
		case hasInline:
			o.value = arg.part(inline)
		case g.takesValue(name) && len(rest) > 0:
			o.value = rest[0]
			rest = rest[1:]
			if !o.value.single { // if it gives several arguments, the later ones are operands
				line.operands = append(line.operands, o.value)
				line.uncertain = line.uncertain || o.value.mayBeOption() || g.stopsAtOperand || len(o.value.texts) == 0
			}
		case g.takesValue(name):
			line.missingValue = true
		}
		if g.flags != "" && !g.knows(name) {
			line.uncertain = true
		}
		line.options = append(line.options, o)
	}
	text := arg.texts[0]
	if strings.HasPrefix(text, "--") {
		name, inline, hasInline := strings.Cut(text, "=")
		mayTakeValue := !hasInline && abbreviates(name, g.valued) || abbreviates(name, g.reads) || abbreviates(name, g.writes)
		if !g.knows(name) && mayTakeValue {
			line.uncertain = true
		}
		add(name, inline, hasInline)
		return rest
	}
	const maxLetters = 64
	for i := 1; i < len(text) && i < maxLetters; i++ {
		name := "-" + text[i:i+1]
		if g.takesValue(name) || inList(g.attached, name) {
			add(name, text[i+1:], i+1 < len(text))
			return rest
		}
		add(name, "", false)
	}
	line.uncertain = line.uncertain || len(text) > maxLetters
	return rest
}

func (g *grammar) takesValue(name string) bool {
	return inList(g.valued, name) || inList(g.reads, name) || inList(g.writes, name)
}

func (g *grammar) knows(name string) bool {
	return g.takesValue(name) || inList(g.flags, name) || inList(g.attached, name)
}

// abbreviates reports whether name is the start of a long option in the list.
func abbreviates(name, list string) bool {
	return len(name) > 2 && (strings.HasPrefix(list, name) || strings.Contains(list, " "+name))
}

// has reports whether one of the options is given, spelled in full.
func (l *commandLine) has(names string) bool {
	return slices.ContainsFunc(l.options, func(o option) bool { return inList(names, o.name) })
}

// mayHave reports whether one of the options is given, in full or abbreviated.
func (l *commandLine) mayHave(names string) bool {
	return slices.ContainsFunc(l.options, func(o option) bool { return inList(names, o.name) || !o.fullName && abbreviates(o.name, names) })
}

// only reports whether there is no option but these.
func (l *commandLine) only(names string) bool {
	return !l.uncertain && !slices.ContainsFunc(l.options, func(o option) bool { return !inList(names, o.name) })
}

// operandsBeforeDashes returns the operands that precede "--", or all of them if there is no "--".
func (l *commandLine) operandsBeforeDashes() []argument {
	if l.dashes == nil {
		return l.operands
	}
	return l.operands[:l.beforeDashes]
}

// values returns the values of these options, in order.
func (l *commandLine) values(names string) (values []argument) {
	for _, o := range l.options {
		if inList(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// programs returns the programs of a call such as sed, and the files to run them on. inline
// lists the options that give a program, and fromFile those that name a program's file.
// With none of these, the first operand is the program.
func programs(line commandLine, inline, fromFile string) (texts, files []argument) {
	texts = line.values(inline)
	if len(texts) > 0 || line.has(fromFile) || len(line.operands) == 0 {
		return texts, line.operands
	}
	return line.operands[:1], line.operands[1:]
}

// allSatisfy reports whether each program is known, and ok accepts every text that it may be.
func allSatisfy(programs []argument, ok func(string) bool) bool {
	return !slices.ContainsFunc(programs, func(arg argument) bool {
		return !arg.single || arg.texts == nil || slices.ContainsFunc(arg.texts, func(text string) bool { return !ok(text) })
	})
}
