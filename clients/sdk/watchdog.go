package sdk

import (
	"context"
	"fmt"
	"time"

	"github.com/luc-harness/luc/rpc/wire"
)

// The wait for a daemon is counted in polls, not on the clock, so that time during
// which this process was itself suspended does not count against the daemon.
const (
	pollInterval = 500 * time.Millisecond
	// maxSuspendedPolls is how many polls in a row may find the daemon suspended.
	maxSuspendedPolls = 4
	// pollsBeforeNotice is how many polls pass before the user is told of the wait.
	pollsBeforeNotice = 6
	// maxSilentPolls bounds the wait for a daemon that should answer, or stop.
	maxSilentPolls = 30
	// maxPolls bounds every wait, even the wait for the repair of a large store.
	maxPolls = 3600
)

// watchdogKey marks a context that already has a watchdog.
type watchdogKey struct{}

// withWatchdog returns a context that ends if the local daemon turns out to be
// stuck. The context's cause then names the daemon and says what to do.
func withWatchdog(ctx context.Context, o Options) (watched context.Context, stop func()) {
	if o.Remote != "" || ctx.Value(watchdogKey{}) != nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, watchdogKey{}, true))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		cancel(pollUntilStuck(ctx, o))
	}()
	return ctx, func() {
		cancel(nil)
		<-ended
	}
}

// pollUntilStuck watches the holder of the daemon's lock. It returns only when
// that process is stuck, or ctx has ended.
func pollUntilStuck(ctx context.Context, o Options) error {
	var previous wire.Holder
	unchanged := 0 // This counts the polls in a row that found the same holder in the same state.
	for polls := 1; ; polls++ {
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
		places, err := o.places()
		if err != nil {
			return err
		}
		holder := places.Holder()
		if holder != previous {
			previous = holder
			unchanged = 0
		}
		unchanged++
		name := describeHolder(holder, places)
		switch {
		case holder.Suspended && unchanged == maxSuspendedPolls:
			return fmt.Errorf("%s is suspended; let it go on with `kill -CONT %d`, or %s", name, holder.PID, howToEnd(holder, places))
		case !holder.Starting && unchanged == maxSilentPolls, polls == maxPolls:
			return fmt.Errorf("%s does not answer; `luc daemon logs` may say why. If it stays so, %s", name, howToEnd(holder, places))
		case holder.Starting && unchanged == pollsBeforeNotice:
			o.notify("%s is still opening its store; waiting for it", name)
		case unchanged == pollsBeforeNotice:
			o.notify("waiting for %s", name)
		}
	}
}

func describeHolder(holder wire.Holder, places wire.Places) string {
	if holder.PID == 0 {
		return "the luc daemon that holds " + places.Lock()
	}
	return fmt.Sprintf("the luc daemon (pid %d)", holder.PID)
}

func howToEnd(holder wire.Holder, places wire.Places) string {
	const harmless = "its sessions are kept, and the next command starts another"
	if holder.PID == 0 {
		return fmt.Sprintf("find it with `lsof %s` and end it; %s", places.Lock(), harmless)
	}
	return fmt.Sprintf("end it with `kill -9 %d`; %s", holder.PID, harmless)
}
