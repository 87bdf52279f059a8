package session

import (
	"errors"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
)

// runner starts and ends a session's turns, one at a time. Unless a method says
// otherwise, it needs the recorder's lock held.
type runner struct {
	recorder *recorder
	claims   *claims
	mailbox  *Mailbox
	// session is what each Turn gets as its own.
	session  *Session
	panicked func(cause any, stack []byte)

	// running is nil when the session is idle, and while a recovered turn waits.
	running *Turn
	// maxCostUSD and maxAgents are those of the last plan that ran.
	maxCostUSD float64
	maxAgents  int
	// awaitingOwner and rewinding each keep turns from starting: while the client of
	// an interrupted turn may still come back to resume it, and while files are restored.
	awaitingOwner, rewinding bool
	// lostConnections are the approvals of connections that a recovered turn waits for, though their commands are gone.
	lostConnections []connectionApproval
}

// canStart reports whether a turn may begin now.
func (r *runner) canStart() bool {
	rec := r.recorder
	return rec.closed == nil && !r.awaitingOwner && !r.rewinding && rec.state != nil && rec.state.turn == nil
}

// startNext starts the first queued prompt that has a claim, or else a turn for the
// mail. It does nothing unless a turn may begin.
func (r *runner) startNext() {
	if !r.canStart() {
		return
	}
	for _, in := range r.recorder.state.queue {
		if r.claims.has(in.InputID) {
			r.start(in, r.claims.plan(in.InputID), lastTurn{}, api.Spent{})
			return
		}
	}
	r.mailbox.wakeSoon()
}

// start records the start of a turn and runs it. resumes is zero for a new prompt.
func (r *runner) start(input api.InputQueued, plan Plan, resumes lastTurn, spent api.Spent) {
	rec := r.recorder
	rec.conceal(plan.Secrets)
	started := api.TurnStarted{
		Tools:    plan.Tools,
		Resumes:  resumes.id,
		Input:    resumes.started.Input,
		Spent:    spent,
		Delivery: input.Delivery,
		Options:  input.Options,
		Route:    input.Route,
	}
	isNew := resumes.id == ""
	isCommand, _ := plan.isCommand(input.Input) // a refusal came when the prompt was sent
	if isNew && (isCommand || plan.Screens || rec.state.summary.Hosts > 0 || len(rec.state.undelivered) > 0) {
		started.Input = &input.Input // the turn itself makes a message of it
	}
	rec.stage(input.InputID, started)
	if isNew && started.Input == nil {
		rec.stage(input.InputID, input.Message())
	}
	for _, note := range plan.Notes {
		rec.stage(input.InputID, api.Note{Text: note})
	}
	rec.submit()
	r.launch(plan)
}

// launch runs the open turn on a goroutine of its own.
func (r *runner) launch(plan Plan) {
	rec := r.recorder
	r.stageLostConnections()
	rec.submitIfStaged()
	r.running = newTurn(r, plan)
	r.claims.set(r.running.ID, plan)
	r.maxCostUSD = plan.MaxCostUSD
	r.maxAgents = plan.MaxAgents
	rec.conceal(plan.Secrets)
	rec.feed.setUnwatched(plan.Unwatched)
	go r.run(r.running, plan, rec.pin())
}

// run is the goroutine of a turn. It takes the lock itself.
func (r *runner) run(t *Turn, plan Plan, release func()) {
	defer release()
	defer close(t.done)
	defer t.cancel(nil)
	end := endOf(t.Guard(func() error { return plan.Run(t.ctx, t) }))

	rec := r.recorder
	rec.mu.Lock()
	defer rec.mu.Unlock()
	r.running = nil
	r.claims.drop(t.ID)
	if rec.feed.failed() != nil {
		return // the state is wrong, and recovery ends the turn from the log
	}
	if end.Reason == api.ReasonStopped {
		r.stageInterruption(end, time.Now())
	} else {
		r.stageEnd(end, time.Now())
	}
	rec.submit()
	r.mailbox.turnEnded(plan, t, end)
	r.startNext()
}

func endOf(err error) *End {
	if err == nil {
		return &End{Status: api.TurnCompleted}
	}
	if end, ok := errors.AsType[*End](err); ok {
		return end
	}
	return &End{api.TurnFailed, api.ReasonInternal, err.Error()}
}

