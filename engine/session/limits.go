package session

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/luc-harness/luc/api"
)

// Limits is what one session imposes on its own turns and on those of its subagents.
type Limits struct {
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

// Limits returns the limits of each session from the user's down to the turn's own.
func (t *Turn) Limits() []Limits {
	family := t.Own().Family
	var all []Limits
	for _, id := range family.ancestors {
		all = append(all, limitsOfAncestor(family.registry, id))
	}
	if t.over() { // a job asks, and the session may have been loaded anew
		return append(all, limitsOfAncestor(family.registry, t.Session.ID))
	}
	return append(all, limitsOf(t.Own()))
}

// Mode returns the permission mode that holds now: the turn's own, as far as the
// sessions above allow it.
func (t *Turn) Mode() api.PermissionMode {
	mode := api.ModeAuto
	for _, limits := range t.Limits() {
		mode = limits.Mode.Within(mode)
	}
	return mode
}

// limitsOfAncestor also answers while the daemon stops, for a session that is in memory.
func limitsOfAncestor(r *Registry, id string) Limits {
	if s := r.inMemory(id); s != nil {
		release := r.pin(s)
		defer release()
		return limitsOf(s)
	}
	var limits Limits
	err := r.With(id, func(s *Session) error {
		limits = limitsOf(s)
		return nil
	})
	if err != nil {
		return unknownLimits(err)
	}
	return limits
}

func unknownLimits(cause error) Limits {
	return Limits{Mode: api.ModePlan, Unknown: fmt.Errorf("the rules and limits of a session above this one cannot be read: %w", cause)}
}

// limitsOf returns those of the open turn. Between two turns, they are those of the
// turn that mail would start.
func limitsOf(s *Session) Limits {
	rec := s.recorder
	rec.mu.Lock()
	defer rec.mu.Unlock()
	if err := rec.prepare(); err != nil && rec.state == nil {
		return unknownLimits(err)
	}
	st := rec.state
	limits := Limits{Remembered: slices.Clip(st.remembered), CostUSD: st.spentOnPrompt.CostUSD, MaxCostUSD: s.runner.maxCostUSD}
	if open := st.turn; open != nil {
		limits.Mode = open.mode
		limits.Granted = slices.Clip(open.progress.granted)
		limits.Denied = open.started.Options.DisallowedTools
		limits.CostUSD = open.cost()
	} else if request := s.Mailbox.wakeWith; request != nil {
		limits.Mode = request.Options.PermissionMode
		limits.Denied = request.Options.DisallowedTools
	}
	limits.Mode = cmp.Or(limits.Mode, st.summary.PermissionMode)
	if st.summary.Planning {
		limits.Mode = api.ModePlan
	}
	return limits
}
