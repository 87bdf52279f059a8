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
	return group("marketplace", "Manage the marketplaces that plugins are installed from",
		marketplaceAddCommand(), marketplaceListCommand(), marketplaceUpdateCommand(), marketplaceRemoveCommand())
}

func marketplaceAddCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "add SOURCE", Short: "Add a marketplace from a folder, owner/repo or a git URL", Args: checkedArg(0, checkRemoteSource),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			added, err := sdk.Call(ctx, c, api.MarketplaceAdd, api.SourceParams{Source: args[0]})
			if err != nil {
				return err
			}
			return printResult(added, "added "+describeMarketplace(added), asJSON)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func marketplaceListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the marketplaces and their plugins", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			list, err := sdk.Call(ctx, c, api.MarketplaceList, api.Where{})
			if err != nil {
				return err
			}
			return printMarketplaces(list.Marketplaces, describeMarketplace, asJSON)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func marketplaceUpdateCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "update [NAME]", Short: "Refresh marketplaces; `luc plugin install` then updates a plugin", Args: argsBetween(0, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			updated, err := updateMarketplaces(ctx, c, args)
			if err != nil && len(updated) == 0 {
				return err
			}
			describe := func(marketplace api.Marketplace) string { return "updated " + marketplace.Name }
			return errors.Join(err, printMarketplaces(updated, describe, asJSON))
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func marketplaceRemoveCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "Remove a marketplace; its plugins stay installed", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			removed, err := sdk.Call(ctx, c, api.MarketplaceRemove, api.Named{Name: args[0]})
			if err != nil {
				return err
			}
			return printResult(removed, "removed "+removed.Name, asJSON)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

// updateMarketplaces updates the named marketplaces, or all if there are no names. It goes
// on after a failure, so it may return both results and an error.
func updateMarketplaces(ctx context.Context, c *sdk.Client, names []string) ([]api.Marketplace, error) {
	if len(names) == 0 {
		list, err := sdk.Call(ctx, c, api.MarketplaceList, api.Where{})
		if err != nil {
			return nil, err
		}
		for _, marketplace := range list.Marketplaces {
			names = append(names, marketplace.Name)
		}
	}
	updated := []api.Marketplace{}
	var failures []error
	for _, name := range names {
		result, err := sdk.Call(ctx, c, api.MarketplaceUpdate, api.Named{Name: name})
		updated = append(updated, result.Marketplaces...)
		failures = append(failures, err)
	}
	return updated, errors.Join(failures...)
}

func printMarketplaces(all []api.Marketplace, describe func(api.Marketplace) string, asJSON bool) error {
	if len(all) == 0 && !asJSON {
		warnNone()
		return nil
	}
	var texts []string
	for _, marketplace := range all {
		texts = append(texts, describe(marketplace))
	}
	return printResult(all, strings.Join(texts, "\n"), asJSON)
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
