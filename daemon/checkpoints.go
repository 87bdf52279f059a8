package daemon

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/workspace/tracker"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/methods"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/session"
)

// recoverCheckpoints records what the calls that the last daemon left open had changed, and
// finishes the restores, applies and discards that it had begun. No client is served before that.
func (s *services) recoverCheckpoints() error {
	ctx := context.Background()
	var failures error
	settingsAt := func(root string) tracker.Settings {
		resolved, err := s.resolver.ResolveAt(s.ownClient("recovery"), root)
		if err != nil { // without git, it finds less
			own := s.ownSettings().Checkpoints
			return tracker.Settings{MaxFileBytes: int64(own.MaxFileBytes), MaxBytes: int64(own.MaxBytes)}
		}
		return resolved.TrackerSettings(root)
	}
	for _, work := range s.resolver.Trackers.Interrupted(ctx, settingsAt) {
		err := s.withResolved(work.SessionID, func(resolved *resolve.Resolved, own *session.Session) error {
			return resolved.Checkpoints().RecordInterrupted(own, work)
		})
		if err == nil || api.CodeOf(err) == api.CodeNotFound {
			work.Forget()
		} else {
			failures = errors.Join(failures, err)
		}
	}
	finish := func(resolved *resolve.Resolved, own *session.Session) error {
		err := resolved.Checkpoints().Finish(ctx, own)
		if tree := own.Summary().Worktree; tree != nil && err == nil {
			return resolved.Worktree(*tree).Finish(ctx, own)
		}
		return err
	}
	active, err := s.store.Active()
	for _, summary := range active {
		if summary.Restoring || summary.Worktree != nil && summary.Worktree.Stage == api.StageDiscarding {
			failures = errors.Join(failures, s.withResolved(summary.ID, finish))
		}
	}
	return errors.Join(failures, err)
}

func (s *services) withResolved(sessionID string, fn func(*resolve.Resolved, *session.Session) error) error {
	return s.sessions.With(sessionID, func(own *session.Session) error {
		resolved, err := methods.ResolveForFiles(s.resolver, s.ownClient("recovery"), own)
		if err != nil {
			return err
		}
		return fn(resolved, own)
	})
}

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
	if time.Since(k.last) < min(unusedFor, time.Minute) {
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
