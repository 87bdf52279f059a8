package shellsyntax

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func callWritesNothing(words []*syntax.Word) bool {
	name, known := literal(words[0])
	if !known {
		return false
	}
	if neverWrites(name) {
		return true
	}
	// An argument that is not known could be any option.
	args, known := literals(words[1:])
	return known && readsWith(name, args)
}

func neverWrites(program string) bool {
	switch program {
	case ":", "basename", "cat", "cd", "cmp", "comm", "cut", "df", "diff", "dirname", "du", "echo", "egrep", "exit",
		"false", "fgrep", "grep", "head", "id", "jq", "ls", "md5sum", "nl", "nproc", "od", "paste", "printenv", "ps",
		"pwd", "readlink", "realpath", "rev", "seq", "sha1sum", "sha256sum", "sleep", "stat", "tac", "tail", "tr",
		"true", "type", "uname", "wait", "wc", "which", "whoami":
		return true
	}
	return false
}

// readsWith judges the programs that some arguments turn into writers.
func readsWith(program string, args []string) bool {
	switch program {
	case "git":
		return oldGitReads(args)
	case "find":
		return !slices.ContainsFunc(args, func(arg string) bool {
			return oldHasAnyPrefix(arg, "-exec", "-ok", "-delete", "-fprint", "-fls")
		})
	case "rg":
		return !hasOption(args, "", "--pre", "--hostname-bin")
	case "sort":
		return !hasOption(args, "oT", "--output", "--compress-program", "--temporary-directory")
	case "printf", "test", "[": // -v evaluates a subscript
		return !hasOption(args, "v")
	case "date": // any operand but a format sets the clock
		return all(args, func(arg string) bool { return oldHasAnyPrefix(arg, "+", "-I") || arg == "-u" || arg == "-R" })
	case "uniq": // a second operand is written
		return len(args) == 0 || all(args[:len(args)-1], func(arg string) bool { return len(arg) == 2 && arg[0] == '-' && arg[1] != '-' })
	case "sed": // only the printing of a range of lines
		return len(args) >= 2 && args[0] == "-n" && strings.TrimLeft(args[1], "0123456789,$") == "p" &&
			all(args[2:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	}
	return false
}

func oldGitReads(args []string) bool {
	switch {
	case len(args) == 0:
		return false
	case args[0] == "--no-pager":
		return oldGitReads(args[1:])
	case args[0] == "-C":
		return len(args) > 2 && oldGitReads(args[2:])
	}
	switch command, rest := args[0], args[1:]; command {
	case "blame", "cat-file", "diff", "grep", "log", "ls-files", "ls-tree", "merge-base", "rev-list", "rev-parse",
		"shortlog", "show", "status":
		return !hasOption(rest, "O", "--output", "--open-files-in-pager", "--ext-diff")
	case "branch", "remote", "tag":
		return all(rest, func(arg string) bool {
			return slices.Contains([]string{"-a", "-r", "-v", "-vv", "--list", "--show-current"}, arg)
		})
	}
	return false
}

// hasOption looks for one-letter options, also in a cluster, and for long ones,
// also abbreviated or with a value.
func hasOption(args []string, letters string, long ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		if !strings.HasPrefix(arg, "--") {
			return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, letters)
		}
		name, _, _ := strings.Cut(arg, "=")
		return name != "--" && slices.ContainsFunc(long, func(option string) bool { return strings.HasPrefix(option, name) })
	})
}

func oldHasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func all(args []string, ok func(string) bool) bool {
	return !slices.ContainsFunc(args, func(arg string) bool { return !ok(arg) })
}
