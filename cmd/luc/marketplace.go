package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

func marketplaceCommand() *cobra.Command {
	var asJSON bool
	return group("marketplace", "Keep the lists that plugins are installed from",
		jsonFlag(&cobra.Command{
			Use: "add SOURCE", Short: "Add a folder, owner/repo or a git URL", Args: checkedArg(0, checkRemoteSource),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
				m, err := sdk.Call(ctx, c, api.MarketplaceAdd, api.SourceParams{Source: args[0]})
				return printResult(m, "added "+describeMarketplace(m), asJSON, err)
			}),
		}, &asJSON),
		jsonFlag(&cobra.Command{
			Use: "list", Short: "List the marketplaces and their plugins", Args: argsBetween(0, 0),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
				list, err := sdk.Call(ctx, c, api.MarketplaceList, api.Where{})
				return printMarketplaces(list.Marketplaces, describeMarketplace, asJSON, err)
			}),
		}, &asJSON),
		jsonFlag(&cobra.Command{
			Use: "update [NAME]", Short: "Fetch one or all again; `luc plugin install` then updates a plugin", Args: argsBetween(0, 1),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
				return updateMarketplaces(ctx, c, args, asJSON)
			}),
		}, &asJSON),
		jsonFlag(&cobra.Command{
			Use: "remove NAME", Short: "Forget a marketplace; its plugins stay installed", Args: argsBetween(1, 1),
			RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
				m, err := sdk.Call(ctx, c, api.MarketplaceRemove, api.Named{Name: args[0]})
				return printResult(m, "removed "+m.Name, asJSON, err)
			}),
		}, &asJSON))
}

// updateMarketplaces goes on after one that fails. No names mean all.
func updateMarketplaces(ctx context.Context, c *sdk.Client, names []string, asJSON bool) (failed error) {
	if len(names) == 0 {
		list, err := sdk.Call(ctx, c, api.MarketplaceList, api.Where{})
		if err != nil {
			return err
		}
		for _, m := range list.Marketplaces {
			names = append(names, m.Name)
		}
	}
	updated := []api.Marketplace{}
	for _, name := range names {
		one, err := sdk.Call(ctx, c, api.MarketplaceUpdate, api.Named{Name: name})
		updated, failed = append(updated, one.Marketplaces...), errors.Join(failed, err)
	}
	if len(updated) == 0 && failed != nil {
		return failed
	}
	return errors.Join(failed, printMarketplaces(updated, func(m api.Marketplace) string { return "updated " + m.Name }, asJSON, nil))
}

func printMarketplaces(all []api.Marketplace, describe func(api.Marketplace) string, asJSON bool, err error) error {
	if len(all) == 0 {
		return printRows(all, asJSON, err, "", nil)
	}
	texts := make([]string, len(all))
	for i, m := range all {
		texts[i] = describe(m)
	}
	return printResult(all, strings.Join(texts, "\n"), asJSON, err)
}

func describeMarketplace(m api.Marketplace) string {
	text := m.Name + " (" + render.Line(m.Source, 400) + ")"
	for _, p := range m.Plugins {
		text += "\n  " + strings.TrimSuffix(packageTitle(p)+": "+render.Line(p.Description, 200), ": ")
	}
	if len(m.Plugins) == 0 {
		text += retarget("\n  no plugins; `luc plugin marketplace update " + m.Name + "` reads it again")
	}
	return text
}
