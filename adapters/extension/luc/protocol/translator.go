package protocol

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// Translator turns luc's events into those that children know. It remembers open
// calls and dialogs, so one instance gives it all its events, in order.
type Translator struct {
	sessionID, agentID string

	mu      sync.Mutex
	replies int // that have ended in this turn
	calls   map[string]api.ToolCall
	dialogs map[string]api.ClientAction
}

// NewTranslator returns a translator for one instance in a session.
func NewTranslator(s hook.Session) *Translator {
	return &Translator{sessionID: s.ID, agentID: AgentID(s), calls: map[string]api.ToolCall{}, dialogs: map[string]api.ClientAction{}}
}

type object = map[string]any

type message struct {
	ID          string       `json:"id"`
	Content     string       `json:"content"`
	Synthetic   bool         `json:"synthetic,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
}

type request struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Translate returns what an event is to children: often nothing, at times several.
func (t *Translator) Translate(e api.Event, payload api.Payload) (events []Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	emit := func(kind string, payload any) {
		events = append(events, Event{e.Seq, e.Time, t.sessionID, t.agentID, kind, payload})
	}
	switch p := payload.(type) {
	case api.TurnStarted:
		t.replies = 0
	case api.UserMessage:
		emit("message.user", message{fmt.Sprint("user_", e.Seq), p.Text, p.Origin == api.FromHarness, Attachments(p.Images)})
	case api.MessageDelta:
		if p.Kind == api.DeltaThinking {
			emit("status.thinking", object{"text": p.Text})
		} else {
			emit("message.assistant.delta", object{"id": replyID(e, t.replies), "delta": p.Text})
		}
	case api.AssistantMessage:
		if calls := t.open(p.ToolCalls...); calls != nil {
			emit("message.assistant.tool_calls", object{"id": replyID(e, t.replies), "calls": calls})
			for _, call := range calls {
				emit("tool.requested", call)
			}
		}
		t.replies++
	case api.ToolRequested:
		emit("tool.requested", t.open(p.ToolCall)[0])
	case api.ToolFinished:
		emit("tool.finished", ExportFinished(t.calls[p.CallID], p))
		delete(t.calls, p.CallID)
	case api.TurnEnded:
		switch {
		case p.Status == api.TurnCompleted && p.Requests > 0: // else the text is a command's
			emit("message.assistant.final", message{ID: replyID(e, max(t.replies-1, 0)), Content: p.Text})
		case p.Status == api.TurnFailed || p.Status == api.TurnLimit:
			emit("system.error", message{ID: fmt.Sprint("error_", e.Seq), Content: p.Error})
		}
	case api.Note:
		if p.Title != "" {
			emit("timeline.note", note{Title: p.Title, Body: p.Text, Render: p.Render})
		} else {
			emit("system.note", message{ID: fmt.Sprint("note_", e.Seq), Content: p.Text})
		}
	case api.ContextCompacted:
		emit("session.compaction", compaction(p))
	case api.ActionRequested:
		emit("ui.action", t.ask(p))
		if a := p.Action; a.Kind == api.ActHandoff {
			emit("session.handoff", note{cmp.Or(a.Handoff.Title, a.Title), a.Handoff.Body, cmp.Or(a.Handoff.Render, "markdown"), a.InitialInput})
		}
	case api.ActionResolved:
		emit("ui.result", t.answer(p))
	}
	return events
}

// replyID is the same for the deltas of a reply and for its end.
func replyID(e api.Event, n int) string { return fmt.Sprintf("assistant_%s_%d", e.TurnID, n) }

func (t *Translator) open(calls ...api.ToolCall) (requests []request) {
	for _, call := range calls {
		t.calls[call.CallID] = call
		name, arguments := ExportCall(call)
		requests = append(requests, request{call.CallID, name, cmp.Or(string(arguments), "{}")})
	}
	return requests
}

type note struct {
	Title        string `json:"title"`
	Body         string `json:"body,omitempty"`
	Render       string `json:"render"`
	InitialInput string `json:"initial_input,omitempty"`
}

func compaction(c api.ContextCompacted) object {
	reason := "auto"
	if c.Trigger == api.TriggerManual {
		reason = "manual"
	}
	return object{"summary": c.Summary, "first_kept_seq": c.FirstKeptSeq, "tokens_before": c.TokensBefore, "reason": reason, "details": object{}}
}

func (t *Translator) ask(requested api.ActionRequested) api.ClientAction {
	action := requested.Action
	action.ID = cmp.Or(action.ID, requested.ActionID)
	action.ToolName, action.Arguments = toolnames.Dialect{}.Export(action.ToolName, action.Arguments)
	if action.IsDialog() {
		t.dialogs[requested.ActionID] = action
	}
	return action
}

func (t *Translator) answer(resolved api.ActionResolved) api.ActionResult {
	dialog := t.dialogs[resolved.ActionID]
	delete(t.dialogs, resolved.ActionID)
	result := api.ActionResult{ActionID: cmp.Or(dialog.ID, resolved.ActionID), ChoiceID: resolved.ChoiceID}
	result.Accepted = result.ChoiceID != "" && result.ChoiceID != "cancel"
	if result.ChoiceID != "" && dialog.Input.Enabled {
		result.Data = object{"input": resolved.Input}
	}
	return result
}
