package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/daemon"
)

func daemonCommand() *cobra.Command {
	return group("daemon", "Run, start, stop or inspect the daemon",
		onlyLocal(daemonRunCommand()), daemonStartCommand(), daemonStopCommand(), daemonStatusCommand(), onDaemonMachine(daemonLogsCommand()))
}

func daemonOptions() daemon.Options {
	_, build := thisBinary()
	return daemon.Options{Build: build, Environ: os.Environ()}
}

func daemonRunCommand() *cobra.Command {
	var debug, detached bool
	cmd := &cobra.Command{
		Use: "run", Short: "Run the daemon in the foreground", Args: argsBetween(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			o := daemonOptions()
			o.Debug = debug
			if detached {
				return daemon.RunDetached(cmd.Context(), o)
			}
			o.Console = os.Stderr
			if signal.Ignored(syscall.SIGHUP) { // It runs under nohup.
				return daemon.Run(cmd.Context(), o)
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
			defer stop()
			return daemon.Run(ctx, o)
		},
	}
	cmd.Flags().BoolVarP(&debug, "debug", "d", false, "log every call")
	cmd.Flags().BoolVar(&detached, "detached", false, "how a client starts the daemon")
	cmd.Flags().Lookup("detached").Hidden = true
	return cmd
}

// hostsDaemon reports whether the daemon will run in this very process.
func hostsDaemon(cmd *cobra.Command) bool {
	return cmd.CommandPath() == "luc daemon run" || cmd.Flags().Changed("no-daemon")
}

// embedDaemon runs the daemon in this process until stop is called.
func embedDaemon() (stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	ready := make(chan struct{})
	ended := make(chan error, 1)
	o := daemonOptions()
	o.Ready = func() { close(ready) }
	o.Embedded = true
	go func() { ended <- daemon.Run(ctx, o) }()
	select {
	case err := <-ended:
		cancel()
		if api.CodeOf(err) == api.CodeBusy {
			err = api.Errorf(api.CodeInvalidParams, "--no-daemon: %v", err)
		}
		return nil, err
	case <-ready:
	}
	return func() {
		cancel()
		if err := <-ended; err != nil {
			warn(err.Error())
		}
	}, nil
}

func daemonStartCommand() *cobra.Command {
	return &cobra.Command{
		Use: "start", Short: "Start the daemon in the background", Args: argsBetween(0, 0),
		Long: "Start the daemon in the background. A client that sends no environment gets the environment of this command.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			o := clientOptions(cmd.CommandPath())
			o.ShareEnviron = true
			socket, err := sdk.Connect(cmd.Context(), o)
			if err != nil {
				return err
			}
			defer socket.Close()
			if err := socket.AwaitRecovery(cmd.Context()); err != nil {
				return err
			}
			fmt.Fprintf(stdout, "running as pid %d\n", socket.Daemon.PID)
			return nil
		},
	}
}

func daemonStopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop", Short: "Stop the daemon; running turns can be resumed later", Args: argsBetween(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := sdk.Stop(cmd.Context(), withRemote(sdk.Options{Notice: warn}))
			switch {
			case errors.Is(err, sdk.ErrNotRunning):
				fmt.Fprintln(stdout, "not running")
			case err != nil:
				return err
			default:
				fmt.Fprintln(stdout, "stopped")
			}
			return nil
		},
	}
}

func daemonStatusCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(&cobra.Command{
		Use: "status", Short: "Say whether the daemon runs, without starting it", Args: argsBetween(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			state, err := sdk.Status(cmd.Context(), withRemote(sdk.Options{Notice: warn}))
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(state)
			case !state.Running:
				fmt.Fprintln(stdout, "not running")
				return nil
			}
			fmt.Fprintf(stdout, "running as pid %d (luc %s) for %s\n", state.PID, state.Version, time.Since(state.StartedAt).Round(time.Second))
			fmt.Fprintf(stdout, "socket: %s\n", state.Socket)
			fmt.Fprintf(stdout, "other connections: %d\n", state.Clients-1)
			fmt.Fprintf(stdout, "sessions: %d active, %d in memory\n", state.ActiveSessions, state.LoadedSessions)
			for _, notice := range state.Notices {
				fmt.Fprintln(stdout, notice)
			}
			return nil
		},
	}, &asJSON)
}

func daemonLogsCommand() *cobra.Command {
	var lines int
	var follow bool
	cmd := &cobra.Command{
		Use: "logs", Short: "Print the end of the daemon's log, one JSON object a line", Args: argsBetween(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runWhileStdoutIsRead(cmd.Context(), func() error {
				return daemon.PrintLog(cmd.Context(), stdout, os.Environ(), lines, follow)
			})
		},
	}
	cmd.Flags().IntVarP(&lines, "lines", "n", 100, "print this `number` of lines, or 0 for all")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new lines")
	return cmd
}
