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
		Use: "rpc", Short: "Serve luc's JSON-RPC protocol on stdin and stdout", Args: argsBetween(0, 0),
		Long: "Serve luc's JSON-RPC protocol on stdin and stdout. Send one message a line, or use Content-Length headers.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			options := clientOptions("luc rpc")
			if relay { // A relay may have to outlive its output, so it goes on when nobody reads.
				return runUntil(ctx, nil, func() error { return bridge.Relay(ctx, options, os.Stdin, os.Stdout) })
			}
			return runWhileStdoutIsRead(ctx, func() error { return bridge.Run(ctx, options, os.Stdin, stdout) })
		},
	}
	cmd.Flags().BoolVar(&relay, "relay", false, "what --remote runs at the far end")
	cmd.Flags().Lookup("relay").Hidden = true
	return cmd
}

func acpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "acp", Short: "Serve the Agent Client Protocol, for Zed, JetBrains IDEs and others", Args: argsBetween(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // This lets luc tidy up after an editor that has died.
			return acp.Run(cmd.Context(), clientOptions("luc acp"), os.Stdin, stdout)
		},
	}
}

// runWhileStdoutIsRead waits for work that writes to stdout, but only as long as stdout has a reader.
func runWhileStdoutIsRead(ctx context.Context, work func() error) error {
	return runUntil(ctx, readerGone(os.Stdout), work)
}

// runUntil waits for work that may be stuck in a read, until ctx is done or
// stop is closed.
func runUntil(ctx context.Context, stop <-chan struct{}, work func() error) error {
	ended := make(chan error, 1)
	go func() { ended <- work() }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-stop:
		return exitCode(run.ExitFailed) // The command ends as quietly as after SIGPIPE.
	}
}

// readerGone returns a channel that is closed when nobody is left to read f. An editor
// that has died must not keep its connection through this process.
func readerGone(f *os.File) <-chan struct{} {
	gone := make(chan struct{})
	go func() {
		watched := []unix.PollFd{{Fd: int32(f.Fd()), Events: unix.POLLHUP}}
		for {
			_, err := unix.Poll(watched, -1)
			if !errors.Is(err, unix.EINTR) {
				break
			}
		}
		if watched[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			close(gone)
		}
	}()
	return gone
}
