package sdk

import (
	"context"
	"fmt"
	"time"

	"github.com/luc-harness/luc/rpc/wire"
)

// The wait for a daemon is counted in looks at it, so that time during which this
// process was itself suspended does not count against the daemon.
const (
	lookInterval = 500 * time.Millisecond
	// looksIfSuspended is how many in a row must find the daemon suspended.
	looksIfSuspended = 4
	// looksUntilTold pass before the user hears whom the wait is for.
	looksUntilTold = 6
	// looksIfSilent are the patience with a daemon that should answer, or stop.
	looksIfSilent = 30
	// looksAtMost bound any wait, also that for the repair of a large store.
	looksAtMost = 3600
)

type watchedKey struct{}

// watchDaemon returns a context that ends if the daemon turns out to be stuck,
// with a cause that names it and says what to do.
func watchDaemon(ctx context.Context, o Options) (watched context.Context, done func()) {
	if o.Remote != "" || ctx.Value(watchedKey{}) != nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, watchedKey{}, true))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		cancel(awaitStuck(ctx, o))
	}()
	return ctx, func() {
		cancel(nil)
		<-ended
	}
}

// awaitStuck returns only when the daemon is stuck, or ctx has ended.
func awaitStuck(ctx context.Context, o Options) error {
	var last wire.Holder
	unchanged := 0 // looks in a row that found the same
	for looks := 1; ; looks++ {
		if err := sleep(ctx, lookInterval); err != nil {
			return err
		}
		places, err := o.places()
		if err != nil {
			return err
		}
		holder := places.Holder()
		if holder != last {
			last = holder
			unchanged = 0
		}
		unchanged++
		name := nameOf(holder, places)
		switch {
		case holder.Suspended && unchanged == looksIfSuspended:
			return fmt.Errorf("%s is suspended; let it go on with `kill -CONT %d`, or %s", name, holder.PID, howToEnd(holder, places))
		case !holder.Starting && unchanged == looksIfSilent, looks == looksAtMost:
			return fmt.Errorf("%s does not answer; `luc daemon logs` may say why. If it stays so, %s", name, howToEnd(holder, places))
		case holder.Starting && unchanged == looksUntilTold:
			o.tell("%s is still opening its store; waiting for it", name)
		case unchanged == looksUntilTold:
			o.tell("waiting for %s", name)
		}
	}
}

func nameOf(holder wire.Holder, places wire.Places) string {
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
