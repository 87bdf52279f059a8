package tui

import (
	"cmp"
	"slices"

	"github.com/luc-harness/luc/api"
)

// sessionState is what is known of the session on the screen. The follower keeps it current.
type sessionState struct {
	api.Session
	// created says that this client made the session.
	created bool
	// used says that something has been said in the session.
	used bool
	// lastOldSeq is the last event from before the session was opened.
	lastOldSeq   uint64
	otherClients int
	offline      bool
	turn         runningTurn
	// extraMode is a mode outside the usual cycle that the user has left with shift+tab.
	// It joins the cycle, so that the user can come back to it.
	extraMode api.PermissionMode
	// ownTurns holds the latest turns that this client has started.
	ownTurns []string
	// resumes counts how often this client has resumed a turn since the last reply.
	resumes int
	// handoff is an extension's request to switch sessions when the turn ends.
	handoff *api.ActionRequested
}

// runningTurn is the zero value while the session is idle.
type runningTurn struct {
	id    string
	phase api.Phase
	// mode is set if the turn has a mode of its own.
	mode api.PermissionMode
}

func (s *sessionState) ref() api.SessionRef { return api.SessionRef{SessionID: s.ID} }

func (s *sessionState) busy() bool { return s.turn.id != "" }

// activity names what the running turn waits for. It is "" while the session is idle.
func (s *sessionState) activity() string {
	if !s.busy() {
		return ""
	}
	return string(cmp.Or(s.turn.phase, "running"))
}

// unused reports whether nobody would miss the session if it were deleted.
func (s *sessionState) unused() bool {
	return s.created && !s.used && s.otherClients == 0 && s.Name == "" && s.Worktree == nil && !s.offline
}

// mode returns the permission mode that holds now.
func (s *sessionState) mode() api.PermissionMode {
	if s.Planning {
		return api.ModePlan
	}
	return cmp.Or(s.turn.mode, s.PermissionMode)
}

// cycleMode moves on to the next mode, and returns the update that tells the daemon.
func (s *sessionState) cycleMode() api.UpdateParams {
	current := s.mode()
	modes := []api.PermissionMode{api.ModeDefault, api.ModeAcceptEdits, api.ModePlan}
	if !slices.Contains(modes, current) {
		s.extraMode = current
	}
	if s.extraMode != "" {
		modes = append(modes, s.extraMode)
	}
	s.PermissionMode = modes[(slices.Index(modes, current)+1)%len(modes)]
	s.Planning = false
	s.turn.mode = ""
	return api.UpdateParams{SessionRef: s.ref(), PermissionMode: s.PermissionMode}
}
