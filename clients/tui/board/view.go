package board

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/pager"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// headRows is the height of what is above the rows: the title, a gap and the columns' headings.
const headRows = 3

// listHeight returns how many rows the list has while no panel is open. The details get the rest.
func (b *Board) listHeight() int {
	const ruleAndFooter = 2
	detailRows := min(b.term.Height/4-1, 10)
	return min(max(b.term.Height-headRows-ruleAndFooter-detailRows, 1), len(b.roster.rows))
}

// View returns exactly the terminal's lines, and the cursor if a field has the keys.
func (b *Board) View() ([]string, *tea.Cursor) {
	switch {
	case b.helping:
		return pager.HelpScreen(b.term.Style, b.term.Width, b.term.Height, keyHelp()), nil
	case b.review != nil:
		return b.review.Lines(b.reviewNotice())
	}
	width, height := b.term.TextWidth(), b.term.Height
	footer, cursor := b.footer(width)
	if cursor != nil {
		cursor.Y += height - len(footer)
	}
	room := max(height-len(footer), 1)

	var lines []string
	if b.panels.open != nil {
		lines, cursor = b.listAndPanel(width, room)
	} else {
		lines = b.listAndDetails(width, room)
	}
	screen := make([]string, room, height)
	copy(screen, lines)
	screen = ui.FirstN(append(screen, footer...), height)
	for i, line := range screen {
		screen[i] = ui.Clip(line, width)
	}
	return screen, cursor
}

func (b *Board) listAndDetails(width, room int) []string {
	lines := b.list(width, min(b.listHeight(), max(room-headRows, 1)))
	session := b.roster.selected()
	if session == nil {
		return lines
	}
	if room-len(lines) > b.term.Height/3 {
		lines = append(lines, "")
	}
	lines = append(lines, b.rule(*session, width))
	return append(lines, b.details(*session, width, room-len(lines))...)
}

// listAndPanel gives the panel the rows that it needs, and the list what is left.
func (b *Board) listAndPanel(width, room int) ([]string, *tea.Cursor) {
	const margin = 2
	panel, cursor := b.panels.open.lines(b.term.Style, max(width-margin, 1), max(room-2, 1))
	free := room - len(panel) - 1
	lines := []string{b.title(width)}
	if free > headRows {
		lines = b.list(width, min(free-headRows, b.listHeight()))
	}
	if len(lines) < free {
		lines = append(lines, "")
	}
	lines = append(lines, b.rule(b.panels.open.session, width))
	if cursor != nil {
		cursor.X += margin
		cursor.Y = min(cursor.Y+len(lines), room-1)
	}
	return append(lines, ui.Indent(panel)...), cursor
}

func (b *Board) list(width, rows int) []string {
	lines := []string{b.title(width), ""}
	muted := func(text string) string { return b.term.Style.Paint(paint.Muted, text) }
	switch {
	case len(b.roster.rows) > 0:
		return append(lines, b.table(b.roster.window(rows), width)...)
	case !b.roster.listed:
		return append(lines, muted("  Loading…"))
	case len(b.roster.all) > 0:
		return append(lines, muted("  No session fits the filter."))
	}
	return append(lines, "  There are no sessions here yet. Press n to start a task.")
}

// rule parts the list from what is below it, names the session that this is about, and says if rows are out of sight.
func (b *Board) rule(about api.Session, width int) string {
	style := b.term.Style
	left := style.Paint(paint.Line, "──")
	if about.ID != "" {
		left = style.Paint(paint.Line, "─ ") + style.Bold(nameOf(about)) + " "
	}
	right := ""
	if b.panels.open == nil && len(b.roster.rows) > b.listHeight() {
		right = style.Paint(paint.Muted, fmt.Sprintf(" %d of %d", b.roster.index+1, len(b.roster.rows)))
	}
	return left + style.Paint(paint.Line, strings.Repeat("─", max(width-ansi.StringWidth(left+right), 0))) + right
}

// title counts the sessions that are not old, by their states.
func (b *Board) title(width int) string {
	style := b.term.Style
	counts := map[api.State]int{}
	for _, r := range b.roster.all {
		if r.tier != tierOld {
			counts[r.state]++
		}
	}
	title := "  " + style.Bold("luc board")
	if b.options.Group != "" {
		title += " " + style.Bold(render.Line(b.options.Group, 30))
	}
	if b.trouble != "" {
		return title + "  " + style.Bold(style.Paint(paint.Warn, b.trouble))
	}
	separator := "  "
	for _, value := range api.State("").Values() {
		state := api.State(value)
		part := separator + style.Paint(RoleOf(state), fmt.Sprint(counts[state], " ", state))
		if counts[state] > 0 && ansi.StringWidth(title+part) <= width {
			title += part
			separator = style.Paint(paint.Subtle, " · ")
		}
	}
	return title
}

// footer returns the message, the filter and the hints, and the cursor among them if the filter has the keys.
func (b *Board) footer(width int) (lines []string, cursor *tea.Cursor) {
	style := b.term.Style
	if b.panels.message.text != "" {
		wrapped := ui.FirstN(paint.Wrap(b.panels.message.text, max(width-2, 1)), b.term.Height/4)
		lines = ui.Indent(ui.PaintLines(style, b.panels.message.role, wrapped))
	}
	if b.panels.open != nil {
		return lines, nil
	}
	hints := b.hints()
	if b.filtering || b.roster.filter.Text != "" {
		filter, x, _ := b.roster.filter.Layout(max(width-2, 1), 1)
		if b.filtering {
			cursor = tea.NewCursor(x+2, len(lines))
			hints = []string{"enter keeps the filter", "esc clears it"}
		} else {
			hints = slices.Insert(hints, 0, "esc show all")
		}
		lines = append(lines, style.Paint(paint.Accent, "/ ")+filter[0])
	}
	return append(lines, hintLine(style, hints, width)), cursor
}

// hintLine shows as many of the first hints as fit. The one for the help always stays, since it leads to the rest.
func hintLine(style *paint.Style, hints []string, width int) string {
	const separator = " · "
	for len(hints) > 1 && ansi.StringWidth(strings.Join(hints, separator))+2 > width {
		last := len(hints) - 1
		if hints[last] == helpHint {
			last--
		}
		hints = slices.Delete(hints, last, last+1)
	}
	for i, hint := range hints {
		key, effect, _ := strings.Cut(hint, " ")
		hints[i] = key + " " + style.Paint(paint.Muted, effect)
	}
	return "  " + strings.Join(hints, style.Paint(paint.Subtle, separator))
}

func (b *Board) reviewNotice() string {
	if len(b.roster.all) > 0 && b.roster.all[0].state == api.StateWaiting {
		return nameOf(*b.roster.all[0].Session) + " needs you"
	}
	return ""
}
