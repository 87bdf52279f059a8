package session

import (
	"context"
	"slices"

	"github.com/luc-harness/luc/api"
)

// A sandboxed command asks for a host while it runs, which may be after its call and its turn have
// ended. So such an approval belongs to the session, and not to a call.

// maxHosts bounds the approvals of hosts that wait in one session.
const maxHosts = 64

// hostApproval is the approval of a host that waits.
type hostApproval struct {
	api.ApprovalRequested
	// turnID is the turn that was open when it was asked for, if any.
	turnID string
}

func (st *state) applyHosts(e api.Event, payload api.Payload) {
	switch p := payload.(type) {
	case api.ApprovalRequested:
		if p.Host != "" && p.SubagentID == "" {
			st.hosts = append(st.hosts, hostApproval{p, e.TurnID})
		}
	case api.ApprovalResolved:
		if st.host(p.ApprovalID) != nil {
			st.decisions[p.ApprovalID] = p
		}
		st.hosts = slices.DeleteFunc(st.hosts, func(h hostApproval) bool { return h.ApprovalID == p.ApprovalID })
	case api.SessionCopied:
		st.hosts = nil
	}
}

// host returns the approval of a host that waits under an id, or nil.
func (st *state) host(id string) *api.ApprovalRequested {
	for _, h := range st.hosts {
		if h.ApprovalID == id {
			return &h.ApprovalRequested
		}
	}
	return nil
}

// ApproveHost asks whether a command of the turn may connect to a host, and waits for the answer.
// It works after the turn's end too. If ctx ends, the question is withdrawn. allowedBy is as in Calls.Approve.
func (t *Turn) ApproveHost(ctx context.Context, request api.ApprovalRequested, allowedBy func() string) (api.ApprovalResolved, error) {
	return With(t.Own().Family.registry, t.Session.ID, func(s *Session) (api.ApprovalResolved, error) {
		return s.Approvals.approveHost(ctx, request, t.Options.Approvals, allowedBy)
	})
}

func (a *Approvals) approveHost(
	ctx context.Context, request api.ApprovalRequested, policy api.ApprovalPolicy, allowedBy func() string,
) (api.ApprovalResolved, error) {
	rec := a.recorder
	id := newID()
	request.ApprovalID = id
	err := rec.change(func() error {
		if len(rec.state.hosts) >= maxHosts {
			return api.Errorf(api.CodeOverLimit, "the session already waits for the approval of %d hosts", maxHosts)
		}
		rec.stageInTurn(request)
		if policy == api.ApprovalsDeny || policy == "" && rec.state.summary.Approvals == api.ApprovalsDeny {
			rec.stageInTurn(api.ApprovalResolved{ApprovalID: id, Decision: api.Deny, By: api.ByPolicy})
		}
		rec.submit()
		return nil
	})
	if err != nil {
		return api.ApprovalResolved{}, err
	}
	for judgedAt := -1; ; {
		var decision api.ApprovalResolved
		err := rec.await(ctx, func(st *state) bool {
			decision = st.decisions[id]
			changed := judgedAt != st.ruleChanges
			judgedAt = st.ruleChanges
			return decision.Decision != "" || changed
		})
		if err != nil {
			a.resolveHost(api.ApprovalResolved{ApprovalID: id, Decision: api.Deny, By: api.ByHarness, Reason: "the command has ended"})
			return api.ApprovalResolved{}, err
		}
		if decision.Decision != "" {
			return decision, nil
		}
		if by := allowedBy(); by != "" {
			a.resolveHost(api.ApprovalResolved{ApprovalID: id, Decision: api.Allow, By: by})
		}
	}
}

// resolveHost records an answer of luc's own, unless another has come first. While the daemon stops
// it records none, so that the question is still there for the next.
func (a *Approvals) resolveHost(answer api.ApprovalResolved) {
	rec := a.recorder
	_ = rec.change(func() error {
		if rec.state.host(answer.ApprovalID) != nil {
			rec.record(rec.state.turnID(), answer)
		}
		return nil
	})
}

// awaitsHost reports whether the open turn has a command that waits for a host.
func (st *state) awaitsHost() bool {
	return slices.ContainsFunc(st.hosts, func(h hostApproval) bool { return h.turnID == st.turn.id })
}

// stageLostHosts withdraws the questions of the commands that ended with the last daemon.
func (r *runner) stageLostHosts() {
	for _, lost := range r.lostHosts {
		if r.recorder.state.host(lost.ApprovalID) != nil {
			const why = "the command ended with the daemon"
			r.recorder.stageInTurn(api.ApprovalResolved{ApprovalID: lost.ApprovalID, Decision: api.Deny, By: api.ByHarness, Reason: why})
		}
	}
	r.lostHosts = nil
}
