package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk/tunnel"
	"github.com/luc-harness/luc/rpc/wire"
)

// maxOutage is how long a machine that has been reached before may stay away.
const maxOutage = 10 * time.Minute

func (o Options) openTunnel(ctx context.Context, hello tunnel.Hello) (*tunnel.Link, tunnel.Reply, error) {
	hello.Dir = o.Dir
	target := tunnel.Target{Host: o.Remote, Luc: o.RemoteExecutable, Environ: o.Environ}
	return tunnel.Open(ctx, target, hello, func(text string) { o.tell("%s", text) })
}

// connectRemote has the luc there connect, with its own environment and umask.
func connectRemote(ctx context.Context, o Options, stopped bool) (*Socket, error) {
	hello := tunnel.Hello{
		Client: o.Client, Capabilities: o.Capabilities, NoStart: o.NoStart, ShareEnviron: o.ShareEnviron,
		Replace: o.Build != api.Build{}, Stopped: stopped,
	}
	if o.Reclaims {
		hello.LeaseMS = (maxOutage + time.Minute).Milliseconds()
	}
	link, reply, err := o.openTunnel(ctx, hello)
	switch {
	case err != nil:
		return nil, err
	case !reply.Ready:
		return nil, ErrNotRunning
	case reply.Daemon.Protocol != api.Protocol:
		_ = link.Close()
		return nil, api.Errorf(api.CodeIncompatible, "luc %s on %s speaks protocol %d, and this one %d; upgrade the older", reply.Daemon.Version, o.Remote, reply.Daemon.Protocol, api.Protocol)
	}
	return &Socket{Daemon: reply.Daemon, conn: link, reader: wire.NewReader(tunnel.WholeLines(link), wire.Lines, maxIncoming)}, nil
}

// reconnectRemote tries for as long as the failure may pass. If nothing that was
// under way has been lost, the user hears of it only when an attempt fails.
func reconnectRemote(ctx context.Context, o Options, stopped, lost bool) (*Socket, error) {
	if lost {
		o.tell("%s", o.lostNotice())
	}
	var since time.Time
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 10*time.Second) {
		began := time.Now()
		s, err := connectRemote(ctx, o, stopped)
		if !errors.Is(err, tunnel.ErrUnreachable) {
			if err == nil && lost {
				o.tell("%s", o.backNotice())
			}
			return s, err
		}
		if since.IsZero() || time.Since(began) > maxOutage { // so long, it was waiting there for a daemon
			since = time.Now()
		}
		if time.Since(since) > maxOutage {
			return nil, fmt.Errorf("gave up after %s: %w", maxOutage, err)
		}
		if !lost {
			lost = true
			o.tell("%s", o.lostNotice())
		}
		if err := sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

func (o Options) lostNotice() string {
	return "lost the connection to " + o.Remote + "; connecting again"
}

func (o Options) backNotice() string { return "connected to " + o.Remote + " again" }

// RunRemote runs a luc command on the machine o.Remote, for the few that need
// its files. It returns the exit code, and the end of what went to stderr.
func RunRemote(ctx context.Context, o Options, args []string, stdin io.Reader, stdout io.Writer) (code int, stderr string, err error) {
	if len(args) == 0 {
		return 0, "", errors.New("there is no command to run")
	}
	link, _, err := o.openTunnel(ctx, tunnel.Hello{Args: args})
	if link == nil {
		return 0, "", cmp.Or(err, ErrNotRunning)
	}
	return link.Pipe(ctx, stdin, stdout)
}
