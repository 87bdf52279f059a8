package daemon

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/luc-harness/luc/store"
)

const housekeepingInterval = 500 * time.Millisecond

// housekeeping frees what is unused until it is time to stop. Its error says that the
// stop was nobody's wish.
func (l *listener) housekeeping(ctx context.Context) error {
	tick := time.NewTicker(housekeepingInterval)
	defer tick.Stop()
	checkpoints := &checkpointKeeper{services: l.services, last: time.Now()}
	defer checkpoints.work.Wait()
	var indexing sync.WaitGroup
	defer indexing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-l.stop:
			return nil
		case <-l.services.store.Damaged():
			return store.ErrDamaged
		case <-tick.C:
		}
		if !l.ownsPlace() {
			l.services.log.Warn().Msg("the state folder was deleted")
			return nil
		}
		if err := l.keepSocket(); err != nil {
			return err
		}
		own := l.services.ownSettings().Daemon
		l.unload(own.UnloadAfter)
		l.memory.tick()
		checkpoints.tick(ctx, own.UnloadAfter)
		indexing.Go(func() { l.services.indexer.update(ctx, l.services.store) })
		l.stopIf(func() bool { return l.idleFor(own.IdleExit) })
	}
}

// keepSocket listens again if a cleaner of temporary files removed the socket.
func (l *listener) keepSocket() error {
	if _, err := os.Lstat(l.socketPath); err == nil {
		return nil
	}
	_ = l.socket.Close()
	return l.listen()
}

func (l *listener) unload(unusedFor time.Duration) {
	unloaded := l.services.sessions.Unload(unusedFor)
	if unloaded > 0 {
		l.services.extensions.CloseIf(func(id string) bool { return !l.services.sessions.Loaded(id) })
	}
	left, _ := l.services.sessions.Count()
	if unloaded > 0 && left == 0 {
		l.services.resolver.Processes.Trim()
		l.services.resolver.Providers.Close()
	}
	if unloaded > 0 && unloaded >= left {
		l.memory.sessionsLeft()
	}
}

// idleFor runs with l.mu held.
func (l *listener) idleFor(limit time.Duration) bool {
	if len(l.conns) > 0 || l.services.busy() || l.services.scheduler.Pending() {
		l.lastBusy = time.Now()
		return false
	}
	return l.options.idleExit && limit > 0 && time.Since(l.lastBusy) >= limit
}
