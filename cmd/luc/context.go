package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

func contextCommand() *cobra.Command {
	var params api.ContextParams
	var asJSON bool
	cmd := &cobra.Command{
		Use: "context [ID]", Short: "Show what fills the model's context window", Args: argsBetween(0, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			params.SessionID = optionalArg(args, 0)
			breakdown, err := sdk.Call(ctx, c, api.SessionContext, params)
			if err != nil {
				return err
			}
			return printResult(breakdown, render.Breakdown(breakdown), asJSON)
		}),
	}
	cmd.Flags().StringVarP(&params.Model, "model", "m", "", "the `provider/model` to measure against")
	return jsonFlag(cmd, &asJSON)
}

func sessionsCompactCommand() *cobra.Command {
	var h headless
	cmd := &cobra.Command{
		Use:   "compact ID [INSTRUCTIONS]",
		Short: "Summarise a conversation to free up context; the full history is kept",
		Args:  argsBetween(1, unlimited),
		RunE: func(cmd *cobra.Command, args []string) error {
			h.job.Session = args[0]
			h.job.Prompt = "/compact " + strings.Join(args[1:], " ")
			return h.run(cmd, nil)
		},
	}
	formatFlag(cmd, &h.format)
	cmd.Flags().StringVarP(&h.job.Options.Model, "model", "m", "", "the `provider/model` that writes the summary")
	return cmd
}
