package session

import (
	"context"

	"github.com/luc-harness/luc/api"
)

// Requested returns the approval that the log holds for a call, as it may after
// a restart.
func (t *Turn) Requested(callID string) *api.ApprovalRequested {
	return read(t, func(*state) *api.ApprovalRequested { return t.open.call(callID).approval })
}

// Approve asks for a call's approval, unless the request has an id from before a
// restart, and waits for the answer.
func (t *Turn) Approve(ctx context.Context, request api.ApprovalRequested) (api.ApprovalResolved, error) {
	if request.ApprovalID == "" {
		request.ApprovalID = newID()
		t.ask(request, api.ApprovalResolved{ApprovalID: request.ApprovalID, Decision: api.Deny, By: api.ByPolicy})
	}
	return await(ctx, t, func() *api.ApprovalResolved { return t.open.call(request.CallID).decision })
}

// Ask puts a running call's questions to the user and waits for the answer.
func (t *Turn) Ask(ctx context.Context, callID string, questions []api.Question) (api.QuestionAnswered, error) {
	id := newID()
	t.ask(api.QuestionAsked{QuestionID: id, CallID: callID, Questions: questions}, api.QuestionAnswered{QuestionID: id, By: api.ByPolicy})
	return await(ctx, t, func() *api.QuestionAnswered { return t.open.call(callID).answer })
}

// ask records a request, and with it the refusal if nobody is there to answer.
func (t *Turn) ask(request, refusal api.Payload) {
	if t.Unattended() {
		t.Record(request, refusal)
		return
	}
	t.Emit(api.TurnPhase{Phase: api.PhaseApproval})
	t.Record(request)
}

// await returns the answer once find, which runs under the lock, has one.
func await[T any](ctx context.Context, t *Turn, find func() *T) (none T, err error) {
	var answer *T
	if err := t.session.await(ctx, func(*state) bool { answer = find(); return answer != nil }); err != nil {
		return none, err
	}
	return *answer, nil
}

// Decide answers an approval. The first answer wins and later ones get
// CodeAlreadyAnswered, so every client can safely show the prompt.
func (s *Session) Decide(caller Caller, p api.ApprovalAnswerParams) (answer api.ApprovalResolved, err error) {
	answer = api.ApprovalResolved{ApprovalID: p.ApprovalID, Decision: p.Decision, By: caller.Name(), Reason: p.Reason, Remember: p.Remember}
	err = s.answer(caller, p.ApprovalID, func(call *openCall) (api.Payload, error) {
		if !call.awaitsApproval() {
			return nil, api.Errorf(api.CodeInvalidParams, "%s is a question, not an approval; use question/answer", p.ApprovalID)
		}
		if p.Remember != "" {
			if answer.Rules = call.approval.SuggestedRules; len(answer.Rules) == 0 {
				return nil, api.Errorf(api.CodeInvalidParams, "no rule can be remembered for this call, since %s; answer without remember", call.approval.Reason)
			}
		}
		return answer, nil
	})
	return answer, err
}

// Answer answers a question, in the way of Decide.
func (s *Session) Answer(caller Caller, p api.QuestionAnswerParams) error {
	return s.answer(caller, p.QuestionID, func(call *openCall) (api.Payload, error) {
		if !call.awaitsAnswer() {
			return nil, api.Errorf(api.CodeInvalidParams, "%s is an approval, not a question; use approval/answer", p.QuestionID)
		}
		if want := len(call.question.Questions); len(p.Answers) != 0 && len(p.Answers) != want {
			return nil, api.Errorf(api.CodeInvalidParams, "there are %d questions and %d answers; give one answer for each", want, len(p.Answers))
		}
		return api.QuestionAnswered{QuestionID: p.QuestionID, Answers: p.Answers, By: caller.Name()}, nil
	})
}

func (s *Session) answer(caller Caller, id string, event func(*openCall) (api.Payload, error)) error {
	return s.changeWithPlans(caller, func(p *planner) error {
		open := s.state.turn
		call := open.asker(id)
		if call == nil {
			return api.Errorf(api.CodeAlreadyAnswered, "%s was already answered by %s", id, s.state.answeredBy[id])
		}
		answer, err := event(call)
		if err != nil {
			return err
		}
		if s.turn == nil {
			if err := s.revive(p); err != nil {
				return err
			}
		}
		s.record(open.id, answer)
		return nil
	})
}

// revive runs a recovered turn whose approval is being answered.
func (s *Session) revive(p *planner) error {
	open := s.state.turn
	s.claimRecovered(p)
	s.claimQueue(p)
	if p.behind() {
		return errUnplanned
	}
	plan := s.claims[open.id].plan
	if plan.Run == nil {
		var err error
		if plan, err = p.get(open.id, s.state.summary, open.started.Options, new(open.started.Route)); err != nil {
			return err
		}
	}
	s.launch(plan)
	return nil
}
