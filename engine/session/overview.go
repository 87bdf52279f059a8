package session

import (
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
)

// Pending lists what waits for a person in any session, oldest first.
func (r *Registry) Pending() api.Pending {
	all := (*openTurn)(nil).pending("")
	for _, s := range r.loaded() {
		all = all.Plus(s.Pending())
	}
	slices.SortFunc(all.Approvals, func(a, b api.PendingApproval) int { return strings.Compare(a.ApprovalID, b.ApprovalID) })
	slices.SortFunc(all.Questions, func(a, b api.PendingQuestion) int { return strings.Compare(a.QuestionID, b.QuestionID) })
	return all
}

// WithAsker calls fn with the session that asked for an approval or question,
// and with its whole id: ref may be a unique prefix of a pending one.
func (r *Registry) WithAsker(ref string, fn func(s *Session, id string) error) error {
	sessionOf, pending := map[string]string{}, r.Pending()
	for _, a := range pending.Approvals {
		sessionOf[a.ApprovalID] = a.SessionID
	}
	for _, q := range pending.Questions {
		sessionOf[q.QuestionID] = q.SessionID
	}
	for _, a := range pending.Actions {
		sessionOf[a.ActionID] = a.SessionID
	}
	maps.DeleteFunc(sessionOf, func(id, _ string) bool { return !strings.HasPrefix(id, ref) })
	if len(sessionOf) > 1 {
		return api.Errorf(api.CodeInvalidParams, "%q fits %d pending ids; give more of it", ref, len(sessionOf))
	}
	for id, sessionID := range sessionOf {
		return r.With(sessionID, func(s *Session) error { return fn(s, id) })
	}
	owners, err := r.log.Owners(ref)
	if err != nil {
		return err
	}
	if len(owners) == 0 {
		return api.Errorf(api.CodeNotFound, "there is no approval or question %.80q; `luc approvals` lists the pending ones", ref)
	}
	return r.With(owners[0], func(s *Session) error { return fn(s, ref) }) // the oldest: the others are forks
}
