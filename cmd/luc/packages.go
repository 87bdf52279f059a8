package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

func pkgCommand() *cobra.Command {
	var where api.Where
	var yes, asJSON bool
	scoped := func(fallback string, cmd *cobra.Command) *cobra.Command {
		return jsonFlag(scopeFlag(cmd, &where.Scope, "user or project (default "+fallback+")", fallback), &asJSON)
	}
	add := scoped("user", &cobra.Command{
		Use: "install SOURCE", Short: "Install a folder, an archive, a git URL or a module path", Args: checkedArg(0, checkRemoteSource),
		Example: "  luc pkg install ./planner --scope project\n  luc pkg install git+https://example.com/team/planner.git@v1.2.0",
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			return install(ctx, c, api.PackageInstall, api.InstallParams{Where: where, Source: args[0]}, yes, asJSON)
		}),
	})
	add.Flags().BoolVarP(&yes, "yes", "y", false, "install without asking")
	return group("pkg", "Install, check and pack Luc packages", add,
		scoped("user", &cobra.Command{
			Use: "remove MODULE", Short: "Remove an installed package", Args: argsBetween(1, 1),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
				p, err := sdk.Call(ctx, c, api.PackageRemove, api.Named{Where: where, Name: args[0]})
				return printResult(p, "removed "+packageTitle(p), asJSON, err)
			}),
		}),
		scoped("all", &cobra.Command{
			Use: "list", Short: "List the installed packages", Args: argsBetween(0, 0),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
				list, err := sdk.Call(ctx, c, api.PackageList, where)
				return printRows(list.Packages, asJSON, err, "SCOPE\tMODULE\tVERSION\tSOURCE", func(p api.Package) []string {
					return []string{string(p.Scope), p.Name, p.Version, p.Source}
				})
			}),
		}),
		scoped("all", &cobra.Command{
			Use: "inspect MODULE", Short: "Show what an installed package holds and may run", Args: argsBetween(1, 1),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
				contents, err := sdk.Call(ctx, c, api.PackageInspect, api.Named{Where: where, Name: args[0]})
				return printResult(contents, describePackage(contents), asJSON, err)
			}),
		}),
		jsonFlag(&cobra.Command{
			Use: "validate PATH", Short: "Check a package's folder or archive", Args: checkedArg(0, checkRemotePath),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
				return validatePackage(ctx, c, args[0], asJSON)
			}),
		}, &asJSON),
		jsonFlag(onlyLocal(&cobra.Command{
			Use: "pack FOLDER", Short: "Write a package as a reproducible archive into this folder", Args: argsBetween(1, 1),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
				file, err := sdk.Call(ctx, c, api.PackagePack, api.SourceParams{Source: args[0]})
				return printResult(file, file.Path, asJSON, err)
			}),
		}), &asJSON))
}

// install shows what a source holds and may run, asks if it comes from elsewhere and
// runs something, and installs exactly what it showed.
func install(ctx context.Context, c *sdk.Client, method api.Method[api.InstallParams, api.Contents], params api.InstallParams, yes, asJSON bool) error {
	shown, err := sdk.Call(ctx, c, method, params)
	if err != nil {
		return err
	}
	ask := !yes && shown.Remote && !shown.Installed && slices.ContainsFunc(shown.Assets, func(a api.Asset) bool { return a.Runs != "" })
	var out io.Writer = stdout
	if asJSON || ask && !isTerminal(os.Stdout) { // the user must see what the question is about
		out = os.Stderr
	}
	fmt.Fprintln(out, render.Safe(describePackage(shown)))
	switch {
	case shown.Installed:
		return printResult(shown, packageTitle(shown.Package)+" is installed already", asJSON, nil)
	case ask && !confirmed(ctx, "It can run this with your rights. Install it?"):
		warn("nothing was installed; --yes installs without asking")
		return exitCode(run.ExitFailed)
	}
	params.Accept = shown.Digest
	done, err := sdk.Call(ctx, c, method, params)
	line := "installed " + packageTitle(done.Package)
	if params.Scope == api.ForProject && method.Name == api.PackageInstall.Name {
		line += retarget(" in this project; `luc trust` activates what it may run")
	}
	if done.Disabled {
		line += "; it asks to stay off until you run `luc plugin enable " + done.Name + "`"
	}
	return printResult(done, line, asJSON, err)
}

func validatePackage(ctx context.Context, c *sdk.Client, source string, asJSON bool) error {
	contents, err := sdk.Call(ctx, c, api.PackageValidate, api.SourceParams{Source: source})
	if len(contents.Diagnostics) == 0 {
		return printResult(contents, describePackage(contents)+"\nit is valid", asJSON, err)
	}
	if err := printResult(contents, describeAssets(nil, contents.Diagnostics), asJSON, err); err != nil {
		return err
	}
	return exitCode(run.ExitFailed)
}

func packageTitle(p api.Package) string {
	return render.Line(strings.TrimSpace(p.Name+" "+p.Version), 300)
}

func describePackage(c api.Contents) string {
	lines := []string{packageTitle(c.Package)}
	facts := [][2]string{{"about", c.Description}, {"scope", string(c.Scope)}, {"source", c.Source}, {"revision", c.Revision}, {"folder", c.Dir}}
	if !c.InstalledAt.IsZero() {
		facts = append(facts, [2]string{"installed", c.InstalledAt.Local().Format(time.DateTime)})
	}
	for _, fact := range facts {
		if fact[1] != "" {
			lines = append(lines, "  "+fact[0]+": "+render.Line(fact[1], 400))
		}
	}
	if len(c.Assets) == 0 {
		lines = append(lines, "it holds nothing that luc loads")
	}
	return strings.TrimSpace(strings.Join(append(lines, describeAssets(c.Assets, c.Diagnostics)), "\n"))
}
