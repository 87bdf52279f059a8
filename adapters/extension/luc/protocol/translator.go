package protocol

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// Translator turns the events of a session into those that programs know. It remembers
// the open calls and dialogs, so it must be given all of the session's events, in order.
type Translator struct {
	sessionID string
	agentID   string

	mu sync.Mutex
	// replies counts the model's replies that have ended in this turn.
	replies int
	calls   map[string]api.ToolCall
	dialogs map[string]api.ClientAction
}

// NewTranslator returns a translator for one extension in a session.
func NewTranslator(s hook.Session) *Translator {
	return &Translator{
		sessionID: s.ID,
		agentID:   AgentID(s),
		calls:     map[string]api.ToolCall{},
		dialogs:   map[string]api.ClientAction{},
	}
}

type object = map[string]any

type messagePayload struct {
	ID          string       `json:"id"`
	Content     string       `json:"content"`
	Synthetic   bool         `json:"synthetic,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
}

type callPayload struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type notePayload struct {
	Title        string `json:"title"`
	Body         string `json:"body,omitempty"`
	Render       string `json:"render"`
	InitialInput string `json:"initial_input,omitempty"`
}

// Translate returns the events that programs get for an event: often none, at times several.
func (t *Translator) Translate(e api.Event, payload api.Payload) []Event {
	t.mu.Lock()
	defer t.mu.Unlock()
	var events []Event
	emit := func(kind string, payload any) {
		events = append(events, Event{Seq: e.Seq, At: e.Time, SessionID: t.sessionID, AgentID: t.agentID, Kind: kind, Payload: payload})
	}
	switch p := payload.(type) {
	case api.TurnStarted:
		t.replies = 0
	case api.UserMessage:
		emit("message.user", messagePayload{
			ID:          fmt.Sprint("user_", e.Seq),
			Content:     p.Text,
			Synthetic:   p.Origin == api.FromHarness,
			Attachments: Attachments(p.Images),
		})
	case api.MessageDelta:
		if p.Kind == api.DeltaThinking {
			emit("status.thinking", object{"text": p.Text})
		} else {
			emit("message.assistant.delta", object{"id": replyID(e, t.replies), "delta": p.Text})
		}
	case api.AssistantMessage:
		var calls []callPayload
		for _, call := range p.ToolCalls {
			calls = append(calls, t.openCall(call))
		}
		if len(calls) > 0 {
			emit("message.assistant.tool_calls", object{"id": replyID(e, t.replies), "calls": calls})
		}
		for _, call := range calls {
			emit("tool.requested", call)
		}
		t.replies++
	case api.ToolRequested:
		emit("tool.requested", t.openCall(p.ToolCall))
	case api.ToolFinished:
		emit("tool.finished", ExportFinished(t.calls[p.CallID], p))
		delete(t.calls, p.CallID)
	case api.TurnEnded:
		switch {
		case p.Status == api.TurnCompleted && p.Requests > 0: // Without a request, the text is a command's output.
			emit("message.assistant.final", messagePayload{ID: replyID(e, max(t.replies-1, 0)), Content: p.Text})
		case p.Status == api.TurnFailed || p.Status == api.TurnLimit:
			emit("system.error", messagePayload{ID: fmt.Sprint("error_", e.Seq), Content: p.Error})
		}
	case api.Note:
		if p.Title != "" {
			emit("timeline.note", notePayload{Title: p.Title, Body: p.Text, Render: p.Render})
		} else {
			emit("system.note", messagePayload{ID: fmt.Sprint("note_", e.Seq), Content: p.Text})
		}
	case api.ContextCompacted:
		emit("session.compaction", compactionPayload(p))
	case api.ActionRequested:
		emit("ui.action", t.openAction(p))
		if p.Action.Kind == api.ActHandoff {
			emit("session.handoff", handoffPayload(p.Action))
		}
	case api.ActionResolved:
		emit("ui.result", t.closeDialog(p))
	}
	return events
}

// replyID names the nth reply of a turn. A reply's deltas and its end have the same id.
func replyID(e api.Event, n int) string { return fmt.Sprintf("assistant_%s_%d", e.TurnID, n) }

func compactionPayload(c api.ContextCompacted) object {
	reason := "auto"
	if c.Trigger == api.TriggerManual {
		reason = "manual"
	}
	return object{
		"summary":        c.Summary,
		"first_kept_seq": c.FirstKeptSeq,
		"tokens_before":  c.TokensBefore,
		"reason":         reason,
		"details":        object{},
	}
}

func handoffPayload(action api.ClientAction) notePayload {
	return notePayload{
		Title:        cmp.Or(action.Handoff.Title, action.Title),
		Body:         action.Handoff.Body,
		Render:       cmp.Or(action.Handoff.Render, "markdown"),
		InitialInput: action.InitialInput,
	}
}

// openCall exports a call, and remembers it until it finishes.
func (t *Translator) openCall(call api.ToolCall) callPayload {
	t.calls[call.CallID] = call
	name, arguments := ExportCall(call)
	return callPayload{ID: call.CallID, Name: name, Arguments: cmp.Or(string(arguments), "{}")}
}

// openAction exports an action, and remembers a dialog until it is answered.
func (t *Translator) openAction(requested api.ActionRequested) api.ClientAction {
	action := requested.Action
	action.ID = cmp.Or(action.ID, requested.ActionID)
	action.ToolName, action.Arguments = toolnames.Dialect{}.Export(action.ToolName, action.Arguments)
	if action.IsDialog() {
		t.dialogs[requested.ActionID] = action
	}
	return action
}

// closeDialog exports the answer to a dialog, under the id that the program gave the dialog.
func (t *Translator) closeDialog(resolved api.ActionResolved) api.ActionResult {
	dialog := t.dialogs[resolved.ActionID]
	delete(t.dialogs, resolved.ActionID)
	result := api.ActionResult{ActionID: cmp.Or(dialog.ID, resolved.ActionID), ChoiceID: resolved.ChoiceID}
	result.Accepted = result.ChoiceID != "" && result.ChoiceID != "cancel"
	if result.ChoiceID != "" && dialog.Input.Enabled {
		result.Data = object{"input": resolved.Input}
	}
	return result
}
