// Command luc-fleet runs a batch of luc's tasks on many machines, through Temporal.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/batch"
	"github.com/luc-harness/luc/clients/fleet"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/cli"
)

func main() {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		received := <-signals
		signal.Stop(signals) // A second signal ends the process at once.
		// Ctrl+C is a person's wish to stop the batch. SIGTERM only says that this process must go.
		if received == syscall.SIGTERM {
			cancel(fleet.ErrDetached)
		}
		cancel(nil)
	}()

	exitCode := run.ExitCompleted
	if err := newRoot(&exitCode).ExecuteContext(ctx); err != nil {
		if !errors.Is(err, context.Canceled) || errors.Is(err, fleet.ErrDetached) {
			fmt.Fprintln(os.Stderr, "luc-fleet:", render.Safe(err.Error()))
		}
		exitCode = run.ExitCodeOf(err)
	}
	os.Exit(exitCode)
}

// newRoot returns the command. A batch that is seen to its end sets exitCode.
func newRoot(exitCode *int) *cobra.Command {
	root := &cobra.Command{
		Use: "luc-fleet", Short: "Run a batch of tasks on many machines, through Temporal",
		Version: version(), SilenceUsage: true, SilenceErrors: true, Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return cli.UsageError(cmd, "the commands are worker and run")
		},
	}
	root.SetFlagErrorFunc(cli.FlagError)
	server := &server{}
	server.addFlags(root)
	root.AddCommand(workerCommand(server), runCommand(server, exitCode))
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

func exactArgs(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return cli.UsageError(cmd, "usage: %s", cmd.UseLine())
		}
		return nil
	}
}

func runCommand(server *server, exitCode *int) *cobra.Command {
	var flags cli.BatchFlags
	var workerTimeout time.Duration
	cmd := &cobra.Command{
		Use: "run FILE", Short: "Send the tasks in a file to the workers, and collect the results", Args: exactArgs(1),
		Long: "Send the tasks in a file to the workers, and collect the results.\n" +
			"Every worker must see the folder of --out at the same path." +
			"\nRun the same command again to follow a running batch, or to finish a stopped one.",
		Example: "  luc-fleet run tasks.jsonl --out /shared/results --address temporal:7233 --permission-mode sandboxed",
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if workerTimeout < time.Second {
			return cli.UsageError(cmd, "--worker-timeout must be 1s or more")
		}
		if err := cli.ResolvePathFlags(cmd, filepath.Abs); err != nil {
			return err
		}
		submit := func(out *batch.Folder, tasks []batch.Task, progress *batch.Progress) (batch.Report, error) {
			temporal, err := server.dial(cmd, slog.New(slog.DiscardHandler))
			if err != nil {
				return batch.Report{}, err
			}
			defer temporal.Close()
			submission := fleet.Submission{
				Temporal: temporal, Queue: server.queue, WorkerTimeout: workerTimeout,
				Folder: out, Tasks: tasks, Settings: flags.Settings, Progress: progress,
			}
			return submission.Run(cmd.Context())
		}
		*exitCode, err = flags.Run(cmd, args[0], os.Stdout, submit)
		return err
	}
	flags.Add(cmd, cli.MaxParallel)
	cmd.Flags().DurationVar(&workerTimeout, "worker-timeout", 30*time.Second, "start a task again when its worker is silent for this long")
	return cmd
}

func workerCommand(server *server) *cobra.Command {
	worker := fleet.Worker{Parallel: 4, Log: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	cmd := &cobra.Command{
		Use: "worker", Short: "Take tasks from the queue, and run them on this machine with its keys", Args: exactArgs(0),
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		onlyProblems := slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})
		worker.Temporal, err = server.dial(cmd, slog.New(onlyProblems))
		if err != nil {
			return err
		}
		defer worker.Temporal.Close()
		worker.Queue = server.queue
		worker.Daemon = sdk.Options{
			Client:     api.ClientInfo{Name: cmd.CommandPath(), Version: version()},
			Executable: findLuc(),
			// With these, a task's commands could give work to every worker.
			Environ: slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "TEMPORAL_") }),
			Notice:  func(text string) { worker.Log.Info(text) },
		}
		return worker.Run(cmd.Context())
	}
	cli.ParallelFlag(cmd, &worker.Parallel)
	return cmd
}

// findLuc returns the luc beside this program, as in a release, or else "" for the one on PATH.
func findLuc() string {
	self, err := os.Executable()
	if err != nil {
		return ""
	}
	beside := filepath.Join(filepath.Dir(self), "luc")
	if info, err := os.Stat(beside); err != nil || info.IsDir() {
		return ""
	}
	return beside
}
