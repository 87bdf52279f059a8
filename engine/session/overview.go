package session

import (
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// This file answers questions about all the sessions in memory.

// Count returns how many sessions are in memory, and how many of those have an
// open turn, queued input or running tasks.
func (r *Registry) Count() (loaded, active int) {
	for _, s := range r.loaded() {
		loaded++
		if s.recorder.feed.active() {
			active++
		}
	}
	return loaded, active
}

// Watched reports whether a client is attached to any of the sessions.
func (r *Registry) Watched(ids ...string) bool {
	return slices.ContainsFunc(ids, func(id string) bool {
		s := r.inMemory(id)
		return s != nil && s.recorder.feed.watched()
	})
}

// WorkingIn returns a session, other than the given one, that is active or watched
// in a directory or below it, or "".
func (r *Registry) WorkingIn(dir, except string) string {
	for _, s := range r.loaded() {
		feed := s.recorder.feed
		if s.ID != except && tool.Within(s.Summary().Cwd, dir) && (feed.active() || feed.watched()) {
			return s.ID
		}
	}
	return ""
}

// Pending lists what waits for a person in any session, oldest first.
func (r *Registry) Pending() api.Pending {
	all := nothingPending()
	for _, s := range r.loaded() {
		all = all.Plus(s.Approvals.Pending())
	}
	slices.SortFunc(all.Approvals, func(a, b api.PendingApproval) int { return strings.Compare(a.ApprovalID, b.ApprovalID) })
	slices.SortFunc(all.Questions, func(a, b api.PendingQuestion) int { return strings.Compare(a.QuestionID, b.QuestionID) })
	return all
}

// WithAsker calls fn with the session that asked for an approval, question or dialog,
// and with its whole id: ref may be a unique prefix of a pending one.
func (r *Registry) WithAsker(ref string, fn func(s *Session, id string) error) error {
	pending := r.Pending()
	sessionOf := map[string]string{}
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
