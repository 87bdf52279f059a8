package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/tui/board"
)

const boardCommand = "board"

// RunBoard shows the board, and each session that the user opens from it, until the user leaves the board.
// With a group, it shows only that group's sessions.
func RunBoard(ctx context.Context, options sdk.Options, group string) error {
	return board.Run(ctx, options, group, func(sessionID string) error {
		return runSession(ctx, options, run.Job{Session: sessionID}, true)
	})
}

// boardScreen is the board, opened from a session.
type boardScreen struct {
	board      *board.Board
	neighbours *neighbours
	// switchTo is follower.switchTo.
	switchTo func(id string, byCommand bool) tea.Cmd
}

// openBoard shows the board, or goes back to it if that is where the user came from.
func (m *model) openBoard() tea.Cmd {
	if m.fromBoard {
		return m.quit()
	}
	s := &boardScreen{
		board:      board.New(m.conn, m.term, board.Options{Dir: m.session.Home(), InSession: true}),
		neighbours: m.neighbours,
		switchTo:   m.follower.switchTo,
	}
	m.overlay.screen = s
	return s.board.Open()
}

func (s *boardScreen) update(msg tea.Msg) (cmd tea.Cmd, closed bool) {
	cmd, exit := s.board.Update(msg)
	if exit != nil && exit.SessionID != "" {
		cmd = tea.Batch(cmd, s.switchTo(exit.SessionID, false))
	}
	return cmd, exit != nil
}

func (s *boardScreen) observe(api.Event, api.Payload) tea.Cmd { return nil }

// lines needs no notice, since the board shows what waits.
func (s *boardScreen) lines(string) ([]string, *tea.Cursor) { return s.board.View() }

func (s *boardScreen) close() {
	s.board.Close()
	s.neighbours.forgetEnded()
}
