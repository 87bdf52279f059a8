package board

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// turnActions send a session a message, cancel its turn, and resume that.
type turnActions struct {
	panels *panels
	// drafts holds the messages that have not been sent, by session.
	drafts map[string]*ui.Editor
}

func refOf(session api.Session) api.SessionRef { return api.SessionRef{SessionID: session.ID} }

// draftFor returns the message to a session that is being written. It is kept until the daemon has taken it.
func (t turnActions) draftFor(session api.Session) *ui.Editor {
	if t.drafts[session.ID] == nil {
		t.drafts[session.ID] = new(ui.Editor)
	}
	return t.drafts[session.ID]
}

func (t turnActions) askForMessage(session api.Session) tea.Cmd {
	send := func(_ []string, text string) tea.Cmd {
		if text == "" {
			return nil
		}
		params := api.StartParams{SessionRef: refOf(session), Prompt: text, WhenBusy: api.BusySteer}
		return await(t.panels, session, "Sending…", api.TurnStart, params, func(_ api.TurnRef, err error, awaited bool) tea.Cmd {
			switch {
			case err == nil:
				delete(t.drafts, session.ID)
				t.panels.say(paint.Muted, "Sent to "+nameOf(session)+".")
			case awaited:
				return t.askForMessage(session)
			}
			return nil
		})
	}
	t.panels.show(session, &ui.Dialog{
		Title:     "Send a message",
		Field:     t.draftFor(session),
		Hint:      "enter sends · ctrl+j new line · esc back, and keeps the text",
		OnAnswer:  send,
		OnDismiss: ui.DoNothing,
	})
	return nil
}

func (t turnActions) askToCancel(session api.Session) tea.Cmd {
	if !isAtWork(session.State()) {
		t.panels.say(paint.Muted, nameOf(session)+" is not running.")
		return nil
	}
	params := api.CancelParams{SessionRef: refOf(session)}
	if session.Status != api.StatusIdle { // The answer is about this turn, and not about one that starts meanwhile.
		params.TurnID = session.TurnID
	}
	d := question("Cancel its turn?", "What it has changed stays, and r resumes it.")
	d.Offer("y", "cancel the turn", func() tea.Cmd { return ui.Fetch(t.panels.conn, api.TurnCancel, params, nil) })
	d.Offer("n", "let it run", ui.DoNothing)
	return t.panels.ask(session, d)
}

// question returns a dialog that needs its hotkeys yet.
func question(title, text string) *ui.Dialog {
	body := func(_ *paint.Style, width int) []string { return paint.Wrap(text, width) }
	return &ui.Dialog{Title: title, Body: body, OnDismiss: ui.DoNothing}
}

func canResume(session api.Session) bool {
	return slices.Contains([]api.State{api.StateFailed, api.StateInterrupted, api.StateCancelled}, session.State())
}

func (t turnActions) resume(session api.Session) tea.Cmd {
	if !canResume(session) {
		t.panels.say(paint.Muted, "Only a turn that failed, was interrupted or was cancelled can be resumed. m sends a message.")
		return nil
	}
	params := api.ResumeParams{SessionRef: refOf(session)}
	return await(t.panels, session, "Resuming…", api.TurnResume, params, func(api.TurnRef, error, bool) tea.Cmd { return nil })
}
