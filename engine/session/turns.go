package session

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/luc-harness/luc/api"
)

// maxQueued bounds the prompts that wait in one session, and its unread mail.
const maxQueued = 1000

// Request asks for a turn.
type Request struct {
	Caller  Caller
	Options api.TurnOptions
	// Key, if set, makes a repeated request return the first one's turn.
	Key string
	// Owner, if set, cancels the turn when it is done.
	Owner context.Context
}

func (r Request) delivery() api.Delivery {
	return api.Delivery{IdempotencyKey: r.Key, CancelOnDisconnect: r.Owner != nil}
}

// Prompt is what a user says.
type Prompt struct {
	api.Input
	WhenBusy api.WhenBusy
}

// Turns is a session's queue of turns, as clients use it.
type Turns struct {
	recorder      *recorder
	claims        *claims
	runner        *runner
	daemonStopped <-chan struct{}
}

// Start sends a prompt and returns the turn that will see it.
func (ts *Turns) Start(req Request, prompt Prompt) (turnID string, err error) {
	rec := ts.recorder
	err = rec.changeWithPlans(req.Caller, func(p *planner) error {
		turnID = ts.repeated(req, p)
		if turnID != "" {
			return nil
		}
		plan, err := p.plan(rec.state, "", req.Options)
		if err != nil {
			return err
		}
		ts.claims.lendToQueue(p)
		if p.behind() {
			return errUnplanned
		}
		rec.conceal(plan.Secrets)
		ts.runner.startNext()
		input := api.InputQueued{
			InputID:  newID(),
			WhenBusy: cmp.Or(prompt.WhenBusy, api.BusyQueue),
			Input:    prompt.Input,
			Delivery: req.delivery(),
			Options:  req.Options,
			Route:    plan.Route,
		}
		turnID, err = ts.startOrQueue(input, plan)
		if err != nil {
			return err
		}
		ts.claims.setOwner(input.InputID, req.Owner) // for steering, only until it is delivered
		return nil
	})
	return turnID, err
}

func (ts *Turns) startOrQueue(input api.InputQueued, plan Plan) (turnID string, err error) {
	rec := ts.recorder
	isCommand, err := plan.isCommand(input.Input)
	if err != nil {
		return "", err
	}
	if ts.runner.canStart() {
		ts.runner.start(input, plan, lastTurn{}, api.Spent{})
		return input.InputID, nil
	}
	if input.WhenBusy == api.BusyReject {
		return "", api.Errorf(api.CodeBusy, "session %s is busy; send the prompt with when_busy queue or steer, or wait", rec.id)
	}
	if len(rec.state.queue) >= maxQueued {
		return "", api.Errorf(api.CodeOverLimit, "session %s already has %d prompts queued; wait for some to run", rec.id, maxQueued)
	}
	running := ts.runner.running
	tooLateToSteer := rec.state.turn == nil || running != nil && (running.sealed || running.ctx.Err() != nil)
	if tooLateToSteer || isCommand { // a command has no message to steer with
		input.WhenBusy = api.BusyQueue
	}
	turnID = input.InputID
	if input.WhenBusy == api.BusySteer {
		turnID = rec.state.turn.id
	}
	ts.claims.set(input.InputID, plan)
	rec.record(turnID, input)
	return turnID, nil
}

// repeated returns the turn of an earlier request with the same key, or "". If a
// restart came between the two, the repeat supplies the environment that was lost.
func (ts *Turns) repeated(req Request, p *planner) string {
	turnID := ts.recorder.state.keys[req.Key]
	open := ts.recorder.state.turn
	switch {
	case turnID == "":
	case open == nil || open.started.IdempotencyKey != req.Key:
		ts.claims.reclaimQueued(req, p)
		ts.runner.startNext()
	case ts.runner.running == nil:
		_ = ts.takeOver(req, p) // without its provider, the turn goes on waiting
	default:
		ts.claims.setOwner(turnID, req.Owner)
	}
	return turnID
}

// takeOver runs a recovered turn for a caller that asked for just that turn.
func (ts *Turns) takeOver(req Request, p *planner) error {
	open := ts.recorder.state.turn
	plan, err := p.planOn(open.started.Route, ts.recorder.state, open.id, open.started.Options)
	if err != nil {
		return err
	}
	ts.claims.lendToQueue(p)
	if p.behind() {
		return errUnplanned
	}
	ts.claims.setOwner(open.id, req.Owner)
	ts.runner.launch(plan)
	return nil
}

// Known returns the turn of an earlier request with a key, or "". It fails if that
// was a command which began to change the session and never got its turn.
func (ts *Turns) Known(key string) (turnID string, err error) {
	rec := ts.recorder
	err = rec.change(func() error {
		turnID = rec.state.keys[key]
		if turnID == "" && rec.state.commands[key] {
			return api.Errorf(api.CodeBusy,
				"this command was begun before and did not finish, so it is not run again; `luc sessions show %s` shows what it did", rec.id)
		}
		return nil
	})
	return turnID, err
}

