package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

// addRemoteFlags adds the flags that say which machine is meant. They hold for the
// whole process, so they are in the global flag set, which cobra gives to every command.
func addRemoteFlags() {
	pflag.String("remote", "", "work on the machine `HOST[:DIR]`, through ssh")
	pflag.String("remote-luc", "", "the `path` of luc on that machine, if it is not on the PATH there")
}

// withRemote points options at the machine that the flags name.
func withRemote(options sdk.Options) sdk.Options {
	remote := pflag.Lookup("remote")
	if remote == nil || !remote.Changed {
		return options
	}
	host, dir, err := sdk.ParseRemote(remote.Value.String())
	if err != nil {
		host = cmp.Or(remote.Value.String(), " ") // A bad value must not be taken for this machine.
	}
	options.Remote = host
	options.Dir = dir
	options.RemoteExecutable = pflag.Lookup("remote-luc").Value.String()
	return options
}

// remoteHost returns the machine that --remote names, or "" without that flag.
func remoteHost() string { return withRemote(sdk.Options{}).Remote }

// lucCommand returns how a command that reaches the same daemon begins.
func lucCommand() string { return withRemote(sdk.Options{}).Command() }

// retarget adds --remote, if it was given, to the commands that a message suggests.
func retarget(message string) string { return run.RetargetAdvice(message, lucCommand()) }

func checkRemote(cmd *cobra.Command) error {
	flags := cmd.Flags()
	if !flags.Changed("remote") {
		if flags.Changed("remote-luc") {
			return usageError(cmd, "--remote-luc needs --remote")
		}
		return nil
	}
	if _, _, err := sdk.ParseRemote(flags.Lookup("remote").Value.String()); err != nil {
		return usageError(cmd, "--remote: %v", err)
	}
	if embedded, _ := flags.GetBool("no-daemon"); embedded { // Most commands have no such flag.
		return usageError(cmd, "--no-daemon runs the turn on this machine, and --remote on another; give one")
	}
	return nil
}

// afterRemoteFlags returns the arguments from the first that is not about the machine.
func afterRemoteFlags(args []string) []string {
	for len(args) > 0 {
		name, _, attached := strings.Cut(args[0], "=")
		if name != "--remote" && name != "--remote-luc" {
			break
		}
		args = args[1:]
		if !attached && len(args) > 0 {
			args = args[1:]
		}
	}
	return args
}

// onlyLocal makes a command refuse --remote.
func onlyLocal(cmd *cobra.Command) *cobra.Command {
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if host := remoteHost(); host != "" {
			return api.Errorf(api.CodeInvalidParams,
				"`%s` works only on the machine where it is typed; leave out --remote, or run it in `ssh %s`", cmd.CommandPath(), host)
		}
		return nil
	}
	return cmd
}

// onDaemonMachine is for a command that reads the files of the daemon's machine. With
// --remote, the luc on that machine runs it.
func onDaemonMachine(cmd *cobra.Command) *cobra.Command {
	runLocally := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if remoteHost() == "" {
			return runLocally(cmd, args)
		}
		return runRemotely(cmd, args, strings.NewReader(""))
	}
	return cmd
}

// runRemotely has the luc on the remote machine run a command. It passes the command's own
// flags on, so their values must print as they were given.
func runRemotely(cmd *cobra.Command, args []string, stdin io.Reader) error {
	words := strings.Fields(cmd.CommandPath())[1:]
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if pflag.Lookup(flag.Name) == nil {
			words = append(words, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	words = slices.Concat(words, []string{"--"}, args)
	code, stderr, err := sdk.RunRemote(cmd.Context(), clientOptions(cmd.CommandPath()), words, stdin, stdout)
	fmt.Fprint(os.Stderr, render.Safe(retarget(stderr)))
	if err == nil && code != 0 {
		return exitCode(code)
	}
	return err
}
