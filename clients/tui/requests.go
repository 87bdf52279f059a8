package tui

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// requests makes the dialogs for what a session asks of the user, and sends the answers.
// A request is an approval, a question of the model or an extension's dialog.
type requests struct {
	conn       *connection
	transcript *transcript
	dialogs    *dialogs
}

// addPending adds the requests that were waiting before this client attached.
func (r *requests) addPending(state api.Attached) {
	for _, pending := range state.Approvals {
		if pending.SessionID != state.Session.ID {
			pending.SubagentID = pending.SessionID
		}
		r.dialogs.add(r.approval(pending.ApprovalRequested))
	}
	for _, pending := range state.Questions {
		if pending.SessionID != state.Session.ID {
			pending.SubagentID = pending.SessionID
		}
		r.dialogs.add(r.question(pending.QuestionAsked, nil))
	}
	for _, pending := range state.Actions {
		r.dialogs.add(r.extensionDialog(pending.ActionRequested))
	}
}

// sendAnswer sends the answer to a request. If the daemon refuses it while the request
// still waits, the user is asked again, with the dialog that askAgain returns.
func sendAnswer[P any](r *requests, method api.Method[P, api.Empty], params P, askAgain func() *dialog) tea.Cmd {
	return request(r.conn, method, params, func(_ api.Empty, err error) tea.Cmd {
		code := api.CodeOf(err)
		if err != nil && code != api.CodeAlreadyAnswered && code != api.CodeNotFound {
			r.conn.showError(err)
			r.dialogs.add(askAgain())
		}
		return nil
	})
}

// titlePrefix names the subagent that asks, if it is a subagent.
func (r *requests) titlePrefix(subagentID string) string {
	if subagentID == "" {
		return ""
	}
	name := r.transcript.subagentName(subagentID)
	if name == "" {
		return "A subagent: "
	}
	return "Subagent “" + name + "”: "
}

// question returns the dialog for the first of the model's questions that has no answer yet.
func (r *requests) question(asked api.QuestionAsked, answers []string) *dialog {
	var current api.Question
	if len(answers) < len(asked.Questions) {
		current = asked.Questions[len(answers)]
	}
	send := func(answers []string) tea.Cmd {
		params := api.QuestionAnswerParams{QuestionID: asked.QuestionID, Answers: answers}
		return sendAnswer(r, api.QuestionAnswer, params, func() *dialog { return r.question(asked, nil) })
	}
	d := &dialog{
		requestID:   asked.QuestionID,
		call:        callRef{asked.SubagentID, asked.CallID},
		title:       r.titlePrefix(asked.SubagentID) + cmp.Or(current.Header, "The model asks"),
		body:        func(_ *paint.Style, width int) []string { return paint.Wrap(current.Question, width) },
		field:       new(editor),
		multiSelect: current.MultiSelect,
		hint:        "choose, or type an answer · enter sends · esc declines",
		onAnswer: func(chosen []string, typed string) tea.Cmd {
			answers := append(slices.Clip(answers), cmp.Or(typed, strings.Join(chosen, ", ")))
			if len(answers) < len(asked.Questions) {
				r.dialogs.push(r.question(asked, answers))
				return nil
			}
			return send(answers)
		},
		onDismiss: func() tea.Cmd { return send(nil) },
	}
	if current.MultiSelect {
		d.hint = "space ticks · " + d.hint
	}
	for _, option := range current.Options {
		d.menu.items = append(d.menu.items, menuItem{value: option.Label, label: option.Label, note: option.Description})
	}
	return d
}

func (r *requests) extensionDialog(asked api.ActionRequested) *dialog {
	action := asked.Action
	send := func(chosen []string, typed string) tea.Cmd {
		params := api.ActionAnswerParams{ActionID: asked.ActionID, ChoiceID: firstOr(chosen, ""), Input: typed}
		return sendAnswer(r, api.ActionAnswer, params, func() *dialog { return r.extensionDialog(asked) })
	}
	d := &dialog{
		requestID: asked.ActionID,
		title:     asked.By + ": " + action.Title,
		body: func(style *paint.Style, width int) []string {
			if action.Render == "markdown" {
				return style.Markdown(action.Body, width)
			}
			return paint.Wrap(action.Body, width)
		},
		hint:      "enter chooses · esc dismisses",
		onAnswer:  send,
		onDismiss: func() tea.Cmd { return send(nil, "") },
	}
	if action.Input.Enabled {
		d.field = new(editor)
		d.field.set(action.Input.Value)
		if action.Input.Placeholder != "" {
			d.hint = action.Input.Placeholder + " · " + d.hint
		}
	}
	for i, option := range action.Options {
		d.menu.items = append(d.menu.items, menuItem{value: option.ID, label: cmp.Or(option.Label, option.ID)})
		if option.Primary {
			d.menu.selected = i
		}
	}
	return d
}
