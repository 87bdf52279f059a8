package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/review"
)

// reviewScreen shows what a turn or the session has changed, and makes the calls that the review wishes for.
type reviewScreen struct {
	conn     *connection
	term     *terminal
	composer *composer
	session  api.SessionRef
	review   *review.Review
}

// openReview shows the changes of a scope.
func (m *model) openReview(scope review.Scope) tea.Cmd {
	s := &reviewScreen{conn: m.conn, term: m.term, composer: m.composer, session: m.session.ref(), review: review.New(&lentEditor{}, scope)}
	s.review.Resize(m.term.style, m.term.width, m.term.height)
	m.overlay.screen = s
	return s.call(s.review.Refresh())
}

// call makes the call that a wish asks for, if it asks for one.
func (s *reviewScreen) call(wish review.Wish) tea.Cmd {
	switch w := wish.(type) {
	case review.Load:
		w.Params.SessionRef = s.session
		return request(s.conn, api.SessionDiff, w.Params, func(diff api.Diff, err error) tea.Cmd {
			return s.call(s.review.Loaded(diff, err))
		})
	case review.Revert:
		w.Params.SessionRef = s.session
		return request(s.conn, api.SessionRevert, w.Params, func(restore api.Restore, err error) tea.Cmd {
			return s.call(s.review.Reverted(restore, err))
		})
	}
	return nil
}

func (s *reviewScreen) update(msg tea.Msg) (cmd tea.Cmd, closed bool) {
	wish := s.review.Update(msg)
	closing, closed := wish.(review.Close)
	if closed && closing.Prompt != "" {
		s.composer.giveBack(quotedDraft(closing.Prompt))
	}
	return s.call(wish), closed
}

func (s *reviewScreen) observe(event api.Event, payload api.Payload) tea.Cmd {
	switch payload.(type) {
	case api.FilesChanged, api.FilesRestored, api.SessionRewound, api.TurnStarted, api.TurnEnded:
		if event.SessionID == s.session.SessionID {
			return s.call(s.review.Refresh())
		}
	}
	return nil
}

func (s *reviewScreen) lines(notice string) ([]string, *tea.Cursor) {
	s.review.SetNotice(notice)
	s.review.Resize(s.term.style, s.term.width, s.term.height)
	return s.review.View()
}
