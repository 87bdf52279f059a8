package session

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
)

// openTurn is the part of the state that describes a turn which has not ended.
type openTurn struct {
	id      string
	started api.TurnStarted
	mode    api.PermissionMode    // empty: the session's
	calls   []*openCall           // of the last reply, until each has its result
	echoes  map[string]api.Denial // what subagents and running commands wait for, by approval or question
	// tally gathers what turn.ended will say.
	tally    api.TurnEnded
	clock    clock
	progress progress

	failures map[[sha256.Size]byte]int // since the last success, by call and result
	repeats  int                       // the highest count in failures
}

type openCall struct {
	api.ToolCall
	aside    bool // it is not the model's
	running  bool
	approval *api.ApprovalRequested
	decision *api.ApprovalResolved
	question *api.QuestionAsked
	answer   *api.QuestionAnswered
	askedAt  time.Time
}

func (c *openCall) awaitsApproval() bool { return c.approval != nil && c.decision == nil }
func (c *openCall) awaitsAnswer() bool   { return c.question != nil && c.answer == nil }

func newOpenTurn(e api.Event, p api.TurnStarted, last lastTurn) *openTurn {
	t := &openTurn{
		id: e.TurnID, started: p, mode: p.Options.PermissionMode, progress: progress{origin: e.TurnID},
		clock: clock{start: e.Time, last: e.Time}, failures: map[[sha256.Size]byte]int{}, echoes: map[string]api.Denial{},
	}
	if p.Resumes != "" && p.Resumes == last.id {
		t.progress = last.progressToResume()
		t.progress.origin = cmp.Or(t.progress.origin, e.TurnID) // a copy hands on nothing
	}
	if t.progress.final != nil {
		t.tally.Text = t.progress.answer
	}
	return t
}

func (t *openTurn) apply(e api.Event, p api.Payload) {
	t.clock.last = e.Time
	if t.applyEcho(p) {
		return
	}
	t.progress.apply(e, p)
	switch p := p.(type) {
	case api.SessionUpdated:
		t.mode = cmp.Or(p.PermissionMode, t.mode)
	case api.AssistantMessage:
		t.applyReply(p)
	case api.UserMessage:
		if in := t.started.Input; in != nil && p.Origin == in.Message().Origin && p.InputID == "" && p.Pin == "" {
			t.started.Input = nil // it is delivered
		}
	case api.ToolRequested:
		t.calls = append(t.calls, &openCall{ToolCall: p.ToolCall, aside: true})
	case api.HookRan:
		t.clock.add(runningHook, e.Time, p.DurationMS)
	case api.UsageAdded:
		t.bill(p.Bill, p.TransportMS, p.ModelMS)
	case api.ToolStarted:
		t.call(p.CallID).running = true
	case api.ApprovalRequested:
		c := t.call(p.CallID)
		c.approval = &p
		c.decision = nil
		c.askedAt = e.Time
	case api.QuestionAsked:
		c := t.call(p.CallID)
		c.question = &p
		c.answer = nil
		c.askedAt = e.Time
	case api.ApprovalResolved:
		if c := t.callAwaiting(p.ApprovalID); c != nil {
			c.decision = &p
			t.answered(c, p.By, interval{awaitingApproval, c.askedAt, e.Time})
		}
	case api.QuestionAnswered:
		if c := t.callAwaiting(p.QuestionID); c != nil {
			c.answer = &p
			t.answered(c, p.By, interval{awaitingAnswer, c.askedAt, e.Time})
		}
	case api.ToolFinished:
		t.applyResult(e, p)
	}
}

