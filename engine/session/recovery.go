package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
)

const (
	// storeRetryInterval is how often a session whose log cannot be written tries again.
	storeRetryInterval = time.Second
	// ownerGrace is how long after a restart the clients that owned turns have to come back.
	ownerGrace = 5 * time.Second
)

// recovery loads a session's state, and ends what the log shows as open though nothing
// runs it: after a crash, and after a commit that failed.
type recovery struct {
	recorder  *recorder
	claims    *claims
	runner    *runner
	approvals *Approvals
	tasks     *Tasks

	// failure is set from a failed commit until the log takes events again.
	failure *storeFailure
}

// storeFailure is the end of a turn that a failed commit left unrecorded.
type storeFailure struct {
	turnID string
	end    *End
}

func storeError(cause error) error {
	return fmt.Errorf("cannot save the session: %w; what was saved before is safe, and it can go on once that is mended", cause)
}

// prepare makes the state usable. It derives it from the log if there is none, or if a
// failed commit has made it wrong.
func (r *recovery) prepare() error {
	rec := r.recorder
	if rec.closed != nil {
		return rec.closed
	}
	if err := rec.feed.failed(); err != nil {
		r.failTurn(err)
		if r.runner.running != nil {
			return storeError(err)
		}
		rec.feed.reset()
		rec.state = nil
		rec.last = nil
	}
	if rec.state != nil {
		return nil
	}
	if err := rec.load(); err != nil {
		return err
	}
	r.endLostWork()
	r.awaitOwners()
	return nil
}

// endLostWork records the end of the turn, dialogs and tasks that nothing runs any more.
func (r *recovery) endLostWork() {
	rec := r.recorder
	st := rec.state
	r.approvals.stageLostDialogs()
	if r.failure != nil { // the tasks of this daemon still run
		if st.turn != nil {
			r.runner.stageEnd(r.failure.end, time.Now())
		}
		r.runner.stageQueuedEnd(r.failure.turnID, r.failure.end)
		rec.submit()
		return
	}
	if st.turn != nil {
		crash := &End{api.TurnInterrupted, api.ReasonCrash, "the daemon died during this turn; resume it to go on"}
		r.runner.stageInterruption(crash, st.turn.clock.last)
	}
	r.runner.lostConnections = slices.Clone(st.connections)
	if st.turn == nil {
		r.runner.stageLostConnections()
	}
	r.tasks.stageLost()
	// The stored summary is wrong after a salvage, and the feed does not know what is pending.
	stored := rec.feed.current().summary
	summaryIsWrong := stored.Status != st.summary.Status || stored.Queued != st.summary.Queued || stored.LastSeq != st.summary.LastSeq
	if rec.staged != nil || st.turn != nil || summaryIsWrong {
		rec.submit()
	}
}

// awaitOwners gives the clients that owned turns before a restart time to come
// back. Until then the queue waits for the interrupted turn to be resumed. After
// that, the prompts of those that stayed away are cancelled.
func (r *recovery) awaitOwners() {
	rec := r.recorder
	st := rec.state
	if len(st.queue) == 0 {
		return
	}
	r.runner.awaitingOwner = st.turn == nil && st.last.started.CancelOnDisconnect && st.last.ended.Reason.Accident()
	release := rec.pin()
	time.AfterFunc(ownerGrace, func() {
		defer release()
		_ = rec.change(func() error { // fails only if the session cannot go on anyway
			for _, in := range slices.Clone(rec.state.queue) {
				if in.CancelOnDisconnect && !r.claims.has(in.InputID) {
					r.runner.stageCancel(in.InputID, "its client did not come back after a restart")
				}
			}
			r.runner.awaitingOwner = false
			rec.submitIfStaged()
			r.runner.startNext()
			return nil
		})
	})
}

// commitFailed is called, on a goroutine of its own, after any failed commit.
func (r *recovery) commitFailed() {
	rec := r.recorder
	rec.withLock(func() {
		if err := rec.feed.failed(); err != nil && rec.closed == nil {
			r.failTurn(err)
		}
	})
}

// failTurn stops the current turn because the store has failed, and keeps its end
// until that can be recorded.
func (r *recovery) failTurn(cause error) {
	rec := r.recorder
	if r.failure == nil {
		r.failure = &storeFailure{end: &End{api.TurnFailed, api.ReasonStore, storeError(cause).Error()}}
		go r.retryStore(rec.pin())
	}
	if rec.state != nil && r.failure.turnID == "" || r.runner.running != nil {
		r.failure.turnID = rec.state.summary.TurnID
	}
	r.runner.stop(r.failure.end)
}

// retryStore records the failed turn's end as soon as the log takes it, and then lets
// the queue go on.
func (r *recovery) retryStore(release func()) {
	defer release()
	rec := r.recorder
	for {
		r.runner.awaitStopped()
		err := r.runner.mailbox.sync()
		done := false
		rec.withLock(func() {
			done = rec.closed != nil || err == nil && rec.feed.failed() == nil
			if done {
				r.failure = nil
				r.runner.startNext()
			}
		})
		if done {
			return
		}
		time.Sleep(storeRetryInterval)
	}
}
