package analysis

import (
	"slices"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// readerCall is a call of a program in the table of readers, while it is being described.
type readerCall struct {
	*call
	spec     *readerSpec
	line     commandLine
	operands []argument // the operands that may be files
	tree     bool       // it reads all that is below them
}

func describeReader(base *call, spec *readerSpec) {
	c := readerCall{call: base, spec: spec, line: base.parse(&spec.grammar)}
	c.tree = spec.recursive == "*" || c.line.mayHave(spec.recursive)
	c.operands = c.fileOperands()
	c.checkOptions()
	c.dropPattern()
	c.addImpliedFiles()
	if c.name == "head" && len(c.operands) == 0 {
		c.limitHistory()
	}
	search := c.search()
	c.useFiles(search)
	c.output = c.knownOutput(search)
	if c.tree && len(c.operands) > 0 && c.output != nil { // the output is the names of files that it found
		c.output.lines.listing.source = search
	}
}

// fileOperands returns the operands, and any value of an option that may be a file after all.
// Old forms, such as head -5c x, and other systems take some of those values as files.
func (c *readerCall) fileOperands() []argument {
	files := c.line.operands
	if c.spec.operands == contents && c.spec.recursive == "" {
		for _, value := range c.line.values(c.spec.valued) {
			if slices.ContainsFunc(value.texts, c.files.isFile) {
				files = append([]argument{value}, files...)
			}
		}
	}
	return files
}

// checkOptions decides whether the options leave the call read-only.
func (c *readerCall) checkOptions() {
	c.ReadOnly = !c.line.mayHave(c.spec.unsafe)
	// A listing is checked for names that look like options when it is read. Of
	// such a name, wc would tell no more than counts.
	onlyListingsMayBeOptions := slices.ContainsFunc(c.operands, func(arg argument) bool { return arg.listing != nil }) &&
		!slices.ContainsFunc(c.operands, func(arg argument) bool { return arg.listing == nil && !arg.is("-") && arg.mayBeOption() })
	if c.line.uncertain && (!onlyListingsMayBeOptions || c.name != "wc") {
		c.ReadOnly = c.ReadOnly && c.spec.unsafe == ""
		if c.spec.reads != "" && (!onlyListingsMayBeOptions || c.spec.operands != contents) {
			c.report.unknownPath(c.name + " may be given an option that names a file")
		}
	}
	if c.name == "fd" && c.line.mayHave("-x -X --exec --exec-batch") || c.name == "rg" && c.line.has("--pre") {
		c.report.unknown(c.name + " may run a command for each file")
	}
}

// dropPattern removes the first operand from operands if it is surely the pattern.
func (c *readerCall) dropPattern() {
	if c.spec.pattern == "" || c.line.mayHave(c.spec.pattern) || len(c.operands) == 0 {
		return
	}
	first := c.operands[0]
	if first.single && (first.listing == nil || !c.line.uncertain) {
		c.operands = c.operands[1:]
	}
}

// addImpliedFiles adds the files that the call reads though no operand names them.
func (c *readerCall) addImpliedFiles() {
	piped := c.name == "rg" && c.input != nil && !c.line.has("--files -f --file") // with -f -, its input is the patterns
	defaultsToDot := c.spec.here || c.tree && c.spec.pattern != ""
	if !piped && defaultsToDot && !c.namesAFile() {
		c.operands = append(slices.Clip(c.operands), literalArgument("."))
	}
	if c.name == "diff" {
		c.operands = append(slices.Clip(c.operands), c.line.values("--from-file --to-file")...)
	}
}

// namesAFile reports whether the call is sure to have a file among its operands. An operand
// may instead be the pattern, expand to nothing, or belong to an option.
func (c *readerCall) namesAFile() bool {
	mayBePattern := c.spec.pattern != "" && len(c.operands) == len(c.line.operands) && !c.line.has(c.spec.pattern)
	return slices.ContainsFunc(c.operands, func(arg argument) bool {
		return len(arg.texts) > 0 && !mayBePattern && !arg.number || arg.single && arg.texts == nil
	})
}

// limitHistory notes that head passes on only the start of a git log, so that
// the rest of a long history need not be checked.
func (c *readerCall) limitHistory() {
	if c.input == nil || c.input.history == nil || len(c.walker.functions) > 0 || c.shell.state.has(envAltered) {
		return
	}
	count := ""
	switch {
	case len(c.args) == 0:
		count = "10"
	case len(c.line.options) == 1 && c.line.only("-n"):
		count, _ = c.line.options[0].value.sure()
	case len(c.args) == 1 && c.args[0].literal:
		count = strings.TrimPrefix(c.args[0].shown, "-")
	}
	lines, err := strconv.Atoi(count)
	if err == nil && lines > 0 {
		c.input.history.Git.FirstCommits = lines
	}
}

// search returns the search that the call makes, or nil if it makes none that can be screened.
func (c *readerCall) search() *Search {
	if c.shell.state.has(dirUnknown|envAltered|varsUnknown) || c.line.missingValue || !c.program.literal || len(c.operands) == 0 {
		return nil
	}
	s := &Search{Program: c.program.shown, Dirs: c.shell.state.realDirs(), At: c.afterOptions()}
	switch {
	case inList("grep egrep fgrep", c.name) && s.At > 0 && c.shell.getenv("POSIXLY_CORRECT") == "":
		if c.tree {
			s.Grep = recursiveGrep(c.line, c.operands, c.line.mayHave(c.spec.follows))
		} else {
			s.Grep = listedGrep(c.operands)
		}
	case c.name == "rg":
		s.Ripgrep = ripgrep(c.line, c.operands)
		if c.line.has("--files --iglob --glob-case-insensitive") { // a later --glob does not override these
			s.At = 0
		}
	}
	if s.Grep == nil && s.Ripgrep == nil {
		return nil
	}
	return s
}

// afterOptions returns the offset at which to insert options that must come after all others, or 0.
func (c *readerCall) afterOptions() int {
	last := c.program
	if c.line.lastOption != nil {
		last = *c.line.lastOption
	}
	if c.line.dashes != nil && c.line.dashes.end == last.end {
		return 0
	}
	return last.end
}

// useFiles records what the call does with its files. search may be nil.
func (c *readerCall) useFiles(search *Search) {
	files := c.operands
	mayHaveSecondFile := len(files) > 1 || len(files) == 1 && !files[0].single
	switch {
	case c.name == "date" || c.name == "hostname": // an operand other than a format sets the date or the name
		sets := slices.ContainsFunc(files, func(arg argument) bool { return !arg.literal || !strings.HasPrefix(arg.shown, "+") })
		c.ReadOnly = c.ReadOnly && !sets
	case c.spec.operands == plainWords:
	case c.spec.operands == metadata || c.name == "rg" && c.line.has("--files"):
		c.use(tool.List, false, files...)
	case (c.name == "uniq" || c.name == "xxd") && mayHaveSecondFile: // the second file is the output
		c.ReadOnly = false
		c.use(tool.Read, false, files[0])
		c.use(tool.Write, false, files[len(files)-1])
	default:
		for _, file := range files {
			c.readFile(search, file)
		}
	}
}

func (c *readerCall) readFile(search *Search, file argument) {
	followsLinks := c.spec.follows == "*" || c.line.mayHave(c.spec.follows)
	if followsLinks && file.texts != nil && !file.is("-") {
		file.listing = &listing{roots: file.texts, dirs: c.shell.state.dirs, hidden: true, whole: true, prefixed: true}
	}
	if c.name == "strings" && strings.Contains(strings.Join(file.texts, ""), "@") { // @file gives further arguments
		c.ReadOnly = false
	}
	if search == nil || search.Ripgrep != nil && file.texts == nil {
		c.use(tool.Read, c.tree, file)
	} else if !file.is("-") {
		c.readScreened(search, file)
	}
}

// readScreened records that a search, which will be screened, reads an operand.
func (c *readerCall) readScreened(search *Search, file argument) {
	c.searches.add(search)
	// What a glob such as * gives in the working directory is part of that tree, and grep can leave it out.
	if search.Grep != nil && c.tree && !file.single && file.listing == nil {
		others := []string{"."}
		for _, text := range file.texts {
			if strings.Contains(text, "/") || text == ".." || c.files.isLink(text) {
				others = append(others, text)
			}
		}
		if len(others) <= len(file.texts) {
			file.texts = others
		}
	}
	c.Paths = c.files.access(c.Paths, file, tool.Access{Use: tool.Read, Tree: c.tree, Screened: true})
}

// knownOutput returns what is known of the text that the call prints, or nil.
func (c *readerCall) knownOutput(search *Search) *stream {
	const choosingFiles = " -r -i -w -E -F -e -g -t -I --include --exclude --exclude-dir --glob --type"
	line := c.line
	number := value{number: true, noOption: true}
	mayBeOther := func(arg argument) bool { return !arg.number || arg.mayBeOption() }
	switch {
	case c.name == "cat" && len(c.args) == 0:
		return c.input
	case c.name == "wc" && len(c.operands) == 0 && len(line.options) == 1 && line.only("-l -c -w"),
		c.name == "nproc" && len(c.args) == 0,
		c.name == "date" && len(c.args) == 1 && c.args[0].is("+%s"):
		return &stream{lines: number, oneLine: true}
	case c.name == "pgrep" && line.only("-f -x -n -o"),
		c.name == "seq" && len(line.options) == 0 && !slices.ContainsFunc(c.operands, mayBeOther):
		return &stream{lines: number}
	case c.spec.filters != "" && len(c.operands) == 0 && c.input != nil && c.input.lines.listing != nil && line.only(c.spec.filters):
		lines := c.input.lines
		if lines.listing.predictable && !inList("sort uniq", c.name) {
			some := *lines.listing
			some.predictable = false
			lines.listing = &some
		}
		return &stream{lines: lines}
	case c.tree && line.has(c.spec.names) && line.only(c.spec.names+choosingFiles):
		found := listing{noLinks: true, hidden: c.name != "rg", noDots: c.name == "rg" && !line.has("-g --glob -t --type")}
		if search != nil && search.Grep != nil {
			found.names = search.Grep.Names
		}
		return c.listingOutput(c.operands, found)
	}
	return nil
}
