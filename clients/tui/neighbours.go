package tui

import (
	"cmp"
	"fmt"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/tui/board"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// neighbours says in the status line when another session needs the user, or a background task has ended.
type neighbours struct {
	conn    *ui.Connection
	session *sessionState

	// known holds the sessions that are at work, and those in ended.
	known map[string]api.Session
	// ended holds the background tasks that have ended since the user last saw the board.
	ended map[string]bool
}

// watch follows the other sessions. If it cannot, the interface goes on without them.
func (n *neighbours) watch() tea.Cmd {
	return n.conn.Watch(n.conn.Ctx, []api.ListParams{board.AtWork()}, func(batch []sdk.SessionNews, _ error) tea.Cmd {
		for _, news := range batch {
			for _, session := range news.Sessions {
				n.observe(session)
			}
		}
		return nil
	})
}

func (n *neighbours) observe(session api.Session) {
	_, wasKnown := n.known[session.ID]
	delete(n.known, session.ID)
	delete(n.ended, session.ID)
	if session.Deleted || session.Origin == api.OriginSubagent {
		return
	}
	switch session.State() {
	case api.StateWaiting, api.StateRunning, api.StatePaused:
		n.known[session.ID] = session
	case api.StateDone, api.StateVerified, api.StateFailed, api.StateDenied, api.StateInterrupted:
		if wasKnown && session.Origin == api.OriginBackground && session.ID != n.session.ID {
			n.known[session.ID] = session
			n.ended[session.ID] = !session.Resumes
		}
	}
}

// forgetEnded is for when the user has seen the board.
func (n *neighbours) forgetEnded() {
	for id := range n.ended {
		delete(n.known, id)
	}
	clear(n.ended)
}

// notice returns "" if there is nothing to say.
func (n *neighbours) notice(style *paint.Style) string {
	var waiting, ended []api.Session
	for id, session := range n.known {
		switch {
		case id == n.session.ID:
		case session.State() == api.StateWaiting:
			waiting = append(waiting, session)
		case n.ended[id]:
			ended = append(ended, session)
		}
	}
	name := func(session api.Session) string {
		return render.Line(cmp.Or(session.Name, session.Title, session.ID), 24)
	}
	separator := style.Paint(paint.Subtle, " · ")
	text := ""
	switch {
	case len(waiting) == 1:
		text = style.Paint(paint.Warn, name(waiting[0])+" needs you") + separator
	case len(waiting) > 1:
		text = style.Paint(paint.Warn, fmt.Sprint(len(waiting), " sessions need you")) + separator
	}
	switch {
	case len(ended) == 1:
		state := ended[0].State()
		text += style.Paint(board.RoleOf(state), name(ended[0])+": "+string(state)) + separator
	case len(ended) > 1:
		text += style.Paint(paint.Accent, fmt.Sprint(len(ended), " tasks have ended")) + separator
	}
	if text == "" {
		return ""
	}
	return text + "/" + boardCommand
}

// beside puts the notice at the end of the status line, or below it if there is no room.
func (n *neighbours) beside(status string, style *paint.Style, width int) []string {
	notice := n.notice(style)
	switch {
	case notice == "":
		return []string{status}
	case ansi.StringWidth(status+notice)+3 > width:
		return []string{status, "  " + notice}
	}
	return []string{paint.Spread(status, notice, width-1)}
}
