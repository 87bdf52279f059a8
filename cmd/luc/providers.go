package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

func modelsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "models [PROVIDER]", Short: "List the models that you can use now; * marks the default", Args: argsBetween(0, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			list, err := sdk.Call(ctx, c, api.ModelList, api.ModelFilter{Provider: optionalArg(args, 0)})
			if err != nil {
				return err
			}
			defer warnAll(list.Problems)
			return printList(list.Models, asJSON, "MODEL\tWINDOW\t$ PER MILLION TOKENS IN / OUT", modelRow)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func modelRow(model api.Model) []string {
	name := model.ID
	if model.Default {
		name += " *"
	}
	window := "unknown"
	if model.ContextWindow > 0 {
		window = strconv.Itoa(model.ContextWindow)
	}
	price := "unknown"
	if model.Price != nil {
		price = fmt.Sprintf("%.4g / %.4g", model.Price.Input, model.Price.Output)
	}
	return []string{name, window, price}
}

func authCommand() *cobra.Command {
	return group("auth", "Save the API keys of model providers", authSetCommand(), authListCommand(), authUnsetCommand())
}

func authSetCommand() *cobra.Command {
	return &cobra.Command{
		Use: "set PROVIDER", Short: "Save a key that you type or pipe in", Args: refuseKeyArgument,
		Example: "  luc auth set anthropic\n  luc auth set openai < key.txt",
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			key, err := readSecret(ctx, "Key for "+args[0]+": ")
			if err != nil {
				return err
			}
			if strings.TrimSpace(key) == "" {
				return api.Errorf(api.CodeInvalidParams, "no key was given; type it at the prompt, or pipe it in")
			}
			stored, err := sdk.Call(ctx, c, api.AuthSet, api.KeyParams{ProviderRef: api.ProviderRef{Provider: args[0]}, Key: key})
			if err != nil {
				return err
			}
			return printLine("saved the key for " + stored.Provider + " in the " + keyLocation(stored))
		}),
	}
}

func refuseKeyArgument(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return usageError(cmd, "do not give the key as an argument, where other programs and your shell's history can see it; "+
			"type it at the prompt, or pipe it in")
	}
	return argsBetween(1, 1)(cmd, args)
}

func authListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List where each key comes from, without showing the keys", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			list, err := sdk.Call(ctx, c, api.AuthList, api.Empty{})
			if err != nil {
				return err
			}
			return printList(list.Credentials, asJSON, "PROVIDER\tKEY", func(credential api.Credential) []string {
				return []string{credential.Provider, keyLocation(credential)}
			})
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func authUnsetCommand() *cobra.Command {
	return &cobra.Command{
		Use: "unset PROVIDER", Short: "Remove a stored key", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			if _, err := sdk.Call(ctx, c, api.AuthUnset, api.ProviderRef{Provider: args[0]}); err != nil {
				return err
			}
			return printLine("removed the key for " + args[0])
		}),
	}
}

func keyLocation(c api.Credential) string {
	text := strings.TrimSpace(c.Source + " " + c.Detail)
	if c.Endpoint != "" {
		text += ", only for " + c.Endpoint
	}
	return text
}
