package loop

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/checkpoint"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// maxHookText bounds what one point's hooks may add to the conversation.
const maxHookText = 16 << 10

// Hooks are those of a session, from every extension.
type Hooks struct {
	List []hook.Hook
	// Checkpoints records what they change during a turn.
	Checkpoints checkpoint.Workspace
}

// Verdict is what a point's hooks have made of an event together.
type Verdict struct {
	// Event has their changes.
	hook.Event
	Block, Halt bool
	// Handled says that the Block is a chained hook's own choice.
	Handled    bool
	Permission api.Action
	Reason     string
	Context    string
	// By names the hook that gave the Reason.
	By string

	notices []string
}

// Run runs the hooks of the event's point. t may be nil, and then nothing is recorded.
func (h Hooks) Run(ctx context.Context, t *session.Turn, e hook.Event) Verdict {
	return h.run(ctx, t, e, "")
}

// RunOnce is Run for a prompt, call or reply that a later turn may come to again.
// If the hooks have run for that subject, their verdict stands. If they were cut
// off, nobody knows what they did or would have said, so the event is blocked.
func (h Hooks) RunOnce(ctx context.Context, t *session.Turn, e hook.Event, subject string) Verdict {
	stored, begun := t.Journal.HookRun(e.Point, subject)
	switch {
	case stored != nil:
		return storedVerdict(e, *stored)
	case begun:
		v := Verdict{Event: e, Block: true, By: "luc", Reason: "its hooks were cut off before they had decided, and are not run twice"}
		t.Record(v.event(e, subject))
		return v
	case ctx.Err() != nil || !slices.ContainsFunc(h.List, func(k hook.Hook) bool { return !k.Pure && isFor(k, e) }):
		return h.Run(ctx, t, e)
	}
	if err := t.Commit(api.HookStarted{Point: string(e.Point), Subject: subject}); err != nil {
		return Verdict{Event: e, Block: true, By: "luc", Reason: err.Error()}
	}
	return h.run(ctx, t, e, subject)
}

func isFor(k hook.Hook, e hook.Event) bool {
	return k.Point == e.Point && (k.Matches == nil || k.Matches(e))
}

func (h Hooks) run(ctx context.Context, t *session.Turn, e hook.Event, subject string) Verdict {
	v, began := Verdict{Event: e}, time.Now()
	endCheckpoint, err := h.beginCheckpoint(ctx, t, e)
	if err != nil {
		v.Block = true
		v.Halt = true
		v.By = "luc"
		v.Reason = "a hook failed: " + err.Error()
		return v
	}
	var ran []string
	due := func(k hook.Hook) bool {
		if ctx.Err() != nil || !isFor(k, v.Event) {
			return false
		}
		ran = append(ran, k.Name)
		if len(ran) == 1 && t != nil {
			t.Emit(api.TurnPhase{Phase: api.PhaseHook})
		}
		return true
	}
	var results []func() (hook.Hook, hook.Outcome, error)
	for _, k := range h.List {
		if !k.Chained && due(k) {
			results = append(results, startHook(ctx, k, e))
		}
	}
	for _, result := range results {
		v.add(result())
	}
	for _, k := range h.List {
		if k.Chained && !v.Block && !v.Halt && due(k) {
			v.add(startHook(ctx, k, v.Event)())
		}
	}
	endCheckpoint()
	v.Reason = boundedText(t, v.Reason)
	v.Context = boundedText(t, v.Context)
	if len(ran) == 0 || t == nil {
		return v
	}
	if ctx.Err() != nil { // they were cut short, so this is no verdict and their notices are noise
		subject = ""
		v.notices = nil
	}
	event := v.event(e, subject)
	event.Hooks = ran
	event.DurationMS = session.Milliseconds(time.Since(began))
	events := []api.Payload{event}
	for _, notice := range v.notices {
		events = append(events, api.Note{Text: boundedText(t, notice)})
	}
	t.Record(events...)
	return v
}

