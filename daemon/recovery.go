package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/workspace/tracker"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/methods"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/workspace"
	"github.com/luc-harness/luc/rpc/server"
)

// recoveryGrace is how long the daemon gives recovery before it listens. Most recoveries end within
// that, and no client then meets a listing that is out of date.
const recoveryGrace = 100 * time.Millisecond

// recovery settles what the last daemon left open, while this one already serves. Only a request that
// depends on it waits.
type recovery struct {
	services *services
	// unsettled are the sessions that were active, or that are to go on.
	unsettled []api.Session
	// filesSettled is closed once the workspaces of those may be changed again, and settled when all is done.
	filesSettled, settled chan struct{}
	work                  sync.WaitGroup
}

func startRecovery(s *services) *recovery {
	r := &recovery{services: s, filesSettled: make(chan struct{}), settled: make(chan struct{})}
	active, _ := s.store.Active() // Recover meets the same error
	resumable, _ := s.store.Resumable()
	r.unsettled = slices.Concat(active, resumable)
	r.work.Go(r.run)
	select {
	case <-r.settled:
	case <-time.After(recoveryGrace):
	}
	return r
}

func (r *recovery) run() {
	defer close(r.settled)
	s := r.services
	ctx := context.Background()
	interrupted := s.resolver.Trackers.Interrupted(ctx, r.trackerSettings)
	filesErr := r.finishChanges(ctx)
	close(r.filesSettled)
	if err := s.sessions.Recover(); err != nil {
		s.log.Error().Err(err).Msg("some open turns could not be settled yet")
	}
	if err := errors.Join(filesErr, r.recordInterrupted(interrupted)); err != nil {
		s.log.Error().Err(err).Msg("some checkpoints could not be settled yet")
	}
}

func (r *recovery) trackerSettings(root string) tracker.Settings {
	s := r.services
	resolved, err := s.resolver.ResolveAt(s.ownClient("recovery"), root)
	if err != nil { // without git, it finds less
		own := s.ownSettings().Checkpoints
		return tracker.Settings{MaxFileBytes: int64(own.MaxFileBytes), MaxBytes: int64(own.MaxBytes)}
	}
	return resolved.TrackerSettings(root)
}

// finishChanges finishes the restores, applies and discards that the last daemon had begun.
func (r *recovery) finishChanges(ctx context.Context) (failures error) {
	finish := func(resolved *resolve.Resolved, own *session.Session) error {
		err := resolved.Checkpoints().Finish(ctx, own)
		if tree := own.Summary().Worktree; tree != nil && err == nil {
			return resolved.Worktree(*tree).Finish(ctx, own)
		}
		return err
	}
	for _, summary := range r.unsettled {
		if summary.Restoring || summary.Worktree != nil && summary.Worktree.Stage == api.StageDiscarding {
			failures = errors.Join(failures, r.withResolved(summary.ID, finish))
		}
	}
	return failures
}

// recordInterrupted records what the calls that the last daemon left open had changed.
func (r *recovery) recordInterrupted(interrupted []workspace.Interrupted) (failures error) {
	for _, work := range interrupted {
		err := r.withResolved(work.SessionID, func(resolved *resolve.Resolved, own *session.Session) error {
			return resolved.Checkpoints().RecordInterrupted(own, work)
		})
		if err == nil || api.CodeOf(err) == api.CodeNotFound {
			work.Forget()
		} else {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func (r *recovery) withResolved(sessionID string, fn func(*resolve.Resolved, *session.Session) error) error {
	s := r.services
	return s.sessions.With(sessionID, func(own *session.Session) error {
		resolved, err := methods.ResolveForFiles(s.resolver, s.ownClient("recovery"), own)
		if err != nil {
			return err
		}
		return fn(resolved, own)
	})
}

func (r *recovery) done() bool {
	select {
	case <-r.settled:
		return true
	default:
		return false
	}
}

// then runs fn once all is settled: now, or else later on another goroutine.
func (r *recovery) then(fn func()) {
	if r.done() {
		fn()
		return
	}
	r.work.Go(func() {
		<-r.settled
		fn()
	})
}

// holdBack makes the requests wait that depend on recovery. resume is called after such a wait, so
// that the request finds a background session going on.
func (r *recovery) holdBack(router server.Router, resume func()) {
	if r.done() {
		return
	}
	for name, handle := range router {
		router[name] = func(call *server.Call, params json.RawMessage) (any, error) {
			if awaited := r.awaitedBy(name, params); awaited != nil {
				select {
				case <-awaited:
				case <-call.Context.Done():
					return nil, call.Context.Err()
				}
				if r.done() {
					resume()
				}
			}
			return handle(call, params)
		}
	}
}

// awaitedBy returns what a request has to wait for, or nil.
func (r *recovery) awaitedBy(method string, params json.RawMessage) <-chan struct{} {
	if r.done() {
		return nil
	}
	var ref api.SessionRef
	_ = json.Unmarshal(params, &ref) // the handler reports bad parameters
	aboutAll := []string{
		api.ApprovalList.Name, api.ApprovalAnswer.Name, api.QuestionAnswer.Name, api.ActionAnswer.Name,
		api.SessionGC.Name, api.SessionStart.Name, api.CronRun.Name, api.GroupCompare.Name,
	}
	if ref.SessionID == "" && slices.Contains(aboutAll, method) {
		return r.settled
	}
	own, err := r.services.store.Find(ref.SessionID)
	if err != nil {
		return nil
	}
	var awaited <-chan struct{}
	for _, other := range r.unsettled {
		switch {
		case other.Family() == own.Family():
			return r.settled
		case other.Home() == own.Home():
			awaited = r.filesSettled
		}
	}
	return awaited
}
