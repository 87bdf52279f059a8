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

func claudeImportCommand() *cobra.Command {
	var yes bool
	var asJSON bool
	cmd := &cobra.Command{
		Use: "import", Short: "Bring over the MCP servers and plugins that you have in Claude Code", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			shown, err := sdk.Call(ctx, c, api.ClaudeImport, api.AdoptParams{})
			if err != nil {
				return err
			}
			if asJSON && !yes {
				return printJSON(shown)
			}
			fmt.Fprint(previewOutput(asJSON, !yes), render.Safe(describeImport(shown)))
			if len(shown.Servers)+len(shown.Plugins) == 0 {
				return printResult(shown, "there is nothing to import", asJSON)
			}
			if !yes && !confirmed(ctx, "Import these?") {
				warn("nothing was imported; `luc import --yes` imports without asking")
				return exitCode(run.ExitFailed)
			}

			imported, err := sdk.Call(ctx, c, api.ClaudeImport, api.AdoptParams{Accept: shown.Digest})
			if err != nil {
				return err
			}
			failures := imported.Skipped[min(len(shown.Skipped), len(imported.Skipped)):] // The earlier notes have been shown.
			for _, note := range failures {
				warn("left out " + note)
			}
			if err := printResult(imported, retarget("imported; see `luc mcp list` and `luc plugin list`"), asJSON); err != nil {
				return err
			}
			if len(failures) > 0 {
				return exitCode(run.ExitFailed)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "import without asking")
	return jsonFlag(cmd, &asJSON)
}

func describeImport(found api.Adoption) string {
	var text strings.Builder
	for _, server := range found.Servers {
		fmt.Fprintf(&text, "server %s, for all your projects\n", render.Line(server.Name, 200))
		fmt.Fprintf(&text, "  source: %s\n", render.Line(server.Source, 400))
		fmt.Fprintln(&text, render.Indent("may run: "+server.Target, "  "))
	}
	for _, plugin := range found.Plugins {
		fmt.Fprintf(&text, "plugin %s, %s\n", packageTitle(plugin.Package), pluginState(plugin.Package))
		fmt.Fprintf(&text, "  scope: %s\n", plugin.Scope)
		fmt.Fprintln(&text, render.Indent(describeAssets(plugin.Assets, plugin.Diagnostics), "  "))
	}
	for _, note := range found.Skipped {
		fmt.Fprintf(&text, "left out %s\n", render.Line(note, 600))
	}
	return text.String()
}
