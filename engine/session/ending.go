package session

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
)

// Cancel tells a running or queued turn to stop, by default the open one. It
// returns the turn's id, or "" if there was nothing to stop; Wait tells when it
// has ended.
func (s *Session) Cancel(turnID, why string) (cancelled string, err error) {
	err = s.change(func() error {
		if open := s.state.turn; turnID == "" && open != nil {
			turnID = open.id
		}
		if s.stageCancel(turnID, why) {
			cancelled = turnID
		} else if turnID != "" && s.state.ended[turnID] == 0 {
			return s.noSuchTurn(turnID)
		}
		if s.staged != nil {
			s.submit()
			s.advance()
		}
		return nil
	})
	return cancelled, err
}

// CancelAll stops the open turn and every queued one, and waits for that.
func (s *Session) CancelAll(why string) error {
	if summary := s.Summary(); summary.Status == api.StatusIdle && summary.Queued == 0 && !s.loaded() {
		return nil
	}
	err := s.change(func() error {
		s.stirred = false // so that mail starts no turn in their place
		for _, in := range slices.Clone(s.state.queue) {
			s.stageCancel(in.InputID, why)
		}
		if open := s.state.turn; open != nil {
			s.stageCancel(open.id, why)
		}
		if s.staged != nil {
			s.submit()
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.awaitTurn()
	return s.Sync()
}

func (s *Session) loaded() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state != nil
}

func (s *Session) stageCancel(turnID, why string) bool {
	end := &End{Status: api.TurnCancelled, Message: "the turn was cancelled: " + why}
	switch open := s.state.turn; {
	case open == nil || open.id != turnID:
		return s.stageQueuedEnd(turnID, end)
	case s.turn != nil:
		s.turn.cancel(end)
	default:
		s.stageEnd(end, time.Now())
		s.dropClaim(turnID)
	}
	return true
}

// Wait returns a turn's end, once clients have been sent it. Waiting for a turn
// that a restart left without an environment lends it the caller's.
func (s *Session) Wait(ctx context.Context, caller Caller, turnID string) (api.TurnEnded, error) {
	var seq uint64
	result := make(chan api.TurnEnded, 1)
	defer s.feed.locked(func() { s.feed.forget(turnID, result) })
	err := s.changeWithPlans(caller, func(p *planner) error {
		st := s.state
		queued := slices.IndexFunc(st.queue, func(in api.InputQueued) bool { return in.InputID == turnID })
		if seq = st.ended[turnID]; seq == 0 && queued < 0 && (st.turn == nil || st.turn.id != turnID) {
			return s.noSuchTurn(turnID)
		}
		s.feed.locked(func() {
			s.feed.forget(turnID, result) // from a pass before the plans were made
			s.feed.waiters[turnID] = append(s.feed.waiters[turnID], result)
		})
		if queued >= 0 {
			return s.runQueued(st.queue[queued], p)
		}
		if seq == 0 {
			s.claimRecovered(p)
		}
		return nil
	})
	if ended, ok := s.feed.unstoredEnd(turnID); err != nil && ok {
		return ended, nil
	}
	switch {
	case err != nil:
		return api.TurnEnded{}, err
	case seq != 0:
		return s.storedEnd(seq)
	}
	select {
	case ended := <-result:
		return ended, nil
	case <-s.registry.closed:
		if len(result) > 0 {
			return <-result, nil
		}
		return api.TurnEnded{}, stopping()
	case <-ctx.Done():
		return api.TurnEnded{}, api.Errorf(api.CodeUnavailable, "the connection closed before the turn ended")
	}
}

// runQueued lets the queue go on, or says why waiting for the input is hopeless.
func (s *Session) runQueued(in api.InputQueued, p *planner) (err error) {
	s.claimQueue(p)
	if p.behind() {
		return errUnplanned
	}
	s.advance()
	if s.state.turn == nil && !s.claimed(in.InputID) && !in.CancelOnDisconnect {
		_, err = p.planOn(in.Route, s.state, in.InputID, in.Options)
	}
	return err
}

func (s *Session) noSuchTurn(turnID string) error {
	return api.Errorf(api.CodeNotFound, "session %s has no turn %.80q", s.id, turnID)
}

func (s *Session) storedEnd(seq uint64) (ended api.TurnEnded, err error) {
	page, err := s.Events(seq-1, 1)
	if err != nil {
		return ended, err
	}
	err = json.Unmarshal(page.Events[0].Data, &ended)
	return ended, err
}

func (f *feed) forget(turnID string, waiter chan api.TurnEnded) {
	if f.waiters[turnID] = slices.DeleteFunc(f.waiters[turnID], func(w chan api.TurnEnded) bool { return w == waiter }); len(f.waiters[turnID]) == 0 {
		delete(f.waiters, turnID)
	}
}

// unstoredEnd returns the end of a turn that failed with the store, and cannot
// be stored for the same reason.
func (f *feed) unstoredEnd(turnID string) (ended api.TurnEnded, ok bool) {
	f.locked(func() { ended, ok = f.announced[turnID] })
	return ended, ok
}
