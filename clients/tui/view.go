package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// These are the most rows that each part of the frame may take.
const (
	maxComposerRows      = 12
	maxCompletionRows    = 8
	maxSideInspectorRows = 24
)

// View draws the frame. From the top, that is what is under way, the front dialog, the
// composer, the status line and the inspector. The part that is needed most gets its rows first.
func (m *model) View() tea.View {
	m.inspector.frameDrawn()
	if m.leaving || m.suspended {
		m.frameRows = 1
		return tea.NewView("")
	}
	if m.overlay.isOpen() {
		return m.overlay.view()
	}
	rows := max(m.term.Height-2, 2) // Two rows stay free for the scrollback to pass.
	width := m.inspector.mainWidth()

	dialog, dialogCursor := m.dialogs.lines(width, max(rows-2, 2))
	free := rows - len(dialog)
	input, cursor := m.composer.lines(m.term.Style, width, min(max(free-2, 1), maxComposerRows), m.placeholder())
	free -= len(input)
	below := append(m.composer.attachmentLines(m.term.Style, free-1), m.neighbours.beside(m.status.line(width), m.term.Style, width)...)
	if dialog == nil {
		completions := m.composer.completions.Lines(m.term.Style, min(free-len(below)-1, maxCompletionRows))
		below = append(completions, below...)
	}
	if m.inspector.open && !m.inspector.atSide() {
		const rowsKeptAbove = 4
		below = append(below, m.inspector.lines(min(free-len(below)-rowsKeptAbove, rows*2/3))...)
	}
	above := ui.LastN(append(m.transcript.liveLines(), ""), free-len(below))

	cursor.Y += len(dialog)
	if m.dialogs.takesKeys() {
		cursor = dialogCursor
	}
	if cursor != nil {
		cursor.Y += len(above)
	}
	lines := slices.Concat(above, dialog, input, below)
	for i := range lines {
		lines[i] = ui.Clip(lines[i], width)
	}
	if m.inspector.open && m.inspector.atSide() {
		lines = sideBySide(lines, m.inspector.lines(min(rows, maxSideInspectorRows)), width+2)
	}
	m.frameRows = len(lines)
	// Printing leaves the cursor above the composer, and Bubble Tea puts it back only for a frame
	// that differs from the last. So each print makes a difference that cannot be seen.
	view := tea.NewView(strings.Join(lines, "\n") + strings.Repeat(ansi.ResetStyle, m.scrollback.flushes%2))
	view.Cursor = cursor
	view.ReportFocus = true
	return view
}

// sideBySide joins two panes, of which the right starts at column.
func sideBySide(left, right []string, column int) []string {
	lines := make([]string, max(len(left), len(right)))
	copy(lines, left)
	for i, line := range right {
		lines[i] += strings.Repeat(" ", max(column-ansi.StringWidth(lines[i]), 0)) + line
	}
	return lines
}

// placeholder returns what the composer shows while it is empty.
func (m *model) placeholder() string {
	if m.dialogs.takesKeys() {
		return ""
	}
	if m.transcript.calls.runsCommand() {
		return "enter steers · tab queues · esc cancels · ctrl+b background"
	}
	if m.session.busy() {
		return "enter steers · tab queues · esc cancels"
	}
	if m.escPressed {
		return "esc again goes back to an earlier prompt"
	}
	if m.fromBoard {
		return "Ask for something · / commands · ctrl+d back to the board"
	}
	return "Ask for something · / commands · @ files · ! shell · /keys"
}
