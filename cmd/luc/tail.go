package main

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

func tailCommand() *cobra.Command {
	var after uint64
	var asJSON, untilIdle bool
	cmd := &cobra.Command{
		Use: "tail ID", Short: "Print a session's history, then follow it", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			stream, err := c.Attach(ctx, args[0], after)
			if err != nil {
				return err
			}
			defer stream.Close()
			show := eventPrinter(asJSON)
			if untilIdle {
				return tailUntilIdle(ctx, c, stream, min(after, stream.Session.LastSeq), show)
			}
			for event, err := range stream.Events(ctx) {
				if err != nil {
					return err
				}
				show(event)
			}
			return nil
		}),
	}
	cmd.Flags().Uint64Var(&after, "after", 0, "start after the event with this `number`")
	cmd.Flags().BoolVar(&untilIdle, "until-idle", false, "exit when the session and its subagents are done, with luc wait's exit code")
	return jsonFlag(cmd, &asJSON)
}

// tailUntilIdle shows the events up to the event at which the session is idle, and
// returns the exit code of the last turn.
func tailUntilIdle(ctx context.Context, c *sdk.Client, stream *sdk.Stream, after uint64, show func(api.Event)) error {
	following, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// Events and the news that the session is idle arrive in either order. Whichever side
	// finds that everything up to the idle session's last event has been shown ends the loop.
	var shown atomic.Uint64
	var idle atomic.Pointer[api.Session]
	shown.Store(after)
	caughtUp := func() bool {
		s := idle.Load()
		return s != nil && shown.Load() >= s.LastSeq
	}
	go func(sessionID string) {
		s, err := run.AwaitIdle(following, c, sessionID)
		if err == nil {
			idle.Store(&s)
		}
		if err != nil || caughtUp() {
			stop(err)
		}
	}(stream.Session.ID)
	for event, err := range stream.Events(following) {
		if caughtUp() {
			break
		}
		if err != nil {
			return err
		}
		show(event)
		shown.Store(max(shown.Load(), event.Seq))
		if caughtUp() {
			break
		}
	}
	if !caughtUp() {
		return run.ErrDeleted
	}
	if idle.Load().TurnID == "" {
		return nil
	}
	outcome, err := run.LastOutcome(ctx, c, *idle.Load())
	if err != nil {
		return err
	}
	outcome.Explain(os.Stderr)
	return exitCode(outcome.ExitCode())
}

// eventPrinter returns a function that prints events to stdout, as JSON lines or as a transcript.
func eventPrinter(asJSON bool) func(api.Event) {
	if asJSON {
		return func(e api.Event) { fmt.Fprintf(stdout, "%s\n", e.Encode()) }
	}
	return run.NewTranscript(stdout, render.Everything, lucCommand()).Print
}
