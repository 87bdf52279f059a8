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

func (c *call) git() {
	c.subshell(func() {
		args, plain := c.gitOptions()
		c.Dirs = c.state.realDirs()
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
		if c.args = args[1:]; !c.gitReads(command) {
			c.mentionAll()
			c.gitExports(command)
			c.gitRuns(command)
			return
		}
		if c.ReadOnly = c.gitPaths(command) && plain; c.state.has(adrift) {
			c.unknownPath("the repository that git reads is not known")
			return
		}
		c.gitSearch(command, own, last)
	})
}

// gitOptions follows git's own options. They are plain if none changes what a command does.
func (c *call) gitOptions() (rest []argument, plain bool) {
	rest, plain = c.args, true
	for len(rest) > 0 {
		text, sure := rest[0].sure()
		switch {
		case !sure:
			c.unknown("the git command " + brief(rest[0].shown) + " is only known when it runs")
			return rest, false
		case !strings.HasPrefix(text, "-"):
			return rest, plain
		case among(gitValuedOptions, text) && len(rest) > 1:
			if rest = rest[1:]; !rest[0].single {
				c.unknown("the git command is only known when it runs")
			}
			if text == "-C" {
				c.state, _ = c.moved(rest[0], false)
				break
			}
			fallthrough
		case !among(gitHarmlessOptions, text):
			plain = false
			c.Paths = c.mention(c.Paths, rest[0])
			if setting := strings.ToLower(spelt(rest[:1])); strings.Contains(setting, "alias.") || rest[0].texts == nil {
				c.unknown("git may be given an alias, which changes what its command runs")
			}
		}
		rest = rest[1:]
	}
	return nil, plain
}

func (c *call) gitReads(command string) bool {
	var first string
	if len(c.args) > 0 {
		first, _ = c.args[0].sure()
	}
	switch command {
	case "branch", "tag":
		g := grammar{flags: gitListingOptions, texts: "--sort --format --points-at"}
		if command == "tag" {
			g.flags, g.attached = strings.TrimPrefix(g.flags, "-a -r -v "), "-n"
		}
		line := g.parse(c.args)
		return !line.doubtful && (len(line.operands) == 0 || line.has("-l --list --contains --no-contains --merged --no-merged --points-at"))
	case "config":
		line := (&grammar{ordered: true, flags: "--get --get-all --get-regexp --list -l --local --global --show-origin --show-scope --bool --name-only"}).parse(c.args)
		return !line.doubtful && (line.has("--get --get-all --get-regexp --list -l") || among("get list", first) && !slices.ContainsFunc(c.args, argument.mayBeOption) ||
			len(line.operands) == 1 && line.operands[0].literal && strings.Contains(line.operands[0].shown, "."))
	case "remote":
		return len(c.args) == 0 || len(c.args) == 1 && among("-v --verbose", first) || first == "get-url"
	case "stash":
		return among("list show", first)
	case "worktree":
		return first == "list"
	case "submodule":
		return first == "status"
	case "reflog":
		return len(c.args) == 0 || among("show HEAD -n", first) || len(first) > 1 && isInteger(first)
	case "symbolic-ref":
		line := (&grammar{flags: "--short -q --quiet"}).parse(c.args)
		return !line.doubtful && len(line.operands) == 1 && line.operands[0].single
	}
	return among(gitReaders, command)
}

