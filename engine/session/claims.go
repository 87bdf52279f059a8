package session

import (
	"context"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
)

// claim is the part of an open or queued turn that lives only in memory. After
// a restart a turn has none, and waits for a client to supply one.
type claim struct {
	plan   Plan
	disown func() bool
}

func (s *Session) claimed(turnID string) bool { return s.claims[turnID].plan.Run != nil }

// claimFor lends the caller's environment to a turn that has none, if it has
// the turn's provider.
func (s *Session) claimFor(turnID string, route api.Route, options api.TurnOptions, p *planner) {
	if s.claimed(turnID) {
		return
	}
	if plan, err := p.planOn(route, s.state, turnID, options); err == nil {
		s.claims[turnID] = claim{plan, s.claims[turnID].disown}
	}
}

// claimQueue passes over the prompts that have an owner: only that may run them.
func (s *Session) claimQueue(p *planner) {
	for _, in := range s.state.queue {
		if !in.CancelOnDisconnect {
			s.claimFor(in.InputID, in.Route, in.Options, p)
		}
	}
}

// reclaimQueued gives a queued prompt back to the client that sent it.
func (s *Session) reclaimQueued(req Request, p *planner) {
	for _, in := range s.state.queue {
		if in.IdempotencyKey != req.Key {
			continue
		}
		if plan, err := p.planOn(in.Route, s.state, in.InputID, in.Options); err == nil {
			s.claims[in.InputID] = claim{plan, s.claims[in.InputID].disown}
		}
		s.own(in.InputID, req.Owner)
	}
}

// awaitOwners gives the clients that owned turns before a restart time to come
// back. Until then the queue waits for the interrupted turn to be resumed; after
// that, the prompts of those that stayed away are cancelled.
func (s *Session) awaitOwners() {
	const grace = 5 * time.Second
	st := s.state
	if len(st.queue) == 0 {
		return
	}
	s.held = st.turn == nil && st.last.started.CancelOnDisconnect && st.last.ended.Reason.Accident()
	release := s.registry.pin(s)
	time.AfterFunc(grace, func() {
		defer release()
		_ = s.change(func() error { // fails only if the session cannot go on anyway
			for _, in := range slices.Clone(s.state.queue) {
				if in.CancelOnDisconnect && !s.claimed(in.InputID) {
					s.stageCancel(in.InputID, "its client did not come back after a restart")
				}
			}
			if s.held = false; s.staged != nil {
				s.submit()
			}
			s.advance()
			return nil
		})
	})
}

// claimRecovered lends the caller's environment to a recovered turn. That
// starts nothing: the turn goes on when its approval is answered.
func (s *Session) claimRecovered(p *planner) {
	if open := s.state.turn; open != nil && s.turn == nil {
		s.claimFor(open.id, open.started.Route, open.started.Options, p)
	}
}

// offer is claimRecovered for a client that only watches.
func (s *Session) offer(caller Caller) {
	if s.Summary().Status != api.StatusWaiting {
		return
	}
	_ = s.changeWithPlans(caller, func(p *planner) error { // watching needs none of it to succeed
		s.claimRecovered(p)
		return nil
	})
}

// takeOver runs a recovered turn for a caller that asked for just that.
func (s *Session) takeOver(req Request, p *planner) error {
	open := s.state.turn
	plan, err := p.planOn(open.started.Route, s.state, open.id, open.started.Options)
	if err != nil {
		return err
	}
	s.claimQueue(p)
	if p.behind() {
		return errUnplanned
	}
	s.own(open.id, req.Owner)
	s.launch(plan)
	return nil
}

// own has the turn cancelled when owner is done. A turn has at most one owner.
func (s *Session) own(turnID string, owner context.Context) {
	if owner == nil {
		return
	}
	c := s.claims[turnID]
	if c.disown != nil {
		c.disown()
	}
	c.disown = context.AfterFunc(owner, func() {
		_, _ = s.Cancel(turnID, "its client went away") // fails only if the turn cannot go on anyway
	})
	s.claims[turnID] = c
}

func (s *Session) dropClaim(turnID string) {
	if disown := s.claims[turnID].disown; disown != nil {
		disown()
	}
	delete(s.claims, turnID)
}
