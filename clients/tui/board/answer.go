package board

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// answers opens what a session waits for, and follows it while it is open.
type answers struct {
	panels *panels
	roster *roster
	// reviewing reports whether a review has the screen.
	reviewing func() bool
}

func (a answers) open(session api.Session) tea.Cmd {
	filter := api.ApprovalFilter{SessionID: session.ID}
	return await(a.panels, session, "Loading…", api.ApprovalList, filter, func(pending api.Pending, err error, awaited bool) tea.Cmd {
		if err != nil || !awaited {
			return nil
		}
		return a.showRequest(session, pending)
	})
}

// showRequest opens the request that the session's row names, or else the first that waits.
func (a answers) showRequest(session api.Session, pending api.Pending) tea.Cmd {
	dialogs := a.dialogsFor(session, pending)
	if len(dialogs) == 0 {
		a.panels.say(paint.Muted, "It has been answered meanwhile.")
		return nil
	}
	named := slices.IndexFunc(dialogs, func(d *ui.Dialog) bool { return session.Waiting != nil && d.RequestID == session.Waiting.ID })
	return a.panels.ask(session, dialogs[max(named, 0)])
}

// dialogsFor returns a dialog for each request of a session.
func (a answers) dialogsFor(session api.Session, pending api.Pending) []*ui.Dialog {
	var dialogs []*ui.Dialog
	requests := &ui.Requests{
		Conn:         a.panels.conn,
		Add:          func(d *ui.Dialog) { dialogs = append(dialogs, d) },
		Push:         func(d *ui.Dialog) { a.panels.show(session, d) },
		Dir:          func() string { return session.Cwd },
		SubagentName: func(string) string { return "" },
		Leave:        ui.DoNothing,
	}
	state := api.Attached{Session: session, Approvals: pending.Approvals, Questions: pending.Questions, Actions: pending.Actions}
	requests.AddPending(state)

	// From here on, Add is for an answer that was refused. What the user typed for it comes
	// back. An approval does not, since it would appear under the user's fingers.
	requests.Add = func(d *ui.Dialog) {
		if d.Field != nil && d.Field.Text != "" && a.panels.open == nil && !a.reviewing() {
			a.panels.show(session, d)
		}
	}
	return dialogs
}

// checkRequest ends the open request if it no longer waits, as when another client has answered it.
func (a answers) checkRequest() tea.Cmd {
	p := a.panels.open
	if p == nil || p.RequestID == "" {
		return nil
	}
	now := a.roster.sessions[p.session.ID]
	switch {
	case now == nil || now.State() != api.StateWaiting:
		a.showAnswered(p.session)
		return nil
	case now.Waiting == nil || now.Waiting.ID == p.RequestID:
		return nil
	}
	return ui.Request(a.panels.conn, api.ApprovalList, api.ApprovalFilter{SessionID: now.ID}, func(pending api.Pending, err error) tea.Cmd {
		isOpen := func(d *ui.Dialog) bool { return d.RequestID == p.RequestID }
		if err == nil && a.panels.open != nil && isOpen(a.panels.open.Dialog) && !slices.ContainsFunc(a.dialogsFor(*now, pending), isOpen) {
			a.showAnswered(p.session)
		}
		return nil
	})
}

// showAnswered takes the place of a request. If the panel simply closed, the keys that were meant for it would reach the list.
func (a answers) showAnswered(session api.Session) {
	a.panels.show(session, notice("This no longer waits for you", "esc back"))
}
