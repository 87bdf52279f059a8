package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// addGroup adds commands that the help lists together, under a heading that names their task.
func addGroup(root *cobra.Command, heading string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: heading, Title: heading})
	for _, cmd := range commands {
		cmd.GroupID = heading
	}
	root.AddCommand(commands...)
}

// flagSection is a heading in the help, with the names of its flags.
type flagSection struct {
	heading string
	names   []string
}

// flagSections sorts the many flags of a command that runs turns. Any other flag comes first, under "Flags".
func flagSections() []flagSection {
	return []flagSection{
		{"Model and prompt", strings.Fields(`model fallback-model effort thinking max-thinking-tokens
			system-prompt system-prompt-file append-system-prompt output-schema json-schema`)},
		{"Permissions", strings.Fields(`permission-mode dangerously-skip-permissions allowed-tools disallowed-tools
			tools add-dir approvals trust`)},
		{"Checks and limits", strings.Fields("verify max-turns max-cost max-budget-usd timeout")},
		{"Settings and extensions", strings.Fields("settings setting-sources bare plugin-dir mcp-config strict-mcp-config")},
		{"For programs that drive luc, such as the Claude Agent SDK", strings.Fields(`input-format session-id fork-session
			resume-session-at no-session-persistence include-partial-messages include-hook-events thinking-display
			permission-prompt-tool permission-prompts replay-user-messages allow-dangerously-skip-permissions
			await-initialize initialize-fields`)},
		{"On another machine", strings.Fields("remote remote-luc")},
	}
}

// printHelp prints the part of the help that follows a command's description.
// It replaces cobra's template, which can group commands but not flags.
func printHelp(cmd *cobra.Command) error {
	var text strings.Builder
	text.WriteString("Usage:\n")
	if !cmd.HasAvailableSubCommands() || !cmd.HasParent() {
		fmt.Fprintf(&text, "  %s\n", cmd.UseLine())
	}
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "  %s COMMAND\n", cmd.CommandPath())
	}
	if cmd.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", cmd.Example)
	}
	for _, group := range cmd.Groups() {
		listCommands(&text, cmd, group.ID, group.Title)
	}
	listCommands(&text, cmd, "", "Commands")
	listFlags(&text, cmd)
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "\nRun `%s COMMAND --help` to learn more about a command.\n", cmd.CommandPath())
	}
	_, err := io.WriteString(cmd.OutOrStderr(), text.String())
	return err
}

// listCommands writes the subcommands of one group, if it has any.
func listCommands(text *strings.Builder, parent *cobra.Command, groupID, heading string) {
	var rows strings.Builder
	for _, cmd := range parent.Commands() {
		if cmd.GroupID == groupID && cmd.IsAvailableCommand() {
			fmt.Fprintf(&rows, "  %-*s %s\n", cmd.NamePadding(), cmd.Name(), cmd.Short)
		}
	}
	if rows.Len() > 0 {
		fmt.Fprintf(text, "\n%s:\n%s", heading, rows.String())
	}
}

// listFlags writes a command's flags, in sections if there are many.
func listFlags(text *strings.Builder, cmd *cobra.Command) {
	const mostInOneList = 20
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	all.AddFlagSet(cmd.LocalFlags())
	all.AddFlagSet(cmd.InheritedFlags())
	var names []string
	all.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })

	var sections []flagSection
	if len(names) > mostInOneList {
		sections = flagSections()
	}
	for _, section := range sections {
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(section.names, name) })
	}
	for _, section := range slices.Insert(sections, 0, flagSection{"Flags", names}) {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.SortFlags = false
		for _, name := range section.names {
			flag := all.Lookup(name)
			if flag != nil {
				flags.AddFlag(flag)
			}
		}
		if flags.HasAvailableFlags() {
			fmt.Fprintf(text, "\n%s:\n%s", section.heading, flags.FlagUsages())
		}
	}
}
