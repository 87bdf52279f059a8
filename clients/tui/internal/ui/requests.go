package ui

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// Requests makes the dialogs for what a session asks of the user, and sends the answers.
// A request is an approval, a question of the model or an extension's dialog.
type Requests struct {
	Conn *Connection
	// Add queues a dialog that the session has brought up, and Push shows one that the user has.
	Add, Push func(*Dialog)
	// Dir returns the folder that paths are shown relative to.
	Dir func() string
	// SubagentName returns "" for a subagent whose name is not known.
	SubagentName func(id string) string
	// Leave, if set, is what esc does, and the request goes on waiting. Otherwise esc
	// declines a question or a dialog, and is left to the caller in an approval.
	Leave Callback
}

// AddPending adds the requests that were waiting before this client attached.
func (r *Requests) AddPending(state api.Attached) {
	for _, pending := range state.Approvals {
		if pending.SessionID != state.Session.ID {
			pending.SubagentID = pending.SessionID
		}
		r.Add(r.Approval(pending.ApprovalRequested))
	}
	for _, pending := range state.Questions {
		if pending.SessionID != state.Session.ID {
			pending.SubagentID = pending.SessionID
		}
		r.Add(r.Question(pending.QuestionAsked, nil))
	}
	for _, pending := range state.Actions {
		r.Add(r.ExtensionDialog(pending.ActionRequested))
	}
}

// sendAnswer sends the answer to a request. If the daemon refuses it while the request
// still waits, the user is asked again, with the dialog that askAgain returns.
func sendAnswer[P any](r *Requests, method api.Method[P, api.Empty], params P, askAgain func() *Dialog) tea.Cmd {
	return Request(r.Conn, method, params, func(_ api.Empty, err error) tea.Cmd {
		code := api.CodeOf(err)
		if err != nil && code != api.CodeAlreadyAnswered && code != api.CodeNotFound {
			r.Conn.ShowError(err)
			r.Add(askAgain())
		}
		return nil
	})
}

// withEsc gives a dialog its key esc, unless that is to leave the request waiting.
func (r *Requests) withEsc(d *Dialog, effect string, dismiss Callback) *Dialog {
	if r.Leave != nil {
		effect = "back"
		dismiss = r.Leave
	}
	d.OnDismiss = dismiss
	if effect != "" {
		d.Hint += hintSeparator + "esc " + effect
	}
	return d
}

// titlePrefix names the subagent that asks, if it is a subagent.
func (r *Requests) titlePrefix(subagentID string) string {
	if subagentID == "" {
		return ""
	}
	name := r.SubagentName(subagentID)
	if name == "" {
		return "A subagent: "
	}
	return "Subagent “" + name + "”: "
}

// Question returns the dialog for the first of the model's questions that has no answer yet.
func (r *Requests) Question(asked api.QuestionAsked, answers []string) *Dialog {
	var current api.Question
	if len(answers) < len(asked.Questions) {
		current = asked.Questions[len(answers)]
	}
	send := func(answers []string) tea.Cmd {
		params := api.QuestionAnswerParams{QuestionID: asked.QuestionID, Answers: answers}
		return sendAnswer(r, api.QuestionAnswer, params, func() *Dialog { return r.Question(asked, nil) })
	}
	d := &Dialog{
		RequestID:   asked.QuestionID,
		Call:        CallRef{asked.SubagentID, asked.CallID},
		Title:       r.titlePrefix(asked.SubagentID) + cmp.Or(current.Header, "The model asks"),
		Body:        func(_ *paint.Style, width int) []string { return paint.Wrap(current.Question, width) },
		Field:       new(Editor),
		multiSelect: current.MultiSelect,
		Hint:        "choose, or type an answer · enter sends",
		OnAnswer: func(chosen []string, typed string) tea.Cmd {
			answers := append(slices.Clip(answers), cmp.Or(typed, strings.Join(chosen, ", ")))
			if len(answers) < len(asked.Questions) {
				r.Push(r.Question(asked, answers))
				return nil
			}
			return send(answers)
		},
	}
	if current.MultiSelect {
		d.Hint = "space ticks · " + d.Hint
	}
	for _, option := range current.Options {
		d.Menu.Items = append(d.Menu.Items, MenuItem{Value: option.Label, Label: option.Label, Note: option.Description})
	}
	return r.withEsc(d, "declines", func() tea.Cmd { return send(nil) })
}

func (r *Requests) ExtensionDialog(asked api.ActionRequested) *Dialog {
	action := asked.Action
	send := func(chosen []string, typed string) tea.Cmd {
		params := api.ActionAnswerParams{ActionID: asked.ActionID, ChoiceID: FirstOr(chosen, ""), Input: typed}
		return sendAnswer(r, api.ActionAnswer, params, func() *Dialog { return r.ExtensionDialog(asked) })
	}
	d := &Dialog{
		RequestID: asked.ActionID,
		Title:     asked.By + ": " + action.Title,
		Body: func(style *paint.Style, width int) []string {
			if action.Render == "markdown" {
				return style.Markdown(action.Body, width)
			}
			return paint.Wrap(action.Body, width)
		},
		Hint:     "enter chooses",
		OnAnswer: send,
	}
	if action.Input.Enabled {
		d.Field = new(Editor)
		d.Field.Set(action.Input.Value)
		if action.Input.Placeholder != "" {
			d.Hint = action.Input.Placeholder + " · " + d.Hint
		}
	}
	for i, option := range action.Options {
		d.Menu.Items = append(d.Menu.Items, MenuItem{Value: option.ID, Label: cmp.Or(option.Label, option.ID)})
		if option.Primary {
			d.Menu.selected = i
		}
	}
	return r.withEsc(d, "dismisses", func() tea.Cmd { return send(nil, "") })
}
