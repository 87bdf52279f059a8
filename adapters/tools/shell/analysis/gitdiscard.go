package analysis

import (
	"path"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	gitForce     = "-f --force"
	gitDryRun    = "-n --dry-run"
	gitPathsFile = "--pathspec-from-file"
	gitWildcards = `*?[\`
)

// recordDiscards records the uncommitted work that a git command throws away. own are git's own options.
func (c *gitCall) recordDiscards(command string, own []argument) {
	discard, pathspecs, ok := c.discardOf(command)
	if !ok {
		return
	}
	tops, relocated := c.namedWorkTrees(own)
	switch {
	case relocated:
		discard.Paths = tops
	case len(pathspecs) == 0:
		discard.Paths = c.workTreeTops()
	default:
		discard.Paths = c.pathspecPaths(pathspecs)
	}
	if command == "submodule" {
		discard.Paths = c.submodulesAt(discard.Paths)
	}
	c.discards.add(c.call, discard)
}

// namedWorkTrees returns the work tree that an option or a variable gives git, if one is known to.
func (c *gitCall) namedWorkTrees(own []argument) (tops []string, found bool) {
	line := (&grammar{valued: gitValuedOptions}).parse(own)
	texts := c.shell.variable("GIT_WORK_TREE").texts
	for _, option := range line.values("--work-tree") {
		texts = option.texts
	}
	for _, text := range texts {
		found = found || text != ""
		tops = append(tops, c.discards.existing(text, true)...)
	}
	return tops, found
}

// discardOf says which kinds of files a git command throws away, and at which pathspecs. No
// pathspecs stand for the whole work tree.
func (c *gitCall) discardOf(command string) (discard tool.Discard, pathspecs []argument, ok bool) {
	parse := func(valued string) commandLine { return (&grammar{valued: valued}).parse(c.args) }
	tracked := tool.Discard{Tracked: true}
	switch command {
	case "reset":
		line := parse(gitPathsFile)
		return tracked, nil, line.mayHave("--hard --merge")
	case "checkout":
		return c.discardOfCheckout(parse("-b -B --orphan --conflict " + gitPathsFile))
	case "switch":
		line := parse("-c -C --create --force-create --orphan --conflict")
		return tracked, nil, line.mayHave(gitForce + " --discard-changes")
	case "restore":
		line := parse("-s --source --conflict " + gitPathsFile)
		staged := line.mayHave("-S --staged")
		tracked.KeepsStaged = !staged && !line.mayHave("-s --source")
		hasPaths := len(line.operands) > 0 || line.mayHave("-p --patch "+gitPathsFile)
		return tracked, line.operands, hasPaths && (!staged || line.mayHave("-W --worktree"))
	case "clean":
		line := parse("-e --exclude")
		if len(line.operands) == 0 {
			line.operands = []argument{literalArgument(".")}
		}
		// With -X it removes only ignored files, which are not work to be committed.
		return tool.Discard{Untracked: true}, line.operands, !line.mayHave(gitDryRun + " -X")
	case "stash":
		return discardOfStash(parse("-m --message " + gitPathsFile))
	case "rm":
		line := parse(gitPathsFile)
		return tracked, line.operands, line.mayHave(gitForce) && !line.mayHave(gitDryRun+" --cached")
	case "read-tree":
		line := parse("")
		return tracked, nil, line.has("-u") && line.mayHave("--reset") && !line.mayHave(gitDryRun)
	case "checkout-index":
		line := parse("--prefix --stage")
		tracked.KeepsStaged = true
		return tracked, line.operands, line.mayHave(gitForce) && !line.mayHave("--prefix --temp")
	case "submodule":
		line := parse("-j --jobs --depth --reference")
		action, rest := cutAction(line)
		return tool.Discard{Tracked: true, Untracked: action == "deinit"}, rest, inList("update deinit", action) && line.mayHave(gitForce)
	case "worktree":
		// What it removes is another work tree, which is no pathspec of this one.
		line := parse("")
		action, rest := cutAction(line)
		if action == "remove" && line.mayHave(gitForce) {
			c.discards.addFiles(c.call, rest, true, true)
		}
	}
	return discard, nil, false
}

// cutAction returns the first operand, such as the push of git stash push, and the others.
func cutAction(line commandLine) (action string, rest []argument) {
	if len(line.operandsBeforeDashes()) == 0 {
		return "", line.operands
	}
	return line.operands[0].shown, line.operands[1:]
}

func discardOfStash(line commandLine) (discard tool.Discard, pathspecs []argument, ok bool) {
	action, pathspecs := cutAction(line)
	if action == "save" {
		pathspecs = nil // its operands are the message
	}
	discard = tool.Discard{
		Tracked:     true,
		Untracked:   line.mayHave("-u --include-untracked -a --all"),
		KeepsStaged: line.mayHave("-k --keep-index"),
	}
	return discard, pathspecs, action == "" || inList("push save", action)
}

func (c *gitCall) discardOfCheckout(line commandLine) (discard tool.Discard, pathspecs []argument, ok bool) {
	pathspecs = line.operands
	hasRevision := len(line.operandsBeforeDashes()) > 0
	if hasRevision && line.dashes == nil {
		hasRevision = line.mayHave("-b -B --orphan -d --detach -t --track") || c.isRevision(pathspecs[0])
	}
	if hasRevision {
		pathspecs = pathspecs[1:]
	}
	if len(pathspecs) == 0 && !line.mayHave("-p --patch "+gitPathsFile) {
		return tool.Discard{Tracked: true}, nil, line.mayHave(gitForce)
	}
	return tool.Discard{Tracked: true, KeepsStaged: !hasRevision && !mayNameRevision(line)}, pathspecs, true
}

// mayNameRevision reports whether the first operand of a checkout is not known, and so may be a revision.
func mayNameRevision(line commandLine) bool {
	before := line.operandsBeforeDashes()
	return len(before) > 0 && before[0].texts == nil && before[0].listing == nil
}

// isRevision reports whether git checkout is sure not to take its first operand for a file that exists.
func (c *gitCall) isRevision(operand argument) bool {
	if operand.texts == nil {
		return operand.revision
	}
	return !slices.ContainsFunc(operand.texts, func(text string) bool {
		if strings.ContainsAny(text, gitWildcards) || strings.HasPrefix(text, ":") {
			return true
		}
		hasRef := func(r git.Repository) bool { return r.HasBranchOrTag(text) }
		return c.files.exists(text) && !slices.ContainsFunc(c.repositories(), hasRef)
	})
}

func (c *gitCall) repositories() (found []git.Repository) {
	for _, top := range c.workTreeTops() {
		repository, ok := git.Find(top)
		if ok {
			found = append(found, repository)
		}
	}
	return found
}

// submodulesAt returns the submodules that are at or below some paths.
func (c *gitCall) submodulesAt(paths []string) (found []string) {
	for _, repository := range c.repositories() {
		for _, submodule := range repository.Submodules() {
			if slices.ContainsFunc(paths, func(dir string) bool { return tool.Within(submodule, dir) }) {
				found = append(found, submodule)
			}
		}
	}
	return found
}

// pathspecPaths returns what some pathspecs name, or the whole work tree if that cannot be told.
// It does not take away what a pathspec excludes.
func (c *gitCall) pathspecPaths(pathspecs []argument) (paths []string) {
	tops := c.workTreeTops()
	if len(tops) == 0 || c.shell.state.has(dirUnknown) {
		return tops
	}
	includes := false
	for _, pathspec := range pathspecs {
		if l := pathspec.listing; l != nil && l.predictable {
			includes = true
			paths = append(paths, c.discards.listed(l, true)...)
		} else if pathspec.texts == nil {
			return tops
		}
		for _, text := range pathspec.texts {
			if hasAnyPrefix(text, ":!", ":^", ":(exclude") {
				continue
			}
			includes = true
			fromTop, isFromTop := strings.CutPrefix(strings.Replace(text, ":(top)", ":/", 1), ":/")
			switch {
			case isFromTop && !hasAnyPrefix(fromTop, "!", "^"):
				for _, top := range tops {
					paths = append(paths, c.matchPathspec(top, fromTop)...)
				}
			case strings.HasPrefix(text, ":"):
				return tops
			default:
				paths = append(paths, c.matchPathspec(".", text)...)
			}
		}
	}
	if !includes || c.discards.files.budget.paths > maxPaths {
		return tops
	}
	return paths
}

// matchPathspec returns what a pathspec without magic names in dir. Its wildcards match slashes too.
func (c *gitCall) matchPathspec(dir, pathspec string) []string {
	paths := c.discards.existing(path.Clean(joinPath(dir, pathspec)), false)
	first := strings.IndexAny(pathspec, gitWildcards)
	if first < 0 {
		return paths
	}
	folder, _ := path.Split(pathspec[:first])
	flatten := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	pattern := flatten(pathspec[len(folder):])
	for _, root := range c.discards.existing(joinPath(dir, folder), true) {
		var matches []string
		whole := pattern != "*" && c.discards.walk(root, func(below string, isDir bool) bool {
			if !isDir && mayMatch(pattern, flatten(below)) {
				matches = append(matches, path.Join(root, below))
			}
			return true
		})
		if !whole {
			matches = []string{root}
		}
		paths = append(paths, matches...)
	}
	return paths
}
