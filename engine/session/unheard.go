package session

import (
	"slices"

	"github.com/luc-harness/luc/api"
)

// Unheard is a prompt whose turn was cut off before the hooks had screened it.
// It waits to become a message with the user's next prompt.
type Unheard struct {
	// TurnID is the turn that was cut off, and Origin the one that first had the prompt.
	TurnID, Origin string
	api.Input
}

// applyUnheard must see a turn's end while the turn is still open.
func (st *state) applyUnheard(e api.Event, p api.Payload) {
	forget := func(turnID string) {
		st.unheard = slices.DeleteFunc(st.unheard, func(in Unheard) bool { return in.TurnID == turnID })
	}
	switch p := p.(type) {
	case api.TurnEnded:
		if st.turnID() != e.TurnID || st.turn == nil || p.Status == api.TurnCompleted || p.Reason == api.ReasonHook || p.Reason == api.ReasonCommand {
			return
		}
		if in := st.turn.started.Input; in != nil && in.Message().Origin == api.FromUser {
			st.unheard = append(st.unheard, Unheard{e.TurnID, st.turn.progress.origin, *in})
		}
	case api.TurnStarted:
		forget(p.Resumes)
	case api.UserMessage:
		if forget(p.InputID); p.Origin == api.FromUser && p.InputID == "" && p.Pin == "" {
			st.unheard = nil // the rest were commands, or were blocked
		}
	case api.SessionRewound, api.SessionCopied:
		st.unheard = nil
	}
}

// Unheard returns such prompts, the oldest first.
func (t *Turn) Unheard() []Unheard {
	return read(t, func(st *state) []Unheard { return slices.Clone(st.unheard) })
}
