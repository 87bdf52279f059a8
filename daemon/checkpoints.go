package daemon

import (
	"context"
	"sync"
	"time"
)

// checkpointKeeper frees what checkpoints no longer need, beside the daemon's other work.
type checkpointKeeper struct {
	services *services
	last     time.Time
	work     sync.WaitGroup
}

// tick lets go of unused workspaces, and keeps the copies under their cap.
func (k *checkpointKeeper) tick(ctx context.Context, unloadAfter time.Duration) {
	// A workspace takes far longer to scan than a session to load, so it is kept far longer.
	unusedFor := 30 * unloadAfter
	if time.Since(k.last) < min(unusedFor, time.Minute) || !k.services.recovery.done() {
		return
	}
	k.last = time.Now()
	s := k.services
	k.work.Go(func() {
		s.resolver.Trackers.Trim(unusedFor)
		s.resolver.Indexes.Trim(unusedFor)
		if loaded, _ := s.sessions.Count(); loaded == 0 {
			s.resolver.Processes.Trim() // the supervisors of their git processes
		}
		limit := s.ownSettings().Checkpoints.MaxBytes
		if s.resolver.Contents.Size() <= int64(limit) {
			return
		}
		// Room is made for more than the next turn.
		if _, err := s.history.CollectCheckpoints(ctx, limit/4*3); err != nil && ctx.Err() == nil {
			s.log.Error().Err(err).Msg("the copies for undo could not be collected")
		}
	})
}
