package session

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// maxDialogs bounds the dialogs that wait in one session.
const maxDialogs = 64

// Approvals is what waits for a person in a session: approvals, the model's questions
// and the dialogs of extensions. The first answer to each wins, and later ones get
// CodeAlreadyAnswered, so every client can safely show the prompt.
type Approvals struct {
	recorder *recorder
	claims   *claims
	runner   *runner
	// dialogs has, by action id, where the answer to each dialog is awaited.
	dialogs map[string]chan api.ActionResolved
}

// Pending lists what waits.
func (a *Approvals) Pending() api.Pending { return a.recorder.feed.current().pending }

// Decide answers an approval.
func (a *Approvals) Decide(caller Caller, p api.ApprovalAnswerParams) (api.ApprovalResolved, error) {
	answer := api.ApprovalResolved{ApprovalID: p.ApprovalID, Decision: p.Decision, By: caller.Name(), Reason: p.Reason, Remember: p.Remember}
	err := a.answerCall(caller, p.ApprovalID, func(call *openCall) ([]api.Payload, error) {
		if !call.awaitsApproval() {
			return nil, api.Errorf(api.CodeInvalidParams, "%s is a question, not an approval; answer it with `luc answer`", p.ApprovalID)
		}
		if p.Mode != "" && (p.Decision != api.Allow || !slices.Contains(call.approval.Modes, p.Mode)) {
			return nil, api.Errorf(api.CodeInvalidParams, "this answer cannot switch to the mode %s; the approval lists those that it can", p.Mode)
		}
		if p.Input != nil && !sameJSON(p.Input, call.approval.Input) {
			if err := a.checkChangedInput(call, p); err != nil {
				return nil, err
			}
			answer.Input = p.Input
		}
		if p.Remember != "" {
			answer.Rules = call.approval.SuggestedRules
			if len(p.Rules) > 0 {
				answer.Rules = p.Rules
			}
			if len(call.approval.SuggestedRules) == 0 && (len(p.Rules) == 0 || p.Decision == api.Allow) {
				return nil, api.Errorf(api.CodeInvalidParams,
					"no rule can be remembered for this call, since %s; answer without remember", call.approval.Reason)
			}
		}
		if call.approval.Host != "" && p.Decision == api.Allow && a.runner.running == nil && a.recorder.state.turn != nil {
			// The command ended with the last daemon, so the yes holds for the one that the model runs in its place.
			return []api.Payload{answer, api.Granted{By: "an approval", Rules: call.approval.SuggestedRules}}, nil
		}
		if p.Mode == "" {
			return []api.Payload{answer}, nil
		}
		a.runner.mailbox.followSessionMode()
		return []api.Payload{api.SessionUpdated{PermissionMode: p.Mode, Approvals: a.recorder.state.summary.Approvals}, answer}, nil
	})
	return answer, err
}

func sameJSON(a, b json.RawMessage) bool {
	decode := func(text json.RawMessage) (value any) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // both have been parsed
		return value
	}
	return reflect.DeepEqual(decode(a), decode(b))
}

// checkChangedInput says why a call cannot run with the input of an answer.
func (a *Approvals) checkChangedInput(call *openCall, p api.ApprovalAnswerParams) error {
	var why string
	switch {
	case p.Decision != api.Allow:
		why = "it goes with allow"
	case !bytes.HasPrefix(bytes.TrimSpace(p.Input), []byte("{")):
		why = "it must be a JSON object"
	case call.running || call.approval.Host != "":
		why = "the call is running already"
	case !bytes.Equal(a.recorder.secrets.Load().RedactJSON(p.Input), p.Input):
		why = "it holds the value of a secret, which luc does not store; name its variable instead"
	case call.Redacted && bytes.Contains(p.Input, []byte(tool.Redacted)):
		why = "a secret was cut out of the call's own input, and would be missing"
	default:
		return nil
	}
	return api.Errorf(api.CodeInvalidParams, "the input cannot be changed: %s", why)
}

// AnswerQuestion answers the questions of a call.
func (a *Approvals) AnswerQuestion(caller Caller, p api.QuestionAnswerParams) error {
	return a.answerCall(caller, p.QuestionID, func(call *openCall) ([]api.Payload, error) {
		if !call.awaitsAnswer() {
			return nil, api.Errorf(api.CodeInvalidParams, "%s is an approval, not a question; answer it with `luc approve` or `luc deny`", p.QuestionID)
		}
		if want := len(call.question.Questions); len(p.Answers) != 0 && len(p.Answers) != want {
			return nil, api.Errorf(api.CodeInvalidParams, "there are %d questions and %d answers; give one answer for each", want, len(p.Answers))
		}
		return []api.Payload{api.QuestionAnswered{QuestionID: p.QuestionID, Answers: p.Answers, By: caller.Name()}}, nil
	})
}

// answerCall records the events that answerFor makes for the call which waits for id.
func (a *Approvals) answerCall(caller Caller, id string, answerFor func(*openCall) ([]api.Payload, error)) error {
	rec := a.recorder
	return rec.changeWithPlans(caller, func(p *planner) error {
		open := rec.state.turn
		call := open.callAwaiting(id)
		if host := rec.state.connection(id); host != nil {
			call = &openCall{approval: host}
		}
		if call == nil {
			return api.Errorf(api.CodeAlreadyAnswered, "%s was already answered by %s", id, rec.state.answeredBy[id])
		}
		answer, err := answerFor(call)
		if err != nil {
			return err
		}
		recovered := open != nil && a.runner.running == nil
		if recovered {
			if err := a.claimRecoveredTurn(p); err != nil {
				return err
			}
			rec.conceal(a.claims.plan(open.id).Secrets)
		}
		rec.record(rec.state.turnID(), answer...)
		if recovered {
			a.runner.launch(a.claims.plan(open.id))
		}
		return nil
	})
}

