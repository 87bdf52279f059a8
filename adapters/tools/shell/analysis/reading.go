package analysis

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

func (c *call) reader(r *reader) {
	line := c.parse(&r.grammar)
	files := line.operands
	if r.operands == contents && r.recursive == "" {
		// Old forms, such as head -5c x, and other systems take some of these values as files.
		for _, value := range line.values(r.texts) {
			if slices.ContainsFunc(value.texts, c.isFile) {
				files = append([]argument{value}, files...)
			}
		}
	}
	c.ReadOnly = !line.mayHave(r.unsafe)
	// A listing is checked for names that look like options when it is read. Of
	// such a name, wc would tell no more than counts.
	listed := slices.ContainsFunc(files, func(g argument) bool { return g.listing != nil }) &&
		!slices.ContainsFunc(files, func(g argument) bool { return g.listing == nil && !g.is("-") && g.mayBeOption() })
	if line.doubtful && (!listed || c.name != "wc") {
		c.ReadOnly = c.ReadOnly && r.unsafe == ""
		if r.reads != "" && (!listed || r.operands != contents) {
			c.unknownPath(c.name + " may be given an option that names a file")
		}
	}
	if c.name == "fd" && line.mayHave("-x -X --exec --exec-batch") || c.name == "rg" && line.has("--pre") {
		c.unknown(c.name + " may run a command for each file")
	}
	if r.pattern != "" && !line.mayHave(r.pattern) && len(files) > 0 && files[0].single && (files[0].listing == nil || !line.doubtful) {
		files = files[1:]
	}
	tree := r.recursive == "*" || line.mayHave(r.recursive)
	piped := c.name == "rg" && c.input != nil && !line.has("--files -f --file") // with -f -, its input is the patterns
	if !piped && (r.here || tree && r.pattern != "") && !c.namesAFile(r, line, files) {
		files = append(slices.Clip(files), literalArgument("."))
	}
	if c.name == "diff" {
		files = append(slices.Clip(files), line.values("--from-file --to-file")...)
	}
	if c.name == "head" && len(files) == 0 {
		c.limitHistory(line)
	}
	search := c.searchOf(r, line, files, tree)
	c.readOperands(r, line, files, tree, search)
	c.output = c.readerOutput(r, line, files, tree)
	if tree && len(files) > 0 && c.output != nil { // the names of files that it found
		c.output.lines.listing.source = search
	}
}

// namesAFile reports whether a reader is sure to have a file among its operands.
// One may be the pattern, be nothing at all, or belong to an option.
func (c *call) namesAFile(r *reader, line commandLine, files []argument) bool {
	mayBePattern := r.pattern != "" && len(files) == len(line.operands) && !line.has(r.pattern)
	return slices.ContainsFunc(files, func(g argument) bool {
		return len(g.texts) > 0 && !mayBePattern && !g.number || g.single && g.texts == nil
	})
}

func (c *call) readOperands(r *reader, line commandLine, files []argument, tree bool, search *Search) {
	switch {
	case c.name == "date" || c.name == "hostname": // an operand other than a format sets it
		c.ReadOnly = c.ReadOnly && !slices.ContainsFunc(files, func(g argument) bool { return !g.literal || !strings.HasPrefix(g.shown, "+") })
	case r.operands == words:
	case r.operands == metadata || c.name == "rg" && line.has("--files"):
		c.use(tool.List, false, files...)
	case (c.name == "uniq" || c.name == "xxd") && len(files) > 0 && (len(files) > 1 || !files[0].single):
		c.ReadOnly = false
		c.use(tool.Read, false, files[0])
		c.use(tool.Write, false, files[len(files)-1])
	default:
		for _, file := range files {
			if file.texts != nil && !file.is("-") && (r.follows == "*" || line.mayHave(r.follows)) {
				file.listing = &listing{roots: file.texts, dirs: c.state.dirs, hidden: true, whole: true, prefixed: true}
			}
			if c.name == "strings" && strings.Contains(strings.Join(file.texts, ""), "@") { // a file of arguments
				c.ReadOnly = false
			}
			if search == nil || search.Ripgrep != nil && file.texts == nil {
				c.use(tool.Read, tree, file)
			} else if !file.is("-") {
				c.useScreened(search, tree, file)
			}
		}
	}
}

func (c *call) readerOutput(r *reader, line commandLine, files []argument, tree bool) *stream {
	switch {
	case c.name == "cat" && len(c.args) == 0:
		return c.input
	case c.name == "wc" && len(files) == 0 && len(line.options) == 1 && line.only("-l -c -w"), c.name == "nproc" && len(c.args) == 0,
		c.name == "date" && len(c.args) == 1 && c.args[0].is("+%s"):
		return &stream{lines: value{number: true, noOption: true}, oneLine: true}
	case c.name == "pgrep" && line.only("-f -x -n -o"):
		return &stream{lines: value{number: true, noOption: true}}
	case c.name == "seq" && len(line.options) == 0 && !slices.ContainsFunc(files, func(g argument) bool { return !g.number || g.mayBeOption() }):
		return &stream{lines: value{number: true, noOption: true}}
	case r.filters != "" && len(files) == 0 && c.input != nil && c.input.lines.listing != nil && line.only(r.filters):
		return &stream{lines: c.input.lines}
	case tree && line.has(r.names) && line.only(r.names+" -r -i -w -E -F -e -g -t -I --include --exclude --exclude-dir --glob --type"):
		return c.listed(files, listing{noLinks: true, hidden: c.name != "rg"})
	}
	return nil
}

// listed returns the output of a command that prints names from below roots.
func (c *call) listed(roots []argument, l listing) *stream {
	for _, root := range roots {
		if len(root.texts) == 0 || root.mayBeOption() || c.state.has(adrift) {
			return nil
		}
		l.roots = append(l.roots, root.texts...)
	}
	l.dirs = c.state.dirs
	if len(roots) == 0 {
		return nil
	}
	// Only find is sure to start each name with its root.
	l.prefixed = c.name == "find"
	return &stream{lines: value{listing: &l, noOption: l.prefixed}}
}
