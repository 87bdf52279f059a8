package methods

import (
	"fmt"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/session"
)

// Approvals lists and answers what waits for a person.
type Approvals struct {
	Registry *session.Registry
	Resolver *resolve.Resolver
	Agents   *agent.Builder
}

// Route implements Group.
func (h *Approvals) Route(r Routes) {
	Handle(r, api.ApprovalList, h.list)
	Handle(r, api.ApprovalAnswer, h.answerApproval)
	Handle(r, api.QuestionAnswer, h.answerQuestion)
	Handle(r, api.ActionAnswer, h.answerDialog)
}

func (h *Approvals) list(_ Call, p api.ApprovalFilter) (api.Pending, error) {
	if p.SessionID == "" {
		return h.Registry.Pending(), nil
	}
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.Pending, error) {
		return s.Approvals.Pending().Plus(s.Family.PendingInSubagents()), nil
	})
}

func (h *Approvals) answerApproval(call Call, p api.ApprovalAnswerParams) (api.Empty, error) {
	if len(p.Rules) > 0 && p.Remember == "" {
		return api.Empty{}, api.Errorf(api.CodeInvalidParams, "rules are saved only with remember; give that too")
	}
	if _, err := permission.ParseAll(api.Action(p.Decision), p.Rules, ""); err != nil {
		return api.Empty{}, api.Errorf(api.CodeInvalidParams, "%v", err)
	}
	return api.Empty{}, h.Registry.WithAsker(p.ApprovalID, func(s *session.Session, id string) error {
		p.ApprovalID = id
		if p.Reason != "" || p.Input != nil {
			h.Resolver.Conceal(call.Client, s)
		}
		answer, err := s.Approvals.Decide(h.Agents.Caller(call.Client), p)
		if err == nil && p.Mode != "" {
			err = h.spreadMode(s, p.Mode)
		}
		if err != nil || p.Remember != api.ScopeProject {
			return err
		}
		err = h.Resolver.Records.Change(s.Summary().Workspace, func(r *workspace.Record) { r.Remember(answer.Decision, answer.Rules) })
		if err != nil {
			return fmt.Errorf("the answer stands, but is remembered only for this session: %w", err)
		}
		return nil
	})
}

// spreadMode gives a whole family the mode that the answer to one of its sessions has chosen.
func (h *Approvals) spreadMode(asker *session.Session, mode api.PermissionMode) error {
	sub := asker.Summary().Subagent
	if sub == nil || len(sub.Above) == 0 {
		return h.Agents.Jobs.PassModeDown(asker, mode)
	}
	return h.Registry.With(sub.Above[0], func(top *session.Session) error {
		if top.Summary().PermissionMode != api.ModeDefault { // the subagent's type asked for less
			return nil
		}
		if err := top.Update(api.SessionUpdated{PermissionMode: mode, Approvals: top.Summary().Approvals}); err != nil {
			return err
		}
		return h.Agents.Jobs.PassModeDown(top, mode)
	})
}

func (h *Approvals) answerQuestion(call Call, p api.QuestionAnswerParams) (api.Empty, error) {
	return api.Empty{}, h.Registry.WithAsker(p.QuestionID, func(s *session.Session, id string) error {
		p.QuestionID = id
		h.Resolver.Conceal(call.Client, s)
		return s.Approvals.AnswerQuestion(h.Agents.Caller(call.Client), p)
	})
}

func (h *Approvals) answerDialog(call Call, p api.ActionAnswerParams) (api.Empty, error) {
	return api.Empty{}, h.Registry.WithAsker(p.ActionID, func(s *session.Session, id string) error {
		p.ActionID = id
		h.Resolver.Conceal(call.Client, s)
		return s.Approvals.AnswerDialog(call.Client.Name, p)
	})
}
