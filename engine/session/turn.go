package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/luc-harness/luc/api"
)

// Turn is a running turn's access to its session. It is safe for concurrent use,
// and valid until the plan's Run returns.
type Turn struct {
	ID      string
	Options api.TurnOptions
	// StartedAt, like Requests, counts in what a crash cut off from this turn.
	StartedAt time.Time
	// Session is the session as the turn found it.
	Session api.Session

	Inbox        *Inbox
	Conversation *Conversation
	Calls        *Calls
	Journal      *Journal

	runner *runner
	ctx    context.Context
	cancel context.CancelCauseFunc
	done   chan struct{}

	// open and sealed are guarded by the recorder's lock.
	open   *openTurn
	sealed bool
}

// newTurn returns the Turn for the open turn. It needs the recorder's lock held.
func newTurn(r *runner, plan Plan) *Turn {
	st := r.recorder.state
	open := st.turn
	t := &Turn{
		ID:        open.id,
		Options:   open.started.Options,
		StartedAt: open.clock.start.Add(-time.Duration(open.started.Spent.ElapsedMS) * time.Millisecond),
		Session:   st.summary,
		runner:    r,
		done:      make(chan struct{}),
		open:      open,
	}
	t.ctx, t.cancel = context.WithCancelCause(context.Background())
	if plan.Unattended {
		t.Options.Approvals = api.ApprovalsDeny
	}
	t.Inbox = &Inbox{turn: t}
	t.Conversation = &Conversation{turn: t}
	t.Calls = &Calls{turn: t}
	t.Journal = &Journal{turn: t, earlier: open.progress.clone(), asked: map[string]int{}}
	return t
}

// read runs fn with the recorder's lock held.
func read[T any](t *Turn, fn func(*state) T) T {
	rec := t.runner.recorder
	rec.mu.Lock()
	defer rec.mu.Unlock()
	return fn(rec.state)
}

var errTurnOver = errors.New("the turn has ended")

// write runs fn with the recorder's lock held, unless the turn has ended. That
// happens only to work that was given up: see Await.
func (t *Turn) write(fn func(*recorder)) error {
	rec := t.runner.recorder
	rec.mu.Lock()
	defer rec.mu.Unlock()
	if t.runner.running != t {
		return errTurnOver
	}
	fn(rec)
	return nil
}

// Record adds events to the log, all or none. It does not wait for the disk.
func (t *Turn) Record(events ...api.Payload) {
	_ = t.write(func(rec *recorder) { rec.record(t.ID, events...) })
}

// Commit is Record, but returns once the events and all before them are on disk.
func (t *Turn) Commit(events ...api.Payload) error {
	var last *commit
	err := t.write(func(rec *recorder) {
		rec.record(t.ID, events...)
		last = rec.last
	})
	if err != nil {
		return err
	}
	return last.wait()
}

// Emit sends clients an event that is not stored.
func (t *Turn) Emit(event api.Payload) {
	if !t.over() {
		t.runner.recorder.feed.emit(t.ID, event)
	}
}

// Stream sends text as events like kind, which is a MessageDelta or a ToolOutput
// without text of its own. Neighbours are merged.
func (t *Turn) Stream(kind api.Payload, text string) {
	if !t.over() {
		t.runner.recorder.feed.stream(t.ID, kind, text)
	}
}

func (t *Turn) over() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// Guard runs fn and turns a panic into an error, so that it costs one turn and
// not the daemon. Every goroutine that a turn starts runs under it.
func (t *Turn) Guard(fn func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			t.runner.panicked(cause, debug.Stack())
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

// Own returns the turn's session.
func (t *Turn) Own() *Session { return t.runner.session }

// Now describes the session with all that the turn has recorded.
func (t *Turn) Now() api.Session { return read(t, func(st *state) api.Session { return st.summary }) }

// LastReply returns the model's last reply in this turn, or in the turn that it resumes.
func (t *Turn) LastReply() api.AssistantMessage {
	return read(t, func(*state) api.AssistantMessage { return t.open.progress.reply })
}

// Text returns the turn's answer so far.
func (t *Turn) Text() string { return read(t, func(*state) string { return t.open.tally.Text }) }

// SetResult sets what turn.ended gives as the result, unless a reply follows.
func (t *Turn) SetResult(text string, output json.RawMessage) {
	_ = t.write(func(*recorder) {
		t.open.tally.Text = text
		t.open.tally.Output = output
	})
}

// Cost returns what the turn is known to have cost.
func (t *Turn) Cost() float64 { return read(t, func(*state) float64 { return t.open.cost() }) }

// Requests returns how many replies the turn has had.
func (t *Turn) Requests() int {
	return read(t, func(*state) int { return t.open.started.Spent.Requests + t.open.tally.Requests })
}

// AddRequestTime adds the time of a request that no message.assistant will record.
func (t *Turn) AddRequestTime(transportMS, modelMS float64) {
	_ = t.write(func(*recorder) { t.open.clock.addRequest(transportMS, modelMS) })
}

// ChosenMode returns the mode that holds when the model is not planning of its own accord.
func (t *Turn) ChosenMode() api.PermissionMode {
	return read(t, func(st *state) api.PermissionMode { return cmp.Or(t.open.mode, st.summary.PermissionMode) })
}

// Unattended reports whether nobody is there to be asked.
func (t *Turn) Unattended() bool {
	return cmp.Or(t.Options.Approvals, t.Now().Approvals) == api.ApprovalsDeny
}