// beginCheckpoint saves what the hooks of an event could destroy. end records what they have changed.
func (h Hooks) beginCheckpoint(ctx context.Context, t *session.Turn, e hook.Event) (end func(...api.Uncovered), err error) {
	var names []string
	for _, k := range h.List {
		if !k.Pure && !k.LeavesFiles && isFor(k, e) {
			names = append(names, k.Name)
		}
	}
	if t == nil || len(names) == 0 || ctx.Err() != nil {
		return func(...api.Uncovered) {}, nil
	}
	return h.Checkpoints.Begin(ctx, t, api.Author{What: "hook " + render.Line(strings.Join(names, ", "), 100)}, nil)
}

// event returns the record of a verdict on the event e.
func (v Verdict) event(e hook.Event, subject string) api.HookRan {
	ran := api.HookRan{Point: string(e.Point), Hooks: []string{}, Subject: subject}
	if v.Block || v.Halt {
		ran.Blocked = v.why()
	}
	if subject == "" {
		return ran
	}
	ran.Verdict = api.HookVerdict{
		Block:      v.Block,
		Halt:       v.Halt,
		Handled:    v.Handled,
		Permission: v.Permission,
		Reason:     v.Reason,
		By:         v.By,
		Context:    v.Context,
	}
	if v.Prompt != e.Prompt {
		ran.Verdict.Prompt = v.Prompt
	}
	if !bytes.Equal(v.Call.Input, e.Call.Input) {
		ran.Verdict.Input = storable(v.Call.Input, math.MaxInt)
		ran.Verdict.Block = v.Block || ran.Verdict.Input == nil
	}
	return ran
}

// storedVerdict undoes Verdict.event.
func storedVerdict(e hook.Event, s api.HookVerdict) Verdict {
	e.Prompt = cmp.Or(s.Prompt, e.Prompt)
	if bytes.Contains(s.Input, []byte(tool.Redacted)) {
		return Verdict{
			Event:  e,
			Block:  true,
			By:     "luc",
			Reason: "a hook had put a secret into its input, which was not kept across the restart",
		}
	}
	if s.Input != nil {
		e.Call.Input = s.Input
	}
	return Verdict{
		Event:      e,
		Block:      s.Block,
		Halt:       s.Halt,
		Handled:    s.Handled,
		Permission: s.Permission,
		Reason:     s.Reason,
		By:         s.By,
		Context:    s.Context,
	}
}

// startHook runs a hook on a goroutine of its own, and returns the wait for it.
func startHook(ctx context.Context, k hook.Hook, e hook.Event) func() (hook.Hook, hook.Outcome, error) {
	var outcome hook.Outcome
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("luc failed: %v", cause)
			}
		}()
		var err error
		outcome, err = k.Run(ctx, e)
		done <- err
	}()
	return func() (hook.Hook, hook.Outcome, error) {
		err := <-done
		return k, outcome, err
	}
}

func (v *Verdict) add(k hook.Hook, o hook.Outcome, err error) {
	switch {
	case err != nil && k.Closed:
		o = hook.Outcome{Block: true, Reason: fmt.Sprintf("the guard %s failed: %v", k.Name, err)}
	case err != nil:
		o = hook.Outcome{Notice: fmt.Sprintf("The hook %s failed, and was passed over: %v", k.Name, err)}
	}
	if o.Notice != "" {
		v.notices = append(v.notices, o.Notice)
	}
	v.Context = paragraphs(v.Context, o.Context)
	if o.Prompt != nil {
		v.Prompt = *o.Prompt
	}
	if o.Input != nil {
		v.Call.Input = o.Input
	}
	if f := o.Finished; f != nil {
		v.Finished.Content = f.Content
		v.Finished.Status = cmp.Or(f.Status, v.Finished.Status)
		v.Finished.Metadata = f.Metadata
	}
	o.Block = o.Block || o.Permission == api.ActionDeny
	switch was, is := severity(v.Halt, v.Block, v.Permission), severity(o.Halt, o.Block, o.Permission); {
	case is > was:
		v.Halt = o.Halt
		v.Block = o.Block
		v.Permission = o.Permission
		v.Reason = o.Reason
		v.By = k.Name
		v.Handled = k.Chained && err == nil
	case is == was && is > 0 && !strings.Contains(v.Reason, o.Reason):
		v.Reason = paragraphs(v.Reason, o.Reason)
	}
}

