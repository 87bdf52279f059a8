package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestTheHelpShowsHowAFlagTakesItsValue(t *testing.T) {
	for command, forms := range map[string][]string{
		"":        {"--approvals policy ", "--effort level ", "--worktree[=<name>] "},
		"send":    {"--when-busy action "},
		"approve": {"--remember scope "},
	} {
		cmd, _, err := commandTree().Find([]string{command})
		must(t, err)
		has(t, cmd.Flags().FlagUsages(), forms...)
	}
}

func TestTheHelpListsEachCommandAndFlagOnceUnderAHeading(t *testing.T) {
	root := commandTree()
	help := root.UsageString()
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() && (cmd.GroupID == "" || strings.Count(help, "\n  "+cmd.Name()+" ") != 1) {
			t.Errorf("the help does not list %s once, in a group", cmd.Name())
		}
	}
	root.Flags().VisitAll(func(flag *pflag.Flag) {
		listed := regexp.MustCompile(`(?m)^  (-., |    )--`+flag.Name+`[ \[]`).FindAllString(help, -1)
		if !flag.Hidden && len(listed) != 1 {
			t.Errorf("the help lists --%s %d times", flag.Name, len(listed))
		}
	})
	for _, section := range flagSections() {
		for _, name := range section.names {
			if root.Flags().Lookup(name) == nil {
				t.Errorf("the section %q names --%s, which does not exist", section.heading, name)
			}
		}
	}
}
