package board

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// This file answers what a session waits for.

func (b *Board) answerOrOpen(session api.Session) tea.Cmd {
	if session.State() != api.StateWaiting {
		return b.openSession(session)
	}
	filter := api.ApprovalFilter{SessionID: session.ID}
	return await(b, session, "Loading…", api.ApprovalList, filter, func(pending api.Pending, err error, awaited bool) tea.Cmd {
		if err != nil || !awaited {
			return nil
		}
		return b.showRequest(session, pending)
	})
}

// showRequest opens the request that the session's row names, or else the first that waits.
func (b *Board) showRequest(session api.Session, pending api.Pending) tea.Cmd {
	dialogs := b.dialogsFor(session, pending)
	if len(dialogs) == 0 {
		b.say(paint.Muted, "It has been answered meanwhile.")
		return nil
	}
	named := slices.IndexFunc(dialogs, func(d *ui.Dialog) bool { return session.Waiting != nil && d.RequestID == session.Waiting.ID })
	return b.ask(session, dialogs[max(named, 0)])
}

// dialogsFor returns a dialog for each request of a session.
func (b *Board) dialogsFor(session api.Session, pending api.Pending) []*ui.Dialog {
	var dialogs []*ui.Dialog
	requests := &ui.Requests{
		Conn:         b.conn,
		Add:          func(d *ui.Dialog) { dialogs = append(dialogs, d) },
		Push:         func(d *ui.Dialog) { b.show(session, d) },
		Dir:          func() string { return session.Cwd },
		SubagentName: func(string) string { return "" },
		Leave:        ui.DoNothing,
	}
	state := api.Attached{Session: session, Approvals: pending.Approvals, Questions: pending.Questions, Actions: pending.Actions}
	requests.AddPending(state)

	// From here on, Add is for an answer that was refused. What the user typed for it comes
	// back. An approval does not, since it would appear under the user's fingers.
	requests.Add = func(d *ui.Dialog) {
		if d.Field != nil && d.Field.Text != "" && b.panel == nil && b.review == nil {
			b.show(session, d)
		}
	}
	return dialogs
}

// checkRequest ends the open request if it no longer waits, as when another client has answered it.
func (b *Board) checkRequest() tea.Cmd {
	p := b.panel
	if p == nil || p.RequestID == "" {
		return nil
	}
	now := b.roster.sessions[p.session.ID]
	switch {
	case now == nil || now.State() != api.StateWaiting:
		b.showAnswered(p.session)
		return nil
	case now.Waiting == nil || now.Waiting.ID == p.RequestID:
		return nil
	}
	return ui.Request(b.conn, api.ApprovalList, api.ApprovalFilter{SessionID: now.ID}, func(pending api.Pending, err error) tea.Cmd {
		isOpen := func(d *ui.Dialog) bool { return d.RequestID == p.RequestID }
		if err == nil && b.panel != nil && isOpen(b.panel.Dialog) && !slices.ContainsFunc(b.dialogsFor(*now, pending), isOpen) {
			b.showAnswered(p.session)
		}
		return nil
	})
}

// showAnswered takes the place of a request. If the panel simply closed, the keys that were meant for it would reach the list.
func (b *Board) showAnswered(session api.Session) {
	b.show(session, notice("This no longer waits for you", "esc back"))
}
