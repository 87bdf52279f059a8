package run

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

const (
	// cancelGrace is how long the daemon gets to confirm a cancellation.
	cancelGrace = 3 * time.Second
	// remoteCancelGrace is longer, to leave time for a new login as well.
	remoteCancelGrace = 10 * time.Second
)

// ReclaimInterval keeps the promise of sdk.Options.Reclaims.
const ReclaimInterval = 15 * time.Second

// MaxCrashes is how often in a row a client resumes a turn whose daemon dies
// before the model has replied.
const MaxCrashes = 20

// ErrDeleted says that a session was deleted while it was being followed.
var ErrDeleted = errors.New("the session was deleted")

// runner sees a job through. If the daemon dies, the runner resumes the turn on the next daemon.
type runner struct {
	client  *sdk.Client
	job     Job
	began   time.Time
	observe func(api.Session, api.Event)
	// subagents is nil unless the job observes them.
	subagents *Subagents
	outcome   Outcome
	// idempotencyKey belongs to the request for the current turn. Sending that
	// request again starts nothing, and hands a new daemon this client's environment.
	idempotencyKey string
	// resumedTurnID is the interrupted turn that the current turn goes on from, or "".
	resumedTurnID string
	// turnsWithoutReply counts the turns in a row that ended before the model had replied.
	turnsWithoutReply int
}

func (r *runner) sessionRef() api.SessionRef { return api.SessionRef{SessionID: r.outcome.SessionID} }

// remote reports whether the connection can drop while both ends live on.
func (r *runner) remote() bool { return r.client.Options().Remote != "" }

// run starts the turn and, unless the job detaches, follows the session's events
// after afterSeq until the turn has ended.
func (r *runner) run(ctx context.Context, afterSeq uint64) error {
	if r.job.Detach {
		return r.requestTurn(ctx)
	}
	ctx, cancel := r.withTimeLimit(ctx)
	defer cancel()
	stream, err := r.client.Attach(ctx, r.outcome.SessionID, afterSeq)
	if err != nil {
		return err
	}
	defer stream.Close()
	stream.Reconnected = r.requestTurn

	graceCtx, endGrace := r.withCancelGrace(ctx)
	defer endGrace()
	requestCtx := ctx
	if r.remote() {
		// Hanging up cancels nothing while the link is down, so this client must learn the turn's id.
		requestCtx = graceCtx
	}
	if err := r.requestTurn(requestCtx); err != nil {
		return err
	}
	for {
		turnID := r.outcome.TurnID
		ended, err := r.followTurn(ctx, graceCtx, stream)
		if err != nil {
			return err
		}
		r.noteEnd(ended)
		if !r.shouldResume(ctx) {
			return nil
		}
		if r.outcome.TurnID != turnID {
			continue // The request that was repeated on reconnecting has resumed the turn already.
		}
		if err := r.resume(requestCtx, turnID); err != nil {
			// The code of the cause is dropped, so that it does not decide the exit code.
			return fmt.Errorf("the daemon died, and the turn could not be resumed: %s", err.Error())
		}
	}
}

// withTimeLimit backs up the daemon's own time limit, which does not count the
// time that a prompt spends in the queue.
func (r *runner) withTimeLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	const daemonHeadStart = 250 * time.Millisecond
	limit := time.Duration(r.job.Options.TimeoutMS) * time.Millisecond
	if limit == 0 {
		return ctx, func() {}
	}
	return context.WithDeadlineCause(ctx, r.began.Add(limit+daemonHeadStart), &timeoutError{limit})
}

type timeoutError struct{ limit time.Duration }

func (e *timeoutError) Error() string {
	return fmt.Sprintf("the turn reached its time limit of %s", e.limit)
}

// withCancelGrace returns a context that ends a little after ctx, with the same
// cause. In that time the turn is cancelled, and its last events are read.
func (r *runner) withCancelGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	grace := cancelGrace
	if r.remote() {
		grace = remoteCancelGrace
	}
	graceCtx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(grace, func() { cancel(context.Cause(ctx)) })
	})
	return graceCtx, func() {
		stop()
		cancel(nil)
	}
}

