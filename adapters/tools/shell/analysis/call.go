package analysis

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	systemFolders    = "/bin/ /usr/bin/ /sbin/ /usr/sbin/ /usr/local/bin/ /opt/homebrew/bin/"
	statefulBuiltins = ": . break continue eval exec return set shift source times trap unset command builtin printf getopts mapfile readarray"
)

// call is an invocation while it is being described.
type call struct {
	*analyzer
	tool.Invocation
	name          string // without its directory
	program       argument
	args          []argument
	input, output *stream
	end           *outcome // set if success and failure leave different states
}

// simple walks a command whose words are already expanded.
func (a *analyzer) simple(n *syntax.CallExpr, words []argument, input *stream) outcome {
	before := a.state
	for _, assign := range n.Assigns {
		a.assign(assign, len(words) > 0)
	}
	if len(words) == 0 {
		return a.either()
	}
	name, _ := words[0].sure()
	isFunction := a.callFunctions(name)
	otherwise := a.state
	end := a.run(words, input)
	if isFunction {
		a.state = a.join(a.state, otherwise)
		end = a.either()
	}
	if len(n.Assigns) == 0 {
		return end
	}
	// The assignments may end with the command, or outlast it.
	a.state = a.join(before, a.state)
	if isFunction || among(statefulBuiltins, name) {
		return a.either()
	}
	if !before.has(altered) && name != "read" {
		a.state.flags &^= altered
	}
	if _, ok := before.vars["IFS"]; !ok && !slices.ContainsFunc(words, func(g argument) bool { return g.is("IFS") }) {
		a.state.vars = maps.Clone(a.state.vars)
		delete(a.state.vars, "IFS")
	}
	return a.either()
}

// run lists a program or builtin, and whatever that runs in turn.
func (a *analyzer) run(words []argument, input *stream) outcome {
	if len(words) == 0 || !a.enter() {
		return a.either()
	}
	defer a.leave()
	words = a.affordable(words)
	written, sure := words[0].sure()
	if !sure || !words[0].literal && !containsAny(words[0].shown, `}/`, `"/`, "HOME/", "PWD/") {
		a.unknown("the name of the command " + brief(words[0].shown) + " is only known when it runs")
	}
	if !sure || written == "" {
		a.spent.steps += len(words)
		if len(words[0].texts) <= maxDirs && !words[0].private {
			for _, text := range words[0].texts {
				if text != "" {
					a.run(append([]argument{literalArgument(text)}, words[1:]...), input)
				}
			}
		}
		if !words[0].single { // it may be nothing at all
			a.run(words[1:], input)
		}
		return a.either()
	}
	folder, name := path.Split(written)
	c := call{analyzer: a, Invocation: a.invocation(words), name: name, program: words[0], args: words[1:], input: input}
	c.Words[0] = written
	index := len(a.out.Invocations)
	a.out.Invocations = append(a.out.Invocations, tool.Invocation{Words: c.Words, Known: 1})
	if folder == "" {
		c.describe()
	} else {
		c.Forms = [][]string{append([]string{name}, c.Words[1:]...)}
		a.subshell(c.describe)
		c.end = nil
		if !among(systemFolders, folder) {
			c.ReadOnly, c.Wrapper, c.output = false, false, nil
			c.Paths = a.mention(c.Paths, words[0])
			c.mentionAll()
		}
	}
	c.useSecrets(words[1:])
	c.addSpellings(words)
	a.out.Invocations[index] = c.Invocation
	if mayChange(c.Invocation) {
		a.consequences.changes++
	}
	if c.end != nil {
		return *c.end
	}
	return outcome{a.state, a.state, c.output}
}

// affordable drops the words that are past the limits.
func (a *analyzer) affordable(words []argument) []argument {
	for i, word := range words {
		if a.spent.entries += len(word.texts); i == maxWords || i > 0 && a.spent.entries > 2*maxEntries {
			a.unknown("it has too many arguments")
			return words[:i]
		}
	}
	return words
}

func (a *analyzer) invocation(words []argument) tool.Invocation {
	inv := tool.Invocation{Words: make([]string, len(words)), Known: 1, Dirs: a.state.realDirs(), Altered: a.state.has(altered)}
	for i, word := range words {
		if inv.Words[i] = word.shown; word.literal && inv.Known == i {
			inv.Known++
		}
	}
	return inv
}

// addSpellings adds the forms with ~ for the home directory, and with the name
// in lower case, which runs the same program on macOS.
func (c *call) addSpellings(words []argument) {
	if slices.ContainsFunc(words, func(g argument) bool { return g.typed != "" }) {
		form := slices.Clone(c.Words)
		for i, word := range words {
			form[i] = cmp.Or(word.typed, form[i])
		}
		c.Forms = append(c.Forms, form)
	}
	if lower := strings.ToLower(c.name); lower != c.name {
		c.Forms = append(c.Forms, append([]string{lower}, c.Words[1:]...))
	}
}

func (c *call) describe() {
	if c.builtin() || c.launcher() {
		return
	}
	switch c.name {
	case "git":
		c.git()
	case "find":
		c.find()
	case "sed", "gsed":
		c.sed()
	case "awk", "gawk", "mawk", "nawk":
		c.awk()
	case "jq":
		c.jq()
	case "ps":
		c.ps()
	case "dd":
		c.dd()
	default:
		if p, ok := readers()[c.name]; ok {
			c.reader(p)
		} else if p, ok := writers()[c.name]; ok {
			c.writer(p)
		} else {
			c.ReadOnly = among(plainVersions, c.name) && len(c.args) == 1 && c.args[0].is("--version")
			c.mentionAll()
		}
	}
}

func (c *call) use(use tool.Use, tree bool, args ...argument) {
	for _, arg := range args {
		if !arg.is("-") || use == tool.Write {
			c.Paths = c.access(c.Paths, arg, tool.Access{Use: use, Tree: tree})
		}
	}
}

func (c *call) mentionAll() {
	for _, arg := range c.args {
		c.Paths = c.mention(c.Paths, arg)
	}
}
