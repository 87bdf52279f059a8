package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// stdout is what every command prints to, in place of os.Stdout. main ends the
// command and fails when a write to it has failed, so no other code needs to check.
var stdout = newOutput(os.Stdout)

// output is a file that remembers its first failed write.
type output struct {
	file *os.File
	// broken is done once a write has failed, with that failure as its cause.
	broken context.Context
	fail   context.CancelCauseFunc
}

func newOutput(file *os.File) *output {
	broken, fail := context.WithCancelCause(context.Background())
	return &output{file: file, broken: broken, fail: fail}
}

// Write refuses all that follows a failure, so the output never has a gap.
func (o *output) Write(p []byte) (int, error) {
	if o.err() != nil {
		return 0, o.err()
	}
	count, err := o.file.Write(p)
	if err != nil {
		reason := err
		if withPath, ok := errors.AsType[*fs.PathError](err); ok {
			reason = withPath.Err
		}
		o.fail(fmt.Errorf("cannot write to standard output: %w", reason))
	}
	return count, err
}

func (o *output) err() error { return context.Cause(o.broken) }

// warn prints a message on stderr.
func warn(text string) { fmt.Fprintln(os.Stderr, "luc:", render.Safe(retarget(text))) }

func warnAll(texts []string) {
	for _, text := range texts {
		warn(text)
	}
}

// jsonFlag adds --json to a command, and returns the command.
func jsonFlag(cmd *cobra.Command, target *bool) *cobra.Command {
	cmd.Flags().BoolVar(target, "json", false, "print JSON")
	return cmd
}

func printJSON(value any) error {
	line, err := api.Encode(value)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "%s\n", line)
	return err
}

// printLine prints text that may be untrusted.
func printLine(text string) error {
	_, err := fmt.Fprintln(stdout, render.Safe(text))
	return err
}

// printResult prints a call's result as JSON, or else the text that sums it up.
func printResult(result any, text string, asJSON bool) error {
	if asJSON {
		return printJSON(result)
	}
	return printLine(text)
}

func newTable() *tabwriter.Writer { return tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0) }

// printList prints items as JSON, or else as a table. Tabs separate the columns of the heading.
func printList[T any](items []T, asJSON bool, heading string, cells func(T) []string) error {
	if asJSON {
		return printJSON(items)
	}
	if len(items) == 0 {
		warnNone()
		return nil
	}
	table := newTable()
	fmt.Fprintln(table, heading)
	for _, item := range items {
		row := cells(item)
		for i := range row {
			row[i] = render.Line(row[i], 200)
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	return table.Flush()
}

// warnNone stands in for an empty list. It goes to stderr, so that a script reads no rows.
func warnNone() { warn("there is nothing to list") }

// section returns a heading and its items, starting with a line break. Without items it returns "".
func section(heading, mark string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	text := "\n" + heading + ":"
	for _, item := range items {
		text += "\n  " + mark + strings.ReplaceAll(item, "\n", `\n`)
	}
	return text
}
