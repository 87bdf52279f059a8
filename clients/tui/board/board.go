// Package board is the live screen of all sessions. It is a program of its own in
// `luc board`, and a full screen in the interface of a session. Like that interface, it runs
// on Bubble Tea's one goroutine, and whatever waits hands its outcome back as a ui.Callback.
package board

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// Options say what a board shows, and where it starts tasks.
type Options struct {
	// Group, if set, leaves out the other sessions, and is given to new tasks.
	Group string
	// Dir is where new tasks start. Default: the client's directory.
	Dir string
	// InSession says that closing the board returns to a session.
	InSession bool
}

// An Exit says that the user has left the board.
type Exit struct {
	// SessionID is set if that was to open a session.
	SessionID string
}

// A Board is the screen. It shows the list, and over that at most one of a panel, a review and the help.
type Board struct {
	conn    *ui.Connection
	term    *ui.Terminal
	options Options

	roster  roster
	files   changedFiles
	panel   *panel
	review  *ui.Review
	helping bool
	// filtering says that keys go to the roster's filter.
	filtering bool

	// drafts holds the messages that have not been sent, by session.
	drafts  map[string]*ui.Editor
	newTask newTask

	// message lasts until the next key.
	message message
	// trouble says why the list may not be right, if it may not be.
	trouble string
	// watching ends when the board is closed.
	watching context.Context
	stop     context.CancelFunc
	exit     *Exit
}

type message struct {
	role paint.Role
	text string
}

// New returns a board that is empty until it is opened.
func New(conn *ui.Connection, term *ui.Terminal, options Options) *Board {
	b := &Board{term: term, options: options, drafts: map[string]*ui.Editor{}, newTask: newTask{tries: 1}}
	b.conn = &ui.Connection{Ctx: conn.Ctx, Client: conn.Client, LucCommand: conn.LucCommand}
	b.conn.OnError = func(text string) { b.say(paint.Error, text) }
	b.roster.group = options.Group
	return b
}

// Open begins to follow the sessions. A board that is opened again keeps its selection, filter and drafts.
func (b *Board) Open() tea.Cmd {
	b.watching, b.stop = context.WithCancel(b.conn.Ctx)
	b.roster.clear()
	b.files = changedFiles{}
	b.trouble = ""
	b.exit = nil
	return tea.Batch(b.conn.Watch(b.watching, lists(b.options.Group), b.hear), b.keepAgesRight())
}

// Close stops following.
func (b *Board) Close() { b.stop() }

// keepAgesRight has the board drawn once a minute, which is all that it does while nothing happens.
func (b *Board) keepAgesRight() tea.Cmd {
	watching := b.watching
	return ui.After(time.Minute, func() tea.Cmd {
		if watching.Err() != nil {
			return nil
		}
		b.roster.arrange(time.Now())
		return b.keepAgesRight()
	})
}

// hear brings the board up to date.
func (b *Board) hear(batch []sdk.SessionNews, err error) tea.Cmd {
	if err != nil {
		b.trouble = "no longer live"
		b.say(paint.Error, "The board has lost the daemon: "+err.Error())
		return nil
	}
	var cmds []tea.Cmd
	listed := false
	for _, news := range batch {
		for _, session := range news.Sessions {
			cmds = append(cmds, b.update(session))
		}
		switch {
		case news.Lost:
			b.trouble = "reconnecting…"
		case news.Listed:
			if b.trouble != "" { // The message is about the loss.
				b.message = message{}
			}
			b.trouble = ""
			listed = true
		}
	}
	b.roster.arrange(time.Now())
	if listed || b.roster.listed {
		b.roster.settle()
	}
	return tea.Batch(append(cmds, b.checkRequest(), b.loadFiles())...)
}

// update takes the new state of a session.
func (b *Board) update(session api.Session) tea.Cmd {
	before := b.roster.put(session)
	if b.review != nil && b.review.Session.SessionID == session.ID && before != nil && workOf(*before) != workOf(session) {
		return b.review.Refresh()
	}
	now := b.roster.sessions[session.ID]
	if b.roster.listed && now != nil && now.State() == api.StateWaiting && (before == nil || before.State() != api.StateWaiting) {
		return b.term.Notify("a session needs you")
	}
	return nil
}

func (b *Board) say(role paint.Role, text string) {
	b.message = message{role, run.RetargetAdvice(text, b.conn.LucCommand)}
}

// Update takes a key, a paste or the mouse. The exit is nil unless that leaves the board.
func (b *Board) Update(msg tea.Msg) (tea.Cmd, *Exit) {
	_, isKey := msg.(tea.KeyPressMsg)
	if isKey {
		b.message = message{}
	}
	var cmd tea.Cmd
	switch {
	case b.helping:
		b.helping = !isKey
	case b.review != nil:
		cmd = b.updateReview(msg)
	case b.panel != nil:
		cmd = b.updatePanel(msg)
	case b.filtering:
		b.updateFilter(msg)
	default:
		cmd = b.updateList(msg)
	}
	return tea.Batch(cmd, b.loadFiles()), b.exit
}
