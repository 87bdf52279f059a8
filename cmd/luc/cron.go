package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

func cronCommand() *cobra.Command {
	return group("cron", "Run prompts on a schedule, with no client attached", cronAddCommand(), cronListCommand(), cronRemoveCommand(), cronRunCommand())
}

func cronAddCommand() *cobra.Command {
	var asJSON bool
	var spec api.ScheduleSpec
	var o api.TurnOptions
	cmd := &cobra.Command{
		Use: "add NAME EXPRESSION [PROMPT]", Short: "Store a schedule that runs in this directory", Args: argsBetween(2, 3),
		Example: `  luc cron add triage "30 9 * * mon-fri" "sum up yesterday's commits"
  luc cron add deps @weekly --allowed-tools 'Bash(go list:*)' --max-cost 0.50 < prompt.md`,
		RunE: func(cmd *cobra.Command, args []string) error {
			spec.Name, spec.Cron = args[0], args[1]
			if len(args) == 3 && args[2] != "-" {
				spec.Prompt = args[2]
			} else {
				input, err := run.ReadInput(cmd.Context(), args[2:], os.Stdin, os.Stderr)
				if err != nil {
					return err
				}
				spec.Prompt = input.Data
			}
			spec.Model, spec.Permissions, spec.Approvals = o.Model, o.Permissions, o.Approvals
			spec.MaxTurns, spec.MaxCostUSD, spec.TimeoutMS = o.MaxTurns, o.MaxCostUSD, o.TimeoutMS
			return withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
				s, err := sdk.Call(ctx, c, api.CronCreate, spec)
				return printResult(s, fmt.Sprintf("added %s; its first run is at %s (%s)", s.Name, clockTime(s.NextRun), s.TimeZone), asJSON, err)
			})(cmd, args)
		},
	}
	cmd.Flags().StringVar(&spec.TimeZone, "time-zone", "", "the IANA `name` of the expression's zone (default TZ, else the machine's)")
	cmd.Flags().BoolVar(&spec.Once, "once", false, "remove the schedule after its first run")
	// A schedule stores only these of a turn's options.
	turn := &cobra.Command{}
	turnFlags(turn, &o, api.ApprovalsDeny)
	for name := range strings.FieldsSeq("model permission-mode dangerously-skip-permissions allowed-tools disallowed-tools add-dir approvals max-turns max-cost timeout") {
		cmd.Flags().AddFlag(turn.Flags().Lookup(name))
	}
	cmd.Flags().SetNormalizeFunc(turn.Flags().GetNormalizeFunc())
	return jsonFlag(cmd, &asJSON)
}

func cronListCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(&cobra.Command{
		Use: "list", Short: "List the schedules, with their next and last runs", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			all, err := sdk.Call(ctx, c, api.CronList, api.Empty{})
			if err != nil || asJSON {
				return printResult(all.Schedules, "", true, err)
			}
			if len(all.Schedules) == 0 {
				warn("there are none")
			}
			for _, s := range all.Schedules {
				if _, err := fmt.Fprint(stdout, render.Safe(describeSchedule(s))); err != nil {
					return err
				}
			}
			return nil
		}),
	}, &asJSON)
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

// clockTime keeps the offset that the daemon sent, which is that of the schedule's zone.
func clockTime(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.Format("Mon 2006-01-02 15:04")
}

func cronRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm NAME...", Short: "Remove schedules; a run under way goes on", Args: argsBetween(1, -1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			return forEach(ctx, args, func(name string) error {
				_, err := sdk.Call(ctx, c, api.CronDelete, api.ScheduleRef{Name: name})
				return printResult(nil, "removed "+name, false, err)
			})
		}),
	}
}

func cronRunCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(&cobra.Command{
		Use: "run NAME", Short: "Start a schedule's run now, and print the id of its session", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			r, err := sdk.Call(ctx, c, api.CronRun, api.ScheduleRef{Name: args[0]})
			return printResult(r, r.SessionID, asJSON, err)
		}),
	}, &asJSON)
}
