package analysis

import (
	"path"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// GitSearch is a git command that prints the content of tracked files.
type GitSearch struct {
	// Command, Options and Operands make a git command that touches the same files, or
	// more. Command is diff, log, show, grep, ls-files or "stash show". It is "" if there
	// is no such command, and then any file that the repository has ever had may be printed.
	Command           string
	Options, Operands []string
	// Objects are the operands that may name a git object.
	Objects []string
	// OnlyObjects says that the command prints nothing but Objects.
	OnlyObjects bool
	// AllCommits says that no path limits which commits a log or show prints.
	AllCommits bool
	// FirstCommits, if not 0, says that only so many commits of a log can be seen, as in `git log -p | head`.
	FirstCommits int
	// Setting, if set, is a key of git's configuration without which it prints no content.
	Setting string
	// AfterChange says that an earlier part of the command may change the repository.
	AfterChange bool
	// Alias, if set, says that the command prints only what this alias prints, if the alias exists.
	Alias *GitAlias
}

// These are the options of git diff, log and show. With any other option, what is printed is not known.
const (
	// These print lines of files, or tell whether a text is in them.
	gitPatchFlags    = "-p -u -W --patch --patch-with-stat --patch-with-raw --binary --check --function-context"
	gitPatchAttached = "-U --unified --word-diff --color-words"
	gitProbes        = "-S -G -I --ignore-matching-lines"
	// With one of these and none of the above, no line is printed.
	gitSummaries = "-s --stat --numstat --shortstat --dirstat --summary --compact-summary --raw --name-only --name-status --no-patch --quiet"

	// These change only how the files are shown.
	gitStyleFlags = "-a -b -w -z -R --text --oneline --graph --no-color --no-ext-diff --no-textconv --no-prefix --default-prefix --minimal " +
		"--patience --histogram --ignore-all-space --ignore-space-change --ignore-space-at-eol --ignore-blank-lines --ignore-cr-at-eol " +
		"--exit-code --full-index --abbrev-commit --no-abbrev-commit --no-decorate --no-notes --no-show-signature --relative-date " +
		"--no-index --pickaxe-regex --pickaxe-all --no-relative --source --left-right --parents --no-abbrev --no-color-moved"
	gitStyleAttached = "--format --pretty --color --color-moved --decorate --abbrev --relative --ignore-submodules"
	gitStyleValued   = "--date --src-prefix --dst-prefix --diff-algorithm --inter-hunk-context --ws-error-highlight --word-diff-regex"

	// These choose the commits and the files.
	gitCountOptions = "-n --max-count --skip -0 -1 -2 -3 -4 -5 -6 -7 -8 -9"
	gitChoiceFlags  = "-c -m -i -E -F -P -g --cc --all --cached --staged --merge-base --merges --no-merges --first-parent --reverse --follow " +
		"--no-renames --topo-order --date-order --author-date-order --all-match --invert-grep --regexp-ignore-case --extended-regexp " +
		"--fixed-strings --perl-regexp --full-history --ancestry-path --no-walk --root --walk-reflogs --include-untracked"
	gitChoiceAttached = "-M -C --find-renames --find-copies --branches --tags --remotes"
	gitChoiceValued   = "--grep --author --committer --since --until --after --before --diff-filter"
)

func gitDiffGrammar() *grammar {
	return &grammar{
		valued:   "-L -n --max-count --skip " + gitProbes + " " + gitStyleValued + " " + gitChoiceValued,
		attached: gitPatchAttached + " " + gitStyleAttached + " " + gitChoiceAttached,
		flags:    gitPatchFlags + " " + gitSummaries + " " + gitStyleFlags + " " + gitChoiceFlags + " " + gitCountOptions,
	}
}

// recordSearch records what a reading git command may print of files that it does not
// name. own are git's own options, and last is the last argument.
func (c *gitCall) recordSearch(command string, own []argument, last argument) {
	s := &Search{Program: c.Words[0], Dirs: c.Dirs, Git: &GitSearch{}}
	line := gitDiffGrammar().parse(c.args)
	onDisk, _ := c.comparesFolders(line)
	if command == "diff" && onDisk {
		return
	}
	patches, summary := gitOutputs(line, c.args)
	excludes := false // pathspecs that leave files out can be appended
	switch command {
	case "diff", "log", "show":
		if !patches && (command == "log" || summary) {
			if command != "show" {
				return
			}
			s.Git.OnlyObjects = true
		}
		excludes = c.describeChanges(s, command, line)
	case "grep":
		excludes = c.describeGrep(s.Git)
	case "stash":
		if !patches && (c.args[0].is("list") || summary) {
			return
		}
		if c.args[0].is("show") && len(line.operands) > 0 {
			line.operands = line.operands[1:]
			// Git takes an operand for the stash even after "--", so the count is only kept in range.
			line.beforeDashes = min(line.beforeDashes, len(line.operands))
			c.describeChanges(s, "stash show", line)
			if len(line.options) == 0 && !line.uncertain {
				s.Git.Setting = "stash.showPatch"
			}
			if line.has("-u") {
				s.Git.Options = append(s.Git.Options, "--include-untracked")
			}
		}
	case "cat-file":
		line = (&grammar{flags: "-p -t -s -e --batch-check"}).parse(c.args)
		if !line.uncertain && line.has("-t -s -e --batch-check") {
			return
		}
		if line.mayHave("--batch-all-objects") {
			c.report.unknownPath("git prints objects whatever file they came from")
		}
		s.Git.OnlyObjects = !line.uncertain && s.Git.addObjects(line.operands)
	case "status":
		line = (&grammar{attached: "-u"}).parse(c.args)
		if !line.mayHave("-v --verbose") {
			return
		}
	case "whatchanged", "reflog", "diff-tree", "diff-files", "diff-index":
		if !patches {
			return
		}
	case "range-diff":
	default:
		return
	}
	if slices.ContainsFunc(line.values("--submodule"), func(arg argument) bool { return arg.is("diff") }) {
		c.report.unknownPath("git prints the files of submodules")
	}
	hasOwn := func(name string) bool {
		return slices.ContainsFunc(own, func(arg argument) bool { return arg.is(name) })
	}
	if c.shell.getenv("GIT_LITERAL_PATHSPECS") != "" || hasOwn("--literal-pathspecs") || hasOwn("--no-replace-objects") {
		s.Git.Command = ""
	} else if excludes {
		s.At = last.end
	}
	s.Git.AfterChange = c.followsChange()
	c.searches.add(s)
	if !s.Git.OnlyObjects {
		c.Paths = c.files.access(c.Paths, literalArgument("."), tool.Access{Use: tool.Read, Tree: true, Screened: true})
	}
}

// gitOutputs reports whether the options may ask for the lines of files, and whether an
// option surely asks for a summary in their place.
func gitOutputs(line commandLine, args []argument) (patches, summary bool) {
	const lines = gitPatchFlags + " " + gitPatchAttached + " " + gitProbes +
		" -c -L --word-diff-regex --cc --dd --remerge-diff --diff-merges --no-quiet"
	if !line.uncertain {
		return line.has(lines), line.has(gitSummaries)
	}
	// An option that is not known may take the next argument, whatever that looks like.
	for _, arg := range args {
		alone := gitDiffGrammar().parse([]argument{arg})
		patches = patches || alone.has(lines)
	}
	return patches, len(line.options) > 0 && inList(gitSummaries, line.options[0].name)
}

// comparesFolders reports whether git diff surely compares two paths on disk, as diff -r does,
// and whether it may. Git does so without --no-index if a path lies outside the repository.
func (c *gitCall) comparesFolders(line commandLine) (surely, maybe bool) {
	tops := c.workTreeTops()
	maybe = line.mayHave("--no-index")
	surely = line.has("--no-index")
	for _, operand := range line.operands {
		for _, text := range operand.texts {
			for _, dir := range c.shell.state.dirs {
				if !mayLeaveDir(text) {
					continue
				}
				real, _ := resolve(dir.real, text)
				leaves := len(tops) != 1 || !tool.Within(path.Clean(joinPath(dir.real, text)), tops[0])
				maybe = maybe || leaves
				isOnlyChoice := len(operand.texts) == 1 && len(tops) == 1 && len(c.shell.state.dirs) == 1
				surely = surely || leaves && isOnlyChoice && !tool.Within(real, tops[0]) && len(line.operands) == 2
			}
		}
	}
	return surely && !line.uncertain, maybe
}

// followsChange reports whether something that may write has been seen before this call.
func (c *gitCall) followsChange() bool {
	return slices.ContainsFunc(c.report.script.Invocations, func(inv tool.Invocation) bool {
		// An invocation that is still being described, such as this one, has no Dirs yet.
		return inv.Dirs != nil && !inv.ReadOnly && !inv.Wrapper
	})
}

// describeChanges fills in the search of a command that prints changes, and reports whether
// the command takes further pathspecs.
func (c *gitCall) describeChanges(s *Search, command string, line commandLine) (excludes bool) {
	git := s.Git
	revisions := line.operandsBeforeDashes()
	named := git.addObjects(slices.DeleteFunc(slices.Clone(revisions), c.isPathspec))
	if git.OnlyObjects {
		git.OnlyObjects = named && !line.has("--stdin")
		return false
	}
	if !named || line.uncertain || line.missingValue {
		return false
	}
	git.AllCommits = command != "diff" && line.dashes == nil && !slices.ContainsFunc(revisions, c.isPathspec) &&
		!line.has(gitProbes+" --diff-filter")
	options, optionsKnown := gitChoices(line, c.args)
	operands, operandsKnown := c.knownOperands(line)
	ranges := line.values("-L")
	switch {
	case len(ranges) == 1 && line.dashes == nil:
		// It follows the lines through renames.
		text, sure := ranges[0].sure()
		operandsKnown = operandsKnown && sure && command == "log"
		options = []string{"--follow"}
		operands = append(operands, "--", text[strings.LastIndex(text, ":")+1:])
	case len(ranges) > 0:
		return false
	}
	if optionsKnown && operandsKnown {
		git.Command = command
		git.Options = options
		git.Operands = operands
	}
	if command == "log" && !line.has("--format --pretty --reverse -z -L "+gitProbes) {
		c.output = &stream{history: s}
	}
	return !line.has("-L --follow")
}

// gitChoices returns the options that choose commits and files, and whether they are known.
func gitChoices(line commandLine, args []argument) (options []string, known bool) {
	var counts []string
	for _, o := range line.options {
		text, sure := o.value.sure()
		spelling := o.name + text
		if sure && strings.HasPrefix(o.name, "--") {
			spelling = o.name + "=" + text
		}
		switch {
		case !inList(gitChoiceFlags+" "+gitChoiceAttached+" "+gitChoiceValued+" -n --max-count --skip", o.name):
		case !sure && o.value.shown != "":
			return nil, false
		case inList("-n --max-count --skip", o.name):
			counts = append(counts, spelling)
		default:
			options = append(options, spelling)
		}
	}
	for _, arg := range args {
		text, _ := arg.sure()
		if len(text) > 1 && text[0] == '-' && isInteger(text) && line.has("-"+text[1:2]) {
			counts = append(counts, text)
		}
	}
	// Which files match a probe such as -S is itself a secret, so a probe is left out. It is then
	// not known which commits are counted.
	if len(counts) == 1 && !line.has(gitProbes) {
		options = append(options, counts[0])
	}
	return options, true
}

// isPathspec reports whether git takes an operand that precedes "--" for paths.
func (c *gitCall) isPathspec(operand argument) bool {
	isPath := func(text string) bool {
		isGlob := strings.ContainsAny(text, "*?") && !strings.ContainsAny(text, ":{")
		return c.files.exists(text) || hasAnyPrefix(text, ":!", ":^", ":(") || isGlob
	}
	allArePaths := len(operand.texts) > 0 && !slices.ContainsFunc(operand.texts, func(text string) bool { return !isPath(text) })
	return operand.listing != nil || allArePaths
}

// knownOperands returns the operands with their "--", and whether they are known.
func (c *gitCall) knownOperands(line commandLine) (operands []string, known bool) {
	for i, operand := range line.operands {
		isAfterDashes := line.dashes != nil && i >= line.beforeDashes
		if isAfterDashes && i == line.beforeDashes {
			operands = append(operands, "--")
		}
		_, sure := operand.sure()
		isGlob := !operand.single && len(operand.texts) > 0 && (isAfterDashes || len(c.shell.state.dirs) == 1 && c.isPathspec(operand))
		if !sure && !isGlob {
			return nil, false
		}
		operands = append(operands, operand.texts...)
	}
	if line.dashes != nil && line.beforeDashes == len(line.operands) {
		operands = append(operands, "--")
	}
	return operands, true
}

// addObjects adds the operands to Objects, and reports whether each is known, or is known to be a commit.
func (s *GitSearch) addObjects(operands []argument) bool {
	for _, operand := range operands {
		if operand.texts == nil && !operand.revision {
			return false
		}
		s.Objects = append(s.Objects, operand.texts...)
	}
	return true
}

// describeGrep describes git grep, and reports whether it takes further pathspecs.
func (c *gitCall) describeGrep(git *GitSearch) (excludes bool) {
	const choices = "--cached --untracked --no-index --exclude-standard --no-exclude-standard --recurse-submodules"
	line := (&grammar{
		valued:   "-e -f -A -B -C -m --after-context --before-context --context --max-count --max-depth --threads",
		attached: "--color",
		flags: choices + " -a -c -h -i -l -n -o -p -q -r -v -w -z -E -F -G -H -I -L -P -W -0 -1 -2 -3 -4 -5 -6 -7 -8 -9 --text --count " +
			"--ignore-case --files-with-matches --files-without-match --name-only --line-number --column --only-matching --show-function " +
			"--function-context --quiet --invert-match --word-regexp --null --extended-regexp --fixed-strings --basic-regexp --perl-regexp " +
			"--full-name --heading --break --no-color --and --or --not --all-match --recursive",
	}).parse(c.args)
	if line.mayHave("--untracked --no-index") {
		c.use(tool.Read, true, literalArgument("."))
	}
	if line.uncertain || line.missingValue || slices.ContainsFunc(line.operands, func(arg argument) bool { return arg.is("(") }) {
		return false
	}
	if !line.has("-e -f") {
		// The first operand is the pattern.
		dashesComeFirst := line.dashes != nil && line.beforeDashes == 0 && len(line.operands) > 1
		if len(line.operands) == 0 || !line.operands[0].single || dashesComeFirst {
			return false
		}
		line.operands = line.operands[1:]
		line.beforeDashes = max(0, line.beforeDashes-1)
	}
	revisions := line.operandsBeforeDashes()
	if !git.addObjects(slices.DeleteFunc(slices.Clone(revisions), c.isPathspec)) {
		return false
	}
	operands, known := c.knownOperands(line)
	if known {
		git.Command = "grep"
		git.Operands = operands
		for _, o := range line.options {
			if inList(choices, o.name) {
				git.Options = append(git.Options, o.name)
			}
		}
	}
	return true
}

// searchOfListedFiles returns a search that touches the files whose names git ls-files or
// git diff prints. It returns nil if those are not known.
func (c *gitCall) searchOfListedFiles(command string, line commandLine) *Search {
	operands, known := c.knownOperands(line)
	if !known || c.shell.state.has(envAltered|varsUnknown) || c.followsChange() || line.has("--diff-filter") {
		return nil
	}
	git := &GitSearch{Command: command, Operands: operands}
	for _, o := range line.options {
		switch {
		case inList("-m --modified", o.name): // to tell which are modified, git may run filters
			git.Options = append(git.Options, "--cached")
		case !inList("-z --name-only", o.name):
			git.Options = append(git.Options, o.name)
		}
	}
	return &Search{Program: c.Words[0], Dirs: c.Dirs, Git: git}
}
