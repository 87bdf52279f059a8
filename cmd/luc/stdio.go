package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/clients/acp"
	"github.com/luc-harness/luc/clients/bridge"
	"github.com/luc-harness/luc/clients/run"
)

func rpcCommand() *cobra.Command {
	var relay bool
	cmd := &cobra.Command{
		Use: "rpc", Short: "Speak JSON-RPC on stdio, as lines or with Content-Length headers", Args: argsBetween(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if relay { // it may have to outlive its output
				return untilDone(cmd.Context(), nil, func() error { return bridge.Relay(cmd.Context(), clientOptions("luc rpc"), os.Stdin, os.Stdout) })
			}
			return whileRead(cmd.Context(), func() error { return bridge.Run(cmd.Context(), clientOptions("luc rpc"), os.Stdin, stdout) })
		},
	}
	cmd.Flags().BoolVar(&relay, "relay", false, "what --remote runs at the far end")
	cmd.Flags().Lookup("relay").Hidden = true
	return cmd
}

func acpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "acp", Short: "Speak the Agent Client Protocol on stdio, for Zed, JetBrains IDEs and others", Args: argsBetween(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // to tidy up after an editor that has died
			return acp.Run(cmd.Context(), clientOptions("luc acp"), os.Stdin, stdout)
		},
	}
}

// whileRead waits for work that writes to stdout, as long as someone reads that.
func whileRead(ctx context.Context, work func() error) error {
	return untilDone(ctx, abandoned(os.Stdout), work)
}

// untilDone waits for work that may be stuck in a read, until ctx is done or
// unwanted is closed.
func untilDone(ctx context.Context, unwanted <-chan struct{}, work func() error) error {
	ended := make(chan error, 1)
	go func() { ended <- work() }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-unwanted:
		return exitCode(run.ExitFailed) // as quietly as after SIGPIPE
	}
}

// abandoned is closed when nobody is left to read f. An editor that has died
// must not keep its connection through this process.
func abandoned(f *os.File) <-chan struct{} {
	gone := make(chan struct{})
	go func() {
		watched := []unix.PollFd{{Fd: int32(f.Fd()), Events: unix.POLLHUP}}
		for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
			_, err = unix.Poll(watched, -1)
		}
		if watched[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			close(gone)
		}
	}()
	return gone
}
