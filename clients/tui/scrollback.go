package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// scrollback holds finished lines until they are printed above the frame. Printing
// needs free rows, so the lines go a screenful at a time.
type scrollback struct {
	lines []string
	// flushRequested is set while a flushMsg is on its way.
	flushRequested bool
	// endsWithText says that the last line is not empty.
	endsWithText bool
	// count is how many lines have been put in lines so far.
	count int
	// flushes counts how often lines have been printed.
	flushes int
	// While holding is set, new lines wait in held.
	holding bool
	held    []string
}

// A flushMsg asks for the next screenful to be printed. See model.filter.
type flushMsg struct{}

func (s *scrollback) print(lines ...string) {
	if len(lines) == 0 {
		return
	}
	s.endsWithText = lines[len(lines)-1] != ""
	if s.holding {
		s.held = append(s.held, lines...)
		return
	}
	s.lines = append(s.lines, lines...)
	s.count += len(lines)
}

// hold keeps new lines back until release, so that the last ones stay next to the frame.
func (s *scrollback) hold() { s.holding = true }

func (s *scrollback) release() {
	held := s.held
	s.held = nil
	s.holding = false
	s.print(held...)
}

// gap prints an empty line, unless the last line is empty already.
func (s *scrollback) gap() {
	if s.endsWithText {
		s.print("")
	}
}

func (s *scrollback) drained() bool { return len(s.lines) == 0 && !s.flushRequested }

func (s *scrollback) requestFlush() tea.Cmd {
	if s.flushRequested || len(s.lines) == 0 {
		return nil
	}
	s.flushRequested = true
	return func() tea.Msg { return flushMsg{} }
}

// flush returns the message that prints as many lines as fit in the free rows.
func (s *scrollback) flush(width, freeRows int) tea.Msg {
	s.flushRequested = false
	s.flushes++
	freeRows = max(freeRows, 1)
	var printed []string
	for len(s.lines) > 0 {
		line := s.lines[0]
		if expanded := ui.ExpandTabs(line); ansi.StringWidth(expanded) > width { // Bubble Tea counts a tab as no width.
			line = expanded
		}
		rows := 1 + max(ansi.StringWidth(line)-1, 0)/width
		if rows > freeRows && len(printed) > 0 {
			break
		}
		s.lines = s.lines[1:]
		if rows > freeRows { // A line is broken only as a last resort, since copying it would keep the breaks.
			parts := strings.Split(ansi.Hardwrap(line, width, true), "\n")
			s.lines = append(parts[1:], s.lines...)
			line = parts[0]
			rows = 1
		}
		printed = append(printed, line)
		freeRows -= rows
	}
	return tea.Println(strings.Join(printed, "\n") + ansi.ResetStyle)()
}
