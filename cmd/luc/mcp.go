package main

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/cli"
)

func mcpCommand() *cobra.Command {
	return group("mcp", "Manage MCP servers",
		mcpAddCommand(), mcpRemoveCommand(), mcpLoginCommand(),
		mcpListCommand("list [NAME]", "List the servers, without starting them", false),
		mcpListCommand("status [NAME]", "Connect to the servers, and exit 1 if any of them fails", true))
}

func serverScopeFlag(cmd *cobra.Command, where *api.Where) *cobra.Command {
	return scopeFlag(cmd, &where.Scope, "the `scope`: user (the default), or project to use the project's .mcp.json", "")
}

func mcpAddCommand() *cobra.Command {
	var params api.AddServerParams
	var transport string
	var env, headers []string
	cmd := &cobra.Command{
		Use: "add NAME (URL | -- COMMAND [ARG...])", Short: "Add a server", DisableFlagsInUseLine: true,
		Example: "  luc mcp add files -- npx -y @modelcontextprotocol/server-filesystem .\n" +
			"  luc mcp add wiki https://wiki.example/mcp --header 'Authorization: Bearer ${WIKI_TOKEN}'",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || cmd.ArgsLenAtDash() == 0 {
				return usageError(cmd, "usage: %s", cmd.UseLine())
			}
			server, err := serverFromArgs(transport, args[1:], env, headers)
			if err != nil {
				return usageError(cmd, "%v", err)
			}
			params.Server = server
			return nil
		},
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			params.Name = args[0]
			file, err := sdk.Call(ctx, c, api.MCPAdd, params)
			if err != nil {
				return err
			}
			return printLine("added " + args[0] + " to " + file.Path)
		}),
	}
	cmd.Flags().StringArrayVarP(&env, "env", "e", nil, "set the variable `KEY=VALUE` for the command; may be repeated")
	cmd.Flags().StringArrayVarP(&headers, "header", "H", nil, "send the header `'NAME: VALUE'` to the URL; may be repeated")
	cmd.Flags().StringVarP(&transport, "transport", "t", "",
		"stdio, http or sse (default: stdio for a command, sse for a URL that ends in /sse, else http)")
	cli.CompleteValues(cmd, "transport", "stdio", "http", "sse")
	return serverScopeFlag(cmd, &params.Where)
}

// serverFromArgs makes a server of a URL, or of a command and its arguments. Its errors
// repeat no value, since a value may be a key.
func serverFromArgs(transport string, words, env, headers []string) (api.Server, error) {
	if transport == "" {
		transport = guessTransport(words[0])
	}
	if strings.EqualFold(transport, "stdio") {
		if len(headers) > 0 {
			return api.Server{}, errors.New("--header is for a URL; a command takes --env")
		}
		variables, err := splitPairs(env, "=", "--env takes KEY=VALUE")
		return api.Server{Type: "stdio", Command: words[0], Args: words[1:], Env: variables}, err
	}
	if len(env) > 0 || len(words) > 1 {
		return api.Server{}, errors.New("a URL takes --header, but neither --env nor arguments")
	}
	values, err := splitPairs(headers, ":", "--header takes 'NAME: VALUE'")
	for name, value := range values {
		values[name] = strings.TrimSpace(value)
	}
	return api.Server{Type: transport, URL: words[0], Headers: values}, err
}

func guessTransport(target string) string {
	withoutQuery, _, _ := strings.Cut(target, "?")
	switch {
	case !strings.Contains(target, "://"):
		return "stdio"
	case strings.HasSuffix(strings.TrimRight(withoutQuery, "/"), "/sse"):
		return "sse"
	}
	return "http"
}

func splitPairs(entries []string, separator, usage string) (map[string]string, error) {
	pairs := map[string]string{}
	for _, entry := range entries {
		key, value, found := strings.Cut(entry, separator)
		key = strings.TrimSpace(key)
		if !found || key == "" {
			return nil, errors.New(usage)
		}
		pairs[key] = value
	}
	return pairs, nil
}

func mcpRemoveCommand() *cobra.Command {
	var where api.Where
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "Remove a server", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			file, err := sdk.Call(ctx, c, api.MCPRemove, api.Named{Where: where, Name: args[0]})
			if err != nil {
				return err
			}
			return printLine("removed " + args[0] + " from " + file.Path)
		}),
	}
	return serverScopeFlag(cmd, &where)
}

// serverSourceFlags adds the flags that bring in more servers.
func serverSourceFlags(cmd *cobra.Command, params *api.RuntimeParams) *cobra.Command {
	cli.ExtrasFlags(cmd, &params.Extras)
	cmd.Flags().BoolVar(&params.Trust, "trust", false, "trust the workspace for this run")
	return cmd
}

func mcpListCommand(use, short string, connect bool) *cobra.Command {
	params := api.ServerParams{Connect: connect}
	var asJSON bool
	cmd := &cobra.Command{
		Use: use, Short: short, Args: argsBetween(0, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			params.Name = optionalArg(args, 0)
			list, err := sdk.Call(ctx, c, api.MCPList, params)
			if err != nil {
				return err
			}
			if err := printServers(list.Servers, asJSON); err != nil {
				return err
			}
			someUnread, err := warnOfUnreadServers(ctx, c, params.RuntimeParams)
			if err != nil {
				return err
			}
			someDown := slices.ContainsFunc(list.Servers, func(server api.ServerState) bool { return server.Status != "connected" })
			failed := someDown || someUnread && params.Name == ""
			if connect && failed {
				return exitCode(run.ExitFailed)
			}
			return nil
		}),
	}
	return jsonFlag(serverSourceFlags(cmd, &params.RuntimeParams), &asJSON)
}

func printServers(servers []api.ServerState, asJSON bool) error {
	err := printList(servers, asJSON, "NAME\tSTATUS\tTOOLS\tTARGET\tSOURCE", func(server api.ServerState) []string {
		tools := "-"
		if len(server.Tools) > 0 || server.Status == "connected" {
			tools = strconv.Itoa(len(server.Tools))
		}
		return []string{server.Name, server.Status, tools, server.Target, server.Source}
	})
	for _, server := range servers {
		if server.Error != "" && !asJSON {
			warn(server.Name + ": " + server.Error)
		}
	}
	return err
}

// warnOfUnreadServers says why a server that a file names is not listed, and reports whether there is any.
func warnOfUnreadServers(ctx context.Context, c *sdk.Client, params api.RuntimeParams) (bool, error) {
	inspected, err := sdk.Call(ctx, c, api.RuntimeInspect, params)
	if err != nil {
		return false, err
	}
	found := false
	for _, diagnostic := range inspected.Diagnostics {
		if diagnostic.Kind == api.KindServer {
			warn(diagnostic.String())
			found = true
		}
	}
	return found, nil
}
