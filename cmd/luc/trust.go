package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

func trustCommand() *cobra.Command {
	var yes, revoke bool
	var asJSON bool
	cmd := &cobra.Command{
		Use: "trust", Short: "Review and accept this project's own settings and extensions", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			if yes && revoke {
				return api.Errorf(api.CodeInvalidParams, "give --yes or --revoke, not both")
			}
			trust, err := sdk.Call(ctx, c, api.WorkspaceTrust, api.TrustParams{Revoke: revoke})
			if err != nil {
				return err
			}
			if asJSON && !yes {
				return printJSON(trust)
			}
			if !asJSON {
				fmt.Fprintln(stdout, render.Safe(describeTrust(trust)))
			}
			switch {
			case revoke:
				return printLine("this project is no longer trusted, and its remembered approvals are gone")
			case trust.Trusted && !yes:
				return printLine("nothing waits for your trust")
			case !yes && !confirmed(ctx, "Trust this?"):
				warn("nothing was accepted; `luc trust --yes` accepts without asking")
				return exitCode(run.ExitFailed)
			}
			accepted, err := sdk.Call(ctx, c, api.WorkspaceTrust, api.TrustParams{Accept: trust.Version})
			if err != nil {
				return err
			}
			return printResult(accepted, "trusted", asJSON)
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "accept without asking")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "withdraw your trust, and forget the approvals remembered for this project")
	return jsonFlag(cmd, &asJSON)
}

func describeTrust(trust api.Trust) string {
	return trust.Workspace +
		section("would become active", "+ ", trust.Pending) +
		section("no longer there", "- ", trust.Gone) +
		section("accepted before", "  ", trust.Accepted) +
		section("remembered from approvals", "  ", trust.Remembered)
}
