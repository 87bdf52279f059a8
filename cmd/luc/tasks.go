package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/attach"
	"github.com/luc-harness/luc/clients/sdk"
)

func tasksCommand() *cobra.Command {
	return group("tasks", "Manage a session's background jobs and subagents",
		tasksListCommand(), tasksOutputCommand(), tasksAttachCommand(), tasksStopCommand())
}

func tasksListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list ID", Short: "List a session's jobs, subagents and shared to-do list", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			list, err := sdk.Call(ctx, c, api.TaskList, ref(args[0]))
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(list.Tasks)
			}
			table := newTable()
			for _, task := range list.Tasks {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
					task.ID, task.Status, render.Line(task.Name+task.Owner, 20), render.Line(task.Description, 60), task.SubagentID)
			}
			return table.Flush()
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func tasksOutputCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "output ID TASK", Short: "Print the end of a job's log, or a subagent's report", Args: argsBetween(2, 2),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			printed, err := sdk.Call(ctx, c, api.TaskOutput, api.TaskRef{SessionRef: ref(args[0]), TaskID: args[1]})
			if err != nil {
				return err
			}
			return printResult(printed, strings.TrimSuffix(printed.Text, "\n"), asJSON)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func tasksAttachCommand() *cobra.Command {
	return &cobra.Command{
		Use: "attach ID JOB", Short: "Type in a job's terminal until you press Ctrl+]; your keys are not logged", Args: argsBetween(2, 2),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			last, err := attach.Run(ctx, c, api.TaskRef{SessionRef: ref(args[0]), TaskID: args[1]}, os.Stdin, os.Stdout)
			if err != nil {
				return err
			}
			state := "goes on"
			if last.Ended {
				state = "has ended"
			}
			_, err = fmt.Fprintf(stdout, "%s\n[%s %s]\n", attach.Text(last), render.Safe(args[1]), state)
			return err
		}),
	}
}

func tasksStopCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "stop ID TASK", Short: "Stop a job or a subagent", Args: argsBetween(2, 2),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			task, err := sdk.Call(ctx, c, api.TaskStop, api.TaskRef{SessionRef: ref(args[0]), TaskID: args[1]})
			if err != nil {
				return err
			}
			return printResult(task, string(task.Status), asJSON)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}
