package acp

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

// asker puts approvals, questions and dialogs to the editor, and withdraws those
// that another client settles first.
type asker struct {
	session *session
	screen  *screen
	open    map[string]*asking
	// policy is the running turn's.
	policy api.ApprovalPolicy
}

// asking is one approval, question or dialog that waits.
type asking struct {
	id string
	// call is what the editor shows it under. A stand-in is for one that is not
	// in this session's log, and ends with the asking.
	call     object
	callID   string
	standIn  bool
	withdraw func()
}

// choice is a button of a permission request.
type choice struct {
	ID     string `json:"optionId"`
	Name   string `json:"name"`
	Kind   string `json:"kind"`
	chosen func()
}

func newAsker(s *session) *asker {
	return &asker{session: s, screen: s.screen, open: map[string]*asking{}}
}

func (a *asker) askPending(attached api.Attached) {
	for _, p := range attached.Approvals {
		if p.SessionID != attached.Session.ID {
			p.SubagentID = p.SessionID
		}
		a.approve(p.ApprovalRequested)
	}
	for _, p := range attached.Questions {
		if p.SessionID != attached.Session.ID {
			p.SubagentID = p.SessionID
		}
		a.question(p.QuestionAsked)
	}
	for _, p := range attached.Actions {
		a.dialog(p.ActionRequested)
	}
}

func (a *asker) apply(payload api.Payload) {
	attended := a.policy != api.ApprovalsDeny // else the refusal follows at once
	switch p := payload.(type) {
	case api.TurnStarted:
		if a.policy = p.Options.Approvals; a.policy == "" {
			a.policy = a.session.settings.Approvals
		}
	case api.ApprovalRequested:
		if attended || p.SubagentID != "" {
			a.approve(p)
		}
	case api.QuestionAsked:
		if attended || p.SubagentID != "" {
			a.question(p)
		}
	case api.ActionRequested:
		if p.Action.IsDialog() {
			a.dialog(p)
		}
	case api.ApprovalResolved:
		a.settle(p.ApprovalID, p.Decision == api.Allow)
	case api.QuestionAnswered:
		a.settle(p.QuestionID, len(p.Answers) > 0)
	case api.ActionResolved:
		a.settle(p.ActionID, p.ChoiceID != "")
	}
}

// begin returns nil if the editor has been asked already.
func (a *asker) begin(id string, call api.ToolCall, subagentID string) *asking {
	if a.open[id] != nil {
		return nil
	}
	standIn := subagentID != "" || call.CallID == ""
	if standIn { // a subagent's ids are unique only in its own session
		call.CallID = id
	}
	a.open[id] = &asking{id: id, call: a.screen.announce(call, subagentID != ""), callID: call.CallID, standIn: standIn}
	return a.open[id]
}

func (a *asker) settle(id string, granted bool) {
	q := a.open[id]
	if q == nil {
		return
	}
	delete(a.open, id)
	q.withdraw()
	if q.standIn {
		a.screen.amend(q.callID, object{"status": map[bool]string{true: "completed", false: "failed"}[granted]})
	} else if granted { // for editors that keep their buttons until the status changes
		a.screen.amend(q.callID, object{"status": "in_progress"})
	}
}

func (a *asker) withdrawAll() {
	for _, q := range a.open {
		q.withdraw()
	}
}

// request passes the editor's answer on, unless the asking has been settled by then.
func (a *asker) request(q *asking, method string, params object, answered func(gjson.Result)) {
	params["sessionId"] = a.screen.sessionID
	q.withdraw = a.session.agent.editor.call(method, params, func(result json.RawMessage) {
		a.session.later(func() {
			if a.open[q.id] != nil {
				answered(gjson.ParseBytes(result))
			}
		})
	})
}

// choose asks with buttons. Any answer but one of them is a refusal, except
// "cancelled": that ends the editor's own turn, and leaves another's waiting.
func (a *asker) choose(q *asking, content []object, choices []choice, refuse func()) {
	for i := range choices {
		choices[i].Name = render.Line(choices[i].Name, 200)
	}
	q.call["content"] = content
	a.request(q, "session/request_permission", object{"toolCall": q.call, "options": choices}, func(result gjson.Result) {
		outcome := result.Get("outcome.outcome").Str
		i := slices.IndexFunc(choices, func(c choice) bool { return c.ID == result.Get("outcome.optionId").Str })
		switch {
		case outcome == "selected" && i >= 0:
			choices[i].chosen()
		case outcome != "cancelled":
			refuse()
		case a.session.promptOf(a.session.settings.running()) != nil:
			a.report(a.session.cancelPrompts())
		}
	})
}

// answering returns the function that sends the daemon an answer.
func answering[P any](a *asker, m api.Method[P, api.Empty], params P) func() {
	return func() {
		_, err := sdk.Call(a.session.ctx, a.session.agent.daemon, m, params)
		a.report(err)
	}
}

func (a *asker) report(err error) {
	if err != nil && api.CodeOf(err) != api.CodeAlreadyAnswered {
		a.screen.notice("The answer was not taken: " + err.Error())
	}
}
