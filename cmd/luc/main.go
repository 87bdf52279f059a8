// Command luc is a coding agent that runs as a daemon, and its command-line clients.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/cmd/internal/cli"
	"github.com/luc-harness/luc/daemon"
)

func main() {
	proc.Supervise()
	daemon.RunHelper()
	ctx, cancel := context.WithCancel(stdout.broken)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		signal.Stop(signals) // A second signal ends the process at once.
		cancel()
	}()
	err := newRoot().ExecuteContext(ctx)
	if writeErr := stdout.err(); writeErr != nil {
		err = writeErr // The failed write is what ended the command.
	}
	os.Exit(report(err))
}

func newRoot() *cobra.Command {
	root := promptCommand()
	root.Version = version()
	root.SilenceUsage = true
	root.SilenceErrors = true
	root.SetOut(stdout)
	root.SetUsageFunc(printHelp)
	cobra.EnableCommandSorting = false
	root.SetFlagErrorFunc(cli.FlagError)
	addRemoteFlags()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkRemote(cmd); err != nil {
			return err
		}
		if !hostsDaemon(cmd) {
			proc.RestoreFileLimit()
		}
		return cli.ResolvePathFlags(cmd, daemonPath)
	}
	if !isPrintRun(os.Args[1:]) {
		addCommands(root)
	}
	if cli.Completing() {
		addCompletions(root)
	}
	root.SetArgs(repeatRuleFlags(os.Args[1:]))
	return root
}

// isPrintRun reports whether the arguments start with a flag and include -p or --input-format.
// A word such as "cancel" is then the prompt, and not a command.
func isPrintRun(args []string) bool {
	args = afterRemoteFlags(args)
	startsWithFlag := len(args) > 0 && strings.HasPrefix(args[0], "-")
	return startsWithFlag && slices.ContainsFunc(args, func(arg string) bool {
		return arg == "-p" || arg == "--print" || arg == "--input-format" || arg == "--input-format=stream-json"
	})
}

// addCommands adds every command, in the order and the groups of the help.
func addCommands(root *cobra.Command) {
	const setUp = "Set luc up"
	addGroup(root, "Get started", demoCommand(), authCommand(), migrationCommand(), doctorCommand())
	addGroup(root, "Work in a session", openCommand(), sendCommand(), tailCommand(), waitCommand(), cancelCommand(), resumeCommand(),
		sessionsCommand(), tasksCommand(), viewCommand())
	addGroup(root, "Review and undo changes", diffCommand(), undoCommand(), redoCommand())
	addGroup(root, "Answer a session that waits", approvalsCommand(), approveCommand(), denyCommand(), answerCommand(), chooseCommand())
	addGroup(root, "Run many tasks", startCommand(), boardCommand(), compareCommand(), applyCommand(), discardCommand(),
		batchCommand(), cronCommand())
	addGroup(root, "See cost, time and context", usageCommand(), traceCommand(), contextCommand())
	addGroup(root, setUp, configCommand(), modelsCommand(), trustCommand(), memoryCommand(), daemonCommand())
	addGroup(root, "Extend luc", mcpCommand(), pluginCommand(), pkgCommand(), inspectCommand(), reloadCommand())
	addGroup(root, "Connect an editor or a program", acpCommand(), rpcCommand())
	root.SetCompletionCommandGroupID(setUp)
}

// exitCode is an error that has been explained already.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprint("exit code ", int(e)) }

// report prints an error, unless it needs no words, and returns its exit code.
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
	return cli.UsageError(cmd, format, args...)
}

// unlimited is for argsBetween, when any number of arguments may follow.
const unlimited = math.MaxInt

// argsBetween is cobra.RangeArgs with luc's exit code.
func argsBetween(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least {
			return usageError(cmd, "an argument is missing; usage: %s", cmd.UseLine())
		}
		if len(args) > most {
			return usageError(cmd, "there are too many arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// optionalArg returns the argument at an index, or "" if it was left out.
func optionalArg(args []string, index int) string {
	if index >= len(args) {
		return ""
	}
	return args[index]
}

// similarCommand returns the name of the subcommand that a word is close to, or "".
func similarCommand(parent *cobra.Command, word string) string {
	parent.SuggestionsMinimumDistance = 2
	return optionalArg(parent.SuggestionsFor(word), 0)
}

// group returns a command that only holds other commands.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				_ = cmd.Help()
				return exitCode(run.ExitUsage)
			}
			if similar := similarCommand(cmd, args[0]); similar != "" {
				return usageError(cmd, "there is no command %q (did you mean %q?)", args[0], similar)
			}
			return usageError(cmd, "there is no command %q", args[0])
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}
