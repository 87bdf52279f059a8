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
	"github.com/luc-harness/luc/cmd/internal/cli"
)

func inspectCommand() *cobra.Command {
	var params api.RuntimeParams
	var all bool
	var asJSON bool
	cmd := &cobra.Command{
		Use: "inspect [ID]", Short: "List the skills, hooks and other extensions in use, and their errors", Args: argsBetween(0, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			params.SessionID = optionalArg(args, 0)
			runtime, err := sdk.Call(ctx, c, api.RuntimeInspect, params)
			if err != nil {
				return err
			}
			shown := slices.DeleteFunc(slices.Clone(runtime.Assets), func(asset api.Asset) bool { return asset.Layer == api.BuiltIn && !all })
			text := cmp.Or(describeAssets(shown, runtime.Diagnostics), "there are only the built-in assets; --all lists those")
			for _, unused := range runtime.Unused {
				text += "\nunused: " + render.Safe(unused.String())
			}
			return printResult(runtime, text, asJSON)
		}),
	}
	cli.ExtrasFlags(cmd, &params.Extras)
	cmd.Flags().BoolVarP(&all, "all", "a", false, "include the built-in ones")
	return jsonFlag(cmd, &asJSON)
}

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

func reloadCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "reload",
		Short: "Reload changed extensions in every session",
		Args:  argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			changes, err := sdk.Call(ctx, c, api.RuntimeReload, api.RuntimeParams{})
			if err != nil {
				return err
			}
			return printResult(changes, changes.String(), asJSON)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func viewCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "view ID VIEW", Short: "Print a view that an extension offers for a session", Args: argsBetween(2, 2),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			rendered, err := sdk.Call(ctx, c, api.ViewRender, api.RenderParams{SessionRef: ref(args[0]), ViewID: args[1]})
			if err != nil {
				return err
			}
			return printResult(rendered, strings.TrimSpace(rendered.Text), asJSON)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}
