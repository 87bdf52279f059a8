package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/daemon"
)

// repeatRuleFlags lets one flag take several rules, as Claude Code's flags do, by repeating
// the flag before each further rule. A rule that slipped into the prompt would be a denial lost.
func repeatRuleFlags(args []string) []string {
	var repeated []string
	openFlag := ""
	hasValue := false
	for _, arg := range args {
		name, _, valueAttached := strings.Cut(arg, "=")
		switch {
		case isDenyFlag(name) || name == "--allowed-tools" || name == "--allowedTools":
			openFlag = name
			hasValue = valueAttached
		case openFlag != "" && !hasValue:
			hasValue = true
		case openFlag != "" && looksLikeRule(arg):
			repeated = append(repeated, openFlag)
		default:
			openFlag = ""
		}
		repeated = append(repeated, arg)
	}
	return repeated
}

func isDenyFlag(name string) bool { return name == "--disallowed-tools" || name == "--disallowedTools" }

// looksLikeRule reports whether an argument is a rule about a tool of luc's own or of an MCP server.
func looksLikeRule(arg string) bool {
	name, _, hasPattern := strings.Cut(arg, "(")
	if !isWord(name) || hasPattern && !strings.HasSuffix(arg, ")") {
		return false
	}
	const formerAgent = "Task" // Claude Code's old name for Agent
	return strings.HasPrefix(name, "mcp__") || name == formerAgent || slices.Contains(daemon.ToolNames(), name)
}

func isWord(arg string) bool {
	return arg != "" && !strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, " \t\n")
}

// checkStrayRules refuses a command line such as `--disallowed-tools Bash deploy "fix it"`.
// There, deploy may be an extension's tool or a word of the prompt, and only the daemon knows
// such tools. If the words after the rules are the whole prompt, they are accepted.
// prompt is the positional arguments.
func checkStrayRules(cmd *cobra.Command, commandLine, prompt []string) error {
	isStdin := func(arg string) bool { return arg == "-" }
	prompt = slices.DeleteFunc(slices.Clone(prompt), isStdin)
	args := repeatRuleFlags(commandLine)
	if dashes := slices.Index(args, "--"); dashes >= 0 {
		args = args[:dashes]
	}
	for i, arg := range args {
		name, _, valueAttached := strings.Cut(arg, "=")
		if !isDenyFlag(name) {
			continue
		}
		rest := args[i+1:]
		if !valueAttached {
			rest = rest[min(1, len(rest)):]
		}
		words := 0
		for words < len(rest) && isWord(rest[words]) {
			words++
		}
		if words > 0 && words < len(prompt) {
			return usageError(cmd, "%q could be a tool to deny or a word of the prompt; "+
				"join it to the rules with a comma, or put -- before the prompt", rest[0])
		}
	}
	return nil
}
