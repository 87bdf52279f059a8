package review

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/pager"
	"github.com/luc-harness/luc/clients/tui/paint"
)

const (
	titleRows = 1
	// markerWidth is the width of the column that marks the cursor's line.
	markerWidth = 2
	// minWideWidth is the width from which the list is beside the diffs, and not above them.
	minWideWidth = 120
	maxTopList   = 5
)

func (r *Review) isWide() bool { return r.width >= minWideWidth }

func (r *Review) listWidth() int { return min(r.width/4+4, 52) }

func (r *Review) diffWidth() int {
	if r.isWide() {
		return r.width - r.listWidth() - len(" |")
	}
	return r.width
}

// bodyRows returns the rows between the title and the footer.
func (r *Review) bodyRows() int {
	footer, _ := r.footer()
	return r.height - titleRows - len(footer)
}

// listRowsAbove returns the rows that the list takes above the diffs.
func (r *Review) listRowsAbove() int {
	if r.isWide() {
		return 0
	}
	return min(len(r.doc.sections), maxTopList, r.height/4, r.bodyRows()-1)
}

func (r *Review) diffRows() int { return r.bodyRows() - r.listRowsAbove() }

// View returns as many lines as the screen is high, and the cursor if a comment is being typed.
func (r *Review) View() ([]string, *tea.Cursor) {
	if r.showingHelp {
		return pager.HelpScreen(r.style, r.width, r.height, keyHelp()), nil
	}
	r.keepCursorInView() // The footer may have grown.
	footer, cursor := r.footer()
	body := make([]string, r.bodyRows())
	switch {
	case r.current() == nil:
		copy(body, []string{"", r.emptyText()})
	case r.isWide():
		list := make([]string, len(body))
		copy(list, r.listLines())
		copy(body, r.diffLines())
		for i := range body {
			body[i] = paint.Spread(list[i], "", r.listWidth()) + r.style.Paint(paint.Line, " │") + body[i]
		}
	default:
		copy(body, append(r.listLines(), r.diffLines()...))
	}
	if cursor != nil {
		cursor.Y += titleRows + len(body)
	}
	lines := slices.Concat([]string{r.title()}, body, footer)
	for i, line := range lines {
		lines[i] = paint.Clip(line, r.width)
	}
	return lines, cursor
}

func (r *Review) emptyText() string {
	switch {
	case r.failure != "":
		return ""
	case !r.loaded:
		return r.style.Paint(paint.Muted, "  Loading…")
	case r.shown == Turn:
		return "  No changes in the last turn. Tab shows the whole session."
	}
	return "  No changes in this session."
}

func (r *Review) diffLines() []string {
	var lines []string
	for _, at := range r.window() {
		row := r.doc.rows(at.Block, at.Line)[at.Row]
		onLine := at.Block == r.cursor.Block && at.Line == r.cursor.Line
		marker := "  "
		switch {
		case !onLine || row == "":
		case at.Row == r.cursor.Row || !r.isTall(at):
			marker = r.style.Paint(paint.Accent, "▌ ")
		default:
			marker = r.style.Paint(paint.Accent, "▏ ")
		}
		lines = append(lines, marker+row)
	}
	return lines
}

func (r *Review) title() string {
	tab := func(scope Scope, label string) string {
		if scope == r.shown {
			return r.style.Reverse(r.style.Bold(label))
		}
		return r.style.Paint(paint.Muted, label)
	}
	var total api.FileDiff
	files := 0
	for _, s := range r.doc.sections {
		if s.isFile() {
			files++
			total.Added += s.file.Added
			total.Removed += s.file.Removed
		}
	}
	var summary []string
	if r.wanted != r.shown {
		summary = append(summary, r.style.Paint(paint.Muted, "loading…"))
	}
	if files < len(r.doc.sections) {
		summary = append(summary, r.style.Paint(paint.Warn, fmt.Sprint(len(r.doc.sections[files].uncovered), " not covered")))
	}
	if files > 0 {
		place := fmt.Sprintf("file %d of %d ", min(r.cursor.Block+1, files), files)
		summary = append(summary, strings.TrimSpace(place+counts(r.style, total)))
	}
	return paint.Spread(tab(Turn, " Last turn ")+tab(Session, " Session "), strings.Join(summary, " · "), r.width)
}

// footer returns the lines below the diffs, and the cursor among them if there is one. They
// leave at least one row for the diffs.
func (r *Review) footer() (lines []string, cursor *tea.Cursor) {
	for _, m := range []message{{paint.Warn, r.notice}, {paint.Error, r.failure}, r.message} {
		if m.text != "" {
			lines = append(lines, wrap(r.style, m.role, m.text, r.width)...)
		}
	}
	status := ""
	hints := []string{"q close", "h help", "n p files", "c comment", "r revert", "tab turn/session"}
	switch {
	case r.editing != nil:
		const maxEditorRows = 5
		rows, x, y := r.editor.Layout(r.width-2, maxEditorRows)
		cursor = tea.NewCursor(x+2, len(lines)+y)
		for _, row := range rows {
			lines = append(lines, r.style.Paint(paint.Accent, "┃ ")+row)
		}
		status = "Comment on " + clipStart(r.editing.where(), r.width/2)
		hints = []string{"enter keep", "esc cancel", "ctrl+j new line"}
	case r.asking != nil:
		for _, row := range wrap(r.style, paint.Warn, r.asking.question(), r.width) {
			lines = append(lines, r.style.Bold(row))
		}
		key, effect := r.asking.yes()
		status = r.style.Bold(key) + " " + effect + " · " + r.style.Bold("n") + " leave it"
		hints = nil
	case len(r.comments) == 1:
		status = r.style.Paint(paint.Accent, "1 comment")
		hints[0] = "q to the prompt"
	case len(r.comments) > 1:
		status = r.style.Paint(paint.Accent, fmt.Sprint(len(r.comments), " comments"))
		hints[0] = "q to the prompt"
	}
	lines = append(lines, pager.WithHints(r.style, status, hints, r.width))

	excess := max(len(lines)-(r.height-titleRows-1), 0)
	if cursor != nil {
		cursor.Y = max(cursor.Y-excess, 0)
	}
	return lines[excess:], cursor
}
