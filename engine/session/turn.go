package session

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/window"
)

// Turn is a running turn's hold on its session. It is safe for concurrent use,
// and valid until the plan's Run returns.
type Turn struct {
	ID      string
	Options api.TurnOptions
	// StartedAt, like Requests, counts in what a crash cut off from this turn.
	StartedAt time.Time
	// Session is the session as the turn found it.
	Session api.Session
	Journal *Journal

	session *Session
	ctx     context.Context
	cancel  context.CancelCauseFunc
	done    chan struct{}
	// inputs has, by call id, what the model sent where the log has it redacted.
	inputs sync.Map

	// Guarded by session.mu.
	open   *openTurn
	sealed bool
}

// read runs fn with the session's lock held.
func read[T any](t *Turn, fn func(*state) T) T {
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	return fn(t.session.state)
}

// Record adds events to the log, all or none. It does not wait for the disk.
func (t *Turn) Record(events ...api.Payload) {
	_, _ = t.record(events) // it fails only for work that was given up
}

// Commit is Record, but returns once the events and all before them are on disk.
func (t *Turn) Commit(events ...api.Payload) error {
	last, err := t.record(events)
	if err != nil {
		return err
	}
	return last.wait()
}

func (t *Turn) record(events []api.Payload) (*commit, error) {
	s := t.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != t {
		return nil, errTurnOver
	}
	s.record(t.ID, events...)
	return s.last, nil
}

var errTurnOver = errors.New("the turn has ended")

func (t *Turn) over() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// Emit sends a live event.
func (t *Turn) Emit(event api.Payload) {
	if !t.over() {
		t.session.feed.emit(t.ID, event)
	}
}

// Stream sends text as live events like kind, a MessageDelta or a ToolOutput
// without text of its own. Neighbours are merged.
func (t *Turn) Stream(kind api.Payload, text string) {
	if !t.over() {
		t.session.feed.stream(t.ID, kind, text)
	}
}

// Request returns what the model is to be shown next.
func (t *Turn) Request() model.Request {
	return read(t, func(st *state) model.Request { return st.window.Request() })
}

// Look returns what fn finds in the window. fn must not keep or change it.
func Look[T any](t *Turn, fn func(*window.Window) T) T {
	return read(t, func(st *state) T { return fn(st.window) })
}

// LearnedWindow returns the size that a model's provider has named, or 0.
func (t *Turn) LearnedWindow(model string) int {
	return read(t, func(st *state) int { return st.windows[model] })
}

// Input returns the intercepted prompt, until it is recorded as a message.
func (t *Turn) Input() *api.Input {
	return read(t, func(*state) *api.Input { return t.open.started.Input })
}

// Text returns the turn's last reply.
func (t *Turn) Text() string { return read(t, func(*state) string { return t.open.tally.Text }) }

// Conclude sets what turn.ended gives as the result, unless a reply follows.
func (t *Turn) Conclude(text string, output json.RawMessage) {
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	t.open.tally.Text, t.open.tally.Output = text, output
}

// Cost returns what the turn is known to have cost.
func (t *Turn) Cost() float64 {
	return read(t, func(*state) float64 { return t.open.started.Spent.CostUSD + t.open.tally.Known() })
}

// SkillHooks returns the skills and commands, as KIND:NAME, that have brought hooks into the session.
func (t *Turn) SkillHooks() []string {
	return read(t, func(st *state) []string { return slices.Clip(st.skillHooks) })
}

// Touched returns the files that the last reply's calls have read or changed.
func (t *Turn) Touched() []string {
	return read(t, func(st *state) []string { return slices.Clip(st.touched) })
}

// Message returns the event for a reply, with call ids that are new to the session
// and without secrets. A call still runs on what the model sent: see TrueInput.
func (t *Turn) Message(reply model.Reply) api.AssistantMessage {
	secrets := t.session.Secrets()
	reply.Blocks = slices.Clone(reply.Blocks)
	for i, block := range reply.Blocks { // here, since the event counts the bytes of each
		clean := secrets.Redact(block.Text)
		if clean != block.Text || secrets.Redact(block.Native) != block.Native {
			reply.Blocks[i].Text = clean
			reply.Blocks[i].Native = "" // a signature holds only for the text as it was
		}
	}
	message := window.Message(reply, func(id string) bool {
		return read(t, func(st *state) bool { return st.callIDs[id] })
	})
	for i, call := range message.ToolCalls {
		if clean := secrets.RedactJSON(call.Input); !bytes.Equal(clean, call.Input) {
			message.ToolCalls[i].Input = clean
			message.ToolCalls[i].Redacted = true
			t.inputs.Store(call.CallID, call.Input)
		}
	}
	return message
}

