package session

import (
	"cmp"
	"encoding/json"
	"iter"
	"math"

	"github.com/luc-harness/luc/api"
)

// History yields the session's events up to a seq.
func (s *Session) History(upTo uint64) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		err := s.registry.scan(s.id, func(encoded []byte) (bool, error) {
			var event api.Event
			if err := json.Unmarshal(encoded, &event); err != nil {
				return false, err
			}
			return yield(event, nil) && event.Seq < upTo, nil
		})
		if err != nil {
			yield(api.Event{}, err)
		}
	}
}

// Fork copies the history up to a seq, by default all of it, into a new session
// with the settings that the source has now.
func (r *Registry) Fork(source *Session, atSeq uint64, name string) (api.Session, error) {
	r.copying.RLock()
	defer r.copying.RUnlock()
	parent := source.Summary()
	if atSeq > parent.LastSeq {
		return api.Session{}, pastTheEnd(atSeq, parent)
	}
	return r.adopt(source.History(cmp.Or(atSeq, parent.LastSeq)), func(copied *state) api.SessionCreated {
		return api.SessionCreated{
			Name: name, Cwd: parent.Cwd, Workspace: parent.Workspace, Worktree: parent.Worktree, Model: copied.model,
			PermissionMode: parent.Mode(), Approvals: parent.Approvals, Origin: api.OriginFork, ParentID: parent.ID,
		}
	})
}

// Import stores a history from elsewhere as a new session with the given
// settings. If the history ends in an error, nothing is stored.
func (r *Registry) Import(history iter.Seq2[api.Event, error], settings api.SessionCreated) (api.Session, error) {
	return r.adopt(history, func(*state) api.SessionCreated { return settings })
}

// adopt stores a history as a new session, all or none. It goes to the log in parts,
// under a summary that hides it until the last, and that recovery takes for a
// reason to delete it.
func (r *Registry) adopt(history iter.Seq2[api.Event, error], settings func(*state) api.SessionCreated) (api.Session, error) {
	s := r.unstored(newID(), []span{{0, math.MaxUint64}}) // no model is to be shown it now
	err := s.stageCopy(history)
	if err == nil {
		if open := s.state.turn; open != nil {
			s.stageEnd(&End{api.TurnInterrupted, api.ReasonCopied, "the session was copied in the middle of this turn"}, open.clock.last)
		}
		s.record("", api.SessionCopied{SessionCreated: settings(s.state)})
		err = s.last.wait()
	}
	if err != nil {
		_ = r.log.Delete(s.id) // nothing may be stored yet, and recovery tries again
		return api.Session{}, err
	}
	return s.state.summary, nil
}

// stageCopy stores all of a history but its last part, which is left staged.
func (s *Session) stageCopy(history iter.Seq2[api.Event, error]) error {
	const partBytes = 4 << 20
	size := 0
	for event, err := range history {
		if err != nil {
			return err
		}
		if size >= partBytes {
			if err := s.storePart(); err != nil {
				return err
			}
			size = 0
		}
		if err := s.stageEvent(event); err != nil {
			return err
		}
		size += len(event.Data)
	}
	return nil
}

func (s *Session) storePart() error {
	encoded, refs := s.staged.contents()
	s.staged = nil
	done := make(chan error, 1)
	draft := api.Session{ID: s.id, Origin: api.OriginCopying, Status: api.StatusRunning, LastSeq: s.state.summary.LastSeq}
	s.registry.log.Append(draft, encoded, refs, func(err error) { done <- err })
	s.registry.log.Flush()
	return <-done
}

func pastTheEnd(seq uint64, s api.Session) error {
	return api.Errorf(api.CodeInvalidParams, "there is no event %d; session %s ends at %d", seq, s.ID, s.LastSeq)
}
