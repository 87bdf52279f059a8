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
		Use: "apply ID", Short: "Merge a task's changes into the checkout that it came from; luc undo takes that back", Args: argsBetween(1, 1),
	}
	onConflict := conflictFlags(cmd, "luc undo")
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "only say what would be done")
	cmd.Flags().BoolVar(&params.Commit, "commit", false, "commit the task's changes, and none of yours")
	cmd.Flags().StringVarP(&params.Message, "message", "m", "", "the `text` of that commit (default: the start of the task's prompt)")
	cmd.Flags().BoolVar(&params.Resolve, "resolve", false, "on a conflict, have the session resolve it in its worktree")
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
			return fmt.Errorf("`%s apply --resolve %s` has the session resolve that; --skip-conflicts keeps your files, and --force takes its",
				lucCommand(), args[0])
		case params.OnConflict == "" && len(applied.Uncovered) > 0:
			return errors.New("--skip-conflicts applies the rest")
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
		Use: "discard ID...", Short: "Remove tasks' worktrees and branches; their history and their diff stay", Args: argsBetween(1, unlimited),
	}
	members := groupFlag(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "go on even if something in the worktree cannot be saved first")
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