// TrueInput returns a call's input with its secrets, which a restart loses.
func (t *Turn) TrueInput(call api.ToolCall) (input json.RawMessage, known bool) {
	if !call.Redacted {
		return call.Input, true
	}
	stored, _ := t.inputs.Load(call.CallID)
	input, known = stored.(json.RawMessage)
	return input, known
}

// BookRequest adds the time of a request that no message.assistant will record.
func (t *Turn) BookRequest(transportMS, modelMS float64) {
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	t.open.clock.addRequest(transportMS, modelMS)
}

// OpenCalls returns the calls of the last reply that have no result.
func (t *Turn) OpenCalls() []api.ToolCall {
	return read(t, func(*state) (calls []api.ToolCall) {
		for _, call := range t.open.calls {
			if !call.aside {
				calls = append(calls, call.ToolCall)
			}
		}
		return calls
	})
}

// Chosen returns the mode that holds when the model is not planning of its own accord.
func (t *Turn) Chosen() api.PermissionMode {
	return read(t, func(st *state) api.PermissionMode { return cmp.Or(t.open.mode, st.summary.PermissionMode) })
}

// Now describes the session with all that the turn has recorded.
func (t *Turn) Now() api.Session { return read(t, func(st *state) api.Session { return st.summary }) }

// Own returns the turn's session.
func (t *Turn) Own() *Session { return t.session }

// Requests returns how many replies the turn has had.
func (t *Turn) Requests() int {
	return read(t, func(*state) int { return t.open.started.Spent.Requests + t.open.tally.Requests })
}

// Repeats returns how often one call has failed in one way since any succeeded.
func (t *Turn) Repeats() int { return read(t, func(*state) int { return t.open.repeats }) }

// Seen returns what the model knows of a file.
func (t *Turn) Seen(path string) tool.Seen {
	return read(t, func(st *state) tool.Seen { return st.seen[path] })
}

// Owns reports whether the session's log refers to a blob.
func (t *Turn) Owns(blob string) bool { return read(t, func(st *state) bool { return st.blobs[blob] }) }

// Unattended reports whether nobody is there to be asked.
func (t *Turn) Unattended() bool {
	return cmp.Or(t.Options.Approvals, read(t, func(st *state) api.ApprovalPolicy { return st.summary.Approvals })) == api.ApprovalsDeny
}

// Steering returns the first prompt that was sent to steer this turn. It waits
// until it is delivered or dropped.
func (t *Turn) Steering() (in api.InputQueued, waits bool) {
	waits = read(t, func(st *state) bool {
		i := slices.IndexFunc(st.queue, steers)
		if i >= 0 {
			in = st.queue[i]
		}
		return i >= 0
	})
	return in, waits
}

// Deliver hands the model a message for such a prompt, unless that was cancelled meanwhile.
func (t *Turn) Deliver(inputID string, message api.UserMessage) bool {
	return read(t, func(st *state) bool {
		waits := t.session.turn == t && slices.ContainsFunc(st.queue, func(in api.InputQueued) bool { return in.InputID == inputID })
		if message.InputID = inputID; waits {
			t.session.record(t.ID, message)
			t.session.dropClaim(inputID)
		}
		return waits
	})
}

// Drop gives up such a prompt, and tells the user why.
func (t *Turn) Drop(inputID, why string) {
	s := t.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != t {
		return
	}
	s.stageQueuedEnd(inputID, &End{api.TurnFailed, api.ReasonHook, why})
	s.record(t.ID, api.Note{Text: why})
}

// Seal reports whether the turn may complete, which it may not while steering
// or mail waits. From then on, steering is queued for a turn of its own.
func (t *Turn) Seal() bool {
	return read(t, func(st *state) bool {
		t.sealed = !st.holdsOn()
		return t.sealed
	})
}

func steers(in api.InputQueued) bool { return in.WhenBusy == api.BusySteer }
