package sdk

import (
	"context"
	"errors"

	"github.com/luc-harness/luc/api"
)

// Status describes the daemon, running or not. It starts none.
func Status(ctx context.Context, o Options) (api.DaemonState, error) {
	o.NoStart = true
	o.quiet = true
	ctx, done := watchDaemon(ctx, o)
	defer done()
	for {
		s, err := Connect(ctx, o)
		if errors.Is(err, ErrNotRunning) && o.Remote != "" {
			return api.DaemonState{}, nil
		}
		if errors.Is(err, ErrNotRunning) {
			places, err := o.places()
			return api.DaemonState{Socket: places.Socket()}, err
		}
		if err != nil {
			return api.DaemonState{}, err
		}
		state, err := exchange(ctx, s, api.DaemonStatus, api.Empty{})
		if _ = s.Close(); !absent(err) {
			return state, err
		}
	}
}

// Stop stops the daemon, of whatever version, and returns once its lock is free.
// It returns ErrNotRunning if there was none.
func Stop(ctx context.Context, o Options) error {
	o.NoStart, o.anyProtocol = true, true
	o.quiet = true
	ctx, done := watchDaemon(ctx, o)
	defer done()
	s, err := Connect(ctx, o)
	if err != nil {
		return err
	}
	if _, err := exchange(ctx, s, api.DaemonStop, api.StopParams{}); err != nil && !absent(err) {
		_ = s.Close()
		return err
	}
	s.awaitHangUp(ctx)
	switch successor, err := Connect(ctx, o); { // this waits while the lock is held
	case errors.Is(err, ErrNotRunning):
		return nil
	case err != nil:
		return err
	default:
		return successor.Close()
	}
}
