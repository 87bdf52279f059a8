package session

import (
	"context"
	"slices"

	"github.com/luc-harness/luc/api"
)

// A sandboxed command asks for a host while it runs, which may be after its call and its turn have
// ended. So such an approval belongs to the session, and not to a call.

// maxConnections bounds the approvals of connections that wait in one session.
const maxConnections = 64

// connectionApproval is the approval of a connection that waits.
type connectionApproval struct {
	api.ApprovalRequested
	// turnID is the turn that was open when it was asked for, if any.
	turnID string
}

func (st *state) applyConnections(e api.Event, payload api.Payload) {
	switch p := payload.(type) {
	case api.ApprovalRequested:
		if p.Host != "" && p.SubagentID == "" {
			st.connections = append(st.connections, connectionApproval{p, e.TurnID})
		}
	case api.ApprovalResolved:
		if st.connection(p.ApprovalID) != nil {
			st.decisions[p.ApprovalID] = p
		}
		st.connections = slices.DeleteFunc(st.connections, func(h connectionApproval) bool { return h.ApprovalID == p.ApprovalID })
	case api.SessionCopied:
		st.connections = nil
	}
}

// connection returns the approval of a connection that waits under an id, or nil.
func (st *state) connection(id string) *api.ApprovalRequested {
	for _, h := range st.connections {
		if h.ApprovalID == id {
			return &h.ApprovalRequested
		}
	}
	return nil
}

// ApproveConnection asks whether a command of the turn may connect to a host, and waits for the answer.
// It works after the turn's end too. If ctx ends, the question is withdrawn. allowedBy is as in Calls.Approve.
func (t *Turn) ApproveConnection(ctx context.Context, request api.ApprovalRequested, allowedBy func() string) (api.ApprovalResolved, error) {
	return With(t.Own().Family.registry, t.Session.ID, func(s *Session) (api.ApprovalResolved, error) {
		return s.Approvals.approveConnection(ctx, request, t.Options.Approvals, allowedBy)
	})
}

func (a *Approvals) approveConnection(
	ctx context.Context, request api.ApprovalRequested, policy api.ApprovalPolicy, allowedBy func() string,
) (api.ApprovalResolved, error) {
	rec := a.recorder
	id := newID()
	request.ApprovalID = id
	err := rec.change(func() error {
		if len(rec.state.connections) >= maxConnections {
			return api.Errorf(api.CodeOverLimit, "the session already waits for the approval of %d hosts", maxConnections)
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
			a.resolveConnection(api.ApprovalResolved{ApprovalID: id, Decision: api.Deny, By: api.ByHarness, Reason: "the command has ended"})
			return api.ApprovalResolved{}, err
		}
		if decision.Decision != "" {
			return decision, nil
		}
		if by := allowedBy(); by != "" {
			a.resolveConnection(api.ApprovalResolved{ApprovalID: id, Decision: api.Allow, By: by})
		}
	}
}

// resolveConnection records an answer of luc's own, unless another has come first. While the daemon stops
// it records none, so that the question is still there for the next.
func (a *Approvals) resolveConnection(answer api.ApprovalResolved) {
	rec := a.recorder
	_ = rec.change(func() error {
		if rec.state.connection(answer.ApprovalID) != nil {
			rec.record(rec.state.turnID(), answer)
		}
		return nil
	})
}

// awaitsConnection reports whether the open turn has a command that waits for a host.
func (st *state) awaitsConnection() bool {
	return slices.ContainsFunc(st.connections, func(h connectionApproval) bool { return h.turnID == st.turn.id })
}

// stageLostConnections withdraws the questions of the commands that ended with the last daemon.
func (r *runner) stageLostConnections() {
	for _, lost := range r.lostConnections {
		if r.recorder.state.connection(lost.ApprovalID) != nil {
			const why = "the command ended with the daemon"
			r.recorder.stageInTurn(api.ApprovalResolved{ApprovalID: lost.ApprovalID, Decision: api.Deny, By: api.ByHarness, Reason: why})
		}
	}
	r.lostConnections = nil
}
