package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

// An installer is the install command of packages or of plugins, with the values of its flags.
type installer struct {
	method api.Method[api.InstallParams, api.Contents]
	where  api.Where
	yes    bool
	asJSON bool
}

func (in *installer) command(short string) *cobra.Command {
	cmd := &cobra.Command{Use: "install SOURCE", Short: short, Args: checkedArg(0, checkRemoteSource), RunE: withClient(in.run)}
	cmd.Flags().BoolVarP(&in.yes, "yes", "y", false, "install without asking")
	return jsonFlag(cmd, &in.asJSON)
}

// run shows what a source holds and may run, asks if it comes from elsewhere and runs
// something, and installs exactly what it showed.
func (in *installer) run(ctx context.Context, c *sdk.Client, args []string) error {
	params := api.InstallParams{Where: in.where, Source: args[0]}
	shown, err := sdk.Call(ctx, c, in.method, params)
	if err != nil {
		return err
	}
	runsCode := slices.ContainsFunc(shown.Assets, func(asset api.Asset) bool { return asset.Runs != "" })
	mustAsk := !in.yes && shown.Remote && !shown.Installed && runsCode
	fmt.Fprintln(previewOutput(in.asJSON, mustAsk), render.Safe(describePackage(shown)))
	if shown.Installed {
		return printResult(shown, packageTitle(shown.Package)+" is installed already", in.asJSON)
	}
	if mustAsk && !confirmed(ctx, "It can run these programs with your permissions. Install it?") {
		warn("nothing was installed; --yes installs without asking")
		return exitCode(run.ExitFailed)
	}

	params.Accept = shown.Digest
	installed, err := sdk.Call(ctx, c, in.method, params)
	if err != nil {
		return err
	}
	text := "installed " + packageTitle(installed.Package)
	if params.Scope == api.ForProject && in.method.Name == api.PackageInstall.Name {
		text += retarget(" in this project; `luc trust` activates what it may run")
	}
	if installed.Disabled {
		text += "; it asks to stay off until you run `luc plugin enable " + installed.Name + "`"
	}
	return printResult(installed, text, in.asJSON)
}