// gitPaths records what a reading command reads, and reports whether that is all that it does.
func (c *call) gitPaths(command string) bool {
	g := grammar{reads: "--pathspec-from-file"}
	switch command {
	case "grep":
		g = grammar{texts: "-e -A -B -C -m", reads: "-f"}
	case "blame", "annotate":
		g = grammar{texts: "-L", reads: "--contents -S --ignore-revs-file"}
	case "ls-files":
		g = grammar{texts: "-x --exclude", reads: "-X --exclude-from"}
	case "log", "show", "diff", "whatchanged", "diff-tree", "diff-files", "diff-index", "stash", "reflog":
		g = grammar{texts: "-S -G -L -I -n --grep --author --since --until --after --before", reads: "-O", writes: "--output"}
	}
	line := c.parse(&g)
	c.use(tool.List, false, literalArgument("."))
	files := line.operands
	// With no repository, git reads the folders that it is given. In one, gitSearch sees to what it prints.
	tree := line.mayHave("--no-index") || among("diff grep", command) && len(c.gitTops()) < len(c.state.dirs)
	if command == "diff" {
		_, maybe := c.comparesFolders(gitDiffGrammar().parse(c.args))
		tree = tree || maybe
	}
	if command == "grep" {
		if !line.has("-e -f") && len(files) > 0 && files[0].single {
			files = files[1:]
		}
		if tree && !slices.ContainsFunc(files, func(g argument) bool { return len(g.texts) > 0 && c.exists(g.texts[0]) }) {
			c.use(tool.Read, true, literalArgument("."))
		}
	}
	use := tool.Read
	if among("status ls-files ls-tree check-ignore rev-parse", command) || !tree && c.gitSummarizes(command) {
		use = tool.List
	}
	for _, file := range append(files, line.values("-L")...) {
		if file.revision || among("branch tag config remote", command) {
			continue
		}
		c.use(use, tree, file)
		for _, text := range file.texts {
			if _, inner, ok := strings.Cut(text, ":"); ok {
				inner = inner[strings.LastIndex(inner, ":")+1:]
				if c.use(use, false, file.part(inner)); !hasAnyPrefix(inner, "./", "../") {
					for _, top := range c.gitTops() {
						c.use(use, false, file.part(top+"/"+inner))
					}
				}
			}
		}
	}
	c.output = c.gitOutput(command, line)
	unsafe := slices.ContainsFunc(c.args, func(g argument) bool {
		return slices.ContainsFunc(g.texts, func(text string) bool {
			name, _, _ := strings.Cut(text, "=")
			return abbreviates(name, gitUnsafeOptions) && !among("--text --filter", name)
		})
	})
	return !line.doubtful && !unsafe && (command != "grep" || !line.has("-O"))
}

// gitSummarizes reports whether it is a log or a diff that surely prints no line of a file.
func (c *call) gitSummarizes(command string) bool {
	if !among("log diff", command) {
		return false
	}
	line := gitDiffGrammar().parse(c.args)
	patches, summary := gitOutputs(line, c.args)
	return !line.doubtful && !patches && (command == "log" || summary)
}

// gitEndings returns the pathspecs if each is like *.go, and so says what a file's name is.
func (c *call) gitEndings(line commandLine) []string {
	var names []string
	for _, operand := range line.operands {
		text, _ := operand.sure()
		if !strings.HasPrefix(text, "*.") || strings.ContainsAny(text[1:], `*?[\/`) || c.exists(text) || c.getenv("GIT_ICASE_PATHSPECS") != "" {
			return nil
		}
		names = append(names, text)
	}
	return names
}

func (c *call) gitOutput(command string, line commandLine) *stream {
	inside := !slices.ContainsFunc(line.operands, func(g argument) bool {
		return g.texts == nil || slices.ContainsFunc(g.texts, func(text string) bool { return mayLeave(text) || strings.HasPrefix(text, ":") })
	})
	revision := &stream{lines: value{revision: true, noOption: true}, oneLine: true}
	switch {
	case command == "ls-files" && inside && line.only("-z -c -m -o --cached --modified --others --exclude-standard"):
		return c.listed([]argument{literalArgument(".")}, listing{names: c.gitEndings(line), source: c.gitNames(command, line)})
	case command == "diff" && inside && line.has("--name-only") && line.only("--name-only -z --cached --staged --diff-filter"):
		if slices.Equal(c.gitTops(), c.Dirs) { // its names start at the top
			return c.listed([]argument{literalArgument(".")}, listing{source: c.gitNames(command, line)})
		}
	case command == "rev-parse" && len(c.args) == 1 && line.has("--show-toplevel"):
		if tops := c.gitTops(); len(tops) == len(c.state.dirs) && !c.state.has(adrift) && c.getenv("GIT_WORK_TREE")+c.getenv("GIT_DIR") == "" {
			return &stream{lines: value{texts: tops}, oneLine: true}
		}
	case command == "merge-base" && line.only(""), command == "rev-parse" && line.only("--short") && len(line.operands) == 1 && line.operands[0].is("HEAD"):
		return revision
	}
	return nil
}

// mayLeave reports whether a path may lead out of the working directory.
func mayLeave(text string) bool { return path.IsAbs(text) || strings.Contains("/"+text+"/", "/../") }

// gitTops returns the top of the work tree for each directory that is in one.
func (c *call) gitTops() (tops []string) {
	for _, dir := range c.state.dirs {
		if !enterable(dir.real) || strings.Contains(dir.real+"/", "/.git/") {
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

// gitRuns lists the commands that git is told to run.
func (c *call) gitRuns(command string) {
	for i, arg := range c.args {
		text, _ := arg.sure()
		name, inline, hasInline := strings.Cut(text, "=")
		if among("bisect:run submodule:foreach rebase:-x rebase:--exec difftool:-x difftool:--extcmd", command+":"+name) {
			c.unknown("git " + command + " runs another command")
			if !hasInline {
				inline = spelt(c.args[i+1:])
			}
			c.script(inline)
			return
		}
	}
}
