package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

func pluginCommand() *cobra.Command {
	var where api.Where
	var yes, asJSON bool
	scoped := func(cmd *cobra.Command) *cobra.Command {
		return jsonFlag(scopeFlag(cmd, &where.Scope, "user, or project for this workspace alone", ""), &asJSON)
	}
	toggle := func(verb, short string, on bool) *cobra.Command {
		return scoped(&cobra.Command{
			Use: verb + " NAME", Short: short, Args: argsBetween(1, 1),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
				p, err := sdk.Call(ctx, c, api.PluginEnable, api.EnableParams{Named: api.Named{Where: where, Name: args[0]}, Enabled: on})
				if err == nil && p.Disabled == on {
					return fmt.Errorf("%s is %sd elsewhere, but this project's .claude settings say otherwise; `luc plugin %[2]s %[1]s --scope project` overrules them", p.Name, verb)
				}
				return printResult(p, verb+"d "+packageTitle(p), asJSON, err)
			}),
		})
	}
	add := scoped(&cobra.Command{
		Use: "install SOURCE", Short: "Install or update a plugin from a marketplace, a folder, an archive or git", Args: checkedArg(0, checkRemoteSource),
		Example: "  luc plugin install lint@acme\n  luc plugin install ./lint --scope project\n  luc plugin install acme/lint#v1.2.0",
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			return install(ctx, c, api.PluginInstall, api.InstallParams{Where: where, Source: args[0]}, yes, asJSON)
		}),
	})
	add.Flags().BoolVarP(&yes, "yes", "y", false, "install without asking")
	return group("plugin", "Install and switch Claude Code plugins", add, marketplaceCommand(),
		toggle("enable", "Switch a plugin on", true), toggle("disable", "Switch a plugin off, and keep it", false),
		scoped(&cobra.Command{
			Use: "uninstall NAME", Short: "Remove a plugin and its data", Args: argsBetween(1, 1),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
				p, err := sdk.Call(ctx, c, api.PluginUninstall, api.Named{Where: where, Name: args[0]})
				return printResult(p, "uninstalled "+packageTitle(p), asJSON, err)
			}),
		}),
		scoped(&cobra.Command{
			Use: "list", Short: "List the installed plugins", Args: argsBetween(0, 0),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
				list, err := sdk.Call(ctx, c, api.PluginList, where)
				return printRows(list.Packages, asJSON, err, "PLUGIN\tVERSION\tSCOPE\tSTATE", func(p api.Package) []string {
					return []string{p.Name, p.Version, string(p.Scope), pluginState(p)}
				})
			}),
		}))
}

func pluginState(p api.Package) string {
	if p.Disabled {
		return "disabled"
	}
	return "enabled"
}
