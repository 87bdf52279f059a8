package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

func sessionsForkCommand() *cobra.Command {
	var params api.ForkParams
	cmd := sessionCall("fork ID", "Copy a session, and print the copy's id", 1, api.SessionFork, func(args []string) api.ForkParams {
		params.SessionID = args[0]
		return params
	})
	cmd.Flags().Func("at", "copy the history up to the event with this `number` (default: all)", func(text string) error {
		seq, err := parseSeq(text)
		params.AtSeq = seq
		return err
	})
	cmd.Flags().StringVarP(&params.Name, "name", "n", "", "give the copy a `name`")
	return cmd
}

func parseSeq(text string) (uint64, error) {
	seq, err := strconv.ParseUint(text, 10, 64)
	if err != nil || seq == 0 {
		return 0, api.Errorf(api.CodeInvalidParams, "%q is not the number of an event; the first is 1", text)
	}
	return seq, nil
}

func sessionsRewindCommand() *cobra.Command {
	var params api.RewindParams
	var onConflict func() (api.OnConflict, error)
	cmd := &cobra.Command{
		Use: "rewind ID SEQ", Short: "Go back to event SEQ, as numbered by luc sessions show", Args: argsBetween(2, 2),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			seq, err := parseSeq(args[1])
			if err != nil {
				return err
			}
			params.OnConflict, err = onConflict()
			if err != nil {
				return err
			}
			params.SessionID = args[0]
			params.ToSeq = seq
			session, err := sdk.Call(ctx, c, api.SessionRewind, params)
			if err != nil {
				return err
			}
			added := uint64(2) // A rewind adds its own event and a note.
			if params.Files {
				added = 1 // The note says it all.
			}
			latest := api.EventsParams{SessionRef: ref(session.ID), AfterSeq: session.LastSeq - added, Limit: int(added)}
			page, err := sdk.Call(ctx, c, api.SessionEvents, latest)
			if err != nil {
				return err
			}
			show := eventPrinter(false)
			for _, event := range page.Events {
				show(event)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&params.Files, "files", false, "also undo the session's file changes after that event")
	onConflict = conflictFlags(cmd, "luc redo")
	return cmd
}
