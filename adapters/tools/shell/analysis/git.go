package analysis

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	gitHarmlessOptions = "--no-pager -P --no-optional-locks --literal-pathspecs --no-replace-objects --version"
	gitValuedOptions   = "-C -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix"

	// These only read, with any options but the unsafe ones.
	gitReaders = "status log show diff blame annotate grep ls-files ls-tree cat-file rev-parse rev-list merge-base shortlog describe " +
		"name-rev show-ref for-each-ref diff-tree diff-files diff-index count-objects check-ignore check-attr cherry whatchanged " +
		"show-branch range-diff version"
	gitUnsafeOptions = "--output --ext-diff --open-files-in-pager --show-signature --filters --textconv --help --alternate-refs"

	gitListingOptions = "-a -r -v -l -i --all --remotes --verbose --list --show-current --contains --no-contains --merged --no-merged " +
		"--points-at --sort --format --color --no-color --column --no-column --abbrev --no-abbrev"
)

// gitCall is a call of git while it is being described. Once the git command is
// known, args holds only the arguments after it.
type gitCall struct{ *call }

func describeGit(base *call) {
	c := &gitCall{base}
	c.shell.subshell(func() { // git -C changes the directory only for git
		args, plain := c.ownOptions()
		c.Dirs = c.shell.state.realDirs()
		if len(args) == 0 {
			c.ReadOnly = plain
			return
		}
		if len(args) < len(c.args) {
			c.Forms = append(c.Forms, append([]string{"git"}, c.Words[len(c.Words)-len(args):]...))
		}
		command, _ := args[0].sure()
		own := c.args[:len(c.args)-len(args)]
		last := args[len(args)-1]
		c.args = args[1:]
		if !c.isReader(command) {
			c.mentionAll()
			c.recordExports(command)
			c.recordDiscards(command, own)
			c.walkInnerCommand(command)
			return
		}
		c.ReadOnly = c.recordReads(command) && plain
		if c.shell.state.has(dirUnknown) {
			c.report.unknownPath("the repository that git reads is not known")
			return
		}
		c.recordSearch(command, own, last)
	})
}

// ownOptions reads git's own options, and returns the arguments from the git command on.
// plain says that no option changes what that command does.
func (c *gitCall) ownOptions() (rest []argument, plain bool) {
	rest = c.args
	plain = true
	for len(rest) > 0 {
		text, sure := rest[0].sure()
		switch {
		case !sure:
			c.report.unknown("the git command " + shorten(rest[0].shown) + " is only known when it runs")
			return rest, false
		case !strings.HasPrefix(text, "-"):
			return rest, plain
		case inList(gitValuedOptions, text) && len(rest) > 1:
			rest = rest[1:]
			if !rest[0].single {
				c.report.unknown("the git command is only known when it runs")
			}
			if text == "-C" {
				c.shell.state, _ = c.shell.afterChdir(rest[0], false)
				break
			}
			fallthrough
		case !inList(gitHarmlessOptions, text):
			plain = false
			c.Paths = c.files.mention(c.Paths, rest[0])
			setting := strings.ToLower(joinScript(rest[:1]))
			if strings.Contains(setting, "alias.") || rest[0].texts == nil {
				c.report.unknown("git may be given an alias, which changes what its command runs")
			}
		}
		rest = rest[1:]
	}
	return nil, plain
}