// severity orders the outcomes of hooks, so that the strictest wins.
func severity(halt, block bool, permission api.Action) int {
	switch {
	case halt:
		return 4
	case block:
		return 3
	case permission == "":
		return 0
	case permission == api.ActionAllow:
		return 1
	}
	return 2
}

func paragraphs(first, second string) string {
	if strings.TrimSpace(second) == "" || first == "" {
		return first + strings.TrimSpace(second)
	}
	return first + "\n\n" + strings.TrimSpace(second)
}

// boundedText bounds a text from outside. Secrets go first, since a cut could leave a part of one.
func boundedText(t *session.Turn, text string) string {
	if t != nil {
		text = t.Own().Secrets().Redact(text)
	}
	return render.Shorten(strings.ToValidUTF8(text, "\ufffd"), maxHookText)
}

func (v Verdict) why() string { return cmp.Or(v.Reason, "the hook "+v.By+" gave no reason") }

// endOfTurn returns the end of a turn that a hook has stopped or that was cancelled, or nil.
func (v Verdict) endOfTurn(ctx context.Context) error {
	if ctx.Err() != nil || !v.Halt {
		return context.Cause(ctx)
	}
	return failure(api.ReasonHook, "the hook %s stopped the turn: %s", v.By, v.why())
}

// tellModel gives the model a hook's text, if there is any.
func tellModel(t *session.Turn, text string) {
	if text != "" {
		t.Record(api.UserMessage{Text: text, Origin: api.FromHook})
	}
}

// StartSession runs the hooks of a session's start. What they say is pinned, so
// that saying it again at a later start costs nothing.
func (h Hooks) StartSession(ctx context.Context, t *session.Turn, source string) error {
	const pin = "session-start"
	v := h.Run(ctx, t, hook.Event{Point: hook.SessionStart, Source: source})
	if v.Context != "" && t.Conversation.Pinned(pin) != v.Context {
		t.Record(api.UserMessage{Text: v.Context, Origin: api.FromHook, Pin: pin})
	}
	return v.endOfTurn(ctx)
}

// Stop returns the conclusion that lets hooks keep a turn going, so many times.
func (h Hooks) Stop(e hook.Event, limit int) Intervention {
	return func(ctx context.Context, t *session.Turn) error {
		e.Reply = t.Text()
		e.Prolonged = t.Journal.StopBlocks() > 0
		v := h.RunOnce(ctx, t, e, fmt.Sprint("reply ", t.Journal.ReplySeq()))
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case v.Halt || !v.Block:
			tellModel(t, v.Context)
			return nil
		case t.Journal.StopBlocks() > limit:
			return limitReached(api.ReasonHook, "the hook %s has kept the turn going %d times; resume it, or raise extensions.max_stop_blocks",
				v.By, limit)
		}
		tellModel(t, paragraphs(v.why(), v.Context))
		return ErrAgain
	}
}

// Step is the intervention that runs the hooks before each request.
func (h Hooks) Step(ctx context.Context, t *session.Turn) error {
	v := h.Run(ctx, t, hook.Event{Point: hook.Step})
	if v.Context != "" {
		t.Record(api.UserMessage{Text: v.Context, Origin: api.FromHarness})
	}
	return v.endOfTurn(ctx)
}

// StartSubagent runs the hooks of a subagent's start, in its own session.
func (h Hooks) StartSubagent(ctx context.Context, t *session.Turn, agent hook.Agent) error {
	v := h.RunOnce(ctx, t, hook.Event{Point: hook.SubagentStart, Agent: agent}, "subagent")
	tellModel(t, v.Context)
	return v.endOfTurn(ctx)
}
