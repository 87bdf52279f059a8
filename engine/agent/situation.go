package agent

import (
	"context"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/window"
)

// situation is what the model may do, and who is there. The system prompt states it as it
// was when that was written. A later change comes as a message, so that the prefix holds.
type situation struct {
	mode api.PermissionMode
	// confined says that commands run in the sandbox.
	confined   bool
	unattended bool
	// oneShot says that processes end with the turn. A subagent's own prompt says that.
	oneShot bool
}

func (t *plannedTurn) situation(config *Config, mode api.PermissionMode, unattended bool) situation {
	s := situation{mode: mode, unattended: unattended, oneShot: t.options.EndProcesses && t.session.Subagent == nil}
	if mode == api.ModeSandboxed || config.Restrictions.Sandbox != "" {
		s.confined = config.System.Authority("").NoSandbox() == ""
	}
	return s
}

func (s situation) String() string {
	var parts []string
	switch {
	case s.mode == api.ModePlan:
		parts = append(parts, "You can look, but change nothing.")
	case s.mode == api.ModeAuto:
		parts = append(parts, "Calls run without an approval, unless a rule forbids them.")
	case s.mode == api.ModeSandboxed && s.confined:
		parts = append(parts, "Commands, and edits in the workspace, run without an approval.")
	case s.mode == api.ModeAcceptEdits || s.mode == api.ModeSandboxed:
		parts = append(parts, "Edits in the workspace run at once. A command that does more than read needs an approval, unless a rule allows it.")
	default:
		parts = append(parts, "An edit, or a command that does more than read, needs an approval, unless a rule allows it.")
	}
	if s.confined {
		parts = append(parts, "Commands run in a sandbox: they write only to the workspace and $TMPDIR, have their own localhost, "+
			"and reach other hosts only over HTTP(S), where a new host may need approval.")
	}
	if s.unattended {
		parts = append(parts, "Nobody is there to answer a question or give an approval, so decide by yourself and say what you assumed.")
	} else {
		parts = append(parts, "A person is there to answer.")
	}
	if s.oneShot {
		parts = append(parts, "When you end your turn, every process that you started is stopped, except for jobs with keep_running.")
	}
	return "The permission mode is " + string(s.mode) + ". " + strings.Join(parts, " ")
}

// announceSituation is the intervention that tells the model of a change in its situation.
// mode.Announce speaks of plan mode.
func (s *stepper) announceSituation(_ context.Context, t *session.Turn) error {
	const pin = "situation"
	if t.Mode() == api.ModePlan || s.planned.options.SystemPrompt != "" {
		return nil
	}
	text := s.situation().String()
	inSystemPrompt := session.ReadWindow(t, func(w *window.Window) bool { return strings.Contains(w.Context().System, text+"\n") })
	if !inSystemPrompt || t.Conversation.Pinned(pin) != "" {
		loop.Pin(t, pin, text)
	}
	return nil
}

func (s *stepper) situation() situation {
	return s.planned.situation(s.config, s.turn.ChosenMode(), s.turn.Unattended())
}
