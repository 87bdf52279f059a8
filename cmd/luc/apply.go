package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

func applyCommand() *cobra.Command {
	var params api.ApplyParams
	var asJSON bool
	cmd := &cobra.Command{
		Use: "apply ID", Short: "Merge a task's changes into your checkout",
		Long: "Merge a task's changes into the checkout that the task was started from, and leave them uncommitted.\n" +
			"On a conflict, nothing is changed. `luc undo ID` takes an apply back.",
		Args: argsBetween(1, 1),
	}
	onConflict := conflictFlags(cmd, "luc undo")
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "show what would happen, and change nothing")
	cmd.Flags().BoolVar(&params.Commit, "commit", false, "commit the task's changes; your own stay uncommitted")
	cmd.Flags().StringVarP(&params.Message, "message", "m", "", "the `message` for --commit (default: the start of the task's prompt)")
	cmd.Flags().BoolVar(&params.Resolve, "resolve", false, "on a conflict, ask the task to resolve it in its worktree")
	cmd.RunE = withClient(func(ctx context.Context, c *sdk.Client, args []string) (err error) {
		params.SessionID = args[0]
		params.OnConflict, err = onConflict()
		if err != nil {
			return err
		}
		applied, err := sdk.Call(ctx, c, api.SessionApply, params)
		if err != nil {
			return err
		}
		if err := printResult(applied, render.Applied(applied, params.DryRun), asJSON); err != nil {
			return err
		}
		switch {
		case applied.TurnID != "":
			return exitCode(1) // nothing is applied yet
		case params.OnConflict == "" && len(applied.Conflicts) > 0:
			return fmt.Errorf("the task's changes conflict with yours. Run `%s apply --resolve %s` to let the task resolve the conflict, "+
				"or add --skip-conflicts to keep your version of those files, or --force to take the task's version", lucCommand(), args[0])
		case params.OnConflict == "" && len(applied.Uncovered) > 0:
			return errors.New("some files cannot be applied; add --skip-conflicts to apply the rest")
		case len(applied.Failed) > 0:
			return errors.New("not every file could be written")
		}
		return nil
	})
	return jsonFlag(cmd, &asJSON)
}

func discardCommand() *cobra.Command {
	var force, asJSON bool
	cmd := &cobra.Command{
		Use: "discard ID...", Short: "Remove a task's worktree and branch, but keep its history and diff", Args: argsBetween(1, unlimited),
	}
	members := groupFlag(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "discard even if some of the work cannot be saved")
	cmd.RunE = withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
		group, err := members(ctx, c)
		if err != nil {
			return err
		}
		for _, s := range group {
			args = append(args, s.ID)
		}
		return forEach(ctx, args, func(id string) error {
			discarded, err := sdk.Call(ctx, c, api.SessionDiscard, api.DiscardParams{SessionRef: ref(id), Force: force})
			if err != nil {
				return err
			}
			return printResult(discarded, render.Discarded(discarded), asJSON)
		})
	})
	return jsonFlag(cmd, &asJSON)
}
