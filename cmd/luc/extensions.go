package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

// describeAssets lists assets with what they may run, and then the faults.
func describeAssets(assets []api.Asset, diagnostics []api.Diagnostic) string {
	var lines []string
	for _, a := range assets {
		lines = append(lines, render.Asset(a))
	}
	for _, d := range diagnostics {
		lines = append(lines, "! "+render.Safe(d.String()))
	}
	return retarget(strings.Join(lines, "\n"))
}

func extrasFlags(cmd *cobra.Command, e *api.Extras) {
	cmd.Flags().BoolVar(&e.Bare, "bare", false, "load no extension, skill, instruction file or memory, except what other flags name")
	pathFlag(cmd, "plugin-dir", "load the plugin or package in this `folder` too", func(path string) { e.PluginDirs = append(e.PluginDirs, path) })
	pathFlag(cmd, "mcp-config", "use the MCP servers in this `file` too", func(path string) { e.MCPConfigs = append(e.MCPConfigs, path) })
	pathFlag(cmd, "settings", "read this settings `file` last", func(path string) { e.Settings = path })
}

func inspectCommand() *cobra.Command {
	var p api.RuntimeParams
	var asJSON, all bool
	cmd := &cobra.Command{
		Use: "inspect [ID]", Short: "List the extensions' assets and faults, here or in a session", Args: argsBetween(0, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			p.SessionID = strings.Join(args, "")
			r, err := sdk.Call(ctx, c, api.RuntimeInspect, p)
			shown := slices.DeleteFunc(slices.Clone(r.Assets), func(a api.Asset) bool { return a.Layer == api.BuiltIn && !all })
			text := cmp.Or(describeAssets(shown, r.Diagnostics), "there are only the built-in assets; --all lists those")
			for _, d := range r.Unused {
				text += "\nunused: " + render.Safe(d.String())
			}
			return printResult(r, text, asJSON, err)
		}),
	}
	extrasFlags(cmd, &p.Extras)
	cmd.Flags().BoolVarP(&all, "all", "a", false, "include the built-in assets")
	return jsonFlag(cmd, &asJSON)
}

func reloadCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(&cobra.Command{
		Use: "reload", Short: "Have every session take up changed extensions at its next step, and say what changed here", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			changes, err := sdk.Call(ctx, c, api.RuntimeReload, api.RuntimeParams{})
			return printResult(changes, changes.String(), asJSON, err)
		}),
	}, &asJSON)
}

func viewCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(&cobra.Command{
		Use: "view ID VIEW", Short: "Print one of an extension's views for a session", Args: argsBetween(2, 2),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			r, err := sdk.Call(ctx, c, api.ViewRender, api.RenderParams{SessionRef: ref(args[0]), ViewID: args[1]})
			return printResult(r, strings.TrimSpace(r.Text), asJSON, err)
		}),
	}, &asJSON)
}
