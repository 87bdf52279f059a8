package session

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/luc-harness/luc/api"
)

// copyPartBytes is about how much of a copied history goes to the log in one commit.
const copyPartBytes = 4 << 20

// Fork makes a new session whose history is a session's up to a seq, by default all of it. It has the
// settings that the source has now.
func (r *Registry) Fork(source *Session, p api.ForkParams) (api.Session, error) {
	id, release, err := r.claimID(p.ID)
	if err != nil {
		return api.Session{}, err
	}
	defer release()
	r.forking.RLock()
	defer r.forking.RUnlock()
	parent := source.Summary()
	if p.AtSeq > parent.LastSeq {
		return api.Session{}, pastTheEnd(p.AtSeq, parent)
	}
	snapshots := source.recorder.snapshots()
	st, err := snapshots.stateAt(cmp.Or(p.AtSeq, parent.LastSeq))
	if err != nil {
		return api.Session{}, err
	}
	st.summary.ID = id
	if err := r.log.Share(draftOf(st), source.ID, slices.Collect(maps.Keys(st.blobs))); err != nil {
		return api.Session{}, err
	}
	snapshots.shareWith(id, st.summary.LastSeq)
	return finishCopy(newUnstored(r, st), nil, api.SessionCreated{
		Name:           p.Name,
		Cwd:            parent.Cwd,
		Workspace:      parent.Workspace,
		Worktree:       parent.Worktree,
		Model:          st.model,
		PermissionMode: parent.Mode(),
		Approvals:      parent.Approvals,
		Origin:         api.OriginFork,
		ParentID:       parent.ID,
	})
}

// Import stores a history from elsewhere as a new session with the given
// settings. If the history ends in an error, nothing is stored.
func (r *Registry) Import(history iter.Seq2[api.Event, error], settings api.SessionCreated) (api.Session, error) {
	s := newUnstored(r, newState(newID(), r.blobs))
	return finishCopy(s, stageCopy(s.recorder, history), settings)
}

// draftOf returns the summary of a copy that is not whole yet. It hides the session, and recovery
// takes it for a reason to delete that.
func draftOf(st *state) api.Session {
	return api.Session{ID: st.summary.ID, Origin: api.OriginCopying, Status: api.StatusRunning, LastSeq: st.summary.LastSeq}
}

// finishCopy makes a draft a session of its own, or after an error deletes it.
func finishCopy(s *Session, err error, settings api.SessionCreated) (api.Session, error) {
	rec := s.recorder
	if err == nil {
		if open := rec.state.turn; open != nil {
			s.runner.stageEnd(&End{api.TurnInterrupted, api.ReasonCopied, "the session was copied in the middle of this turn"}, open.clock.last)
		}
		rec.record("", api.SessionCopied{SessionCreated: settings})
		err = rec.last.wait()
	}
	if err != nil {
		_ = rec.log.Delete(s.ID) // nothing may be stored yet, and recovery tries again
		return api.Session{}, err
	}
	if rec.saved != nil {
		<-rec.saved
	}
	return rec.state.summary, nil
}

// newUnstored returns a session that nobody else can find, to be filled and stored.
func newUnstored(r *Registry, st *state) *Session {
	s := newSession(r, api.Session{ID: st.summary.ID})
	s.recorder.state = st
	s.recorder.closed = errors.New("the session was never stored") // so that a failed commit is not retried
	return s
}

// stageCopy stores all of a history but its last part, which is left staged.
func stageCopy(rec *recorder, history iter.Seq2[api.Event, error]) error {
	size := 0
	for event, err := range history {
		if err != nil {
			return err
		}
		if size >= copyPartBytes {
			if err := storeCopiedPart(rec); err != nil {
				return err
			}
			size = 0
		}
		if err := rec.stageEvent(event); err != nil {
			return err
		}
		size += len(event.Data)
	}
	return nil
}

func storeCopiedPart(rec *recorder) error {
	encoded, refs := rec.staged.contents()
	rec.staged = nil
	done := make(chan error, 1)
	st := rec.state
	rec.log.Append(draftOf(st), encoded, refs, func(err error) { done <- err })
	rec.log.Flush()
	if err := <-done; err != nil || st.rewound || !st.snapshotIsDue(false) {
		return err
	}
	rec.snapshots().take(st)()
	st.rewound = st.snapshots.size == maxSnapshotBytes // it is too large to keep, and so is not followed further
	return nil
}
