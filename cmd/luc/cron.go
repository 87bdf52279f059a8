package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/cli"
)

func cronCommand() *cobra.Command {
	return group("cron", "Run prompts on a schedule",
		cronAddCommand(), cronListCommand(), cronRemoveCommand(), cronRunCommand())
}

func cronAddCommand() *cobra.Command {
	var asJSON bool
	var spec api.ScheduleSpec
	var options api.TurnOptions
	create := withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
		schedule, err := sdk.Call(ctx, c, api.CronCreate, spec)
		if err != nil {
			return err
		}
		text := fmt.Sprintf("added %s; its first run is at %s (%s)", schedule.Name, clockTime(schedule.NextRun), schedule.TimeZone)
		return printResult(schedule, text, asJSON)
	})
	cmd := &cobra.Command{
		Use: "add NAME EXPRESSION [PROMPT]", Short: "Schedule a prompt to run in this directory", Args: argsBetween(2, 3),
		Example: `  luc cron add triage "30 9 * * mon-fri" "sum up yesterday's commits"
  luc cron add deps @weekly --allowed-tools 'Bash(go list:*)' --max-cost 0.50 < prompt.md`,
		RunE: func(cmd *cobra.Command, args []string) error {
			prompt, err := schedulePrompt(cmd.Context(), args[2:])
			if err != nil {
				return err
			}
			spec.Name = args[0]
			spec.Cron = args[1]
			spec.Prompt = prompt
			spec.Model = options.Model
			spec.Permissions = options.Permissions
			spec.Approvals = options.Approvals
			spec.MaxTurns = options.MaxTurns
			spec.MaxCostUSD = options.MaxCostUSD
			spec.TimeoutMS = options.TimeoutMS
			return create(cmd, args)
		},
	}
	cmd.Flags().StringVar(&spec.TimeZone, "time-zone", "", "the time `zone`, such as Europe/Paris (default: $TZ, or the machine's)")
	cmd.Flags().BoolVar(&spec.Once, "once", false, "remove the schedule after its first run")
	scheduleTurnFlags(cmd, &options)
	return jsonFlag(cmd, &asJSON)
}

// schedulePrompt returns the argument, if there is one other than "-", and else standard input.
func schedulePrompt(ctx context.Context, args []string) (string, error) {
	if len(args) == 1 && args[0] != "-" {
		return args[0], nil
	}
	input, err := run.ReadInput(ctx, args, os.Stdin, os.Stderr)
	return input.Data, err
}

// scheduleTurnFlags adds those of a turn's flags that a schedule stores.
func scheduleTurnFlags(cmd *cobra.Command, options *api.TurnOptions) {
	all := &cobra.Command{}
	cli.TurnFlags(all, options, api.ApprovalsDeny)
	for _, name := range []string{
		"model", "permission-mode", "dangerously-skip-permissions", "allowed-tools", "disallowed-tools", "add-dir",
		"approvals", "max-turns", "max-cost", "timeout",
	} {
		cmd.Flags().AddFlag(all.Flags().Lookup(name))
	}
	cmd.Flags().SetNormalizeFunc(all.Flags().GetNormalizeFunc())
}

func cronListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the schedules, with their next and last runs", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			list, err := sdk.Call(ctx, c, api.CronList, api.Empty{})
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(list.Schedules)
			}
			if len(list.Schedules) == 0 {
				warnNone()
			}
			for _, schedule := range list.Schedules {
				fmt.Fprint(stdout, render.Safe(describeSchedule(schedule)))
			}
			return nil
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func describeSchedule(s api.Schedule) string {
	const maxShownRuns = 3
	text := fmt.Sprintf("%s  %s  %s", s.Name, s.Cron, s.TimeZone)
	if s.Once {
		text += "  once"
	}
	text += "\n"
	line := func(label, value string) { text += fmt.Sprintf("  %-7s %s\n", label, render.Line(value, 300)) }
	line("prompt", render.Line(s.Prompt, 100))
	line("in", s.Cwd)
	line("with", fmt.Sprintf("%s, mode %s", cmp.Or(s.Model, "the default model"), cmp.Or(string(s.PermissionMode), "as the settings say")))
	line("next", clockTime(s.NextRun))
	for _, r := range s.Runs[:min(len(s.Runs), maxShownRuns)] {
		switch {
		case r.Skipped != "":
			line("skipped", clockTime(r.At)+": "+r.Skipped)
		case r.Status != "" && r.Status != api.TurnCompleted:
			line("ran", fmt.Sprintf("%s: %s (%s: %s)", clockTime(r.At), r.SessionID, r.Status, r.Error))
		default:
			line("ran", clockTime(r.At)+": "+cmp.Or(r.SessionID, "starting"))
		}
	}
	return text
}

// clockTime keeps the offset that the daemon sent, which is the offset of the schedule's zone.
func clockTime(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.Format("Mon 2006-01-02 15:04")
}

func cronRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm NAME...", Short: "Remove schedules, without stopping a run in progress", Args: argsBetween(1, unlimited),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			return forEach(ctx, args, func(name string) error {
				if _, err := sdk.Call(ctx, c, api.CronDelete, api.ScheduleRef{Name: name}); err != nil {
					return err
				}
				return printLine("removed " + name)
			})
		}),
	}
}

func cronRunCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "run NAME", Short: "Run a schedule now, and print the new session's id", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			started, err := sdk.Call(ctx, c, api.CronRun, api.ScheduleRef{Name: args[0]})
			if err != nil {
				return err
			}
			return printResult(started, started.SessionID, asJSON)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}
