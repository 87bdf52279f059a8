package session

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/luc-harness/luc/api"
)

// Standing is what one session hands down to the turns below it, and to its own.
type Standing struct {
	Mode api.PermissionMode
	// Remembered, Granted and Denied hold rules beyond the settings.
	Remembered []api.ApprovalResolved
	Granted    []api.Granted
	Denied     []string
	// CostUSD is what has been spent of MaxCostUSD, if that is set.
	CostUSD, MaxCostUSD float64
	// Unknown, if set, says why none of that could be found out. Nothing may run then.
	Unknown error
}

// Lineage returns the standing of each session from the user's down to the turn's own.
func (t *Turn) Lineage() (line []Standing) {
	for _, id := range t.session.above {
		line = append(line, t.session.registry.standingOf(id))
	}
	return append(line, t.session.standing())
}

// standingOf also answers while the daemon stops, for a session that is in memory.
func (r *Registry) standingOf(id string) (standing Standing) {
	r.mu.Lock()
	s := r.sessions[id]
	r.mu.Unlock()
	if s != nil {
		defer r.pin(s)()
		return s.standing()
	}
	err := r.With(id, func(s *Session) error {
		standing = s.standing()
		return nil
	})
	if err != nil {
		return unknownStanding(err)
	}
	return standing
}

func unknownStanding(cause error) Standing {
	return Standing{Mode: api.ModePlan, Unknown: fmt.Errorf("the rules and limits of a session above this one cannot be read: %w", cause)}
}

// standing is, between two turns, that of the one which mail would start.
func (s *Session) standing() Standing {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ready(); err != nil && s.state == nil {
		return unknownStanding(err)
	}
	st := s.state
	own := Standing{Remembered: slices.Clip(st.remembered), CostUSD: st.errand.CostUSD, MaxCostUSD: s.budget}
	if open := st.turn; open != nil {
		own.Mode, own.Granted, own.Denied, own.CostUSD = open.mode, slices.Clip(open.progress.granted), open.started.Options.DisallowedTools, open.started.Spent.CostUSD+open.tally.Known()
	} else if s.patron != nil {
		own.Mode, own.Denied = s.patron.Options.PermissionMode, s.patron.Options.DisallowedTools
	}
	if own.Mode = cmp.Or(own.Mode, st.summary.PermissionMode); st.summary.Planning {
		own.Mode = api.ModePlan
	}
	return own
}

// Mode returns the permission mode that holds now: its own, as far as the sessions
// above allow it.
func (t *Turn) Mode() api.PermissionMode {
	mode := api.ModeAuto
	for _, s := range t.Lineage() {
		mode = s.Mode.Within(mode)
	}
	return mode
}

// below returns the subagents of a session, at any depth, that are in memory. All
// that are not idle are.
func (r *Registry) below(id string) []*Session {
	return slices.DeleteFunc(r.loaded(), func(s *Session) bool { return !slices.Contains(s.above, id) })
}

// PendingBelow lists what waits for a person in them.
func (r *Registry) PendingBelow(id string) (pending api.Pending) {
	for _, s := range r.below(id) {
		pending = pending.Plus(s.Pending())
	}
	for i, a := range pending.Approvals {
		pending.Approvals[i].SubagentID = a.SessionID
	}
	for i, q := range pending.Questions {
		pending.Questions[i].SubagentID = q.SessionID
	}
	return pending
}

// StopBelow cancels them all. It goes round again for those that others woke meanwhile.
func (s *Session) StopBelow(why string) error {
	if len(s.registry.below(s.id)) == 0 {
		return nil
	}
	count := func(by int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stopping += by
	}
	count(1)
	defer count(-1)
	defer s.flushRelay()
	for {
		working := slices.DeleteFunc(s.registry.below(s.id), func(sub *Session) bool {
			_ = sub.Sync() // a failure shows when it is cancelled
			own := sub.Summary()
			return own.Status == api.StatusIdle && own.Queued == 0
		})
		var all errgroup.Group
		for _, sub := range working {
			all.Go(func() error { return sub.CancelAll(why) })
		}
		if err := all.Wait(); err != nil || len(working) == 0 {
			return err
		}
	}
}

// Watched reports whether a client is attached to any of the sessions.
func (r *Registry) Watched(ids ...string) (watched bool) {
	for _, s := range r.loaded() {
		if slices.Contains(ids, s.id) {
			s.feed.locked(func() { watched = watched || len(s.feed.watchers) > 0 })
		}
	}
	return watched
}
