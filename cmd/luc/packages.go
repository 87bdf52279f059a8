package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

func pkgCommand() *cobra.Command {
	return group("pkg", "Install, check and pack Luc packages",
		pkgInstallCommand(), pkgRemoveCommand(), pkgListCommand(), pkgInspectCommand(), pkgValidateCommand(), onlyLocal(pkgPackCommand()))
}

func pkgScopeFlag(cmd *cobra.Command, where *api.Where, defaultWord string) *cobra.Command {
	return scopeFlag(cmd, &where.Scope, "user or project (default "+defaultWord+")", defaultWord)
}

func pkgInstallCommand() *cobra.Command {
	in := installer{method: api.PackageInstall}
	cmd := in.command("Install a package from a folder, an archive, a git URL or a module path")
	cmd.Example = "  luc pkg install ./planner --scope project\n  luc pkg install git+https://example.com/team/planner.git@v1.2.0"
	return pkgScopeFlag(cmd, &in.where, "user")
}

func pkgRemoveCommand() *cobra.Command {
	var where api.Where
	var asJSON bool
	cmd := &cobra.Command{
		Use: "remove MODULE", Short: "Remove an installed package", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			removed, err := sdk.Call(ctx, c, api.PackageRemove, api.Named{Where: where, Name: args[0]})
			if err != nil {
				return err
			}
			return printResult(removed, "removed "+packageTitle(removed), asJSON)
		}),
	}
	return jsonFlag(pkgScopeFlag(cmd, &where, "user"), &asJSON)
}

func pkgListCommand() *cobra.Command {
	var where api.Where
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the installed packages", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			list, err := sdk.Call(ctx, c, api.PackageList, where)
			if err != nil {
				return err
			}
			return printList(list.Packages, asJSON, "SCOPE\tMODULE\tVERSION\tSOURCE", func(pkg api.Package) []string {
				return []string{string(pkg.Scope), pkg.Name, pkg.Version, pkg.Source}
			})
		}),
	}
	return jsonFlag(pkgScopeFlag(cmd, &where, "all"), &asJSON)
}

func pkgInspectCommand() *cobra.Command {
	var where api.Where
	var asJSON bool
	cmd := &cobra.Command{
		Use: "inspect MODULE", Short: "Show what an installed package contains, and what it can run", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			contents, err := sdk.Call(ctx, c, api.PackageInspect, api.Named{Where: where, Name: args[0]})
			if err != nil {
				return err
			}
			return printResult(contents, describePackage(contents), asJSON)
		}),
	}
	return jsonFlag(pkgScopeFlag(cmd, &where, "all"), &asJSON)
}

func pkgValidateCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "validate PATH", Short: "Check a package's folder or archive", Args: checkedArg(0, checkRemotePath),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			contents, err := sdk.Call(ctx, c, api.PackageValidate, api.SourceParams{Source: args[0]})
			if err != nil {
				return err
			}
			if len(contents.Diagnostics) == 0 {
				return printResult(contents, describePackage(contents)+"\nit is valid", asJSON)
			}
			if err := printResult(contents, describeAssets(nil, contents.Diagnostics), asJSON); err != nil {
				return err
			}
			return exitCode(run.ExitFailed)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func pkgPackCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "pack FOLDER", Short: "Pack a package into a reproducible archive in the current folder", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			file, err := sdk.Call(ctx, c, api.PackagePack, api.SourceParams{Source: args[0]})
			if err != nil {
				return err
			}
			return printResult(file, file.Path, asJSON)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func packageTitle(p api.Package) string {
	return render.Line(strings.TrimSpace(p.Name+" "+p.Version), 300)
}

func describePackage(contents api.Contents) string {
	lines := []string{packageTitle(contents.Package)}
	addFact := func(label, value string) {
		if value != "" {
			lines = append(lines, "  "+label+": "+render.Line(value, 400))
		}
	}
	addFact("about", contents.Description)
	addFact("scope", string(contents.Scope))
	addFact("source", contents.Source)
	addFact("revision", contents.Revision)
	addFact("folder", contents.Dir)
	if !contents.InstalledAt.IsZero() {
		addFact("installed", contents.InstalledAt.Local().Format(time.DateTime))
	}
	if len(contents.Assets) == 0 {
		lines = append(lines, "it holds nothing that luc loads")
	}
	lines = append(lines, describeAssets(contents.Assets, contents.Diagnostics))
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
