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

// remoteFlags adds the flags that say which machine is meant. They hold for the
// whole process, so they are in its own flag set, which cobra gives to every command.
func remoteFlags() {
	pflag.String("remote", "", "use the daemon of another machine, through ssh: `HOST[:DIR]`")
	pflag.String("remote-luc", "", "the `path` of luc on that machine, if it is not on the PATH there")
}

// withRemote points options at the machine that the flags name.
func withRemote(o sdk.Options) sdk.Options {
	if remote := pflag.Lookup("remote"); remote != nil && remote.Changed {
		var err error
		if o.Remote, o.Dir, err = sdk.ParseRemote(remote.Value.String()); err != nil {
			o.Remote = cmp.Or(remote.Value.String(), " ") // never this machine in its place
		}
		o.RemoteExecutable = pflag.Lookup("remote-luc").Value.String()
	}
	return o
}

// remoteHost is empty without --remote.
func remoteHost() string { return withRemote(sdk.Options{}).Remote }

// lucCommand is how a command that reaches the same daemon begins.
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
	if embedded, _ := flags.GetBool("no-daemon"); embedded { // most commands have no such flag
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
		if args = args[1:]; !attached && len(args) > 0 {
			args = args[1:]
		}
	}
	return args
}

// onlyLocal makes a command refuse --remote.
func onlyLocal(cmd *cobra.Command) *cobra.Command {
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if host := remoteHost(); host != "" {
			return api.Errorf(api.CodeInvalidParams, "`%s` works only on the machine where it is typed; leave out --remote, or run it in `ssh %s`", cmd.CommandPath(), host)
		}
		return nil
	}
	return cmd
}

// orThere is for a command that reads the files of the daemon's machine: with
// --remote, the luc there runs it.
func orThere(cmd *cobra.Command) *cobra.Command {
	here := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if remoteHost() == "" {
			return here(cmd, args)
		}
		return runThere(cmd, args, strings.NewReader(""))
	}
	return cmd
}

// runThere passes on flags whose values print as they were given.
func runThere(cmd *cobra.Command, args []string, stdin io.Reader) error {
	words := strings.Fields(cmd.CommandPath())[1:]
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if pflag.Lookup(flag.Name) == nil {
			words = append(words, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	code, stderr, err := sdk.RunRemote(cmd.Context(), clientOptions(cmd.CommandPath()), slices.Concat(words, []string{"--"}, args), stdin, stdout)
	fmt.Fprint(os.Stderr, render.Safe(retarget(stderr)))
	if err == nil && code != 0 {
		return exitCode(code)
	}
	return err
}
