package main

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

// thisBinary returns the path and the build of the running program.
func thisBinary() (path string, build api.Build) {
	path, _ = os.Executable() // Without a path, the sdk looks on PATH.
	build.Version = version()
	if info, err := os.Stat(path); err == nil {
		build.BuiltAt = info.ModTime().UTC()
	}
	return path, build
}

// clientOptions says how to reach the daemon, under the name that other clients see.
func clientOptions(name string) sdk.Options {
	path, build := thisBinary()
	return withRemote(sdk.Options{
		Client:     api.ClientInfo{Name: name, Version: build.Version},
		Executable: path,
		Build:      build,
		Notice:     warn,
	})
}

// withClient returns the RunE of a command that talks to the daemon.
func withClient(fn func(ctx context.Context, c *sdk.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := sdk.Dial(cmd.Context(), clientOptions(cmd.CommandPath()))
		if err != nil {
			return err
		}
		defer c.Close()
		return fn(cmd.Context(), c, args)
	}
}

func ref(session string) api.SessionRef { return api.SessionRef{SessionID: session} }
