package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

func warn(text string) { fmt.Fprintln(os.Stderr, "luc:", render.Safe(retarget(text))) }

func warnAll(texts []string) {
	for _, text := range texts {
		warn(text)
	}
}

func jsonFlag(cmd *cobra.Command, target *bool) *cobra.Command {
	cmd.Flags().BoolVar(target, "json", false, "print JSON")
	return cmd
}

func printJSON(v any) error {
	line, err := api.Encode(v)
	if err == nil {
		_, err = fmt.Fprintf(stdout, "%s\n", line)
	}
	return err
}

// printResult prints a call's result as JSON, or else the line that sums it up.
func printResult(result any, line string, asJSON bool, err error) error {
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(result)
	}
	_, err = fmt.Fprintln(stdout, render.Safe(line))
	return err
}

// printRows prints a call's list as JSON, or else as a table.
func printRows[T any](items []T, asJSON bool, err error, heading string, cells func(T) []string) error {
	if err != nil || asJSON {
		return printResult(items, "", true, err)
	}
	if len(items) == 0 {
		warn("there are none")
		return nil
	}
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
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
