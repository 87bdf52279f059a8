package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The man page is made by a test, so that the binary links nothing for it.
var manPath = flag.String("man", "", "write the man page to this file")

// roff keeps text from being read as requests or escapes.
func roff(text string) string {
	escapes := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "\n", "\n\\&")
	return `\&` + escapes.Replace(strings.Trim(text, "\n"))
}

func manPage(root *cobra.Command) string {
	var page strings.Builder
	page.WriteString(".TH LUC 1\n.nh\n.ad l\n.SH NAME\nluc \\- a coding agent that runs as a daemon\n")
	fmt.Fprintf(&page, ".SH SYNOPSIS\n%s\n.br\nluc COMMAND [flags]\n.SH DESCRIPTION\n", roff(root.UseLine()))
	describeForMan(&page, root)
	page.WriteString(".SH COMMANDS\n")
	var list func(parent *cobra.Command)
	list = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			if cmd.IsAvailableCommand() {
				fmt.Fprintf(&page, ".SS\n%s\n", roff(cmd.UseLine()))
				describeForMan(&page, cmd)
				list(cmd)
			}
		}
	}
	list(root)
	return page.String()
}

func describeForMan(page *strings.Builder, cmd *cobra.Command) {
	for paragraph := range strings.SplitSeq(cmp.Or(cmd.Long, cmd.Short)+"\n\n"+cmd.Example, "\n\n") {
		if strings.Contains(paragraph, "  ") || strings.Contains(paragraph, "\t") { // The paragraph is laid out by hand.
			fmt.Fprintf(page, ".PP\n.nf\n%s\n.fi\n", roff(paragraph))
		} else if paragraph != "" {
			fmt.Fprintf(page, ".PP\n%s\n", roff(paragraph))
		}
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		names := "--" + f.Name
		if f.Shorthand != "" {
			names = "-" + f.Shorthand + ", " + names
		}
		value, usage := pflag.UnquoteUsage(f)
		fmt.Fprintf(page, ".TP\n\\fB%s\\fP \\fI%s\\fP\n%s\n", roff(names), roff(value), roff(usage))
	})
}

func TestTheManPage(t *testing.T) {
	page := manPage(commandTree())
	has(t, page, ".SS\n\\&luc sessions export ", `\-p, \-\-print`, `\-\-remote\-luc`)
	if got := roff(".SH a\n.b \\c"); got != "\\&.SH a\n\\&.b \\ec" {
		t.Errorf("text that looks like roff became %q", got)
	}
	if *manPath != "" {
		must(t, os.WriteFile(*manPath, []byte(page), 0o644))
	}
}
