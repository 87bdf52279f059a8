package analysis

import (
	"maps"
	"path"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	// A program in one of these folders is taken to be the well-known program of its name.
	systemFolders = "/bin/ /usr/bin/ /sbin/ /usr/sbin/ /usr/local/bin/ /opt/homebrew/bin/"
	// An assignment before one of these builtins may outlast the command.
	statefulBuiltins = ": . break continue eval exec return set shift source times trap unset " +
		"command builtin printf getopts mapfile readarray"
)

// simpleCommand walks a command whose words are already expanded.
func (w *walker) simpleCommand(n *syntax.CallExpr, words []argument, input *stream) outcome {
	before := w.shell.state
	for _, assign := range n.Assigns {
		w.assign(assign, len(words) > 0)
	}
	if len(words) == 0 {
		return w.shell.anyOutcome()
	}
	name, _ := words[0].sure()
	isFunction := w.callFunctions(name)
	afterFunction := w.shell.state
	end := w.run(words, input)
	if isFunction {
		w.shell.state = w.shell.join(w.shell.state, afterFunction)
		end = w.shell.anyOutcome()
	}
	if len(n.Assigns) == 0 {
		return end
	}
	// The assignments may end with the command, or outlast it.
	w.shell.state = w.shell.join(before, w.shell.state)
	if isFunction || inList(statefulBuiltins, name) {
		return w.shell.anyOutcome()
	}
	if !before.has(envAltered) && name != "read" {
		w.shell.state.flags &^= envAltered
	}
	_, hadIFS := before.vars["IFS"]
	if !hadIFS && !slices.ContainsFunc(words, func(arg argument) bool { return arg.is("IFS") }) {
		w.shell.state.vars = maps.Clone(w.shell.state.vars)
		delete(w.shell.state.vars, "IFS")
	}
	return w.shell.anyOutcome()
}

// run lists a program or builtin, and whatever that runs in turn.
func (w *walker) run(words []argument, input *stream) outcome {
	if len(words) == 0 || !w.budget.enter() {
		return w.shell.anyOutcome()
	}
	defer w.budget.leave()
	words = w.budget.limitWords(words)
	written, sure := words[0].sure()
	variableIsFolder := containsAny(words[0].shown, `}/`, `"/`, "HOME/", "PWD/") // as in "$HOME"/bin/tool
	if !sure || !words[0].literal && !variableIsFolder {
		w.report.unknown("the name of the command " + shorten(words[0].shown) + " is only known when it runs")
	}
	if !sure || written == "" {
		w.runCandidates(words, input)
		return w.shell.anyOutcome()
	}
	folder, name := path.Split(written)
	c := w.newCall(name, words, input)
	c.Words[0] = written
	// The call takes its place in the list now, ahead of anything that it runs.
	index := len(w.report.script.Invocations)
	w.report.script.Invocations = append(w.report.script.Invocations, tool.Invocation{Words: c.Words, Known: 1})
	if folder == "" {
		c.describe()
	} else {
		c.Forms = [][]string{append([]string{name}, c.Words[1:]...)}
		w.shell.subshell(c.describe)
		c.end = nil
		if !inList(systemFolders, folder) {
			c.ReadOnly = false
			c.Wrapper = false
			c.output = nil
			c.Paths = w.files.mention(c.Paths, words[0])
			c.mentionAll()
		}
	}
	c.useSecrets(words[1:])
	c.addSpellings(words)
	w.report.script.Invocations[index] = c.Invocation
	if mayChange(c.Invocation) {
		w.report.changes++
	}
	if c.end != nil {
		return *c.end
	}
	return outcome{w.shell.state, w.shell.state, c.output}
}

// runCandidates lists each program that a command's uncertain name may stand for.
func (w *walker) runCandidates(words []argument, input *stream) {
	w.budget.steps += len(words)
	name := words[0]
	if len(name.texts) <= maxDirs && !name.private {
		for _, text := range name.texts {
			if text != "" {
				w.run(append([]argument{literalArgument(text)}, words[1:]...), input)
			}
		}
	}
	if !name.single { // the name may expand to nothing, which makes the next word the program
		w.run(words[1:], input)
	}
}

// invocation returns what is known of a call from its words and the shell's state alone.
func (w *walker) invocation(words []argument) tool.Invocation {
	inv := tool.Invocation{
		Words:   make([]string, len(words)),
		Known:   1,
		Dirs:    w.shell.state.realDirs(),
		Altered: w.shell.state.has(envAltered),
	}
	for i, word := range words {
		inv.Words[i] = word.shown
		if word.literal && inv.Known == i {
			inv.Known++
		}
	}
	return inv
}
