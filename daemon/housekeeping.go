package daemon

import (
	"context"
	"os"
	"time"

	"github.com/luc-harness/luc/store"
)

const upkeepInterval = 500 * time.Millisecond

// upkeep frees what is unused until it is time to stop. Its error says that the
// stop was nobody's wish.
func (h *host) upkeep(ctx context.Context) error {
	tick := time.NewTicker(upkeepInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-h.stop:
			return nil
		case <-h.store.Damaged():
			return store.ErrDamaged
		case <-tick.C:
		}
		if !h.ownsPlace() {
			h.log.Warn().Msg("the state folder was deleted")
			return nil
		}
		if err := h.keepSocket(); err != nil {
			return err
		}
		own := h.ownSettings().Daemon
		h.unload(own.UnloadAfter)
		h.sweeper.tick()
		h.stopIf(func() bool { return h.idleFor(own.IdleExit) })
	}
}

// keepSocket listens again if a cleaner of temporary files removed the socket.
func (h *host) keepSocket() error {
	if _, err := os.Lstat(h.socket); err == nil {
		return nil
	}
	_ = h.listener.Close()
	return h.listen()
}

func (h *host) unload(unusedFor time.Duration) {
	unloaded := h.sessions.Unload(unusedFor)
	if unloaded > 0 {
		h.attendants.closeIf(func(id string) bool { return !h.sessions.Loaded(id) })
	}
	left, _ := h.sessions.Count()
	if unloaded > 0 && left == 0 {
		h.processes.Trim()
		h.providers.pool.Close()
		h.store.Trim()
	}
	if unloaded > 0 && unloaded >= left {
		h.sweeper.sessionsLeft()
	}
}

// idleFor runs with h.mu held.
func (h *host) idleFor(limit time.Duration) bool {
	if len(h.conns) > 0 || h.busy() || h.scheduler.Pending() {
		h.lastBusy = time.Now()
		return false
	}
	return h.options.idleExit && limit > 0 && time.Since(h.lastBusy) >= limit
}
