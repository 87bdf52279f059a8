package ui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/review"
)

// Review shows what a turn or a session has changed, and makes the calls that the review wishes for.
type Review struct {
	Session api.SessionRef

	conn   *Connection
	term   *Terminal
	review *review.Review
}

// NewReview returns a screen that is empty until its first Refresh.
func NewReview(conn *Connection, term *Terminal, session api.SessionRef, scope review.Scope) *Review {
	r := &Review{Session: session, conn: conn, term: term, review: review.New(&LentEditor{}, scope)}
	r.review.Resize(term.Style, term.Width, term.Height)
	return r
}

// Refresh asks for the changes anew.
func (r *Review) Refresh() tea.Cmd { return r.call(r.review.Refresh()) }

// call makes the call that a wish asks for, if it asks for one.
func (r *Review) call(wish review.Wish) tea.Cmd {
	switch w := wish.(type) {
	case review.Load:
		w.Params.SessionRef = r.Session
		return Request(r.conn, api.SessionDiff, w.Params, func(diff api.Diff, err error) tea.Cmd {
			return r.call(r.review.Loaded(diff, err))
		})
	case review.Revert:
		w.Params.SessionRef = r.Session
		return Request(r.conn, api.SessionRevert, w.Params, func(restore api.Restore, err error) tea.Cmd {
			return r.call(r.review.Reverted(restore, err))
		})
	}
	return nil
}

// Update takes a key, a paste or the mouse. If that closes the screen, it returns the comments as one text.
func (r *Review) Update(msg tea.Msg) (cmd tea.Cmd, comments string, closed bool) {
	wish := r.review.Update(msg)
	closing, closed := wish.(review.Close)
	return r.call(wish), closing.Prompt, closed
}

// Lines draws the screen. The notice, if any, points out what waits behind it.
func (r *Review) Lines(notice string) ([]string, *tea.Cursor) {
	r.review.SetNotice(notice)
	r.review.Resize(r.term.Style, r.term.Width, r.term.Height)
	return r.review.View()
}
