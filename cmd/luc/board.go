package main

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/tui"
	"github.com/luc-harness/luc/clients/tui/board"
)

func boardCommand() *cobra.Command {
	var group string
	var asJSON bool
	printOnce := withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
		sessions, err := board.List(ctx, c, group)
		if err != nil {
			return err
		}
		return printList(sessions, asJSON, "ID\tSTATE\tNAME\tBRANCH\tCHANGES\tCOST\tAGE\tPROJECT\tNEWS", boardCells)
	})
	cmd := &cobra.Command{
		Use: "board", Short: "Watch all sessions, answer them, and apply or discard their work", Args: argsBetween(0, 0),
		RunE: func(cmd *cobra.Command, args []string) error {
			if asJSON || !isTerminal(os.Stdin) || !isTerminal(os.Stdout) || os.Getenv("TERM") == "dumb" {
				return printOnce(cmd, args)
			}
			return tui.RunBoard(cmd.Context(), clientOptions("terminal"), group)
		},
	}
	cmd.Flags().StringVar(&group, "group", "", "show only the sessions of this `group`")
	return jsonFlag(cmd, &asJSON)
}

func boardCells(s api.Session) []string {
	cells := []string{
		s.ID, string(s.State()), s.Name, s.Branch, render.Changes(s.Changes),
		board.Cost(s), board.Age(s, time.Now()), s.Home(), render.News(s),
	}
	for i, cell := range cells {
		cells[i] = cmp.Or(cell, "-")
	}
	return cells
}
