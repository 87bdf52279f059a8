package session

import (
	"cmp"
	"errors"
	"iter"
	"math"

	"github.com/luc-harness/luc/api"
)

// copyPartBytes is about how much of a copied history goes to the log in one commit.
const copyPartBytes = 4 << 20

// Fork copies a session's history up to a seq, by default all of it, into a new
// session with the settings that the source has now.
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
	return storeCopy(r, id, source.History(cmp.Or(p.AtSeq, parent.LastSeq)), func(copied *state) api.SessionCreated {
		return api.SessionCreated{
			Name:           p.Name,
			Cwd:            parent.Cwd,
			Workspace:      parent.Workspace,
			Worktree:       parent.Worktree,
			Model:          copied.model,
			PermissionMode: parent.Mode(),
			Approvals:      parent.Approvals,
			Origin:         api.OriginFork,
			ParentID:       parent.ID,
		}
	})
}

// Import stores a history from elsewhere as a new session with the given
// settings. If the history ends in an error, nothing is stored.
func (r *Registry) Import(history iter.Seq2[api.Event, error], settings api.SessionCreated) (api.Session, error) {
	return storeCopy(r, newID(), history, func(*state) api.SessionCreated { return settings })
}

// storeCopy stores a history as a new session, all or none. It goes to the log in parts,
// under a summary that hides it until the last part, and that recovery takes for a
// reason to delete it.
func storeCopy(r *Registry, id string, history iter.Seq2[api.Event, error], settings func(*state) api.SessionCreated) (api.Session, error) {
	s := newUnstored(r, id, []span{{0, math.MaxUint64}}) // no model is to be shown it now
	rec := s.recorder
	err := stageCopy(rec, history)
	if err == nil {
		if open := rec.state.turn; open != nil {
			s.runner.stageEnd(&End{api.TurnInterrupted, api.ReasonCopied, "the session was copied in the middle of this turn"}, open.clock.last)
		}
		rec.record("", api.SessionCopied{SessionCreated: settings(rec.state)})
		err = rec.last.wait()
	}
	if err != nil {
		_ = r.log.Delete(s.ID) // nothing may be stored yet, and recovery tries again
		return api.Session{}, err
	}
	return rec.state.summary, nil
}

// newUnstored returns a new session that nobody else can find, to be filled and stored.
func newUnstored(r *Registry, id string, hidden []span) *Session {
	s := newSession(r, api.Session{ID: id})
	s.recorder.state = newState(id, r.blobs, hidden)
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
	draft := api.Session{ID: rec.id, Origin: api.OriginCopying, Status: api.StatusRunning, LastSeq: rec.state.summary.LastSeq}
	rec.log.Append(draft, encoded, refs, func(err error) { done <- err })
	rec.log.Flush()
	return <-done
}
