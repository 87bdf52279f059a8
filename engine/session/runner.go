package session

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
)

// launch runs the open turn on a goroutine of its own.
func (s *Session) launch(plan Plan) {
	open := s.state.turn
	ctx, cancel := context.WithCancelCause(context.Background())
	s.turn = &Turn{
		ID: open.id, Options: open.started.Options, Session: s.state.summary,
		StartedAt: open.clock.start.Add(-time.Duration(open.started.Spent.ElapsedMS) * time.Millisecond),
		session:   s, open: open, ctx: ctx, cancel: cancel, done: make(chan struct{}),
	}
	if plan.Unattended {
		s.turn.Options.Approvals = api.ApprovalsDeny
	}
	s.turn.Journal = &Journal{turn: s.turn, earlier: open.progress.clone(), asked: map[string]int{}}
	s.Conceal(plan.Secrets)
	s.budget, s.maxAgents = plan.MaxCostUSD, plan.MaxAgents
	s.feed.locked(func() { s.feed.unwatched = plan.Unwatched })
	go s.run(s.turn, plan, s.registry.pin(s))
}

func (s *Session) run(t *Turn, plan Plan, release func()) {
	defer release()
	defer close(t.done)
	defer t.cancel(nil)
	err := t.Guard(func() error { return plan.Run(t.ctx, t) })
	end, named := errors.AsType[*End](err)
	switch {
	case err == nil:
		end = &End{Status: api.TurnCompleted}
	case !named:
		end = &End{api.TurnFailed, api.ReasonInternal, err.Error()}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn = nil
	s.dropClaim(t.ID)
	if s.feed.takeFailure(false) != nil {
		return // the state is wrong; ready ends the turn from the log
	}
	if end.Reason == api.ReasonStopped {
		s.stageInterruption(end, time.Now())
	} else {
		s.stageEnd(end, time.Now())
	}
	s.submit()
	s.leaveTerms(plan, t, end)
	s.advance()
}

// Guard runs fn and turns a panic into an error, so that it costs one turn and
// not the daemon. Every goroutine that a turn starts runs under it.
func (t *Turn) Guard(fn func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			t.session.registry.hooks.Panicked(cause, debug.Stack())
			err = fmt.Errorf("luc failed (%v); `luc daemon logs` has the details", cause)
		}
	}()
	return fn()
}

// Await runs fn and returns its error. If fn has not returned a while after ctx has
// ended, as on a mount that never answers, it is given up and the result is the
// cause of that end. Whatever it records after the turn's end is dropped.
func (t *Turn) Await(ctx context.Context, fn func() error) error {
	const grace = 5 * time.Second
	done := make(chan error, 1)
	go func() { done <- t.Guard(fn) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(grace):
		t.Record(api.Note{Text: "Some of the turn's work did not stop when told to, and was given up. A file system may not be answering."})
		return context.Cause(ctx)
	}
}

// stageEnd gives every open call its result and ends the open turn.
func (s *Session) stageEnd(end *End, at time.Time) {
	turn := s.state.turn
	for _, call := range slices.Clone(turn.calls) {
		s.stageLostCall(call, end)
	}
	ended := turn.tally
	ended.Status, ended.Reason, ended.Error, ended.Timing = end.Status, end.Reason, end.Message, turn.clock.read(at)
	s.stage(turn.id, ended)
}

// stageQueuedEnd ends a turn that never started, if it is in the queue.
func (s *Session) stageQueuedEnd(turnID string, end *End) bool {
	queued := slices.ContainsFunc(s.state.queue, func(in api.InputQueued) bool { return in.InputID == turnID })
	if queued {
		s.stage(turnID, api.TurnEnded{Status: end.Status, Reason: end.Reason, Error: end.Message})
		s.dropClaim(turnID)
	}
	return queued
}

// stageLostCall closes a call that will get no result from its tool.
func (s *Session) stageLostCall(call *openCall, end *End) {
	turnID := s.state.turn.id
	if call.awaitsApproval() {
		s.stage(turnID, api.ApprovalResolved{ApprovalID: call.approval.ApprovalID, Decision: api.Deny, By: api.ByHarness, Reason: end.Message})
	}
	if call.awaitsAnswer() {
		s.stage(turnID, api.QuestionAnswered{QuestionID: call.question.QuestionID, By: api.ByHarness})
	}
	result := api.ToolFinished{CallID: call.CallID, Tool: call.Tool, Status: api.ToolInterrupted}
	switch {
	case call.running:
		result.Content = "The call was interrupted while it ran, and its outcome is unknown. Check what it did before you repeat it."
	case end.Deliberate():
		result.Status, result.Content = api.ToolCancelled, "The turn was stopped before this call started."
	default:
		result.Content = "The turn was interrupted before this call started."
	}
	s.stage(turnID, result)
}
