package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/cli"
)

func startCommand() *cobra.Command {
	var params api.StartSessionParams
	var asJSON bool
	format := "text"
	cmd := &cobra.Command{
		Use:   "start [PROMPT]",
		Short: "Start a task in the background, in its own git worktree",
		Long: "Start a task in the background, in its own git worktree, and print the id of its session.\n" +
			"Watch it with `luc board`, and merge its changes with `luc apply`.",
		Example: `  luc start --permission-mode sandboxed "make the flaky test reliable"
  luc start -n parser --tries 3 --verify "go test ./..." "speed up the parser"`,
		Args: cobra.ArbitraryArgs,
	}
	cmd.RunE = withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
		if format != "text" && format != "json" {
			return usageError(cmd, "--output-format is text or json here; luc tail follows a task's events")
		}
		if cmd.Flags().Changed("tries") && params.Tries < 1 {
			return usageError(cmd, "--tries needs a whole number from 1")
		}
		if err := checkStrayRules(cmd, os.Args[1:], args); err != nil {
			return err
		}
		input, err := run.ReadInput(ctx, args, os.Stdin, os.Stderr)
		if err != nil {
			return err
		}
		params.Prompt = input.Prompt
		params.Data = input.Data
		started, err := sdk.Call(ctx, c, api.SessionStart, params)
		if err != nil {
			return err
		}
		if !params.Trust {
			warnOfPendingTrust(ctx, c)
		}
		return cmp.Or(printStarted(started.Sessions, asJSON || format == "json"), input.Idle.Check())
	})
	cli.TurnFlags(cmd, &params.TurnOptions, "")
	flags := cmd.Flags()
	flags.Lookup("model").Value = (*modelList)(&params.Models)
	flags.Lookup("model").Usage = "the `provider/model` to use; repeat the flag to spread the tries over several models"
	flags.StringVarP(&params.Name, "name", "n", "", "the task's `name` (default: its prompt's first words)")
	flags.StringVar(&params.Group, "group", "", "put the task in this `group`")
	flags.IntVar(&params.Tries, "tries", 0, "run the task this `number` of times, as NAME-1, NAME-2… in the group NAME")
	flags.BoolVar(&params.WithChanges, "with-changes", false, "copy your uncommitted changes into the worktree")
	flags.StringVar(&params.IdempotencyKey, "idempotency-key", "", "start nothing if this `key` was used before")
	flags.StringVar(&format, "output-format", format, "the `format` of stdout: text, json")
	return jsonFlag(cmd, &asJSON)
}

// warnOfPendingTrust says what a task goes without, such as its set-up command. Nobody watches the turn, which says so too.
func warnOfPendingTrust(ctx context.Context, c *sdk.Client) {
	trust, _ := sdk.Call(ctx, c, api.WorkspaceTrust, api.TrustParams{}) // the task has started either way
	if len(trust.Pending) > 0 {
		warn(fmt.Sprintf("this project is not trusted, so luc ignores some of its settings (%s). Run `%s trust` to review and accept them.",
			render.Line(strings.Join(trust.Pending, "; "), 300), lucCommand()))
	}
}

// modelList is a flag that may be repeated, and that takes several models with commas between.
type modelList []string

func (m *modelList) Set(text string) error {
	*m = append(*m, strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })...)
	return nil
}

func (m *modelList) String() string { return strings.Join(*m, ",") }
func (*modelList) Type() string     { return "string" }

// printStarted prints the ids for a script, and for a person the names and what to do next.
func printStarted(sessions []api.Session, asJSON bool) error {
	if asJSON {
		return printJSON(sessions)
	}
	var names []string
	for _, s := range sessions {
		fmt.Fprintln(stdout, s.ID)
		names = append(names, render.Name(s))
	}
	if isTerminal(os.Stderr) {
		warn(fmt.Sprintf("started %s; `%s board` shows how it goes", strings.Join(names, ", "), lucCommand()))
	}
	return nil
}

func compareCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "compare GROUP", Short: "Compare the tries of a task, best first", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			ranked, err := sdk.Call(ctx, c, api.GroupCompare, api.GroupRef{Group: args[0]})
			if err != nil {
				return err
			}
			rank := 0
			return printList(ranked.Sessions, asJSON, "#\tNAME\tSTATE\tCHANGES\tCOST\tMODEL\tLAST LINE", func(s api.Session) []string {
				rank++
				cost := "-"
				if s.CostUSD != nil {
					cost = fmt.Sprintf("$%.3f", *s.CostUSD)
				}
				changes := cmp.Or(render.Changes(s.Changes), "none")
				return []string{strconv.Itoa(rank), render.Name(s), string(s.State()), changes, cost, s.Model, render.Line(render.News(s), 70)}
			})
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

// groupFlag adds --group to a command that otherwise takes arguments, and returns what finds the
// sessions of that group, the best first. It finds none if the flag was not given.
func groupFlag(cmd *cobra.Command) func(context.Context, *sdk.Client) ([]api.Session, error) {
	name := cmd.Flags().String("group", "", "act on every session of this `group`, instead of on ID")
	checkArgs := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case !cmd.Flags().Changed("group"):
			return checkArgs(cmd, args)
		case len(args) > 0:
			return usageError(cmd, "give either a session or --group")
		}
		return nil
	}
	return func(ctx context.Context, c *sdk.Client) ([]api.Session, error) {
		if !cmd.Flags().Changed("group") {
			return nil, nil
		}
		page, err := sdk.Call(ctx, c, api.GroupCompare, api.GroupRef{Group: *name})
		return page.Sessions, err
	}
}
