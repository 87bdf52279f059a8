// Package board is the live screen of all sessions. It is a program of its own in
// `luc board`, and a full screen in the interface of a session. Like that interface, it runs
// on Bubble Tea's one goroutine, and whatever waits hands its outcome back as a ui.Callback.
package board

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
	"github.com/luc-harness/luc/clients/tui/review"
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
	panels  panels
	review  *ui.Review
	helping bool
	// filtering says that keys go to the roster's filter.
	filtering bool

	answers   answers
	turns     turnActions
	worktrees worktreeActions
	newTask   taskForm

	// trouble says why the list may not be right, if it may not be.
	trouble string
	// watching ends when the board is closed.
	watching context.Context
	stop     context.CancelFunc
	exit     *Exit
}

// New returns a board that is empty until it is opened.
func New(conn *ui.Connection, term *ui.Terminal, options Options) *Board {
	b := &Board{term: term, options: options}
	b.conn = &ui.Connection{Ctx: conn.Ctx, Client: conn.Client, LucCommand: conn.LucCommand}
	b.conn.OnError = func(text string) { b.panels.say(paint.Error, text) }
	b.roster.group = options.Group
	b.panels.conn = b.conn
	b.answers = answers{panels: &b.panels, roster: &b.roster, reviewing: func() bool { return b.review != nil }}
	b.turns = turnActions{panels: &b.panels, drafts: map[string]*ui.Editor{}}
	b.worktrees = worktreeActions{panels: &b.panels}
	b.newTask = taskForm{panels: &b.panels, options: options, started: b.selectStarted, tries: 1}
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
		b.panels.say(paint.Error, "The board has lost the daemon: "+err.Error())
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
				b.panels.message = message{}
			}
			b.trouble = ""
			listed = true
		}
	}
	b.roster.arrange(time.Now())
	if listed || b.roster.listed {
		b.roster.settle()
	}
	return tea.Batch(append(cmds, b.answers.checkRequest(), b.loadFiles())...)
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

// Update takes a key, a paste or the mouse. The exit is nil unless that leaves the board.
func (b *Board) Update(msg tea.Msg) (tea.Cmd, *Exit) {
	_, isKey := msg.(tea.KeyPressMsg)
	if isKey {
		b.panels.message = message{}
	}
	var cmd tea.Cmd
	switch {
	case b.helping:
		b.helping = !isKey
	case b.review != nil:
		cmd = b.updateReview(msg)
	case b.panels.open != nil:
		cmd = b.panels.update(msg)
	case b.filtering:
		b.updateFilter(msg)
	default:
		cmd = b.updateList(msg)
	}
	return tea.Batch(cmd, b.loadFiles()), b.exit
}

func (b *Board) openSession(session api.Session) tea.Cmd {
	b.roster.selectedID = session.ID
	b.exit = &Exit{SessionID: session.ID}
	return nil
}

func (b *Board) openReview(session api.Session) tea.Cmd {
	b.review = ui.NewReview(b.conn, b.term, refOf(session), review.Session)
	return b.review.Refresh()
}

// updateReview offers the comments as a message when the review closes.
func (b *Board) updateReview(msg tea.Msg) tea.Cmd {
	cmd, comments, closed := b.review.Update(msg)
	if !closed {
		return cmd
	}
	session := b.roster.sessions[b.review.Session.SessionID]
	b.review = nil
	if comments == "" || session == nil {
		return cmd
	}
	draft := b.turns.draftFor(*session)
	if draft.Text != "" {
		comments = draft.Text + "\n\n" + comments
	}
	draft.Set(comments)
	return b.turns.askForMessage(*session)
}

// selectStarted selects the session of a task that has just been started.
func (b *Board) selectStarted(session api.Session) {
	if b.roster.sessions[session.ID] == nil { // Its notification may still be on its way.
		b.roster.put(session)
	}
	b.roster.selectedID = session.ID
	b.clearFilter()
}
