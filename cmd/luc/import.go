package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

// migration is the flags of `luc import`.
type migration struct {
	yes    bool
	dryRun bool
	asJSON bool
	only   string
}

func migrationCommand() *cobra.Command {
	var m migration
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Bring over your sessions and setup from Claude Code and Codex",
		Args:  argsBetween(0, 0),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if m.only != "" && !slices.Contains(api.MigrationPart("").Values(), m.only) {
				return usageError(cmd, "--only takes setup or sessions")
			}
			if m.yes && m.dryRun {
				return usageError(cmd, "--yes imports, and --dry-run does not; give one")
			}
			return nil
		},
		RunE: withClient(m.run),
	}
	cmd.Flags().BoolVarP(&m.yes, "yes", "y", false, "import without asking")
	cmd.Flags().BoolVar(&m.dryRun, "dry-run", false, "show what would be imported, and change nothing")
	cmd.Flags().StringVar(&m.only, "only", "", "import only this `part`: sessions, or setup (MCP servers, plugins, instructions)")
	return jsonFlag(cmd, &m.asJSON)
}

func (m *migration) run(ctx context.Context, c *sdk.Client, _ []string) error {
	params := api.MigrateParams{Only: api.MigrationPart(m.only)}
	shown, err := sdk.Call(ctx, c, api.MigrationRun, params)
	if err != nil {
		return err
	}
	if m.asJSON && !m.yes {
		return printJSON(shown)
	}
	fmt.Fprint(previewOutput(m.asJSON, !m.yes && !m.dryRun), render.Safe(describeSetup(shown)+describePastSessions(shown)))
	if len(shown.Servers)+len(shown.Plugins)+len(shown.Sessions) == 0 && shown.Instructions == nil {
		return printResult(shown, "there is nothing to import", m.asJSON)
	}
	if m.dryRun {
		return nil
	}
	if !m.yes && !confirmed(ctx, "Import these?") {
		warn("nothing was imported; `luc import --yes` imports without asking")
		return exitCode(run.ExitFailed)
	}

	params.Accept = shown.Digest
	imported, err := sdk.Call(ctx, c, api.MigrationRun, params)
	if err != nil {
		return err
	}
	failures := slices.DeleteFunc(slices.Clone(imported.Skipped), func(note string) bool { return slices.Contains(shown.Skipped, note) })
	for _, note := range failures {
		warn("left out " + note)
	}
	if err := printResult(imported, retarget(whereToLook(imported)), m.asJSON); err != nil {
		return err
	}
	if len(failures) > 0 {
		return exitCode(run.ExitFailed)
	}
	return nil
}

func describeSetup(found api.Migration) string {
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
	if file := found.Instructions; file != nil {
		fmt.Fprintf(&text, "instructions %s, for all your projects\n", render.Line(file.Source, 400))
		fmt.Fprintf(&text, "  copy: %s\n", render.Line(file.Target, 400))
	}
	for _, note := range found.Skipped {
		fmt.Fprintf(&text, "left out %s\n", render.Line(note, 600))
	}
	return text.String()
}

// describePastSessions names the latest sessions, and each that has something to remark on.
func describePastSessions(found api.Migration) string {
	const latest = 10
	var text strings.Builder
	unnamed := 0
	for i, s := range found.Sessions {
		if i >= latest && s.Replaces == "" && s.Beside == "" && len(s.Damage) == 0 {
			unnamed++
			continue
		}
		fmt.Fprintf(&text, "session of %s, %s: %s\n", s.Program, s.UpdatedAt.Local().Format(time.DateOnly), render.Line(s.Title, 80))
		if s.Replaces != "" {
			fmt.Fprintf(&text, "  it has grown, and replaces the unused copy %s\n", s.Replaces)
		}
		if s.Beside != "" {
			fmt.Fprintf(&text, "  it has changed; the earlier copy %s stays too\n", s.Beside)
		}
		for _, damage := range s.Damage {
			fmt.Fprintf(&text, "  left out %s\n", render.Line(damage, 600))
		}
	}
	if unnamed > 0 {
		fmt.Fprintf(&text, "and %s; --json lists all\n", sessionCount(unnamed, "older "))
	}
	if found.Unchanged > 0 {
		fmt.Fprintf(&text, "left out %s that luc has\n", sessionCount(found.Unchanged, ""))
	}
	return text.String()
}

func sessionCount(n int, adjective string) string {
	if n == 1 {
		return "1 " + adjective + "session"
	}
	return fmt.Sprintf("%d %ssessions", n, adjective)
}

func whereToLook(imported api.Migration) string {
	var lines []string
	if len(imported.Servers)+len(imported.Plugins) > 0 {
		lines = append(lines, "imported; see `luc mcp list` and `luc plugin list`")
	}
	if imported.Instructions != nil {
		lines = append(lines, "imported the instructions")
	}
	if len(imported.Sessions) > 0 {
		lines = append(lines, "imported "+sessionCount(len(imported.Sessions), "")+"; see `luc sessions list`")
	}
	if len(lines) == 0 {
		return "nothing was imported"
	}
	return strings.Join(lines, "\n")
}
