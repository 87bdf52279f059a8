package sdk

import (
	"cmp"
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

// Connect returns a bare connection, and starts the daemon if none is running.
func Connect(ctx context.Context, o Options) (*Socket, error) {
	if o.Remote != "" {
		return connectRemote(ctx, o, false)
	}
	places, err := o.places()
	if err != nil {
		return nil, err
	}
	ctx, done := watchDaemon(ctx, o)
	defer done()
	s, err := reach(ctx, o, places)
	if err == nil && !o.NoStart && !o.keepDaemon && (s.Daemon.Replace || newer(o.Build, s.Daemon.Build)) {
		s, err = replace(ctx, o, places, s)
	}
	if err != nil {
		return nil, err
	}
	if o.quiet {
		return s, nil
	}
	for _, notice := range s.Daemon.Notices {
		o.tell("%s", notice)
	}
	return s, nil
}

// reach tries the socket until it answers. Whoever gets the lock meanwhile knows
// that no daemon is coming, and starts one.
func reach(ctx context.Context, o Options, places wire.Places) (*Socket, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		s, err := open(ctx, o, places)
		if ctx.Err() == nil && !absent(err) {
			return s, err
		}
		if o.NoStart && !places.Exists() {
			return nil, ErrNotRunning
		}
		switch lock, err := places.TryLock(); {
		case errors.Is(err, wire.ErrLocked):
		case err != nil:
			return nil, err
		case o.NoStart || ctx.Err() != nil:
			_ = lock.Close()
			return nil, cmp.Or(context.Cause(ctx), ErrNotRunning)
		default:
			if err := start(ctx, o, lock); err != nil {
				return nil, err
			}
			if s, err = open(ctx, o, places); !absent(err) {
				return s, err
			}
		}
		if err := sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

func absent(err error) bool {
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.EAGAIN) ||
		errors.Is(err, syscall.ENOTCONN) || errors.Is(err, syscall.ENOTDIR) || api.CodeOf(err) == api.CodeUnavailable
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// newer orders releases by version, and other builds by the age of the binary.
func newer(a, b api.Build) bool {
	if semver.IsValid(a.Version) && semver.IsValid(b.Version) {
		if order := semver.Compare(a.Version, b.Version); order != 0 || !strings.HasSuffix(a.Version, "+dirty") {
			return order > 0
		}
	}
	return a.BuiltAt.After(b.BuiltAt)
}

func replace(ctx context.Context, o Options, places wire.Places, old *Socket) (*Socket, error) {
	_, err := exchange(ctx, old, api.DaemonStop, api.StopParams{IfIdle: true})
	if err != nil && !absent(err) {
		if newer(o.Build, old.Daemon.Build) { // of the other reason, the daemon's own notice tells
			o.tell("the running daemon (%s, pid %d) is older than this luc, and is busy; it will be replaced once it is idle, or now by `luc daemon stop`", old.Daemon.Version, old.Daemon.PID)
		}
		return old, nil
	}
	old.awaitHangUp(ctx)
	return reach(ctx, o, places)
}

func (s *Socket) awaitHangUp(ctx context.Context) {
	defer s.Close()
	defer context.AfterFunc(ctx, func() { _ = s.conn.SetDeadline(time.Now()) })()
	for {
		if _, err := s.Receive(); err != nil {
			return
		}
	}
}

// Reconnect is Connect for a client that has lost the daemon. After a crash it
// starts another. After the notification "stopping" it waits for someone else to,
// as long as the state folder exists. A remote machine that cannot be reached is
// tried again for ten minutes.
func Reconnect(ctx context.Context, o Options, stopped bool) (*Socket, error) {
	return connectAgain(ctx, o, stopped, true)
}

// connectAgain is Reconnect, also for a further connection when none was lost.
func connectAgain(ctx context.Context, o Options, stopped, lost bool) (*Socket, error) {
	if o.Remote != "" {
		return reconnectRemote(ctx, o, stopped, lost && !stopped)
	}
	o.NoStart = o.NoStart || stopped
	for first := true; ; first = false {
		s, err := Connect(ctx, o)
		if !stopped || !errors.Is(err, ErrNotRunning) {
			return s, err
		}
		if places, _ := o.places(); !places.Exists() { // Connect has found them
			return nil, fmt.Errorf("the daemon was stopped and %s was deleted: %w", places.State, err)
		}
		if first {
			o.tell("the daemon was stopped; this waits until any luc command starts it again")
		}
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}
