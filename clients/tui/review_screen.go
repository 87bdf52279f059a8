package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/review"
)

// reviewScreen shows what a turn or the session has changed, and puts the comments into the composer.
type reviewScreen struct {
	composer *composer
	review   *ui.Review
}

// openReview shows the changes of a scope.
func (m *model) openReview(scope review.Scope) tea.Cmd {
	s := &reviewScreen{composer: m.composer, review: ui.NewReview(m.conn, m.term, m.session.ref(), scope)}
	m.overlay.screen = s
	return s.review.Refresh()
}

func (s *reviewScreen) update(msg tea.Msg) (cmd tea.Cmd, closed bool) {
	cmd, comments, closed := s.review.Update(msg)
	if comments != "" {
		s.composer.giveBack(quotedDraft(comments))
	}
	return cmd, closed
}

func (s *reviewScreen) observe(event api.Event, payload api.Payload) tea.Cmd {
	switch payload.(type) {
	case api.FilesChanged, api.FilesRestored, api.SessionRewound, api.TurnStarted, api.TurnEnded:
		if event.SessionID == s.review.Session.SessionID {
			return s.review.Refresh()
		}
	}
	return nil
}

func (s *reviewScreen) lines(notice string) ([]string, *tea.Cursor) { return s.review.Lines(notice) }
