package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

func explainCommand() *cobra.Command {
	var p api.ExplainParams
	var asJSON bool
	explain := &cobra.Command{
		Use: "explain CALL", Short: "Show how a call would be decided here, without running it", Args: argsBetween(1, 1),
		Example: "  luc config explain 'Bash(git push)'\n  luc config explain --permission-mode auto 'Read(~/.ssh/id_ed25519)'",
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			p.Call = args[0]
			e, err := sdk.Call(ctx, c, api.ConfigExplain, p)
			text := fmt.Sprintf("%s: %s", e.Action, e.Reason)
			if e.Rule != "" {
				text += "\nrule: " + e.Rule
			}
			text += "\nfrom: " + e.Source + listed("these rules would allow it", "", e.SuggestedRules) + listed("note", "", e.Notes)
			return printResult(e, text, asJSON, err)
		}),
	}
	permissionFlags(explain, &p.Permissions)
	return jsonFlag(explain, &asJSON)
}

// listed returns a heading and its items, starting with a line break, or nothing.
func listed(heading, mark string, items []string) (text string) {
	for i, item := range items {
		if i == 0 {
			text = "\n" + heading + ":"
		}
		text += "\n  " + mark + strings.ReplaceAll(item, "\n", `\n`)
	}
	return text
}

func trustCommand() *cobra.Command {
	var yes, revoke, asJSON bool
	cmd := &cobra.Command{
		Use: "trust", Short: "Show what this workspace would make active, and accept it", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			if yes && revoke {
				return api.Errorf(api.CodeInvalidParams, "give --yes or --revoke, not both")
			}
			t, err := sdk.Call(ctx, c, api.WorkspaceTrust, api.TrustParams{Revoke: revoke})
			if err != nil || asJSON && !yes {
				return printResult(t, "", true, err)
			}
			if !asJSON {
				fmt.Fprintln(stdout, render.Safe(t.Workspace+listed("would become active", "+ ", t.Pending)+listed("no longer there", "- ", t.Gone)+
					listed("accepted before", "  ", t.Accepted)+listed("remembered from approvals", "  ", t.Remembered)))
			}
			switch {
			case revoke:
				return printResult(t, "nothing is accepted or remembered any more", false, nil)
			case t.Trusted && !yes:
				return printResult(t, "nothing waits for your trust", false, nil)
			case !yes && !confirmed(ctx, "Trust this?"):
				warn("nothing was accepted; `luc trust --yes` accepts without asking")
				return exitCode(run.ExitFailed)
			}
			t, err = sdk.Call(ctx, c, api.WorkspaceTrust, api.TrustParams{Accept: t.Version})
			return printResult(t, "trusted", asJSON, err)
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "accept without asking")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "forget what was accepted and remembered for this repository")
	return jsonFlag(cmd, &asJSON)
}
