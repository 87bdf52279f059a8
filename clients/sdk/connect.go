package sdk

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"golang.org/x/mod/semver"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// ErrNotRunning says that no daemon is there.
var ErrNotRunning = errors.New("the luc daemon is not running")

// Connect returns a bare connection, and starts the daemon if none is running.
func Connect(ctx context.Context, o Options) (*Socket, error) {
	if o.Remote != "" {
		return connectRemote(ctx, o, false)
	}
	places, err := o.places()
	if err != nil {
		return nil, err
	}
	ctx, stopWatchdog := withWatchdog(ctx, o)
	defer stopWatchdog()
	socket, err := connectOrStart(ctx, o, places)
	if err != nil {
		return nil, err
	}
	mayReplace := !o.NoStart && !o.keepDaemon
	outdated := socket.Daemon.Replace || newer(o.Build, socket.Daemon.Build)
	if mayReplace && outdated {
		socket, err = replaceIfIdle(ctx, o, places, socket)
		if err != nil {
			return nil, err
		}
	}
	if !o.quiet {
		for _, notice := range socket.Daemon.Notices {
			o.notify("%s", notice)
		}
	}
	return socket, nil
}

// connectOrStart tries the local socket until a daemon answers, and starts a daemon if none is coming.
func connectOrStart(ctx context.Context, o Options, places wire.Places) (*Socket, error) {
	for delay := time.Millisecond; ; delay = min(2*delay, 50*time.Millisecond) {
		socket, err := openSocket(ctx, o, places)
		if ctx.Err() == nil && !daemonAbsent(err) {
			return socket, err
		}
		started, err := startUnlessLocked(ctx, o, places)
		if err != nil {
			return nil, err
		}
		if started {
			socket, err := openSocket(ctx, o, places)
			if !daemonAbsent(err) {
				return socket, err
			}
		}
		if err := sleep(ctx, delay); err != nil {
			return nil, err
		}
	}
}

// startUnlessLocked starts a daemon unless another process holds the lock, which
// means that a daemon is running, starting or stopping.
func startUnlessLocked(ctx context.Context, o Options, places wire.Places) (started bool, err error) {
	if o.NoStart && !places.Exists() {
		return false, ErrNotRunning
	}
	lock, err := places.TryLock()
	if errors.Is(err, wire.ErrLocked) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if o.NoStart || ctx.Err() != nil {
		_ = lock.Close()
		return false, causeOr(ctx, ErrNotRunning)
	}
	err = startDaemon(ctx, o, lock)
	return err == nil, err
}

// daemonAbsent reports whether err means that no daemon is listening just now.
func daemonAbsent(err error) bool {
	for _, errno := range []error{syscall.ENOENT, syscall.ECONNREFUSED, syscall.EAGAIN, syscall.ENOTCONN, syscall.ENOTDIR} {
		if errors.Is(err, errno) {
			return true
		}
	}
	return api.CodeOf(err) == api.CodeUnavailable
}

// newer reports whether build a is newer than b. It orders releases by version,
// and other builds by the age of the binary.
func newer(a, b api.Build) bool {
	if semver.IsValid(a.Version) && semver.IsValid(b.Version) {
		order := semver.Compare(a.Version, b.Version)
		if order != 0 || !strings.HasSuffix(a.Version, "+dirty") {
			return order > 0
		}
	}
	return a.BuiltAt.After(b.BuiltAt)
}

// replaceIfIdle stops the daemon behind old and connects to a new daemon. If the
// old daemon is busy, it returns old.
func replaceIfIdle(ctx context.Context, o Options, places wire.Places, old *Socket) (*Socket, error) {
	_, err := roundTrip(ctx, old, api.DaemonStop, api.StopParams{IfIdle: true})
	if err == nil || daemonAbsent(err) {
		old.awaitHangUp(ctx)
		return connectOrStart(ctx, o, places)
	}
	// A daemon that has asked to be replaced explains that in a notice of its own.
	if newer(o.Build, old.Daemon.Build) {
		o.notify("the running daemon (%s, pid %d) is older than this luc, and is busy; "+
			"it will be replaced once it is idle, or now by `luc daemon stop`", old.Daemon.Version, old.Daemon.PID)
	}
	return old, nil
}

// reconnectReason says why a client that has been connected needs another connection.
type reconnectReason int

const (
	// nothingLost means that no call or stream was cut off.
	nothingLost reconnectReason = iota
	// connectionDropped means that the daemon has crashed, or the link to it has failed.
	connectionDropped
	// daemonStopped means that the daemon was stopped on purpose, so this client must not start it.
	daemonStopped
)

// Reconnect is Connect for a client that has lost the daemon. After a crash it
// starts another daemon. After the notification "stopping" it waits for someone
// else to, as long as the state folder exists. A remote machine that cannot be
// reached is tried again for ten minutes.
func Reconnect(ctx context.Context, o Options, stopped bool) (*Socket, error) {
	if stopped {
		return connectAgain(ctx, o, daemonStopped)
	}
	return connectAgain(ctx, o, connectionDropped)
}

func connectAgain(ctx context.Context, o Options, reason reconnectReason) (*Socket, error) {
	switch {
	case o.Remote != "":
		return reconnectRemote(ctx, o, reason)
	case reason == daemonStopped:
		return awaitRestart(ctx, o)
	default:
		return Connect(ctx, o)
	}
}

// awaitRestart connects as soon as someone else has started the local daemon.
func awaitRestart(ctx context.Context, o Options) (*Socket, error) {
	o.NoStart = true
	for attempt := 0; ; attempt++ {
		socket, err := Connect(ctx, o)
		if !errors.Is(err, ErrNotRunning) {
			return socket, err
		}
		places, _ := o.places() // This has just succeeded in Connect.
		if !places.Exists() {
			return nil, fmt.Errorf("the daemon was stopped and %s was deleted: %w", places.State, err)
		}
		if attempt == 0 {
			o.notify("the daemon was stopped; this waits until any luc command starts it again")
		}
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// sleep waits for d, or returns the cause of ctx if that ends first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// causeOr returns the cause of ctx if that has ended, and otherwise err.
func causeOr(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