// requestTurn starts the turn or, if the job has no prompt, resumes it. It is safe to call again.
func (r *runner) requestTurn(ctx context.Context) error {
	delivery := api.Delivery{IdempotencyKey: r.idempotencyKey, CancelOnDisconnect: !r.job.Detach}
	options := r.job.Options
	options.EndProcesses = !r.job.Detach
	var turn api.TurnRef
	var err error
	if r.job.Prompt != "" || r.job.Data != "" {
		turn, err = sdk.Call(ctx, r.client, api.TurnStart, api.StartParams{
			SessionRef:  r.sessionRef(),
			Prompt:      r.job.Prompt,
			Data:        r.job.Data,
			Delivery:    delivery,
			TurnOptions: options,
		})
	} else {
		turn, err = sdk.Call(ctx, r.client, api.TurnResume, api.ResumeParams{
			SessionRef:  r.sessionRef(),
			TurnID:      r.resumedTurnID,
			Delivery:    delivery,
			TurnOptions: options,
		})
	}
	if turn.TurnID != "" {
		r.outcome.TurnID = turn.TurnID
	}
	return err
}

// resume requests a new turn that goes on from an interrupted turn.
func (r *runner) resume(ctx context.Context, turnID string) error {
	r.job.Prompt = ""
	r.job.Data = ""
	r.idempotencyKey = rand.Text()
	r.resumedTurnID = turnID
	return r.requestTurn(ctx)
}

// followTurn reads events until the current turn ends. It cancels the turn when ctx
// ends, and gives up when graceCtx does.
func (r *runner) followTurn(ctx, graceCtx context.Context, stream *sdk.Stream) (api.TurnEnded, error) {
	session := r.sessionRef()
	turnID := r.outcome.TurnID
	stop := context.AfterFunc(ctx, func() {
		// The stream shows whether the cancellation has worked.
		_, _ = sdk.Call(graceCtx, r.client, api.TurnCancel, api.CancelParams{SessionRef: session, TurnID: turnID})
	})
	defer stop()
	if r.remote() {
		reclaimCtx, stopReclaiming := context.WithCancel(ctx)
		defer stopReclaiming()
		delivery := api.Delivery{IdempotencyKey: r.idempotencyKey, CancelOnDisconnect: true}
		go r.keepReclaiming(reclaimCtx, api.ResumeParams{SessionRef: session, TurnID: turnID, Delivery: delivery})
	}
	for event, err := range stream.Events(graceCtx) {
		if err != nil {
			return api.TurnEnded{}, err
		}
		if event.TurnID != "" && event.TurnID != turnID {
			continue
		}
		if r.subagents != nil {
			if err := r.subagents.CatchUp(graceCtx, event); err != nil {
				return api.TurnEnded{}, err
			}
		}
		r.observe(stream.Session, event)
		r.outcome.noteEvent(event)
		if event.Type == (api.TurnEnded{}).EventType() {
			return decodeEnd(ctx, event)
		}
	}
	return api.TurnEnded{}, ErrDeleted
}

// decodeEnd decodes turn.ended. A turn that this client has cancelled for its
// time limit counts as having reached a limit.
func decodeEnd(ctx context.Context, event api.Event) (api.TurnEnded, error) {
	var ended api.TurnEnded
	if err := json.Unmarshal(event.Data, &ended); err != nil {
		return api.TurnEnded{}, err
	}
	timeout, timedOut := errors.AsType[*timeoutError](context.Cause(ctx))
	if timedOut && ended.Status == api.TurnCancelled {
		ended.Status = api.TurnLimit
		ended.Reason = api.ReasonTimeout
		ended.Error = timeout.Error()
	}
	return ended, nil
}

// keepReclaiming shows the remote machine that this client is still there. A request
// with a known key starts nothing; it ties the turn to the connection that it came on.
func (r *runner) keepReclaiming(ctx context.Context, repeat api.ResumeParams) {
	ticker := time.NewTicker(ReclaimInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_, _ = sdk.Call(ctx, r.client, api.TurnResume, repeat) // The stream notices a lasting failure too.
		}
	}
}

func (r *runner) noteEnd(ended api.TurnEnded) {
	if ended.Requests > 0 {
		r.turnsWithoutReply = 0
	} else {
		r.turnsWithoutReply++
	}
	r.outcome.AddTurn(ended)
}

// shouldResume reports whether the last turn ended by accident and is worth another
// attempt. An end by `luc daemon stop` is no accident.
func (r *runner) shouldResume(ctx context.Context) bool {
	return ctx.Err() == nil && r.turnsWithoutReply < MaxCrashes && r.outcome.Reason.Accident()
}