// claimRecoveredTurn finds the plan for a turn that a restart left waiting. If no client has
// supplied its provider, the turn still runs its open calls.
func (a *Approvals) claimRecoveredTurn(p *planner) error {
	a.claims.lendToOpenTurn(p)
	a.claims.lendToQueue(p)
	if p.behind() {
		return errUnplanned
	}
	st := a.recorder.state
	if !a.claims.has(st.turn.id) {
		plan, err := p.get(st.turn.id, st.summary, st.turn.started.Options, new(st.turn.started.Route))
		if err != nil {
			return err
		}
		a.claims.set(st.turn.id, plan)
	}
	return nil
}

// Announce records an extension's action that waits for no answer.
func (a *Approvals) Announce(request api.ActionRequested) error {
	request.ActionID = newID()
	return a.recorder.commit(request)
}

// Dialog puts an extension's dialog to the clients and waits for the first answer.
// With a preset answer it only records the two. If ctx ends, the dialog is dismissed.
func (a *Approvals) Dialog(ctx context.Context, request api.ActionRequested, preset *api.ActionResolved) (api.ActionResolved, error) {
	rec := a.recorder
	request.ActionID = newID()
	if preset != nil {
		answer := *preset
		answer.ActionID = request.ActionID
		return answer, rec.commit(request, answer)
	}
	answered := make(chan api.ActionResolved, 1)
	err := rec.change(func() error {
		if len(a.dialogs) >= maxDialogs {
			return api.Errorf(api.CodeOverLimit, "session %s already has %d dialogs waiting", rec.id, maxDialogs)
		}
		a.dialogs[request.ActionID] = answered
		rec.record(rec.state.turnID(), request)
		return nil
	})
	if err != nil {
		return api.ActionResolved{}, err
	}
	select {
	case answer := <-answered:
		return answer, nil
	case <-ctx.Done():
		_ = a.AnswerDialog(api.ByHarness, api.ActionAnswerParams{ActionID: request.ActionID}) // an answer may have come first
		return api.ActionResolved{}, context.Cause(ctx)
	}
}

// AnswerDialog answers a dialog. An empty choice dismisses it.
func (a *Approvals) AnswerDialog(by string, p api.ActionAnswerParams) error {
	rec := a.recorder
	return rec.change(func() error {
		i := slices.IndexFunc(rec.state.dialogs, func(d api.ActionRequested) bool { return d.ActionID == p.ActionID })
		if i < 0 {
			answeredBy := cmp.Or(rec.state.answeredBy[p.ActionID], "nobody")
			return api.Errorf(api.CodeAlreadyAnswered, "%s is no dialog that waits; it was answered by %s", p.ActionID, answeredBy)
		}
		options := rec.state.dialogs[i].Action.Options
		if p.ChoiceID != "" && !slices.ContainsFunc(options, func(o api.ActionOption) bool { return o.ID == p.ChoiceID }) {
			return api.Errorf(api.CodeInvalidParams, "the dialog has no option %.40q; `luc approvals` shows those that it has", p.ChoiceID)
		}
		answer := api.ActionResolved{ActionID: p.ActionID, ChoiceID: p.ChoiceID, Input: p.Input, By: by}
		rec.record(rec.state.turnID(), answer)
		if waiter := a.dialogs[p.ActionID]; waiter != nil {
			waiter <- answer
			delete(a.dialogs, p.ActionID)
		}
		return nil
	})
}

// stageLostDialogs dismisses the dialogs whose extension went with the last daemon.
func (a *Approvals) stageLostDialogs() {
	for _, d := range slices.Clone(a.recorder.state.dialogs) {
		if a.dialogs[d.ActionID] == nil {
			a.recorder.stageInTurn(api.ActionResolved{ActionID: d.ActionID, By: api.ByHarness})
		}
	}
}

func (st *state) applyDialogs(p api.Payload) {
	switch p := p.(type) {
	case api.ActionRequested:
		if p.Action.IsDialog() {
			st.dialogs = append(st.dialogs, p)
		}
	case api.ActionResolved:
		st.answeredBy[p.ActionID] = p.By
		st.dialogs = slices.DeleteFunc(st.dialogs, func(d api.ActionRequested) bool { return d.ActionID == p.ActionID })
	case api.SessionCopied:
		st.dialogs = nil
	}
}

// nothingPending has empty lists, not nil ones, as the protocol does.
func nothingPending() api.Pending {
	return api.Pending{Approvals: []api.PendingApproval{}, Questions: []api.PendingQuestion{}}
}

func (st *state) pending() api.Pending {
	id := st.summary.ID
	pending := nothingPending()
	for _, c := range st.turn.openCalls() {
		if c.awaitsApproval() {
			pending.Approvals = append(pending.Approvals, api.PendingApproval{SessionID: id, ApprovalRequested: *c.approval})
		}
		if c.awaitsAnswer() {
			pending.Questions = append(pending.Questions, api.PendingQuestion{SessionID: id, QuestionAsked: *c.question})
		}
	}
	for _, host := range st.connections {
		pending.Approvals = append(pending.Approvals, api.PendingApproval{SessionID: id, ApprovalRequested: host.ApprovalRequested})
	}
	for _, d := range st.dialogs {
		pending.Actions = append(pending.Actions, api.PendingAction{SessionID: id, ActionRequested: d})
	}
	return pending
}
