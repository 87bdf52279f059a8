package run

import (
	"cmp"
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
	// remoteGrace leaves time for a new login as well.
	remoteGrace = 10 * time.Second
	// reclaimEvery keeps the promise of sdk.Options.Reclaims.
	reclaimEvery = 15 * time.Second
	// maxRevivals bounds the crashes in a row with no reply in between.
	maxRevivals = 20
)

// ErrDeleted says that a session was deleted while it was being followed.
var ErrDeleted = errors.New("the session was deleted")

// follower sees one job through, over as many daemons as it takes.
type follower struct {
	client   *sdk.Client
	job      Job
	began    time.Time
	observe  func(api.Session, api.Event)
	outcome  Outcome
	revivals int
	// key is that of the request for the current turn. Sending that again hands a
	// new daemon this client's environment.
	key     string
	resumes string // the turn that the current one goes on from
}

func (f *follower) ref() api.SessionRef { return api.SessionRef{SessionID: f.outcome.SessionID} }

// remote reports whether the connection can drop while both ends live on.
func (f *follower) remote() bool { return f.client.Options().Remote != "" }

func (f *follower) run(ctx context.Context, session api.Session) error {
	if f.job.Detach {
		return f.request(ctx)
	}
	ctx, cancel := f.withDeadline(ctx)
	defer cancel()
	stream, err := f.client.Attach(ctx, session.ID, session.LastSeq)
	if err != nil {
		return err
	}
	defer stream.Close()
	stream.Reconnected = f.request
	lingering, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	grace, requesting := cancelGrace, ctx
	if f.remote() { // the link may be down when this hangs up, so the turn's id must be heard
		grace, requesting = remoteGrace, lingering
	}
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { stop(context.Cause(ctx)) }) })()
	if err := f.request(requesting); err != nil {
		return err
	}
	for {
		turnID := f.outcome.TurnID
		ended, err := f.follow(ctx, lingering, stream)
		if err != nil {
			return err
		}
		if f.add(ended); !f.revivable(ctx) {
			return nil
		}
		if f.outcome.TurnID != turnID {
			continue // the repeated request has resumed it already
		}
		f.job.Prompt, f.job.Data, f.key, f.resumes = "", "", rand.Text(), turnID
		if err := f.request(requesting); err != nil {
			return fmt.Errorf("the daemon died, and the turn could not be resumed: %s", err.Error())
		}
	}
}

// withDeadline backs up the daemon's own time limit, which does not count the
// time that a prompt spends in the queue.
func (f *follower) withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	const daemonFirst = 250 * time.Millisecond
	limit := time.Duration(f.job.Options.TimeoutMS) * time.Millisecond
	if limit == 0 {
		return ctx, func() {}
	}
	return context.WithDeadlineCause(ctx, f.began.Add(limit+daemonFirst), &timeoutError{limit})
}

type timeoutError struct{ limit time.Duration }

func (e *timeoutError) Error() string {
	return fmt.Sprintf("the turn reached its time limit of %s", e.limit)
}

// request starts or resumes the turn.
func (f *follower) request(ctx context.Context) (err error) {
	options, delivery := f.job.Options, api.Delivery{IdempotencyKey: f.key, CancelOnDisconnect: !f.job.Detach}
	options.EndProcesses = !f.job.Detach
	var turn api.TurnRef
	if f.job.Prompt != "" || f.job.Data != "" {
		turn, err = sdk.Call(ctx, f.client, api.TurnStart, api.StartParams{SessionRef: f.ref(), Prompt: f.job.Prompt, Data: f.job.Data, Delivery: delivery, TurnOptions: options})
	} else {
		turn, err = sdk.Call(ctx, f.client, api.TurnResume, api.ResumeParams{SessionRef: f.ref(), TurnID: f.resumes, Delivery: delivery, TurnOptions: options})
	}
	f.outcome.TurnID = cmp.Or(turn.TurnID, f.outcome.TurnID)
	return err
}

// follow reads events until the current turn ends, and cancels it if ctx does.
func (f *follower) follow(ctx, lingering context.Context, stream *sdk.Stream) (ended api.TurnEnded, err error) {
	cancel := api.CancelParams{SessionRef: f.ref(), TurnID: f.outcome.TurnID}
	defer context.AfterFunc(ctx, func() {
		_, _ = sdk.Call(lingering, f.client, api.TurnCancel, cancel) // the stream shows whether it worked
	})()
	if f.remote() {
		following, stop := context.WithCancel(ctx)
		defer stop()
		go f.reclaim(following, api.ResumeParams{
			SessionRef: f.ref(), TurnID: cancel.TurnID, Delivery: api.Delivery{IdempotencyKey: f.key, CancelOnDisconnect: true},
		})
	}
	for event, err := range stream.Events(lingering) {
		if err != nil {
			return ended, err
		}
		if event.TurnID != "" && event.TurnID != cancel.TurnID {
			continue
		}
		f.observe(stream.Session, event)
		f.outcome.note(event)
		if event.Type == ended.EventType() {
			err := json.Unmarshal(event.Data, &ended)
			if late, ok := errors.AsType[*timeoutError](context.Cause(ctx)); ok && ended.Status == api.TurnCancelled {
				ended.Status, ended.Reason, ended.Error = api.TurnLimit, api.ReasonTimeout, late.Error()
			}
			return ended, err
		}
	}
	return ended, ErrDeleted
}

// reclaim shows the other machine that this client is still there. A request with
// a known key starts nothing; it ties the turn to the connection that it came on.
func (f *follower) reclaim(ctx context.Context, repeat api.ResumeParams) {
	tick := time.NewTicker(reclaimEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			_, _ = sdk.Call(ctx, f.client, api.TurnResume, repeat) // the stream meets a lasting failure too
		}
	}
}

func (f *follower) add(ended api.TurnEnded) {
	if f.revivals++; ended.Requests > 0 {
		f.revivals = 0
	}
	sum := f.outcome.TurnEnded
	ended.Requests, ended.Bill, ended.Denials = sum.Requests+ended.Requests, sum.Plus(ended.Bill), append(sum.Denials, ended.Denials...)
	ended.Timing.TransportMS, ended.Timing.ModelMS = sum.Timing.TransportMS+ended.Timing.TransportMS, sum.Timing.ModelMS+ended.Timing.ModelMS
	f.outcome.TurnEnded = ended
}

// revivable reports whether the turn ended by accident. After `luc daemon stop`
// it did not.
func (f *follower) revivable(ctx context.Context) bool {
	return ctx.Err() == nil && f.revivals < maxRevivals && f.outcome.Reason.Accident()
}
