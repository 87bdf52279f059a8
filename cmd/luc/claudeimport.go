package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

func claudeImportCommand() *cobra.Command {
	var yes, asJSON bool
	cmd := &cobra.Command{
		Use: "import", Short: "Bring over the MCP servers and plugins that you have in Claude Code", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			shown, err := sdk.Call(ctx, c, api.ClaudeImport, api.AdoptParams{})
			if err != nil || asJSON && !yes {
				return printResult(shown, "", true, err)
			}
			var out io.Writer = stdout
			if asJSON || !yes && !isTerminal(os.Stdout) { // the user must see what the question is about
				out = os.Stderr
			}
			fmt.Fprint(out, render.Safe(describeAdoption(shown)))
			switch {
			case len(shown.Servers)+len(shown.Plugins) == 0:
				return printResult(shown, "there is nothing to import", asJSON, nil)
			case !yes && !confirmed(ctx, "Import these?"):
				warn("nothing was imported; `luc import --yes` imports without asking")
				return exitCode(run.ExitFailed)
			}
			done, err := sdk.Call(ctx, c, api.ClaudeImport, api.AdoptParams{Accept: shown.Digest})
			failed := done.Skipped[min(len(shown.Skipped), len(done.Skipped)):]
			for _, note := range failed {
				warn("left out " + note)
			}
			err = printResult(done, retarget("imported; see `luc mcp list` and `luc plugin list`"), asJSON, err)
			if err == nil && len(failed) > 0 {
				return exitCode(run.ExitFailed)
			}
			return err
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "import without asking")
	return jsonFlag(cmd, &asJSON)
}

func describeAdoption(a api.Adoption) string {
	var text strings.Builder
	for _, s := range a.Servers {
		fmt.Fprintf(&text, "server %s, for all your projects\n  source: %s\n%s\n", render.Line(s.Name, 200), render.Line(s.Source, 400), render.Indent("may run: "+s.Target, "  "))
	}
	for _, p := range a.Plugins {
		fmt.Fprintf(&text, "plugin %s, %s\n  scope: %s\n%s\n", packageTitle(p.Package), pluginState(p.Package), p.Scope, render.Indent(describeAssets(p.Assets, p.Diagnostics), "  "))
	}
	for _, note := range a.Skipped {
		fmt.Fprintf(&text, "left out %s\n", render.Line(note, 600))
	}
	return text.String()
}