// stop tells the running turn, if there is one, to end.
func (r *runner) stop(end *End) {
	if r.running != nil {
		r.running.cancel(end)
	}
}

// awaitStopped waits for a turn that was told to end. It takes the lock itself.
func (r *runner) awaitStopped() {
	var turn *Turn
	r.recorder.withLock(func() { turn = r.running })
	if turn != nil && turn.ctx.Err() != nil {
		<-turn.done
	}
}

// stageThenStartNext runs fn, which only stages events, and does not wait for the disk.
// It takes the lock itself. What a failure loses is settled when the session next loads.
func (r *runner) stageThenStartNext(fn func()) {
	_, _ = r.recorder.withState(func() error {
		fn()
		if r.recorder.submitIfStaged() {
			r.startNext()
		}
		return nil
	})
}

// endRewind lets the prompts run that came during a rewind. It takes the lock itself.
func (r *runner) endRewind() {
	r.recorder.withLock(func() {
		r.rewinding = false
		r.startNext()
	})
}

// stageCancel cancels the open turn or a queued one, and reports whether it found it.
func (r *runner) stageCancel(turnID, why string) bool {
	end := &End{Status: api.TurnCancelled, Message: "the turn was cancelled: " + why}
	open := r.recorder.state.turn
	switch {
	case open == nil || open.id != turnID:
		return r.stageQueuedEnd(turnID, end)
	case r.running != nil:
		r.stop(end)
	default:
		r.stageLostConnections()
		r.stageEnd(end, time.Now())
		r.claims.drop(turnID)
	}
	return true
}

// stageEnd gives every open call its result and ends the open turn.
func (r *runner) stageEnd(end *End, at time.Time) {
	turn := r.recorder.state.turn
	for _, call := range slices.Clone(turn.calls) {
		r.stageLostCall(call, end)
	}
	ended := turn.tally
	ended.Status = end.Status
	ended.Reason = end.Reason
	ended.Error = end.Message
	ended.Timing = turn.clock.read(at)
	r.recorder.stage(turn.id, ended)
}

// stageInterruption ends the open turn, unless it waits for an approval. Then it
// goes on waiting, and only its running calls are lost.
func (r *runner) stageInterruption(end *End, at time.Time) {
	turn := r.recorder.state.turn
	callWaits := slices.ContainsFunc(turn.calls, func(c *openCall) bool { return c.awaitsApproval() && !c.aside && !c.running })
	if !callWaits && !r.recorder.state.awaitsConnection() {
		r.stageEnd(end, at)
		return
	}
	for _, call := range slices.Clone(turn.calls) {
		if call.running || call.aside {
			r.stageLostCall(call, end)
		}
	}
}

// stageQueuedEnd ends a turn that never started, and reports whether it was in the queue.
func (r *runner) stageQueuedEnd(turnID string, end *End) bool {
	if r.recorder.state.queueIndex(turnID) < 0 {
		return false
	}
	r.recorder.stage(turnID, api.TurnEnded{Status: end.Status, Reason: end.Reason, Error: end.Message})
	r.claims.drop(turnID)
	return true
}

// stageLostCall closes a call that will get no result from its tool.
func (r *runner) stageLostCall(call *openCall, end *End) {
	rec := r.recorder
	if call.awaitsApproval() {
		rec.stageInTurn(api.ApprovalResolved{ApprovalID: call.approval.ApprovalID, Decision: api.Deny, By: api.ByHarness, Reason: end.Message})
	}
	if call.awaitsAnswer() {
		rec.stageInTurn(api.QuestionAnswered{QuestionID: call.question.QuestionID, By: api.ByHarness})
	}
	result := api.ToolFinished{CallID: call.CallID, Tool: call.Tool, Status: api.ToolInterrupted}
	switch {
	case call.running:
		result.Content = "The call was interrupted while it ran, and its outcome is unknown. Check what it did before you repeat it."
	case end.Deliberate():
		result.Status = api.ToolCancelled
		result.Content = "The turn was stopped before this call started."
	default:
		result.Content = "The turn was interrupted before this call started."
	}
	rec.stageInTurn(result)
}
