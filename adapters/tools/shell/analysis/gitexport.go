package analysis

import (
	"slices"
	"strings"
)

const (
	// These print or copy out the content of tracked files, whatever their options.
	gitExporters = "format-patch archive fast-export pack-objects unpack-file checkout-index merge-tree difftool diff-pairs send-email"
	// These are git's own, so no alias can stand for them.
	gitCommonCommands = "apply bisect branch cherry-pick clean clone config fetch gc init merge mv pull push reflog remote revert rm " +
		"submodule switch symbolic-ref tag worktree"
)

// GitAlias is a git command that may be an alias.
type GitAlias struct {
	Name string
	// Arguments are shell text that stands for the arguments, each after a blank.
	Arguments string
}

// recordExports records a search if a git command that is not a plain reader may print or copy tracked files.
func (c *gitCall) recordExports(command string) {
	git := &GitSearch{AfterChange: c.followsChange()}
	line := (&grammar{valued: "-m -F -b -B -c -C --message --file --author --date", attached: "-S -u"}).parse(c.args)
	has := func(names string) bool {
		return slices.ContainsFunc(line.options, func(o option) bool { return inList(names, o.name) || abbreviates(o.name, names) })
	}
	first := ""
	if len(c.args) > 0 {
		first, _ = c.args[0].sure()
	}
	var exports bool
	switch command {
	case "commit":
		exports = has("-v --verbose -p --patch --interactive")
		if !exports && has("--dry-run") {
			exports = true
			git.Setting = "commit.verbose"
		}
	case "add", "stage":
		exports = has("-p --patch -i --interactive -e --edit")
	case "checkout", "reset", "restore", "stash", "request-pull":
		exports = has("-p --patch")
	case "am", "rebase":
		exports = has("--show-current-patch")
	case "bundle":
		exports = !inList("verify list-heads unbundle", first)
	case "rerere":
		exports = first == "diff"
	default:
		exports = command != "" && !inList(gitCommonCommands, command)
		if !inList(gitExporters, command) && !c.mayDefineAlias() {
			git.Alias = &GitAlias{Name: command, Arguments: asShellText(c.args)}
		}
	}
	if exports {
		c.searches.add(&Search{Program: c.Words[0], Dirs: c.Dirs, Git: git})
	}
}

// mayDefineAlias reports whether the command so far names the key of an alias.
func (c *gitCall) mayDefineAlias() bool {
	for _, call := range c.report.script.Invocations {
		if slices.ContainsFunc(call.Words, func(word string) bool { return strings.HasPrefix(strings.ToLower(word), "alias.") }) {
			return true
		}
	}
	return false
}

// asShellText returns shell text that stands for the arguments, each after a blank.
func asShellText(args []argument) string {
	var text strings.Builder
	for _, arg := range args {
		word, sure := arg.sure()
		switch {
		case sure:
			text.WriteString(" " + SingleQuote(word))
		case arg.single:
			text.WriteString(` "$(cat)"`) // one argument that is not known
		default:
			text.WriteString(" $(cat)")
		}
	}
	return text.String()
}
