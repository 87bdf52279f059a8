package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// View draws, from the top: what is under way, what is asked, the composer, the
// status line and the inspector. What is needed most gets its rows first, and two
// stay free for the scrollback to pass.
func (m *model) View() tea.View {
	m.inspector.noteFrame()
	if m.leaving || m.suspended {
		m.frameRows = 1
		return tea.NewView("")
	}
	room, width, beside := max(m.height-2, 2), m.askWidth(), m.inspector.open && m.inspectorBeside()
	asked, askCursor := m.askLines(width, max(room-2, 2))
	input, cursor := m.composer.lines(m.style, width, min(max(room-len(asked)-2, 1), 12), m.placeholder())
	below := append(m.attachmentLines(room-len(asked)-len(input)-1), m.statusLine(width))
	if menu := m.composer.menu.lines(m.style, min(room-len(asked)-len(input)-len(below)-1, 8)); len(menu) > 0 && asked == nil {
		below = append(menu, below...)
	}
	if left := room - len(asked) - len(input) - len(below) - 1; m.inspector.open && !beside {
		below = append(below, m.inspectorLines(min(left-3, room*2/3))...)
	}
	above := tail(slices.Concat(m.transcript.live(), []string{""}), room-len(asked)-len(input)-len(below))
	if cursor.Y += len(above) + len(asked); m.asks.takesKeys() {
		if cursor = askCursor; cursor != nil {
			cursor.Y += len(above)
		}
	}
	lines := slices.Concat(above, asked, input, below)
	for i := range lines {
		lines[i] = clip(lines[i], width)
	}
	if beside {
		lines = sideBySide(lines, m.inspectorLines(min(room, 24)), width+2)
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.Cursor, view.ReportFocus, m.frameRows = cursor, true, len(lines)
	return view
}

func sideBySide(left, right []string, column int) []string {
	lines := make([]string, max(len(left), len(right)))
	copy(lines, left)
	for i, line := range right {
		lines[i] += strings.Repeat(" ", max(column-ansi.StringWidth(lines[i]), 0)) + line
	}
	return lines
}

func (m *model) placeholder() string {
	if m.asks.takesKeys() {
		return ""
	}
	if m.turn.id != "" {
		return "enter steers · tab queues · esc cancels"
	}
	return "Ask for something · / commands · @ files · ! shell · /keys"
}
