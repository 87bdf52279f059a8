package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/cli"
)

func sendCommand() *cobra.Command {
	var params api.StartParams
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "send ID [PROMPT]",
		Short: "Send a prompt to a session, without waiting for the answer",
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
	cli.TurnFlags(cmd, &params.TurnOptions, "")
	cli.EnumFlag(cmd, "when-busy", &params.WhenBusy, "the `action` to take if a turn is running (default queue)")
	cmd.Flags().StringVar(&params.IdempotencyKey, "idempotency-key", "", "send nothing if this `key` was used before")
	return jsonFlag(cmd, &asJSON)
}

func waitCommand() *cobra.Command {
	var formatName string
	cmd := &cobra.Command{
		Use:   "wait ID [TURN]",
		Short: "Wait for a session to finish, and print its answer",
		Long: "Wait until a session and its subagents are done, or only for TURN.\n" +
			"The output and the exit code are the same as those of luc -p.",
		Args: argsBetween(1, 2),
	}
	members := groupFlag(cmd)
	cmd.RunE = withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
		if formatName != "text" && formatName != "json" {
			return api.Errorf(api.CodeInvalidParams, "--output-format is %q; use text or json, or luc tail for the events", formatName)
		}
		group, err := members(ctx, c)
		if err != nil {
			return err
		}
		if len(group) > 0 {
			return waitForGroup(ctx, c, group, formatName)
		}
		return waitFor(ctx, c, args[0], optionalArg(args, 1), formatName)
	})
	cmd.Flags().StringVar(&formatName, "output-format", "text", "the `format` of stdout: text, json")
	cli.CompleteValues(cmd, "output-format", "text", "json")
	return cmd
}

func waitFor(ctx context.Context, c *sdk.Client, session, turnID, formatName string) error {
	out := bufio.NewWriter(stdout)
	format, err := run.NewFormat(formatName, out, isTerminal(os.Stdout))
	if err != nil {
		return err
	}
	outcome, err := run.Wait(ctx, c, session, turnID)
	return printOutcome(format, out, outcome, err)
}

// waitForGroup prints a line or a record for each session. Its exit code is that of the first that has not completed.
func waitForGroup(ctx context.Context, c *sdk.Client, group []api.Session, formatName string) error {
	var ids []string
	for _, s := range group {
		ids = append(ids, s.ID)
	}
	slices.Sort(ids) // as they were started
	return forEach(ctx, ids, func(id string) error {
		if formatName == "json" {
			return waitFor(ctx, c, id, "", formatName)
		}
		outcome, err := run.Wait(ctx, c, id, "")
		if err != nil {
			return err
		}
		s, err := sdk.Call(ctx, c, api.SessionGet, ref(id))
		if err != nil {
			return err
		}
		fmt.Fprintf(stdout, "%s: %s: %s\n", render.Name(s), s.State(), render.News(s))
		return exitCode(outcome.ExitCode())
	})
}

func cancelCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cancel ID [TURN]", Short: "Stop a running or queued turn", Args: argsBetween(1, 2)}
	members := groupFlag(cmd)
	cmd.RunE = withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
		cancel := func(session, turnID, label string) error {
			turn, err := sdk.Call(ctx, c, api.TurnCancel, api.CancelParams{SessionRef: ref(session), TurnID: turnID})
			if err != nil {
				return err
			}
			if turn.TurnID == "" {
				return printLine(label + "nothing to cancel")
			}
			return printLine(label + "cancelled turn " + turn.TurnID)
		}
		group, err := members(ctx, c)
		if err != nil {
			return err
		}
		if len(group) == 0 {
			return cancel(args[0], optionalArg(args, 1), "")
		}
		var failures error
		for _, s := range group {
			failures = errors.Join(failures, cancel(s.ID, "", render.Name(s)+": "))
		}
		return failures
	})
	return cmd
}

// readTraces returns the traces of the turns whose ids have a prefix. Unless all are wanted, it
// reads ever longer ends of the log until it has the latest.
func readTraces(ctx context.Context, c *sdk.Client, id, prefix string, all bool) ([]*render.Trace, error) {
	session, err := sdk.Call(ctx, c, api.SessionGet, ref(id))
	if err != nil {
		return nil, err
	}
	events := uint64(256)
	if all {
		events = session.LastSeq
	}
	for ; ; events *= 8 {
		after := session.LastSeq - min(events, session.LastSeq)
		traces, err := render.Traces(c.HistoryAfter(ctx, session.ID, after))
		traces = slices.DeleteFunc(traces, func(t *render.Trace) bool { return !strings.HasPrefix(t.TurnID, prefix) })
		if err != nil || len(traces) > 0 || after == 0 {
			return traces, err
		}
	}
}

func traceCommand() *cobra.Command {
	var asJSON, all bool
	cmd := &cobra.Command{
		Use: "trace ID [TURN]", Short: "Show where a turn's time went", Args: argsBetween(1, 2),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			turn := ""
			if len(args) == 2 {
				turn = args[1]
			}
			traces, err := readTraces(ctx, c, args[0], turn, all)
			if err != nil {
				return err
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
