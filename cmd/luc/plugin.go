package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

func pluginCommand() *cobra.Command {
	return group("plugin", "Install and manage Claude Code plugins",
		pluginInstallCommand(),
		pluginSwitchCommand("enable", "Switch a plugin on", true),
		pluginSwitchCommand("disable", "Switch a plugin off, but keep it installed", false),
		pluginUninstallCommand(),
		pluginListCommand(),
		marketplaceCommand(),
	)
}

func pluginScopeFlag(cmd *cobra.Command, where *api.Where) *cobra.Command {
	return scopeFlag(cmd, &where.Scope, "the `scope`: user, or project for this project only", "")
}

func pluginInstallCommand() *cobra.Command {
	in := installer{method: api.PluginInstall}
	cmd := in.command("Install or update a plugin from a marketplace, a folder, an archive or git")
	cmd.Example = "  luc plugin install lint@acme\n  luc plugin install ./lint --scope project\n  luc plugin install acme/lint#v1.2.0"
	return pluginScopeFlag(cmd, &in.where)
}

func pluginSwitchCommand(verb, short string, enable bool) *cobra.Command {
	var where api.Where
	var asJSON bool
	cmd := &cobra.Command{
		Use: verb + " NAME", Short: short, Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			params := api.EnableParams{Named: api.Named{Where: where, Name: args[0]}, Enabled: enable}
			plugin, err := sdk.Call(ctx, c, api.PluginEnable, params)
			if err != nil {
				return err
			}
			if overruled := plugin.Disabled == enable; overruled {
				return fmt.Errorf("%s is %sd elsewhere, but this project's .claude settings say otherwise; "+
					"`luc plugin %[2]s %[1]s --scope project` overrules them", plugin.Name, verb)
			}
			return printResult(plugin, verb+"d "+packageTitle(plugin), asJSON)
		}),
	}
	return jsonFlag(pluginScopeFlag(cmd, &where), &asJSON)
}

func pluginUninstallCommand() *cobra.Command {
	var where api.Where
	var asJSON bool
	cmd := &cobra.Command{
		Use: "uninstall NAME", Short: "Remove a plugin and its data", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			plugin, err := sdk.Call(ctx, c, api.PluginUninstall, api.Named{Where: where, Name: args[0]})
			if err != nil {
				return err
			}
			return printResult(plugin, "uninstalled "+packageTitle(plugin), asJSON)
		}),
	}
	return jsonFlag(pluginScopeFlag(cmd, &where), &asJSON)
}

func pluginListCommand() *cobra.Command {
	var where api.Where
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the installed plugins", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			list, err := sdk.Call(ctx, c, api.PluginList, where)
			if err != nil {
				return err
			}
			return printList(list.Packages, asJSON, "PLUGIN\tVERSION\tSCOPE\tSTATE", func(plugin api.Package) []string {
				return []string{plugin.Name, plugin.Version, string(plugin.Scope), pluginState(plugin)}
			})
		}),
	}
	return jsonFlag(pluginScopeFlag(cmd, &where), &asJSON)
}

func pluginState(p api.Package) string {
	if p.Disabled {
		return "disabled"
	}
	return "enabled"
}
