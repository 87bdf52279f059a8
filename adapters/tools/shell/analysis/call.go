package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// call is one invocation of a program while it is being described.
type call struct {
	// Invocation is the description so far.
	tool.Invocation
	name    string // the program's name without its directory
	program argument
	args    []argument
	// input and output are what is known of the standard streams, or nil.
	input, output *stream
	// end is set if success and failure leave the shell in different states.
	end *outcome

	report   *report
	shell    *shell
	secrets  *secretFlow
	files    *fileResolver
	searches *searchList
	discards *discardList
	words    *expander
	// walker walks the commands that this program runs in turn.
	walker *walker
}

func (w *walker) newCall(name string, words []argument, input *stream) *call {
	return &call{
		Invocation: w.invocation(words),
		name:       name,
		program:    words[0],
		args:       words[1:],
		input:      input,
		report:     w.report,
		shell:      w.shell,
		secrets:    w.secrets,
		files:      w.files,
		searches:   w.searches,
		discards:   w.discards,
		words:      w.words,
		walker:     w,
	}
}

// addSpellings adds the forms with ~ for the home directory, and with the name
// in lower case, which runs the same program on macOS.
func (c *call) addSpellings(words []argument) {
	if slices.ContainsFunc(words, func(arg argument) bool { return arg.typed != "" }) {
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

// describe fills in the call from what is known of its program.
func (c *call) describe() {
	if describeBuiltin(c) || describeLauncher(c) {
		return
	}
	switch c.name {
	case "git":
		describeGit(c)
	case "find":
		describeFind(c)
	case "sed", "gsed":
		describeSed(c)
	case "awk", "gawk", "mawk", "nawk":
		describeAwk(c)
	case "jq":
		describeJq(c)
	case "ps":
		describePs(c)
	case "dd":
		describeDd(c)
	default:
		if spec, ok := readers()[c.name]; ok {
			describeReader(c, spec)
		} else if spec, ok := writers()[c.name]; ok {
			describeWriter(c, spec)
		} else {
			c.ReadOnly = inList(plainVersions, c.name) && len(c.args) == 1 && c.args[0].is("--version")
			c.mentionAll()
		}
	}
}

// use records that the call uses the files that args name. tree includes all that is below them.
// The argument "-" stands for standard input, except where it is written.
func (c *call) use(use tool.Use, tree bool, args ...argument) {
	for _, arg := range args {
		if !arg.is("-") || use == tool.Write {
			c.Paths = c.files.access(c.Paths, arg, tool.Access{Use: use, Tree: tree})
		}
	}
}

// mentionAll records every path that the arguments may name, for a program whose use of them is not known.
func (c *call) mentionAll() {
	for _, arg := range c.args {
		c.Paths = c.files.mention(c.Paths, arg)
	}
}

// listingOutput returns the output of a call that prints names from below roots, or nil if the roots are not known.
func (c *call) listingOutput(roots []argument, l listing) *stream {
	if len(roots) == 0 || c.shell.state.has(dirUnknown) {
		return nil
	}
	for _, root := range roots {
		if len(root.texts) == 0 || root.mayBeOption() {
			return nil
		}
		l.roots = append(l.roots, root.texts...)
	}
	l.dirs = c.shell.state.dirs
	// Only find is sure to start each name with its root.
	l.prefixed = c.name == "find"
	return &stream{lines: value{listing: &l, noOption: l.prefixed}}
}
