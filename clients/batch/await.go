package batch

import (
	"context"
	"errors"
	"fmt"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

// ErrNoPrice stops a batch that has a budget, and cannot keep to it.
var ErrNoPrice = errors.New("the price of the model is not known, so --max-total-cost cannot hold; " +
	"set the price under `models` in the settings, or leave the flag out")

// await returns the task's session once its work has ended. If ctx ends first it stops the turn, which
// a later run resumes. inherited says that the session is from such an earlier run.
func (t *taskRun) await(ctx context.Context, session api.Session, inherited bool) (api.Session, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	changes, unfollow := t.runner.Watch.follow(session.ID)
	defer unfollow()

	type end struct {
		session api.Session
		err     error
	}
	ended := make(chan end, 1)
	go func() {
		last, err := t.seeThrough(ctx, session, inherited)
		ended <- end{last, err}
	}()
	seen := observer{taskRun: t, priced: !t.runner.NeedsPrices}
	for {
		select {
		case changed := <-changes:
			if err := seen.observe(ctx, changed); err != nil {
				stop(err)
			}
		case e := <-ended:
			if err := t.noteCost(e.session); err != nil {
				return e.session, err
			}
			if t.runner.NeedsPrices && e.session.CostUSD == nil && e.session.Usage != (api.Usage{}) {
				return e.session, ErrNoPrice
			}
			return e.session, e.err
		}
	}
}

// seeThrough waits for the session to be idle, and has it go on if its turn was only interrupted.
func (t *taskRun) seeThrough(ctx context.Context, session api.Session, inherited bool) (api.Session, error) {
	ref := api.SessionRef{SessionID: session.ID}
	stoppedTurn := ""
	if inherited && session.Status == api.StatusIdle && session.LastTurnStatus == api.TurnCancelled {
		stoppedTurn = session.TurnID
	}
	for {
		idle, err := run.AwaitIdle(ctx, t.client, ref.SessionID)
		if err == nil && !idle.Resumes && idle.TurnID != stoppedTurn {
			return idle, nil
		}
		if err == nil {
			err = t.resume(ctx, ref, idle.TurnID)
		}
		if ctx.Err() != nil {
			return t.halt(ctx, ref)
		}
		if err != nil {
			return idle, err
		}
	}
}

func (t *taskRun) resume(ctx context.Context, session api.SessionRef, turnID string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	ctx = context.WithoutCancel(ctx) // so that halt cannot overtake it
	_, err := sdk.Call(ctx, t.client, api.TurnResume, api.ResumeParams{SessionRef: session, TurnID: turnID})
	switch api.CodeOf(err) {
	case api.CodeBusy: // the daemon has resumed it by itself
		return nil
	case api.CodeInvalidParams: // it was stopped before its prompt was stored
		_, err = sdk.Call(ctx, t.client, api.TurnStart, api.StartParams{SessionRef: session, Prompt: t.Prompt})
	}
	return err
}

// halt stops the session because ctx has ended. Its error is the cause of ctx, unless the work had just ended by itself.
func (t *taskRun) halt(ctx context.Context, ref api.SessionRef) (api.Session, error) {
	uncancelled := context.WithoutCancel(ctx)
	if _, err := sdk.Call(uncancelled, t.client, api.SessionClose, ref); err != nil {
		return api.Session{}, err
	}
	session, err := run.AwaitIdle(uncancelled, t.client, ref.SessionID)
	if err == nil && (session.Resumes || session.LastTurnStatus == api.TurnCancelled) {
		err = context.Cause(ctx)
	}
	return session, err
}

// observer follows the changes of a running task's session.
type observer struct {
	*taskRun
	// priced says that the cost is known to be counted, or need not be.
	priced bool
	// waitingID is of the last approval or question that was announced.
	waitingID string
}

func (o *observer) observe(ctx context.Context, session api.Session) error {
	if waiting := session.Waiting; waiting != nil && waiting.ID != o.waitingID && o.runner.Options.Approvals == api.ApprovalsWait {
		o.waitingID = waiting.ID
		o.Notice(fmt.Sprintf("%s waits for you in `luc board`: %s", o.ID, render.Line(waiting.What, 200)))
	}
	if err := o.noteCost(session); err != nil {
		return err
	}
	if o.priced || o.attempt.CostUSD > 0 || session.LastLine == "" {
		return nil
	}
	// The model may have replied, at no cost so far. Only its reply tells a free model from one without a price.
	for event, err := range o.client.History(ctx, session.ID) {
		if err != nil {
			return err
		}
		payload, _ := event.Payload() // one that does not decode is no reply
		reply, isReply := payload.(api.AssistantMessage)
		if !isReply || reply.Usage == (api.Usage{}) {
			continue
		}
		if reply.CostUSD == nil {
			return ErrNoPrice
		}
		o.priced = true
	}
	return nil
}
