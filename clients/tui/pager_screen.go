package tui

import (
	"cmp"
	"maps"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/pager"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// pagerScreen shows the whole transcript. It reads the stored events when it is opened and
// whenever there are more, so nothing of a long session is kept while it is closed.
type pagerScreen struct {
	conn      *ui.Connection
	term      *ui.Terminal
	dialogs   *dialogs
	sessionID string
	// live is the transcript of the scrollback, which knows what is under way.
	live *transcript

	pager *pager.Pager
	// whole turns the stored events into the pager's entries.
	whole *transcript
	// reader belongs to the read that is under way while reading is set.
	reader  *logReader
	reading bool
	// unread holds the sessions that have stored events since the last read began.
	unread map[string]bool
	// trouble says why the transcript is not whole.
	trouble string
}

// openPager shows the whole transcript.
func (m *model) openPager() tea.Cmd {
	s := &pagerScreen{
		conn: m.conn, term: m.term, dialogs: m.dialogs, sessionID: m.session.ID, live: m.transcript,
		pager:   pager.New(&ui.LentEditor{}),
		reader:  newLogReader(m.conn, m.session.ID),
		unread:  map[string]bool{m.session.ID: true},
		trouble: "Loading…",
	}
	s.whole = &transcript{pager: s.pager, term: m.term, lucCommand: m.conn.LucCommand}
	s.whole.printHeader(m.session.Session)
	s.pager.Resize(m.term.Style, m.term.Width, m.term.Height)
	s.pager.SetLive(s.liveLines)
	m.overlay.screen = s
	return s.read()
}

func (s *pagerScreen) update(msg tea.Msg) (cmd tea.Cmd, closed bool) { return nil, s.pager.Update(msg) }

func (s *pagerScreen) observe(event api.Event, _ api.Payload) tea.Cmd {
	s.pager.SetLive(s.liveLines)
	if event.Seq == 0 {
		return nil
	}
	s.unread[event.SessionID] = true
	return s.read()
}

// read fetches the unread events. There is one read at a time, so that they stay in order.
func (s *pagerScreen) read() tea.Cmd {
	if s.reading || len(s.unread) == 0 {
		return nil
	}
	s.reading = true
	sessions := slices.Collect(maps.Keys(s.unread))
	clear(s.unread)
	return func() tea.Msg {
		events, err := s.reader.read(sessions)
		return ui.Callback(func() tea.Cmd {
			s.reading = false
			s.show(events, err)
			return s.read()
		})
	}
}

func (s *pagerScreen) show(events []storedEvent, err error) {
	s.trouble = ""
	if err != nil {
		s.trouble = "Not all could be read: " + err.Error()
	}
	for _, stored := range events {
		if stored.SessionID == s.sessionID {
			s.whole.observe(stored.Event, stored.payload)
		} else {
			s.whole.observeSubagent(stored.Event, stored.payload, false)
		}
	}
}

// liveLines returns what is under way, and all of the request that waits.
func (s *pagerScreen) liveLines(style *paint.Style, width int) []string {
	lines := slices.Concat(s.live.replyLines, s.live.liveLines())
	d := s.dialogs.front()
	if d == nil || d.Body == nil {
		return lines
	}
	title := style.Bold(style.Paint(paint.Warn, render.Line(d.Title, 200)))
	return slices.Concat(lines, []string{"", title}, d.Body(style, width))
}

func (s *pagerScreen) lines(notice string) ([]string, *tea.Cursor) {
	s.pager.SetNotice(cmp.Or(notice, s.trouble))
	s.pager.Resize(s.term.Style, s.term.Width, s.term.Height)
	return s.pager.View()
}
