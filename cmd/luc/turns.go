package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

func sendCommand() *cobra.Command {
	var params api.StartParams
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "send ID [PROMPT]",
		Short: "Send a prompt to a session and print its turn's id, without waiting",
		Args:  argsBetween(1, unlimited),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			input, err := run.ReadInput(ctx, args[1:], os.Stdin, os.Stderr)
			if err != nil {
				return err
			}
			params.SessionID = args[0]
			params.Prompt = input.Prompt
			params.Data = input.Data
			turn, err := sdk.Call(ctx, c, api.TurnStart, params)
			if err != nil {
				return err
			}
			if err := printResult(turn, turn.TurnID, asJSON); err != nil {
				return err
			}
			return input.Idle.Check()
		}),
	}
	turnFlags(cmd, &params.TurnOptions, api.ApprovalsWait)
	enumFlag(cmd, "when-busy", &params.WhenBusy, "the `action` for a prompt that comes during a turn (default queue)")
	cmd.Flags().StringVar(&params.IdempotencyKey, "idempotency-key", "", "a second send with this `key` runs nothing")
	return jsonFlag(cmd, &asJSON)
}

func waitCommand() *cobra.Command {
	var formatName string
	cmd := &cobra.Command{
		Use:   "wait ID [TURN]",
		Short: "Wait for one turn, or until a session and its subagents are done; print the answer and exit as luc -p would",
		Args:  argsBetween(1, 2),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			if formatName != "text" && formatName != "json" {
				return api.Errorf(api.CodeInvalidParams, "--output-format is %q; use text or json, or luc tail for the events", formatName)
			}
			out := bufio.NewWriter(stdout)
			format, err := run.NewFormat(formatName, out, isTerminal(os.Stdout))
			if err != nil {
				return err
			}
			outcome, err := run.Wait(ctx, c, args[0], optionalArg(args, 1))
			return printOutcome(format, out, outcome, err)
		}),
	}
	cmd.Flags().StringVar(&formatName, "output-format", "text", "the `format` of stdout: text, json")
	completeValues(cmd, "output-format", "text", "json")
	return cmd
}

func cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel ID [TURN]", Short: "Stop a session's running turn, or a queued one", Args: argsBetween(1, 2),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			turn, err := sdk.Call(ctx, c, api.TurnCancel, api.CancelParams{SessionRef: ref(args[0]), TurnID: optionalArg(args, 1)})
			if err != nil {
				return err
			}
			if turn.TurnID == "" {
				return printLine("nothing to cancel")
			}
			return printLine("cancelled turn " + turn.TurnID)
		}),
	}
}

func traceCommand() *cobra.Command {
	var asJSON, all bool
	cmd := &cobra.Command{
		Use: "trace ID [TURN]", Short: "Show where the time of a session's last turn went", Args: argsBetween(1, 2),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			traces, err := render.Traces(c.History(ctx, args[0]))
			if err != nil {
				return err
			}
			if len(args) == 2 {
				traces = slices.DeleteFunc(traces, func(t *render.Trace) bool { return !strings.HasPrefix(t.TurnID, args[1]) })
			}
			if len(traces) == 0 {
				return api.Errorf(api.CodeNotFound, "session %s has no such turn", args[0])
			}
			if !all {
				traces = traces[len(traces)-1:]
			}
			if asJSON {
				return printJSON(traces)
			}
			for i, trace := range traces {
				if i > 0 {
					fmt.Fprintln(stdout)
				}
				if err := trace.Print(stdout); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "show every turn")
	return jsonFlag(cmd, &asJSON)
}
