package bridge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/sdk/tunnel"
	"github.com/luc-harness/luc/rpc/wire"
)

// Relay is the far end of a tunnel, and takes over the process. Unlike Run it
// ends with its one connection, so that the client meets a restart of the daemon
// just as a local one would. When the link drops, it keeps that connection until
// the client's lease has run out.
func Relay(ctx context.Context, o sdk.Options, in io.Reader, out io.Writer) error {
	hello, err := tunnel.ReadHello(in)
	if err != nil {
		return fmt.Errorf("--relay is for `luc --remote`, which did not greet it: %w", err)
	}
	if err := enter(hello.Dir); err != nil {
		return failure(err).Write(out)
	}
	if len(hello.Args) > 0 {
		if err := (tunnel.Reply{Ready: true}).Write(out); err != nil {
			return err
		}
		return syscall.Exec(o.Executable, append([]string{"luc"}, hello.Args...), os.Environ())
	}
	if err := (tunnel.Reply{}).Write(out); err != nil { // the login has worked
		return err
	}
	ctx, gone := context.WithCancel(ctx)
	defer gone()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a write to a dropped link only fails
	lease := newLease(time.Duration(hello.LeaseMS)*time.Millisecond, gone)
	messages := make(chan []byte)
	go func() {
		left := readMessages(in, messages, lease)
		if left || !lease.held.Load() {
			gone()
		}
	}()
	socket, err := connectFor(ctx, o, hello, out)
	if err != nil {
		return failure(err).Write(out)
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	go sendAll(socket, messages)
	err = tunnel.Reply{Ready: true, Daemon: socket.Daemon}.Write(out)
	for err == nil || lease.held.Load() {
		message, lost := socket.Receive()
		if lost != nil {
			return nil //nolint:nilerr // the near end decides what that means
		}
		if err == nil {
			_, err = out.Write(wire.Lines.Frame(message))
		}
	}
	return err
}

func enter(dir string) (err error) {
	if dir == "" {
		return nil
	}
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		dir = os.Getenv("HOME") + dir[1:]
	}
	if dir, err = filepath.Abs(dir); err == nil {
		err = os.Chdir(dir)
	}
	if err != nil {
		return api.Errorf(api.CodeInvalidParams, "cannot work in %s: %v; what follows the colon in HOST:DIR is a directory there", dir, errors.Unwrap(err))
	}
	return os.Setenv("PWD", dir)
}

func connectFor(ctx context.Context, o sdk.Options, hello tunnel.Hello, out io.Writer) (*sdk.Socket, error) {
	o.Client, o.Capabilities, o.NoStart, o.ShareEnviron = hello.Client, hello.Capabilities, hello.NoStart, hello.ShareEnviron
	o.Notice = func(text string) { _ = tunnel.Reply{Notice: text}.Write(out) } // the last reply meets the error too
	if !hello.Replace {
		o.Build = api.Build{}
	}
	return sdk.Reconnect(ctx, o, hello.Stopped)
}

func failure(err error) tunnel.Reply {
	if errors.Is(err, sdk.ErrNotRunning) {
		return tunnel.Reply{NotRunning: true}
	}
	return tunnel.Reply{Error: &api.Error{Code: api.CodeOf(err), Message: err.Error()}}
}

// readMessages reports whether the input has ended with Gone.
func readMessages(in io.Reader, messages chan<- []byte, lease *lease) (left bool) {
	defer close(messages)
	reader := wire.NewReader(tunnel.WholeLines(in), wire.Lines, math.MaxInt32)
	for message, err := reader.Next(); err == nil; message, err = reader.Next() {
		if string(message) == tunnel.Gone {
			return true
		}
		lease.heard(message)
		messages <- message
	}
	return false
}

// sendAll ignores errors: receiving notices the loss.
func sendAll(socket *sdk.Socket, messages <-chan []byte) {
	for message := range messages {
		if string(message) == tunnel.End {
			_ = socket.CloseWrite()
		} else {
			_ = socket.Send(message)
		}
	}
}
