package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
)

// maxWakes bounds the turns that mail starts in a row, so that two agents cannot
// keep each other going for ever.
const maxWakes = 100

// Lead is the sender's name of the user's own session.
const Lead = "lead"

func (st *state) applyMail(e api.Event, p api.Payload) {
	take := func(id string) (found bool) {
		i := slices.IndexFunc(st.mail, func(m api.MailReceived) bool { return m.MailID == id })
		if i >= 0 {
			st.mail = slices.Delete(st.mail, i, i+1)
		}
		return i >= 0
	}
	switch p := p.(type) {
	case api.MailReceived:
		if st.mail = append(st.mail, p); p.From == Lead {
			st.wakes = 0
		}
	case api.UserMessage:
		take(p.InputID)
	case api.TurnStarted:
		if take(e.TurnID) {
			st.wakes++
		} else if !p.Immediate {
			st.wakes, st.errand = 0, p.Spent
		}
	case api.TurnEnded:
		st.errand.Requests, st.errand.CostUSD = st.errand.Requests+p.Requests, st.errand.CostUSD+p.Known()
	case api.UsageAdded:
		if st.turn == nil {
			st.errand.CostUSD += p.Known()
		}
	case api.SessionCopied:
		st.mail = nil
	}
}

func (st *state) hasNews() bool { return len(st.mail) > 0 || slices.ContainsFunc(st.queue, steers) }

// holdsOn reports whether the open turn must go on for its news. One that ends its
// jobs anyway does not for theirs.
func (st *state) holdsOn() bool {
	return slices.ContainsFunc(st.queue, steers) || slices.ContainsFunc(st.mail, func(m api.MailReceived) bool {
		return !st.turn.started.Options.EndProcesses || !strings.HasPrefix(m.From, string(api.TaskJob)+"-")
	})
}

// Post puts a message in the mailbox. The running turn gets it at its next step,
// and an idle session is woken on the terms of req, else of its own last turn.
// The result says whether it will be read without a further prompt.
func (s *Session) Post(from, text string, req *Request) (soon bool, err error) {
	var caller Caller
	if req != nil {
		caller = req.Caller
	}
	err = s.changeWithPlans(caller, func(p *planner) error {
		if len(s.state.mail) >= maxQueued {
			return api.Errorf(api.CodeOverLimit, "its mailbox holds %d unread messages, which is the limit", maxQueued)
		}
		if req != nil && s.state.turn == nil {
			if _, err := p.plan(s.state, "", req.Options); err != nil {
				return err
			}
			s.patron = req
		}
		s.stageMail(from, text, true)
		s.submit()
		soon = s.state.turn != nil || s.patron != nil && s.state.wakes < maxWakes
		s.advance()
		return nil
	})
	if err != nil {
		return false, err
	}
	return soon, s.Sync()
}

func (s *Session) stageMail(from, text string, urgent bool) {
	s.stage(s.state.turnID(), api.MailReceived{MailID: newID(), From: from, Text: text})
	s.stirred = s.stirred || urgent
}

// wakeSoon has a turn started for the first mail, if some is urgent and a client has
// left its terms. That takes a plan, so it happens off the lock; Sync waits for it.
func (s *Session) wakeSoon() {
	s.stirred = s.stirred && len(s.state.mail) > 0 && s.patron != nil
	if !s.stirred || s.waking != nil {
		s.wakeAgain = s.stirred
		return
	}
	patron, done := s.patron, make(chan struct{})
	s.waking = done
	release := s.registry.pin(s)
	s.registry.spawn(func() {
		defer release()
		defer close(done)
		defer s.stopWaking(patron)
		_ = s.changeWithPlans(patron.Caller, func(p *planner) error { // if it fails, the mail waits for a prompt
			if s.canStart() && s.stirred && len(s.state.mail) > 0 && s.patron == patron {
				s.wake(p)
			}
			return nil
		})
	})
}

// stopWaking ends what wakeSoon began, and tries again if things changed meanwhile.
func (s *Session) stopWaking(tried *Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waking = nil
	if s.patron != tried || s.wakeAgain {
		s.wakeAgain = false
		s.advance()
	}
}

func (s *Session) wake(p *planner) {
	plan, err := p.plan(s.state, "", s.patron.Options)
	if p.behind() {
		return
	}
	s.stirred = false
	if s.state.wakes >= maxWakes {
		err = fmt.Errorf("mail has started %d turns in a row, which is the limit", maxWakes)
	}
	if err != nil {
		s.record("", api.Note{Text: "A message waits for the next prompt: " + err.Error()})
		return
	}
	first, spent := s.state.mail[0], api.Spent{}
	if s.above == nil { // a subagent is held to the limits of those above it
		spent = api.Spent{Requests: s.state.errand.Requests, CostUSD: s.state.errand.CostUSD}
	}
	plan.Notes = nil // the turn that left the terms has shown them
	s.claims[first.MailID] = claim{plan: plan}
	s.begin(api.InputQueued{InputID: first.MailID, Input: api.Input{Text: first.Text, Origin: api.FromHarness}, Options: s.patron.Options, Route: plan.Route}, lastTurn{}, spent)
}

// leaveTerms keeps those of a turn that has completed, for the turns that mail starts.
func (s *Session) leaveTerms(plan Plan, t *Turn, end *End) {
	options := t.Options
	options.OutputSchema, options.Verify = nil, ""
	if options.PermissionMode != t.open.mode { // the user has changed it since
		options.PermissionMode = ""
	}
	if s.patron = nil; plan.Wakes != nil && end.Status == api.TurnCompleted {
		s.patron = &Request{Caller: plan.Wakes, Options: options}
	}
}

// DeliverMail hands the model all that is in the mailbox.
func (t *Turn) DeliverMail() {
	s := t.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != t {
		return
	}
	for _, mail := range slices.Clone(s.state.mail) {
		s.stage(t.ID, api.UserMessage{Text: mail.Text, Origin: api.FromHarness, InputID: mail.MailID})
	}
	if s.stirred = false; s.staged != nil {
		s.submit()
	}
}

// AwaitNews returns once there is mail or steering for the model.
func (t *Turn) AwaitNews(ctx context.Context) error { return t.session.await(ctx, (*state).hasNews) }

// HoldsOn reports whether there is some that the turn must go on for.
func (t *Turn) HoldsOn() bool { return read(t, (*state).holdsOn) }
