package board

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// RoleOf returns the colour of a state.
func RoleOf(state api.State) paint.Role {
	switch state {
	case api.StateWaiting, api.StateDenied, api.StateInterrupted:
		return paint.Warn
	case api.StateFailed:
		return paint.Error
	case api.StateVerified, api.StateDone:
		return paint.Success
	case api.StateRunning:
		return paint.Accent
	}
	return paint.Muted
}

// signOf tells states apart where there are no colours.
func signOf(state api.State) string {
	switch state {
	case api.StateWaiting:
		return "◆"
	case api.StateFailed:
		return "✗"
	case api.StateDenied, api.StateInterrupted:
		return "!"
	case api.StateVerified, api.StateDone:
		return "✓"
	case api.StateRunning:
		return "●"
	case api.StatePaused:
		return "○"
	}
	return "·"
}

// nameOf returns what a session is called on the board. It is safe.
func nameOf(session api.Session) string {
	return render.Line(cmp.Or(session.Name, session.Title, "(empty)"), 60)
}

func projectOf(r row) string { return path.Base(r.Home()) }

// Cost returns what a session has cost, with its running turn, or "" if it has used nothing.
func Cost(session api.Session) string {
	dollars := session.Known() + session.TurnCostUSD
	switch {
	case dollars > 0:
		return fmt.Sprintf("$%.2f", dollars)
	case session.Usage == api.Usage{}:
		return ""
	case session.CostUSD == nil:
		return "$?"
	}
	return "$0.00"
}

// Age returns how long ago a session last did something.
func Age(session api.Session, now time.Time) string {
	age := now.Sub(session.UpdatedAt)
	switch {
	case age < time.Minute:
		return "now"
	case age < time.Hour:
		return fmt.Sprint(int(age.Minutes()), "m")
	case age < 48*time.Hour:
		return fmt.Sprint(int(age.Hours()), "h")
	}
	return fmt.Sprint(int(age.Hours()/24), "d")
}

// lineCounts shows added and removed lines. It leaves out a count of none.
func lineCounts(style *paint.Style, added, removed int) string {
	var parts []string
	if added > 0 {
		parts = append(parts, style.Paint(paint.Success, fmt.Sprint("+", added)))
	}
	if removed > 0 {
		parts = append(parts, style.Paint(paint.Error, fmt.Sprint("-", removed)))
	}
	return strings.Join(parts, " ")
}

// A column of the list has a safe, painted cell for each row on the screen.
type column struct {
	heading string
	cell    func(r row) string
	// maxWidth is 0 for the column that takes what the others leave.
	maxWidth     int
	alignedRight bool
	// hiddenBelow is the least width of a screen that has room for the column.
	hiddenBelow int

	cells []string
	width int
}

func (b *Board) columns(now time.Time) []column {
	style := b.term.Style
	muted := func(text string) string { return style.Paint(paint.Muted, text) }
	state := func(r row) string {
		if r.tier == tierOld {
			return muted(signOf(r.state) + " " + string(r.state))
		}
		return style.Paint(RoleOf(r.state), signOf(r.state)+" "+string(r.state))
	}
	name := func(r row) string {
		if r.ID == b.roster.selected().ID {
			return style.Bold(style.Paint(paint.Accent, nameOf(*r.Session)))
		}
		return nameOf(*r.Session)
	}
	news := func(r row) string {
		if r.state == api.StateWaiting {
			return style.Paint(paint.Warn, render.News(*r.Session))
		}
		return muted(render.News(*r.Session))
	}
	changes := func(r row) string {
		if r.Changes == nil || r.Changes.Files == 0 {
			return ""
		}
		return cmp.Or(lineCounts(style, r.Changes.Added, r.Changes.Removed), muted("±0"))
	}
	project := func(r row) string {
		if !b.roster.severalProjects {
			return ""
		}
		return muted(render.Line(projectOf(r), 60))
	}
	width := b.term.Width
	return []column{
		{heading: "STATE", cell: state, maxWidth: 13},
		{heading: "NAME", cell: name, maxWidth: min(max(width/5, 12), 36)},
		{heading: "PROJECT", cell: project, maxWidth: min(width/10, 20), hiddenBelow: 80},
		{heading: "BRANCH", cell: func(r row) string { return muted(render.Line(r.Branch, 60)) }, maxWidth: width / 6, hiddenBelow: 130},
		{heading: "LINES", cell: changes, maxWidth: 16, alignedRight: true, hiddenBelow: 60},
		{heading: "COST", cell: func(r row) string { return muted(Cost(*r.Session)) }, maxWidth: 9, alignedRight: true, hiddenBelow: 70},
		{heading: "AGE", cell: func(r row) string { return muted(Age(*r.Session, now)) }, maxWidth: 5, alignedRight: true, hiddenBelow: 50},
		{heading: "NEWS", cell: news},
	}
}

// table draws a heading and some rows. A column that is empty in all of them is left out.
func (b *Board) table(rows []row, width int) []string {
	const gap, markerWidth = "  ", 2
	columns := b.columns(time.Now())
	for i := range columns {
		c := &columns[i]
		for _, r := range rows {
			cell := c.cell(r)
			c.cells = append(c.cells, cell)
			c.width = max(c.width, min(ansi.StringWidth(cell), c.maxWidth))
		}
	}
	columns = slices.DeleteFunc(columns, func(c column) bool { return b.term.Width < c.hiddenBelow || c.width == 0 && c.maxWidth > 0 })
	free := width - markerWidth
	for i, c := range columns {
		if c.maxWidth > 0 {
			columns[i].width = max(c.width, len(c.heading))
			free -= columns[i].width + len(gap)
		}
	}

	line := func(cell func(column) string) string {
		var cells []string
		for _, c := range columns {
			if c.alignedRight {
				cells = append(cells, paint.Spread("", cell(c), c.width))
			} else {
				cells = append(cells, paint.Spread(cell(c), "", cmp.Or(c.width, max(free, 0))))
			}
		}
		return strings.Join(cells, gap)
	}
	style := b.term.Style
	lines := []string{"  " + style.Paint(paint.Subtle, line(func(c column) string { return c.heading }))}
	for i, r := range rows {
		marker := "  "
		if r.ID == b.roster.selected().ID {
			marker = style.Paint(paint.Accent, "▌ ")
		}
		lines = append(lines, marker+line(func(c column) string { return c.cells[i] }))
	}
	return lines
}