// isReader reports whether the git command, with these arguments, is one that only reads.
func (c *gitCall) isReader(command string) bool {
	var first string
	if len(c.args) > 0 {
		first, _ = c.args[0].sure()
	}
	switch command {
	case "branch", "tag":
		g := grammar{flags: gitListingOptions, valued: "--sort --format --points-at"}
		if command == "tag" {
			g.flags = strings.TrimPrefix(g.flags, "-a -r -v ")
			g.attached = "-n"
		}
		line := g.parse(c.args)
		lists := len(line.operands) == 0 || line.has("-l --list --contains --no-contains --merged --no-merged --points-at")
		return !line.uncertain && lists
	case "config":
		g := grammar{
			stopsAtOperand: true,
			flags:          "--get --get-all --get-regexp --list -l --local --global --show-origin --show-scope --bool --name-only",
		}
		line := g.parse(c.args)
		byOption := line.has("--get --get-all --get-regexp --list -l")
		bySubcommand := inList("get list", first) && !slices.ContainsFunc(c.args, argument.mayBeOption)
		byKeyAlone := len(line.operands) == 1 && line.operands[0].literal && strings.Contains(line.operands[0].shown, ".")
		return !line.uncertain && (byOption || bySubcommand || byKeyAlone)
	case "remote":
		return len(c.args) == 0 || len(c.args) == 1 && inList("-v --verbose", first) || first == "get-url"
	case "stash":
		return inList("list show", first)
	case "worktree":
		return first == "list"
	case "submodule":
		return first == "status"
	case "reflog":
		return len(c.args) == 0 || inList("show HEAD -n", first) || len(first) > 1 && isInteger(first)
	case "symbolic-ref":
		line := (&grammar{flags: "--short -q --quiet"}).parse(c.args)
		return !line.uncertain && len(line.operands) == 1 && line.operands[0].single
	}
	return inList(gitReaders, command)
}

// recordReads records what a reading command reads, and reports whether that is all that it does.
func (c *gitCall) recordReads(command string) bool {
	g := grammar{reads: "--pathspec-from-file"}
	switch command {
	case "grep":
		g = grammar{valued: "-e -A -B -C -m", reads: "-f"}
	case "blame", "annotate":
		g = grammar{valued: "-L", reads: "--contents -S --ignore-revs-file"}
	case "ls-files":
		g = grammar{valued: "-x --exclude", reads: "-X --exclude-from"}
	case "log", "show", "diff", "whatchanged", "diff-tree", "diff-files", "diff-index", "stash", "reflog":
		g = grammar{valued: "-S -G -L -I -n --grep --author --since --until --after --before", reads: "-O", writes: "--output"}
	}
	line := c.parse(&g)
	c.use(tool.List, false, literalArgument("."))
	files := line.operands
	// Outside a repository, git reads the folders that it is given. Inside, recordSearch covers what it prints.
	tree := line.mayHave("--no-index") || inList("diff grep", command) && len(c.workTreeTops()) < len(c.shell.state.dirs)
	if command == "diff" {
		_, maybe := c.comparesFolders(gitDiffGrammar().parse(c.args))
		tree = tree || maybe
	}
	if command == "grep" {
		if !line.has("-e -f") && len(files) > 0 && files[0].single {
			files = files[1:]
		}
		if tree && !slices.ContainsFunc(files, func(arg argument) bool { return len(arg.texts) > 0 && c.files.exists(arg.texts[0]) }) {
			c.use(tool.Read, true, literalArgument("."))
		}
	}
	use := tool.Read
	if inList("status ls-files ls-tree check-ignore rev-parse", command) || !tree && c.onlySummarizes(command) {
		use = tool.List
	}
	for _, file := range append(files, line.values("-L")...) {
		if file.revision || inList("branch tag config remote", command) {
			continue
		}
		c.use(use, tree, file)
		c.useObjectPaths(use, file)
	}
	c.output = c.knownOutput(command, line)
	unsafe := slices.ContainsFunc(c.args, func(arg argument) bool {
		return slices.ContainsFunc(arg.texts, func(text string) bool {
			name, _, _ := strings.Cut(text, "=")
			return abbreviates(name, gitUnsafeOptions) && !inList("--text --filter", name)
		})
	})
	return !line.uncertain && !unsafe && (command != "grep" || !line.has("-O"))
}

// useObjectPaths records the file in an operand such as HEAD:file or 1,5:file. Unless it
// starts with ./ or ../, that file may also be relative to the top of the work tree.
func (c *gitCall) useObjectPaths(use tool.Use, operand argument) {
	for _, text := range operand.texts {
		colon := strings.LastIndex(text, ":")
		if colon < 0 {
			continue
		}
		file := text[colon+1:]
		c.use(use, false, operand.part(file))
		if hasAnyPrefix(file, "./", "../") {
			continue
		}
		for _, top := range c.workTreeTops() {
			c.use(use, false, operand.part(top+"/"+file))
		}
	}
}

