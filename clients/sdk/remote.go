package sdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk/tunnel"
	"github.com/luc-harness/luc/rpc/wire"
)

// maxOutage is how long a machine that has been reached before may stay unreachable.
const maxOutage = 10 * time.Minute

// openTunnel logs in to o.Remote. It returns ErrNotRunning if the luc there has no daemon to offer.
func openTunnel(ctx context.Context, o Options, hello tunnel.Hello) (*tunnel.Link, api.Initialized, error) {
	hello.Dir = o.Dir
	target := tunnel.Target{Host: o.Remote, Luc: o.RemoteExecutable, Environ: o.Environ}
	link, reply, err := tunnel.Open(ctx, target, hello, func(text string) { o.notify("%s", text) })
	if err == nil && !reply.Ready {
		err = ErrNotRunning
	}
	return link, reply.Daemon, err
}

// connectRemote has the luc on the remote machine connect to its daemon, with that
// machine's environment and umask. With stopped, it waits there until someone else
// starts the daemon.
func connectRemote(ctx context.Context, o Options, stopped bool) (*Socket, error) {
	hello := tunnel.Hello{
		Client:       o.Client,
		Capabilities: o.Capabilities,
		NoStart:      o.NoStart,
		ShareEnviron: o.ShareEnviron,
		Replace:      o.Build != api.Build{},
		Stopped:      stopped,
	}
	if o.Reclaims {
		hello.LeaseMS = (maxOutage + time.Minute).Milliseconds()
	}
	link, daemon, err := openTunnel(ctx, o, hello)
	if err != nil {
		return nil, err
	}
	if daemon.Protocol != api.Protocol {
		_ = link.Close()
		return nil, api.Errorf(api.CodeIncompatible, "luc %s on %s speaks protocol %d, and this one %d; upgrade the older",
			daemon.Version, o.Remote, daemon.Protocol, api.Protocol)
	}
	reader := wire.NewReader(tunnel.WholeLines(link), wire.Lines, maxIncomingBytes)
	return &Socket{Daemon: daemon, conn: link, reader: reader}, nil
}

// reconnectRemote tries for as long as the failure may pass. The user is told at
// once if the connection was dropped, and otherwise only when an attempt fails.
func reconnectRemote(ctx context.Context, o Options, reason reconnectReason) (*Socket, error) {
	toldOfLoss := reason == connectionDropped
	if toldOfLoss {
		o.notify("%s", o.lostNotice())
	}
	var outageStart time.Time
	for delay := 250 * time.Millisecond; ; delay = min(2*delay, 10*time.Second) {
		attemptStart := time.Now()
		socket, err := connectRemote(ctx, o, reason == daemonStopped)
		if !errors.Is(err, tunnel.ErrUnreachable) {
			if err == nil && toldOfLoss {
				o.notify("%s", o.backNotice())
			}
			return socket, err
		}
		// An attempt that took this long did log in, and was waiting there for a daemon.
		wasLoggedIn := time.Since(attemptStart) > maxOutage
		if outageStart.IsZero() || wasLoggedIn {
			outageStart = time.Now()
		}
		if time.Since(outageStart) > maxOutage {
			return nil, fmt.Errorf("gave up after %s: %w", maxOutage, err)
		}
		if !toldOfLoss {
			toldOfLoss = true
			o.notify("%s", o.lostNotice())
		}
		if err := sleep(ctx, delay); err != nil {
			return nil, err
		}
	}
}

func (o Options) lostNotice() string {
	return "lost the connection to " + o.Remote + "; connecting again"
}

func (o Options) backNotice() string { return "connected to " + o.Remote + " again" }

// RunRemote runs a luc command on the machine o.Remote, for the few commands that
// need that machine's files. It returns the exit code, and the end of what went to stderr.
func RunRemote(ctx context.Context, o Options, args []string, stdin io.Reader, stdout io.Writer) (code int, stderr string, err error) {
	if len(args) == 0 {
		return 0, "", errors.New("there is no command to run")
	}
	link, _, err := openTunnel(ctx, o, tunnel.Hello{Args: args})
	if err != nil {
		return 0, "", err
	}
	return link.Pipe(ctx, stdin, stdout)
}
