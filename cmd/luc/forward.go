package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

func sessionsForwardCommand() *cobra.Command {
	var stop, asJSON bool
	cmd := &cobra.Command{
		Use:   "forward ID [PORT [LOCAL_PORT]]",
		Short: "Let your browser reach a server in a session's sandbox",
		Long:  "Let your browser reach a server in a session's sandbox. Without PORT, list the session's forwards.",
		Args:  argsBetween(1, 3),
	}
	cmd.RunE = withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
		var ports [2]int
		for i, text := range args[1:] {
			port, err := strconv.ParseUint(text, 10, 16)
			if err != nil || port == 0 {
				return usageError(cmd, "the port %q is not a number from 1 to 65535", text)
			}
			ports[i] = int(port)
		}
		session := ref(args[0])
		var found api.Forwards
		var err error
		switch {
		case stop && len(args) == 3:
			return usageError(cmd, "--stop takes only the port in the sandbox")
		case stop:
			found, err = sdk.Call(ctx, c, api.SessionUnforward, api.UnforwardParams{SessionRef: session, Port: ports[0]})
		case len(args) == 1:
			found, err = sdk.Call(ctx, c, api.SessionForwards, session)
		default:
			return startForward(ctx, c, api.ForwardParams{SessionRef: session, Port: ports[0], LocalPort: ports[1]}, asJSON)
		}
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(found.Forwards)
		}
		return printForwards(found.Forwards, stop)
	})
	cmd.Flags().BoolVar(&stop, "stop", false, "stop forwarding PORT, or every port if you give none")
	return jsonFlag(cmd, &asJSON)
}

func startForward(ctx context.Context, c *sdk.Client, params api.ForwardParams, asJSON bool) error {
	forward, err := sdk.Call(ctx, c, api.SessionForward, params)
	if err != nil {
		return err
	}
	if host := remoteHost(); host != "" {
		const hint = "that address is on %[1]s; bring it here with: ssh -N -L %[2]d:127.0.0.1:%[2]d %[1]s"
		defer warn(fmt.Sprintf(hint, host, forward.LocalPort))
	}
	if asJSON {
		return printJSON(forward)
	}
	return printLine(forward.URL)
}

func printForwards(forwards []api.Forward, stopped bool) error {
	if len(forwards) == 0 {
		warn("the session has no forwards")
		return nil
	}
	table := newTable()
	heading := "PORT\tURL"
	if stopped {
		heading = "STOPPED\tURL"
	}
	fmt.Fprintln(table, heading)
	for _, f := range forwards {
		fmt.Fprintf(table, "%d\t%s\n", f.Port, f.URL)
	}
	return table.Flush()
}
