package chaos

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// audit reads a session's final log by rules of its own, and compares it with
// what clients, the model and the file system saw.
type audit struct {
	report *Report
	faults []error
	// mayFail lists the reasons for which a turn rightly fails.
	mayFail []api.Reason

	events    []string
	turn      string // The id of the open turn.
	lastEnd   api.TurnStatus
	open      []string // The calls that have no result yet.
	calls     []string
	results   map[string]api.ToolFinished
	started   map[string]bool
	callOf    map[string]string // The call that each approval is for.
	decisions map[string]api.Decision
	prompts   []string
}

func newAudit(report *Report) *audit {
	report.Sessions++
	return &audit{
		report: report, results: map[string]api.ToolFinished{}, started: map[string]bool{},
		callOf: map[string]string{}, decisions: map[string]api.Decision{},
	}
}

func (a *audit) require(holds bool, format string, args ...any) {
	if !holds {
		a.faults = append(a.faults, fmt.Errorf(format, args...))
	}
}

func (a *audit) read(e api.Event) {
	a.events = append(a.events, string(e.Encode()))
	payload, err := e.Payload()
	a.require(err == nil && e.Seq == uint64(len(a.events)), "event %d has seq %d: %v", len(a.events), e.Seq, err)
	switch p := payload.(type) {
	case api.InputQueued:
		a.report.Queued++
	case api.ProviderRetried:
		a.report.Retries++
	case api.TurnStarted:
		a.require(a.turn == "", "event %d starts a turn during another", e.Seq)
		a.turn = e.TurnID
		a.report.Turns++
	case api.TurnEnded:
		a.require(a.turn == e.TurnID && len(a.open) == 0, "event %d ends a turn that is not open, or leaves %v without results", e.Seq, a.open)
		a.require(p.Status != api.TurnFailed || slices.Contains(a.mayFail, p.Reason), "a turn failed: %s", p.Error)
		a.turn = ""
		a.lastEnd = p.Status
	case api.UserMessage:
		a.prompts = append(a.prompts, p.Text)
	case api.AssistantMessage:
		a.require(len(a.open) == 0, "event %d follows %v, which have no results", e.Seq, a.open)
		for _, call := range p.ToolCalls {
			a.open = append(a.open, call.CallID)
			a.calls = append(a.calls, call.CallID)
		}
	case api.ToolRequested:
		a.require(!slices.Contains(a.calls, p.CallID), "event %d requests %s again", e.Seq, p.CallID)
		a.open = append(a.open, p.CallID)
		a.calls = append(a.calls, p.CallID)
	default:
		a.readCall(e, p)
	}
}

func (a *audit) readCall(e api.Event, payload api.Payload) {
	switch p := payload.(type) {
	case api.ApprovalRequested:
		a.require(!slices.Contains(slices.Collect(maps.Values(a.callOf)), p.CallID), "event %d asks again for %s", e.Seq, p.CallID)
		a.callOf[p.ApprovalID] = p.CallID
		a.report.Approvals++
	case api.ApprovalResolved:
		a.require(a.decisions[p.ApprovalID] == "", "event %d is a second answer", e.Seq)
		a.decisions[p.ApprovalID] = p.Decision
	case api.ToolStarted:
		a.require(!a.started[p.CallID] && slices.Contains(a.open, p.CallID), "event %d starts %s again", e.Seq, p.CallID)
		for approval, call := range a.callOf {
			a.require(call != p.CallID || a.decisions[approval] == api.Allow, "event %d starts a call that was not allowed", e.Seq)
		}
		a.started[p.CallID] = true
	case api.ToolFinished:
		a.require(slices.Contains(a.open, p.CallID), "event %d is a second result for %s", e.Seq, p.CallID)
		a.open = slices.DeleteFunc(a.open, func(id string) bool { return id == p.CallID })
		a.results[p.CallID] = p
		if p.Status == api.ToolInterrupted && a.started[p.CallID] {
			a.report.Interrupted++
		}
	}
}

func (a *audit) check(sess *session, shown scripted.Conversation, ran []string) error {
	a.require(a.turn == "" && a.lastEnd == api.TurnCompleted, "the last turn is %s", a.lastEnd)
	a.checkSeen(sess)
	a.checkPrompts(sess)
	a.checkModel(shown)
	a.checkCommands(ran)
	return errors.Join(a.faults...)
}

// checkSeen requires that the log has all that clients were sent, and each answer that was acknowledged.
func (a *audit) checkSeen(sess *session) {
	sess.mu.Lock()
	defer sess.mu.Unlock()
	a.faults = append(a.faults, sess.faults...)
	a.report.EventsSeen += len(sess.seen)
	for seq, event := range sess.seen {
		a.require(seq <= uint64(len(a.events)) && a.events[seq-1] == event, "a client saw an event that the log lacks: %s", event)
	}
	for id, decision := range sess.answers {
		a.require(a.decisions[id] == decision, "the acknowledged answer to %s is lost", id)
	}
}

// checkPrompts requires that each prompt was delivered exactly once.
func (a *audit) checkPrompts(sess *session) {
	writtenByLuc := func(text string) bool { return strings.Contains(text, " ") } // A client's prompt is one word.
	delivered := slices.DeleteFunc(slices.Clone(a.prompts), writtenByLuc)
	slices.Sort(delivered)
	sent := slices.Sorted(slices.Values(sess.prompts))
	missing := slices.DeleteFunc(slices.Clone(sent), func(text string) bool { return slices.Contains(delivered, text) })
	a.require(slices.Equal(delivered, sent), "%d prompts were sent and %d delivered, without %v", len(sent), len(delivered), missing)
}

// checkModel requires that the last request to the model has the log's prompts and results.
func (a *audit) checkModel(shown scripted.Conversation) {
	var prompts, calls []string
	for _, m := range shown.Messages {
		switch m.Role {
		case "user":
			prompts = append(prompts, m.Text)
		case "tool":
			calls = append(calls, m.CallID)
			a.require(m.Text == a.results[m.CallID].Content, "the model was shown another result for %s than the log holds", m.CallID)
		}
	}
	a.require(slices.Equal(calls, a.calls), "the model was shown the results %v, and the log has the calls %v", calls, a.calls)
	a.require(strings.Join(prompts, "\n\n") == strings.Join(a.prompts, "\n\n"),
		"the model was shown the prompts %q, and the log has %q", prompts, a.prompts)
}

// checkCommands compares the lines of runsFile with the calls in the log.
func (a *audit) checkCommands(ran []string) {
	runs := map[string]int{}
	for _, line := range ran {
		if id, ours := strings.CutPrefix(line, a.prompts[0]+":"); ours {
			runs[id]++
			a.report.Commands++
			a.require(runs[id] == 1, "%s ran twice", id)
			a.require(a.started[id], "%s ran, and the log does not say that it started", id)
		}
	}
	for id, result := range a.results {
		leavesLine := result.Status == api.ToolOK && (result.Tool == "Bash" || result.Tool == "TaskInput")
		a.require(!leavesLine || runs[id] == 1, "%s is recorded as run, and did not", id)
		if leavesLine && result.Tool == "TaskInput" {
			a.report.LinesTyped++
		}
	}
}
