package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

func diffCommand() *cobra.Command {
	var params api.DiffParams
	var asJSON bool
	cmd := &cobra.Command{
		Use: "diff ID", Short: "Print a session's changes as a patch", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			params.SessionID = args[0]
			diff, err := wholeDiff(ctx, c, params)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(diff)
			}
			for _, problem := range diff.Uncovered {
				warn("not covered: " + render.Uncovered(problem))
			}
			if params.Stat {
				_, err := fmt.Fprintln(stdout, render.DiffStat(diff.Files))
				return err
			}
			return printPatches(diff.Files)
		}),
	}
	cmd.Flags().StringVar(&params.TurnID, "turn", "", "show only the changes of this `turn`: its id, or \"last\"")
	cmd.Flags().BoolVar(&params.Stat, "stat", false, "list the files, with the number of changed lines")
	return jsonFlag(cmd, &asJSON)
}

func wholeDiff(ctx context.Context, c *sdk.Client, params api.DiffParams) (api.Diff, error) {
	diff, err := sdk.Call(ctx, c, api.SessionDiff, params)
	for err == nil && diff.NextCursor != "" {
		params.Cursor = diff.NextCursor
		earlier := diff.Files
		diff, err = sdk.Call(ctx, c, api.SessionDiff, params)
		diff.Files = append(earlier, diff.Files...)
	}
	return diff, err
}

// printPatches spells out control characters only on a terminal, so that a patch in a file is exact.
func printPatches(files []api.FileDiff) error {
	for _, file := range files {
		if file.Withheld != "" {
			warn("left out: " + render.Uncovered(api.Uncovered{Path: file.Path, Why: file.Withheld}))
		}
		patch := file.Patch
		if isTerminal(os.Stdout) {
			patch = render.Safe(patch)
		}
		if _, err := io.WriteString(stdout, patch); err != nil {
			return err
		}
	}
	return nil
}

func undoCommand() *cobra.Command {
	var turnID string
	cmd := restoreCommand("undo ID", "Take back a session's last turn or apply, and restore the files",
		func(ctx context.Context, c *sdk.Client, session api.SessionRef, options api.RestoreOptions) (api.Restore, error) {
			return sdk.Call(ctx, c, api.SessionUndo, api.UndoParams{SessionRef: session, TurnID: turnID, RestoreOptions: options})
		})
	cmd.Flags().StringVar(&turnID, "turn", "", "take back this `turn` and every later turn")
	return cmd
}

func redoCommand() *cobra.Command {
	return restoreCommand("redo ID", "Take back a session's last undo or rewind",
		func(ctx context.Context, c *sdk.Client, session api.SessionRef, options api.RestoreOptions) (api.Restore, error) {
			return sdk.Call(ctx, c, api.SessionRedo, api.RedoParams{SessionRef: session, RestoreOptions: options})
		})
}

func restoreCommand(use, short string,
	restore func(context.Context, *sdk.Client, api.SessionRef, api.RestoreOptions) (api.Restore, error),
) *cobra.Command {
	var options api.RestoreOptions
	var asJSON bool
	cmd := &cobra.Command{Use: use, Short: short, Args: argsBetween(1, 1)}
	onConflict := conflictFlags(cmd, "luc redo")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show what would happen, and change nothing")
	cmd.RunE = withClient(func(ctx context.Context, c *sdk.Client, args []string) (err error) {
		options.OnConflict, err = onConflict()
		if err != nil {
			return err
		}
		result, err := restore(ctx, c, ref(args[0]), options)
		if err != nil {
			return err
		}
		if err := printResult(result, render.Restore(result, options.DryRun), asJSON); err != nil {
			return err
		}
		switch {
		case len(result.Conflicts) > 0 && options.OnConflict == "":
			return errors.New("later changes to those files are in the way; " +
				"add --skip-conflicts to leave the files alone, or --force to overwrite them")
		case len(result.Failed) > 0:
			return errors.New("not every file could be restored")
		}
		return nil
	})
	return jsonFlag(cmd, &asJSON)
}

// conflictFlags adds the flags that say what to do on a conflict, and returns what reads them.
func conflictFlags(cmd *cobra.Command, takesBack string) func() (api.OnConflict, error) {
	skip := cmd.Flags().Bool("skip-conflicts", false, "skip the files that have a conflict, and do the rest")
	force := cmd.Flags().Bool("force", false, "overwrite the files that have a conflict; "+takesBack+" brings them back")
	return func() (api.OnConflict, error) {
		switch {
		case *skip && *force:
			return "", usageError(cmd, "give either --skip-conflicts or --force")
		case *skip:
			return api.ConflictSkip, nil
		case *force:
			return api.ConflictForce, nil
		}
		return "", nil
	}
}