// applyEcho reports whether p is a request that no open call waits for, or the answer to one:
// that of a subagent, or of a command for a host.
func (t *openTurn) applyEcho(p api.Payload) bool {
	answered := func(id, by string) bool {
		denial, waits := t.echoes[id]
		delete(t.echoes, id)
		if waits && by == api.ByPolicy {
			t.tally.Denials = append(t.tally.Denials, denial)
			t.progress.denied++
		}
		return waits
	}
	asked := func(id string, isEcho bool, denial api.Denial) bool {
		if isEcho {
			t.echoes[id] = denial
		}
		return isEcho
	}
	switch p := p.(type) {
	case api.ApprovalRequested:
		return asked(p.ApprovalID, p.SubagentID != "" || p.Host != "", api.Denial{
			ToolCall:       api.ToolCall{CallID: p.CallID, Tool: p.Tool, Input: p.Input},
			SuggestedRules: p.SuggestedRules,
		})
	case api.QuestionAsked:
		return asked(p.QuestionID, p.SubagentID != "", api.Denial{
			ToolCall: api.ToolCall{CallID: p.CallID, Tool: "AskUserQuestion", Input: []byte("{}")},
		})
	case api.ApprovalResolved:
		return answered(p.ApprovalID, p.By)
	case api.QuestionAnswered:
		return answered(p.QuestionID, p.By)
	}
	return false
}

func (t *openTurn) applyReply(p api.AssistantMessage) {
	t.tally.Text = t.progress.answer
	t.tally.Output = nil
	t.tally.Requests++
	t.clock.endStep()
	t.bill(p.Bill, p.TransportMS, p.ModelMS)
	t.calls = slices.DeleteFunc(t.calls, func(c *openCall) bool { return !c.aside })
	for _, call := range p.ToolCalls {
		t.calls = append(t.calls, &openCall{ToolCall: call})
	}
}

// cost counts in what a crash cut off from this turn.
func (t *openTurn) cost() float64 { return t.started.Spent.CostUSD + t.tally.Known() }

func (t *openTurn) bill(b api.Bill, transportMS, modelMS float64) {
	t.tally.Bill = t.tally.Plus(b)
	t.clock.addRequest(transportMS, modelMS)
}

func (t *openTurn) answered(c *openCall, by string, wait interval) {
	t.clock.intervals = append(t.clock.intervals, wait)
	if by == api.ByPolicy {
		denial := api.Denial{ToolCall: c.ToolCall}
		if c.question == nil {
			denial.SuggestedRules = c.approval.SuggestedRules
		}
		t.tally.Denials = append(t.tally.Denials, denial)
	}
}

func (t *openTurn) applyResult(e api.Event, p api.ToolFinished) {
	t.clock.add(runningTool, e.Time, p.DurationMS)
	c := t.call(p.CallID)
	t.calls = slices.DeleteFunc(t.calls, func(other *openCall) bool { return other == c })
	if p.Status == api.ToolOK && p.ExitCode == 0 {
		clear(t.failures)
		t.repeats = 0
		return
	}
	key := sha256.Sum256(slices.Concat([]byte(c.Tool), c.Input, []byte(p.Content)))
	t.failures[key]++
	t.repeats = max(t.repeats, t.failures[key])
}

// call returns a throw-away for an id that a hole in the log left unknown.
func (t *openTurn) call(id string) *openCall {
	for _, c := range t.calls {
		if c.CallID == id {
			return c
		}
	}
	return &openCall{}
}

// callAwaiting returns the call that waits for the given approval or question.
func (t *openTurn) callAwaiting(id string) *openCall {
	for _, c := range t.openCalls() {
		if c.awaitsApproval() && c.approval.ApprovalID == id || c.awaitsAnswer() && c.question.QuestionID == id {
			return c
		}
	}
	return nil
}

// The methods from here on also serve a nil turn, which is an idle session.

func (t *openTurn) openCalls() []*openCall {
	if t == nil {
		return nil
	}
	return t.calls
}

func (t *openTurn) status() api.Status {
	switch {
	case t == nil:
		return api.StatusIdle
	case len(t.echoes) > 0 || slices.ContainsFunc(t.calls, func(c *openCall) bool { return c.awaitsApproval() || c.awaitsAnswer() }):
		return api.StatusWaiting
	}
	return api.StatusRunning
}
