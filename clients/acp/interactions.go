package acp

import (
	"cmp"
	"encoding/json"

	acpsdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

// interactions puts a session's approvals, questions and dialogs to the user, and
// withdraws those that another client answers first.
type interactions struct {
	session        *session
	thread         *thread
	editorHasForms func() bool
	// open holds the interactions that the daemon has not reported as answered, by id.
	open map[string]*interaction
	// policy is the approval policy of the running turn.
	policy api.ApprovalPolicy
}

// interaction is an approval, a question or a dialog that waits for the user.
type interaction struct {
	id string
	// call is the tool call under which the editor shows the interaction.
	call toolCallFields
	// placeholder says that the call is not in this session's log. It was made up for
	// the interaction, and ends with it.
	placeholder bool
	// withdraw cancels the latest request to the editor.
	withdraw func()
}

// button is an option of a permission request.
type button struct {
	id      string
	label   string
	kind    acpsdk.PermissionOptionKind
	onPress func()
}

func newInteractions(s *session, editorHasForms func() bool) *interactions {
	return &interactions{session: s, thread: s.thread, editorHasForms: editorHasForms, open: map[string]*interaction{}}
}

// askPending asks what was already waiting when the editor opened the session.
func (in *interactions) askPending(attached api.Attached) {
	for _, p := range attached.Approvals {
		if p.SessionID != attached.Session.ID {
			p.SubagentID = p.SessionID
		}
		in.askApproval(p.ApprovalRequested)
	}
	for _, p := range attached.Questions {
		if p.SessionID != attached.Session.ID {
			p.SubagentID = p.SessionID
		}
		in.askQuestions(p.QuestionAsked)
	}
	for _, p := range attached.Actions {
		in.askDialog(p.ActionRequested)
	}
}

func (in *interactions) handleEvent(payload api.Payload) {
	// Under the policy "deny" the daemon refuses at once, so there is no point in asking.
	daemonWaits := in.policy != api.ApprovalsDeny
	switch p := payload.(type) {
	case api.TurnStarted:
		in.policy = cmp.Or(p.Options.Approvals, in.session.settings.session.Approvals)
	case api.ApprovalRequested:
		if daemonWaits || p.SubagentID != "" {
			in.askApproval(p)
		}
	case api.QuestionAsked:
		if daemonWaits || p.SubagentID != "" {
			in.askQuestions(p)
		}
	case api.ActionRequested:
		if p.Action.IsDialog() {
			in.askDialog(p)
		}
	case api.ApprovalResolved:
		in.end(p.ApprovalID, p.Decision == api.Allow)
	case api.QuestionAnswered:
		in.end(p.QuestionID, len(p.Answers) > 0)
	case api.ActionResolved:
		in.end(p.ActionID, p.ChoiceID != "")
	}
}

// begin opens an interaction and announces its call. It returns nil if the interaction is open already.
func (in *interactions) begin(id string, call api.ToolCall, subagentID string) *interaction {
	if in.open[id] != nil {
		return nil
	}
	bySubagent := subagentID != ""
	// The ids of a subagent's calls are unique only in the subagent's own session.
	placeholder := bySubagent || call.CallID == ""
	if placeholder {
		call.CallID = id
	}
	in.open[id] = &interaction{id: id, call: in.thread.announceCall(call, bySubagent), placeholder: placeholder}
	return in.open[id]
}

// end closes an interaction that some client has answered.
func (in *interactions) end(id string, accepted bool) {
	ended := in.open[id]
	if ended == nil {
		return
	}
	delete(in.open, id)
	ended.withdraw()
	switch {
	case ended.placeholder && accepted:
		in.thread.setCallStatus(ended.call.ID, acpsdk.ToolCallStatusCompleted)
	case ended.placeholder:
		in.thread.setCallStatus(ended.call.ID, acpsdk.ToolCallStatusFailed)
	case accepted:
		// Some editors keep their buttons until the status changes.
		in.thread.setCallStatus(ended.call.ID, acpsdk.ToolCallStatusInProgress)
	}
}

func (in *interactions) withdrawAll() {
	for _, open := range in.open {
		open.withdraw()
	}
}

// ask sends the editor a request. onResult runs as a job of the session, unless the
// interaction has ended by then.
func (in *interactions) ask(it *interaction, method string, params any, onResult func(json.RawMessage)) {
	it.withdraw = in.session.editor.call(method, params, func(result json.RawMessage) {
		in.session.enqueue(func() {
			if in.open[it.id] != nil {
				onResult(result)
			}
		})
	})
}

// askWithButtons shows the interaction's call with buttons. Any answer but a button is a
// refusal, except "cancelled". That answer ends the editor's own turn, and leaves the
// turn of another client waiting.
func (in *interactions) askWithButtons(it *interaction, buttons []button, refuse func()) {
	request := permissionRequest{SessionID: in.thread.sessionID, ToolCall: it.call}
	for _, b := range buttons {
		request.Options = append(request.Options, acpsdk.PermissionOption{
			OptionId: acpsdk.PermissionOptionId(b.id),
			Name:     render.Line(b.label, maxLabelWidth),
			Kind:     b.kind,
		})
	}
	in.ask(it, acpsdk.ClientMethodSessionRequestPermission, request, func(result json.RawMessage) {
		var response acpsdk.RequestPermissionResponse
		if json.Unmarshal(result, &response) != nil {
			refuse()
			return
		}
		if response.Outcome.Cancelled != nil {
			in.cancelOwnTurn()
			return
		}
		selected := response.Outcome.Selected
		for _, b := range buttons {
			if selected != nil && b.id == string(selected.OptionId) {
				b.onPress()
				return
			}
		}
		refuse()
	})
}

func (in *interactions) cancelOwnTurn() {
	if in.session.promptOf(in.session.settings.runningTurn()) != nil {
		in.reportFailure(in.session.cancelPrompts())
	}
}

// askWithForm shows a form. onSubmit gets the values, which are empty unless the user accepts the form.
func (in *interactions) askWithForm(it *interaction, message string, form acpsdk.ElicitationSchema, onSubmit func(gjson.Result)) {
	form.Type = acpsdk.ElicitationSchemaTypeObject
	request := acpsdk.CreateElicitationRequest{Form: &acpsdk.CreateElicitationForm{
		Message:         render.Safe(message),
		RequestedSchema: form,
		Session:         &acpsdk.ElicitationSessionScope{SessionId: in.thread.sessionID, ToolCallId: new(acpsdk.ToolCallId(it.call.ID))},
	}}
	in.ask(it, acpsdk.ClientMethodElicitationCreate, request, func(result json.RawMessage) {
		// The result is read leniently, so that an odd value in one field does not void the others.
		var values gjson.Result
		if gjson.GetBytes(result, "action").Str == "accept" {
			values = gjson.GetBytes(result, "content")
		}
		onSubmit(values)
	})
}

// sendAnswer passes the user's answer to the daemon.
func sendAnswer[P any](in *interactions, method api.Method[P, api.Empty], params P) {
	_, err := sdk.Call(in.session.ctx, in.session.daemon, method, params)
	in.reportFailure(err)
}

// reportFailure shows err, unless it is nil or says only that another client was faster.
func (in *interactions) reportFailure(err error) {
	if err != nil && api.CodeOf(err) != api.CodeAlreadyAnswered {
		in.thread.notice("The answer was not taken: " + err.Error())
	}
}
