package main

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

func tasksCommand() *cobra.Command {
	var asJSON bool
	task := func(args []string) api.TaskRef { return api.TaskRef{SessionRef: ref(args[0]), TaskID: args[1]} }
	return group("tasks", "List, read and stop a session's jobs and subagents",
		jsonFlag(&cobra.Command{
			Use: "list ID", Short: "List a session's jobs, subagents and shared list", Args: argsBetween(1, 1),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
				list, err := sdk.Call(ctx, c, api.TaskList, ref(args[0]))
				if err != nil || asJSON {
					return printResult(list.Tasks, "", asJSON, err)
				}
				table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
				for _, t := range list.Tasks {
					fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", t.ID, t.Status, render.Line(t.Name+t.Owner, 20), render.Line(t.Description, 60), t.SubagentID)
				}
				return table.Flush()
			}),
		}, &asJSON),
		jsonFlag(&cobra.Command{
			Use: "output ID TASK", Short: "Print the end of a job's log, or a subagent's report", Args: argsBetween(2, 2),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
				out, err := sdk.Call(ctx, c, api.TaskOutput, task(args))
				return printResult(out, strings.TrimSuffix(out.Text, "\n"), asJSON, err)
			}),
		}, &asJSON),
		jsonFlag(&cobra.Command{
			Use: "stop ID TASK", Short: "Stop a job or a subagent", Args: argsBetween(2, 2),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
				t, err := sdk.Call(ctx, c, api.TaskStop, task(args))
				return printResult(t, string(t.Status), asJSON, err)
			}),
		}, &asJSON),
	)
}
