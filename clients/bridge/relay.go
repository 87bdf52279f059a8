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
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/sdk/tunnel"
	"github.com/luc-harness/luc/rpc/wire"
)

// Relay is the remote end of a tunnel, and takes over the process. Unlike Run it
// ends with its one connection, so that the client meets a restart of the daemon
// just as a local client would. When the link drops, it keeps that connection until
// the client's lease has run out.
func Relay(ctx context.Context, o sdk.Options, in io.Reader, out io.Writer) error {
	hello, err := tunnel.ReadHello(in)
	if err != nil {
		return fmt.Errorf("--relay is for `luc --remote`, which did not greet it: %w", err)
	}
	if err := changeDir(hello.Dir); err != nil {
		return failureReply(err).Write(out)
	}
	if len(hello.Args) > 0 {
		if err := (tunnel.Reply{Ready: true}).Write(out); err != nil {
			return err
		}
		return syscall.Exec(o.Executable, append([]string{"luc"}, hello.Args...), os.Environ())
	}
	// An empty reply tells the client that the login has worked.
	if err := (tunnel.Reply{}).Write(out); err != nil {
		return err
	}
	return relayConnection(ctx, o, hello, in, out)
}

// relayConnection connects to the daemon, and passes on messages until either side has gone.
func relayConnection(ctx context.Context, o sdk.Options, hello tunnel.Hello, in io.Reader, out io.Writer) error {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	// A write to a dropped link must fail, and not end this process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	lease := newLease(time.Duration(hello.LeaseMS)*time.Millisecond, disconnect)
	messages := make(chan []byte)
	go func() {
		gone := readMessages(in, messages, lease)
		if gone || !lease.held.Load() {
			disconnect()
		}
	}()
	socket, err := connectFor(ctx, o, hello, out)
	if err != nil {
		return failureReply(err).Write(out)
	}
	defer socket.Close()
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	defer stop()
	go sendAll(socket, messages)

	// After the link has dropped, the daemon's messages are read and thrown away while the lease lasts.
	linkErr := tunnel.Reply{Ready: true, Daemon: socket.Daemon}.Write(out)
	for linkErr == nil || lease.held.Load() {
		message, err := socket.Receive()
		if err != nil {
			return nil //nolint:nilerr // The client decides what the loss of the daemon means.
		}
		if linkErr == nil {
			_, linkErr = out.Write(wire.Lines.Frame(message))
		}
	}
	return linkErr
}

// changeDir enters the directory of a Hello.
func changeDir(dir string) error {
	if dir == "" {
		return nil
	}
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		dir = os.Getenv("HOME") + dir[1:]
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.Chdir(dir)
	}
	if err != nil {
		return api.Errorf(api.CodeInvalidParams, "cannot work in %s: %v; what follows the colon in HOST:DIR is a directory there",
			dir, errors.Unwrap(err))
	}
	return os.Setenv("PWD", dir)
}

// connectFor connects to this machine's daemon on behalf of the client that sent hello.
func connectFor(ctx context.Context, o sdk.Options, hello tunnel.Hello, out io.Writer) (*sdk.Socket, error) {
	o.Client = hello.Client
	o.Capabilities = hello.Capabilities
	o.NoStart = hello.NoStart
	o.ShareEnviron = hello.ShareEnviron
	o.Notice = func(text string) {
		_ = tunnel.Reply{Notice: text}.Write(out) // If this fails, so does the last reply.
	}
	if !hello.Replace {
		o.Build = api.Build{}
	}
	return sdk.Reconnect(ctx, o, hello.Stopped)
}

func failureReply(err error) tunnel.Reply {
	if errors.Is(err, sdk.ErrNotRunning) {
		return tunnel.Reply{NotRunning: true}
	}
	return tunnel.Reply{Error: &api.Error{Code: api.CodeOf(err), Message: err.Error()}}
}

// readMessages passes on the client's messages until the input ends. It reports
// whether the input ended with the line Gone.
func readMessages(in io.Reader, messages chan<- []byte, lease *lease) (gone bool) {
	defer close(messages)
	reader := wire.NewReader(tunnel.WholeLines(in), wire.Lines, math.MaxInt32)
	for {
		message, err := reader.Next()
		if err != nil {
			return false
		}
		if string(message) == tunnel.Gone {
			return true
		}
		lease.noteMessage(message)
		messages <- message
	}
}

// sendAll sends the messages to the daemon. It ignores errors, because receiving notices the loss.
func sendAll(socket *sdk.Socket, messages <-chan []byte) {
	for message := range messages {
		if string(message) == tunnel.End {
			_ = socket.CloseWrite()
		} else {
			_ = socket.Send(message)
		}
	}
}

// lease keeps a relay's connection to the daemon open for a client that may come
// back, since closing that connection cancels the client's turns.
type lease struct {
	length time.Duration
	timer  *time.Timer
	held   atomic.Bool
}

// newLease returns a lease that is not held yet. A lease of length 0 is never held.
func newLease(length time.Duration, expire func()) *lease {
	l := &lease{length: length, timer: time.AfterFunc(time.Hour, expire)}
	l.timer.Stop()
	return l
}

// noteMessage is called for each message from the client. A request for a turn that
// ends with the connection begins the lease, and every later message renews it.
func (l *lease) noteMessage(message []byte) {
	if l.length == 0 {
		return
	}
	if l.held.Load() || gjson.GetBytes(message, "params.cancel_on_disconnect").Bool() {
		l.held.Store(true)
		l.timer.Reset(l.length)
	}
}
