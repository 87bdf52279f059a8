package analysis

import (
	"path"
	"slices"
	"strconv"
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
	// OnlyObjects says that it prints nothing but those.
	OnlyObjects bool
	// AllCommits says that no path limits which commits a log or show prints.
	AllCommits bool
	// FirstCommits, if not 0, is the most commits of a log whose text gets any further.
	FirstCommits int
	// Setting, if set, is a key of git's configuration without which it prints no content.
	Setting string
	// AfterChange says that an earlier part of the command may change the repository.
	AfterChange bool
	// Alias, if set, says that it prints only what that alias does, if there is one.
	Alias *GitAlias
}

// The options of git diff, log and show. With any other, what is printed is not known.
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
		texts:    "-L -n --max-count --skip " + gitProbes + " " + gitStyleValued + " " + gitChoiceValued,
		attached: gitPatchAttached + " " + gitStyleAttached + " " + gitChoiceAttached,
		flags:    gitPatchFlags + " " + gitSummaries + " " + gitStyleFlags + " " + gitChoiceFlags + " " + gitCountOptions,
	}
}

// gitSearch records what a reading git command may print of files that it does not
// name. own are git's own options, and last is the last argument.
func (c *call) gitSearch(command string, own []argument, last argument) {
	s := &Search{Program: c.Words[0], Dirs: c.Dirs, Git: &GitSearch{}}
	line := gitDiffGrammar().parse(c.args)
	onDisk, _ := c.comparesFolders(line)
	if command == "diff" && onDisk {
		return
	}
	patches, summary := gitOutputs(line, c.args)
	excludes := false
	switch command {
	case "diff", "log", "show":
		if !patches && (command == "log" || summary) {
			if command != "show" {
				return
			}
			s.Git.OnlyObjects = true
		}
		excludes = c.gitChanges(s, command, line)
	case "grep":
		excludes = c.gitGrep(s.Git)
	case "stash":
		if !patches && (c.args[0].is("list") || summary) {
			return
		}
		if c.args[0].is("show") && len(line.operands) > 0 {
			line.operands = line.operands[1:]
			c.gitChanges(s, "stash show", line)
			if len(line.options) == 0 && !line.doubtful {
				s.Git.Setting = "stash.showPatch"
			}
			if line.has("-u") {
				s.Git.Options = append(s.Git.Options, "--include-untracked")
			}
		}
	case "cat-file":
		line = (&grammar{flags: "-p -t -s -e --batch-check"}).parse(c.args)
		if !line.doubtful && line.has("-t -s -e --batch-check") {
			return
		}
		if line.mayHave("--batch-all-objects") {
			c.unknownPath("git prints objects whatever file they came from")
		}
		s.Git.OnlyObjects = !line.doubtful && s.Git.addObjects(line.operands)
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
	if slices.ContainsFunc(line.values("--submodule"), func(g argument) bool { return g.is("diff") }) {
		c.unknownPath("git prints the files of submodules")
	}
	literal := c.getenv("GIT_LITERAL_PATHSPECS") != "" || slices.ContainsFunc(own, func(g argument) bool { return g.is("--literal-pathspecs") })
	if literal || slices.ContainsFunc(own, func(g argument) bool { return g.is("--no-replace-objects") }) {
		s.Git.Command = ""
	} else if excludes {
		s.At = last.end
	}
	s.Git.AfterChange = c.followsChange()
	c.addSearch(s)
	if !s.Git.OnlyObjects {
		c.Paths = c.access(c.Paths, literalArgument("."), tool.Access{Use: tool.Read, Tree: true, Screened: true})
	}
}

// gitOutputs reports whether options may ask for the lines of files, and whether one
// surely asks for a summary in their place.
func gitOutputs(line commandLine, args []argument) (patches, summary bool) {
	const lines = gitPatchFlags + " " + gitPatchAttached + " " + gitProbes + " -c -L --word-diff-regex --cc --dd --remerge-diff --diff-merges --no-quiet"
	if !line.doubtful {
		return line.has(lines), line.has(gitSummaries)
	}
	// An option that is not known may take the next argument, whatever that looks like.
	for _, arg := range args {
		alone := gitDiffGrammar().parse([]argument{arg})
		patches = patches || alone.has(lines)
	}
	return patches, len(line.options) > 0 && among(gitSummaries, line.options[0].name)
}

// comparesFolders reports whether git diff compares two paths on disk, as diff -r
// does, and whether it may. It does so by itself if one lies outside the repository.
func (c *call) comparesFolders(line commandLine) (surely, maybe bool) {
	tops := c.gitTops()
	maybe = line.mayHave("--no-index")
	surely = line.has("--no-index")
	for _, operand := range line.operands {
		for _, text := range operand.texts {
			for _, dir := range c.state.dirs {
				if !mayLeave(text) {
					continue
				}
				real, _ := resolve(dir.real, text)
				leaves := len(tops) != 1 || !tool.Within(path.Clean(from(dir.real, text)), tops[0])
				maybe = maybe || leaves
				isOnlyChoice := len(operand.texts) == 1 && len(tops) == 1 && len(c.state.dirs) == 1
				surely = surely || leaves && isOnlyChoice && !tool.Within(real, tops[0]) && len(line.operands) == 2
			}
		}
	}
	return surely && !line.doubtful, maybe
}

// followsChange reports whether something that may write has been seen before this call.
func (c *call) followsChange() bool {
	return slices.ContainsFunc(c.out.Invocations, func(inv tool.Invocation) bool {
		// An invocation that is still being described, such as this one, has no Dirs yet.
		return inv.Dirs != nil && !inv.ReadOnly && !inv.Wrapper
	})
}

// gitChanges describes a command that prints changes, and reports whether it takes
// further pathspecs.
func (c *call) gitChanges(s *Search, command string, line commandLine) (excludes bool) {
	git := s.Git
	revisions := line.operands
	if line.dashes != nil {
		revisions = line.operands[:line.before]
	}
	named := git.addObjects(slices.DeleteFunc(slices.Clone(revisions), c.isPathspec))
	if git.OnlyObjects {
		git.OnlyObjects = named && !line.has("--stdin")
		return false
	}
	if !named || line.doubtful || line.dangling {
		return false
	}
	git.AllCommits = command != "diff" && line.dashes == nil && !slices.ContainsFunc(revisions, c.isPathspec) &&
		!line.has(gitProbes+" --diff-filter")
	options, optionsKnown := gitChoices(line, c.args)
	operands, operandsKnown := c.gitOperands(line)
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
		case !among(gitChoiceFlags+" "+gitChoiceAttached+" "+gitChoiceValued+" -n --max-count --skip", o.name):
		case !sure && o.value.shown != "":
			return nil, false
		case among("-n --max-count --skip", o.name):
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
	// Which files match a probe is itself a secret, so a probe is left out. It is then
	// not known which commits are counted.
	if len(counts) == 1 && !line.has(gitProbes) {
		options = append(options, counts[0])
	}
	return options, true
}

// isPathspec reports whether git takes an operand that precedes "--" for paths.
func (c *call) isPathspec(operand argument) bool {
	isPath := func(text string) bool {
		return c.exists(text) || hasAnyPrefix(text, ":!", ":^", ":(") || strings.ContainsAny(text, "*?") && !strings.ContainsAny(text, ":{")
	}
	return operand.listing != nil || len(operand.texts) > 0 && !slices.ContainsFunc(operand.texts, func(text string) bool { return !isPath(text) })
}

// gitOperands returns the operands with their "--", and whether they are known.
func (c *call) gitOperands(line commandLine) (operands []string, known bool) {
	for i, operand := range line.operands {
		isAfterDashes := line.dashes != nil && i >= line.before
		if isAfterDashes && i == line.before {
			operands = append(operands, "--")
		}
		_, sure := operand.sure()
		isGlob := !operand.single && len(operand.texts) > 0 && (isAfterDashes || len(c.state.dirs) == 1 && c.isPathspec(operand))
		if !sure && !isGlob {
			return nil, false
		}
		operands = append(operands, operand.texts...)
	}
	if line.dashes != nil && line.before == len(line.operands) {
		operands = append(operands, "--")
	}
	return operands, true
}

// addObjects reports whether each operand is known, or is known to be a commit.
func (s *GitSearch) addObjects(operands []argument) bool {
	for _, operand := range operands {
		if operand.texts == nil && !operand.revision {
			return false
		}
		s.Objects = append(s.Objects, operand.texts...)
	}
	return true
}

// gitGrep describes git grep, and reports whether it takes further pathspecs.
func (c *call) gitGrep(git *GitSearch) (excludes bool) {
	const choices = "--cached --untracked --no-index --exclude-standard --no-exclude-standard --recurse-submodules"
	line := (&grammar{
		texts:    "-e -f -A -B -C -m --after-context --before-context --context --max-count --max-depth --threads",
		attached: "--color",
		flags: choices + " -a -c -h -i -l -n -o -p -q -r -v -w -z -E -F -G -H -I -L -P -W -0 -1 -2 -3 -4 -5 -6 -7 -8 -9 --text --count " +
			"--ignore-case --files-with-matches --files-without-match --name-only --line-number --column --only-matching --show-function " +
			"--function-context --quiet --invert-match --word-regexp --null --extended-regexp --fixed-strings --basic-regexp --perl-regexp " +
			"--full-name --heading --break --no-color --and --or --not --all-match --recursive",
	}).parse(c.args)
	if line.mayHave("--untracked --no-index") {
		c.use(tool.Read, true, literalArgument("."))
	}
	if line.doubtful || line.dangling || slices.ContainsFunc(line.operands, func(g argument) bool { return g.is("(") }) {
		return false
	}
	if !line.has("-e -f") {
		if len(line.operands) == 0 || !line.operands[0].single || line.dashes != nil && line.before == 0 && len(line.operands) > 1 {
			return false
		}
		line.operands = line.operands[1:]
		line.before = max(0, line.before-1)
	}
	revisions := line.operands
	if line.dashes != nil {
		revisions = line.operands[:line.before]
	}
	if !git.addObjects(slices.DeleteFunc(slices.Clone(revisions), c.isPathspec)) {
		return false
	}
	operands, known := c.gitOperands(line)
	if known {
		git.Command = "grep"
		git.Operands = operands
		for _, o := range line.options {
			if among(choices, o.name) {
				git.Options = append(git.Options, o.name)
			}
		}
	}
	return true
}

// gitNames returns the search behind the names that git ls-files or git diff prints, or nil.
func (c *call) gitNames(command string, line commandLine) *Search {
	operands, known := c.gitOperands(line)
	if !known || c.state.has(altered|vague) || c.followsChange() || line.has("--diff-filter") {
		return nil
	}
	git := &GitSearch{Command: command, Operands: operands}
	for _, o := range line.options {
		switch {
		case among("-m --modified", o.name): // to tell which are modified, git may run filters
			git.Options = append(git.Options, "--cached")
		case !among("-z --name-only", o.name):
			git.Options = append(git.Options, o.name)
		}
	}
	return &Search{Program: c.Words[0], Dirs: c.Dirs, Git: git}
}

// limitHistory notes that head passes on only the start of a git log, so that
// the rest of a long history need not be checked.
func (c *call) limitHistory(line commandLine) {
	if c.input == nil || c.input.history == nil || len(c.functions) > 0 || c.state.has(altered) {
		return
	}
	count := ""
	switch {
	case len(c.args) == 0:
		count = "10"
	case len(line.options) == 1 && line.only("-n"):
		count, _ = line.options[0].value.sure()
	case len(c.args) == 1 && c.args[0].literal:
		count = strings.TrimPrefix(c.args[0].shown, "-")
	}
	lines, err := strconv.Atoi(count)
	if err == nil && lines > 0 {
		c.input.history.Git.FirstCommits = lines
	}
}