// onlySummarizes reports whether the call is a log or a diff that surely prints no line of a file.
func (c *gitCall) onlySummarizes(command string) bool {
	if !inList("log diff", command) {
		return false
	}
	line := gitDiffGrammar().parse(c.args)
	patches, summary := gitOutputs(line, c.args)
	return !line.uncertain && !patches && (command == "log" || summary)
}

// endingPatterns returns the pathspecs if each is like *.go, and so says what a file's name is.
func (c *gitCall) endingPatterns(line commandLine) []string {
	var names []string
	for _, operand := range line.operands {
		text, _ := operand.sure()
		isEnding := strings.HasPrefix(text, "*.") && !strings.ContainsAny(text[1:], `*?[\/`)
		if !isEnding || c.files.exists(text) || c.shell.getenv("GIT_ICASE_PATHSPECS") != "" {
			return nil
		}
		names = append(names, text)
	}
	return names
}

// knownOutput returns what is known of the text that a reading command prints, or nil.
func (c *gitCall) knownOutput(command string, line commandLine) *stream {
	mayBeOutside := func(text string) bool { return mayLeaveDir(text) || strings.HasPrefix(text, ":") }
	inside := !slices.ContainsFunc(line.operands, func(arg argument) bool {
		return arg.texts == nil || slices.ContainsFunc(arg.texts, mayBeOutside)
	})
	here := []argument{literalArgument(".")}
	printsHead := command == "rev-parse" && line.only("--short") && len(line.operands) == 1 && line.operands[0].is("HEAD")
	switch {
	case command == "ls-files" && inside && line.only("-z -c -m -o --cached --modified --others --exclude-standard"):
		files := listing{names: c.endingPatterns(line), source: c.searchOfListedFiles(command, line)}
		files.predictable = len(line.operands) == 0 || files.names != nil
		files.onlyTracked = !line.has("-o --others")
		files.onlyUntracked = !files.onlyTracked && !line.has("-c -m --cached --modified")
		return c.listingOutput(here, files)
	case command == "diff" && inside && line.has("--name-only") && line.only("--name-only -z --cached --staged --diff-filter"):
		if slices.Equal(c.workTreeTops(), c.Dirs) { // its names start at the top
			return c.listingOutput(here, listing{source: c.searchOfListedFiles(command, line)})
		}
	case command == "rev-parse" && len(c.args) == 1 && line.has("--show-toplevel"):
		tops := c.workTreeTops()
		isRelocated := c.shell.getenv("GIT_WORK_TREE") != "" || c.shell.getenv("GIT_DIR") != ""
		if len(tops) == len(c.shell.state.dirs) && !c.shell.state.has(dirUnknown) && !isRelocated {
			return &stream{lines: value{texts: tops}, oneLine: true}
		}
	case command == "merge-base" && line.only(""), printsHead:
		return &stream{lines: value{revision: true, noOption: true}, oneLine: true}
	}
	return nil
}

// mayLeaveDir reports whether a path may lead out of the working directory.
func mayLeaveDir(text string) bool { return path.IsAbs(text) || strings.Contains("/"+text+"/", "/../") }

// workTreeTops returns the top of the work tree for each possible directory that is inside a work tree.
func (c *gitCall) workTreeTops() (tops []string) {
	for _, dir := range c.shell.state.dirs {
		if !canEnter(dir.real) || strings.Contains(dir.real+"/", "/.git/") {
			continue
		}
		for top := dir.real; top != "/"; top = path.Dir(top) {
			if _, err := os.Lstat(top + "/.git"); err == nil {
				tops = append(tops, top)
				break
			}
		}
	}
	return tops
}

// walkInnerCommand lists the commands that git is told to run.
func (c *gitCall) walkInnerCommand(command string) {
	for i, arg := range c.args {
		text, _ := arg.sure()
		name, inline, hasInline := strings.Cut(text, "=")
		if inList("bisect:run submodule:foreach rebase:-x rebase:--exec difftool:-x difftool:--extcmd", command+":"+name) {
			c.report.unknown("git " + command + " runs another command")
			if !hasInline {
				inline = joinScript(c.args[i+1:])
			}
			c.walker.script(inline)
			return
		}
	}
}