// RecordCommand records a command that has run outside the queue, as a turn that ends
// at once. Beside an open turn, it is recorded as a queued turn that never starts.
func (ts *Turns) RecordCommand(key, prompt, text, failure string) (string, error) {
	rec := ts.recorder
	turnID := newID()
	in := api.Input{Text: prompt}
	delivery := api.Delivery{IdempotencyKey: key}
	ended := api.TurnEnded{Status: api.TurnCompleted, Text: text}
	if failure != "" {
		ended = api.TurnEnded{Status: api.TurnFailed, Reason: api.ReasonCommand, Text: text, Error: failure}
	}
	return turnID, rec.change(func() error {
		route := api.Route{Model: rec.state.summary.Model}
		var start api.Payload = api.TurnStarted{Tools: []string{}, Immediate: true, Input: &in, Delivery: delivery, Route: route}
		if rec.state.turn != nil || ts.runner.awaitingOwner {
			start = api.InputQueued{InputID: turnID, WhenBusy: api.BusyQueue, Immediate: true, Input: in, Delivery: delivery, Route: route}
		}
		rec.record(turnID, start, ended)
		return nil
	})
}

// Cancel tells a running or queued turn to stop, by default the open one. It
// returns the turn's id, or "" if there was nothing to stop. Wait tells when it has ended.
func (ts *Turns) Cancel(turnID, why string) (cancelled string, err error) {
	rec := ts.recorder
	err = rec.change(func() error {
		if turnID == "" {
			cancelled = ts.runner.stageCancelOfResume(why)
		}
		turnID = cmp.Or(turnID, rec.state.turnID())
		if ts.runner.stageCancel(turnID, why) {
			cancelled = turnID
		} else if turnID != "" && rec.state.ended[turnID] == 0 {
			return ts.noSuchTurn(turnID)
		}
		if rec.submitIfStaged() {
			ts.runner.startNext()
		}
		return nil
	})
	return cancelled, err
}

// CancelAll stops the open turn and every queued one, and waits for that.
func (ts *Turns) CancelAll(why string) error {
	rec := ts.recorder
	mailbox := ts.runner.mailbox
	loaded := false
	rec.withLock(func() { loaded = rec.state != nil })
	if summary := rec.feed.current().summary; !loaded && isIdle(summary) && !summary.Resumes {
		return nil
	}
	err := rec.change(func() error {
		mailbox.urgent = false // so that mail starts no turn in their place
		for _, in := range slices.Clone(rec.state.queue) {
			ts.runner.stageCancel(in.InputID, why)
		}
		if open := rec.state.turn; open != nil {
			ts.runner.stageCancel(open.id, why)
		}
		ts.runner.stageCancelOfResume(why)
		rec.submitIfStaged()
		return nil
	})
	if err != nil {
		return err
	}
	ts.runner.awaitStopped()
	return mailbox.sync()
}

// isIdle reports whether a session has neither an open turn nor a queued one.
func isIdle(s api.Session) bool { return s.Status == api.StatusIdle && s.Queued == 0 }

// Wait returns a turn's end, once clients have been sent it. Waiting for a turn
// that a restart left without an environment lends it the caller's.
func (ts *Turns) Wait(ctx context.Context, caller Caller, turnID string) (api.TurnEnded, error) {
	rec := ts.recorder
	result := make(chan api.TurnEnded, 1)
	defer rec.feed.removeWaiter(turnID, result)
	var endSeq uint64
	err := rec.changeWithPlans(caller, func(p *planner) error {
		endSeq = rec.state.ended[turnID]
		queued := rec.state.queueIndex(turnID)
		isOpen := rec.state.turn != nil && rec.state.turn.id == turnID
		if endSeq == 0 && queued < 0 && !isOpen {
			return ts.noSuchTurn(turnID)
		}
		rec.feed.addWaiter(turnID, result)
		if queued >= 0 {
			return ts.runQueued(rec.state.queue[queued], p)
		}
		if endSeq == 0 {
			ts.claims.lendToOpenTurn(p)
		}
		return nil
	})
	if err != nil {
		if ended, ok := rec.feed.unstoredEnd(turnID); ok {
			return ended, nil
		}
		return api.TurnEnded{}, err
	}
	if endSeq != 0 {
		return ts.storedEnd(endSeq)
	}
	select {
	case ended := <-result:
		return ended, nil
	case <-ts.daemonStopped:
		if len(result) > 0 {
			return <-result, nil
		}
		return api.TurnEnded{}, errDaemonStopping()
	case <-ctx.Done():
		return api.TurnEnded{}, api.Errorf(api.CodeUnavailable, "the connection closed before the turn ended")
	}
}

// runQueued lets the queue go on, or says why waiting for the input is hopeless.
func (ts *Turns) runQueued(in api.InputQueued, p *planner) error {
	ts.claims.lendToQueue(p)
	if p.behind() {
		return errUnplanned
	}
	ts.runner.startNext()
	st := ts.recorder.state
	if st.turn != nil || ts.claims.has(in.InputID) || in.CancelOnDisconnect {
		return nil
	}
	_, err := p.planOn(in.Route, st, in.InputID, in.Options)
	return err
}

func (ts *Turns) storedEnd(seq uint64) (api.TurnEnded, error) {
	var ended api.TurnEnded
	page, err := ts.recorder.page(seq-1, 1)
	if err != nil {
		return ended, err
	}
	err = json.Unmarshal(page.Events[0].Data, &ended)
	return ended, err
}

func (ts *Turns) noSuchTurn(turnID string) error {
	return api.Errorf(api.CodeNotFound, "session %s has no turn %.80q", ts.recorder.id, turnID)
}
