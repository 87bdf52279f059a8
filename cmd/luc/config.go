package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/cli"
)

func configCommand() *cobra.Command {
	return group("config", "Show and change the settings",
		configShowCommand(),
		configGetCommand(),
		configWriteCommand("set KEY VALUE...", "Change a setting", argsBetween(2, unlimited)),
		configWriteCommand("unset KEY", "Remove a setting from its file", argsBetween(1, 1)),
		configExplainCommand(),
	)
}

func configShowCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "show [KEY]", Short: "List the settings in effect here, and where each comes from", Args: argsBetween(0, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			shown, err := sdk.Call(ctx, c, api.ConfigShow, api.ShowParams{Key: optionalArg(args, 0)})
			if err != nil {
				return err
			}
			defer warnAll(shown.Notes)
			return printList(shown.Settings, asJSON, "KEY\tVALUE\tFROM", func(setting api.Setting) []string {
				return []string{setting.Key, setting.Value, setting.Source}
			})
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func configGetCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "get KEY", Short: "Print the value that a setting has here", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			key := args[0]
			shown, err := sdk.Call(ctx, c, api.ConfigShow, api.ShowParams{Key: key})
			if err != nil {
				return err
			}
			if len(shown.Settings) == 0 {
				return fmt.Errorf("%s is not set", key)
			}
			var lines []string
			for _, setting := range shown.Settings {
				if strings.EqualFold(setting.Key, key) {
					lines = append(lines, setting.Value)
				} else { // The key names a group of settings.
					lines = append(lines, setting.Key+": "+setting.Value)
				}
			}
			return printResult(shown.Settings, strings.Join(lines, "\n"), asJSON)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

// configWriteCommand returns set or unset, which is set without values.
func configWriteCommand(use, short string, checkArgs cobra.PositionalArgs) *cobra.Command {
	var project, local bool
	cmd := &cobra.Command{
		Use: use, Short: short, Args: checkArgs,
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			params := api.SetParams{Key: args[0], Values: args[1:]}
			switch {
			case project && local:
				return api.Errorf(api.CodeInvalidParams, "give --project or --local, not both")
			case project:
				params.Layer = api.LayerProject
			case local:
				params.Layer = api.LayerLocal
			}
			written, err := sdk.Call(ctx, c, api.ConfigSet, params)
			if err != nil {
				return err
			}
			defer warnAll(written.Notes)
			return printLine("wrote " + written.Path)
		}),
	}
	cmd.Flags().BoolVar(&project, "project", false, "write to the project's .luc/config.yaml instead of your own settings")
	cmd.Flags().BoolVar(&local, "local", false, "write to the project's .luc/config.local.yaml")
	return cmd
}

func configExplainCommand() *cobra.Command {
	var params api.ExplainParams
	var asJSON bool
	cmd := &cobra.Command{
		Use: "explain CALL", Short: "Show whether a tool call would run, ask or be denied, and why", Args: argsBetween(1, 1),
		Example: "  luc config explain 'Bash(git push)'\n  luc config explain --permission-mode auto 'Read(~/.ssh/id_ed25519)'",
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			params.Call = args[0]
			decision, err := sdk.Call(ctx, c, api.ConfigExplain, params)
			if err != nil {
				return err
			}
			text := fmt.Sprintf("%s: %s", decision.Action, decision.Reason)
			if decision.Rule != "" {
				text += "\nrule: " + decision.Rule
			}
			text += "\nfrom: " + decision.Source
			text += section("these rules would allow it", "", decision.SuggestedRules)
			text += section("note", "", decision.Notes)
			return printResult(decision, text, asJSON)
		}),
	}
	cli.PermissionFlags(cmd, &params.Permissions)
	return jsonFlag(cmd, &asJSON)
}
