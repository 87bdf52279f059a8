// Command luc is a coding agent that runs as a daemon, and its command-line clients.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
)

func main() {
	proc.Supervise()
	ctx, cancel := context.WithCancel(stdout.broken)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		signal.Stop(signals) // a second one ends the process at once
		cancel()
	}()
	err := newRoot().ExecuteContext(ctx)
	os.Exit(report(cmp.Or(stdout.err(), err)))
}

func newRoot() *cobra.Command {
	root := printCommand()
	root.Version, root.SilenceUsage, root.SilenceErrors = version(), true, true
	root.SetOut(stdout)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, "%v", err) })
	remoteFlags()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkRemote(cmd); err != nil {
			return err
		}
		if !hostsDaemon(cmd) {
			proc.RestoreFileLimit()
		}
		return takePaths(cmd)
	}
	// With -p, a word such as "cancel" is the prompt, not a command.
	if args := afterRemoteFlags(os.Args[1:]); len(args) == 0 || !strings.HasPrefix(args[0], "-") || !slices.Contains(args, "-p") && !slices.Contains(args, "--print") {
		root.AddCommand(subcommands()...)
	}
	if completing() {
		addCompletions(root)
	}
	root.SetArgs(repeatRuleFlags(os.Args[1:]))
	return root
}

func subcommands() []*cobra.Command {
	return []*cobra.Command{
		openCommand(), resumeCommand(), sendCommand(), tailCommand(), waitCommand(), cancelCommand(),
		approvalsCommand(), decideCommand("approve", api.Allow), decideCommand("deny", api.Deny), answerCommand(),
		tasksCommand(), cronCommand(), modelsCommand(), authCommand(), contextCommand(), memoryCommand(),
		inspectCommand(), reloadCommand(), viewCommand(), chooseCommand(), pkgCommand(), pluginCommand(), mcpCommand(), claudeImportCommand(),
		configCommand(), trustCommand(), doctorCommand(), traceCommand(), sessionsCommand(), daemonCommand(), rpcCommand(), acpCommand(), demoCommand(),
	}
}

// exitCode is an error that has been explained already.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprint("exit code ", int(e)) }

func report(err error) int {
	if code, explained := errors.AsType[exitCode](err); explained {
		return int(code)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		warn(err.Error())
	}
	return run.ExitCodeOf(err)
}

// forEach goes on after an argument that fails. It reports each failure, and
// returns the exit code of the first.
func forEach(ctx context.Context, args []string, do func(arg string) error) error {
	code := run.ExitCompleted
	for _, arg := range args {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		code = cmp.Or(code, report(do(arg)))
	}
	return exitCode(code)
}

func usageError(cmd *cobra.Command, format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, "%s; see `%s --help`", fmt.Sprintf(format, args...), cmd.CommandPath())
}

// argsBetween is cobra.RangeArgs with luc's exit code; a negative most is no limit.
func argsBetween(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return usageError(cmd, "usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ArbitraryArgs, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			_ = cmd.Help()
			return exitCode(run.ExitUsage)
		}
		return usageError(cmd, "there is no command %q", args[0])
	}}
	cmd.AddCommand(commands...)
	return cmd
}
