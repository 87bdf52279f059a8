package board

import (
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// roster holds the sessions, the rows that the filter leaves of them, and the selection.
type roster struct {
	group    string
	sessions map[string]*api.Session
	// listed says that all sessions have arrived.
	listed bool
	filter ui.Editor

	// These are made by arrange. all holds the rows before the filter.
	all, rows []row
	// severalProjects says that the rows are not all of one workspace.
	severalProjects bool
	index           int

	// selectedID keeps the selection on its session when rows move. It may name one that has not arrived yet.
	selectedID string
	// top is the first row on the screen.
	top int
}

// clear forgets the sessions, but not which is selected.
func (r *roster) clear() {
	r.sessions = map[string]*api.Session{}
	r.listed = false
	r.all = nil
	r.rows = nil
}

// put takes the new state of a session, and returns the one before, or nil. The rows change with the next arrange.
func (r *roster) put(session api.Session) *api.Session {
	before := r.sessions[session.ID]
	if belongs(session, r.group) {
		r.sessions[session.ID] = &session
	} else {
		delete(r.sessions, session.ID)
	}
	return before
}

// arrange makes the rows anew. If the selected session is no longer among them, the row that takes its place is selected.
func (r *roster) arrange(now time.Time) {
	r.all = rank(r.sessions, now)
	r.rows = r.all
	words := strings.Fields(strings.ToLower(r.filter.Text))
	if len(words) > 0 {
		r.rows = slices.DeleteFunc(slices.Clone(r.all), func(row row) bool { return !row.matches(words) })
	}
	r.severalProjects = slices.ContainsFunc(r.rows, func(row row) bool { return row.Home() != r.rows[0].Home() })

	index := r.indexOf(r.selectedID)
	switch {
	case index >= 0:
		r.index = index
	case r.listed && r.selectedID != "":
		r.selectRow(r.index)
	default:
		r.index = 0
	}
}

// settle makes the first row the selected one, if none is. It is for when all sessions have arrived.
func (r *roster) settle() {
	r.listed = true
	r.selectRow(r.index)
}

func (r *roster) indexOf(id string) int {
	return slices.IndexFunc(r.rows, func(row row) bool { return row.ID == id })
}

// matches reports whether each word is in what the board shows of the session.
func (r row) matches(words []string) bool {
	parts := []string{r.Name, r.Title, r.ID, r.Group, r.Branch, projectOf(r), string(r.state), render.News(*r.Session)}
	text := strings.ToLower(strings.Join(parts, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// selected returns nil if there are no rows.
func (r *roster) selected() *api.Session {
	if len(r.rows) == 0 {
		return nil
	}
	return r.rows[r.index].Session
}

// selectRow selects the row that is nearest to an index.
func (r *roster) selectRow(index int) {
	r.index = max(min(index, len(r.rows)-1), 0)
	if len(r.rows) > 0 {
		r.selectedID = r.rows[r.index].ID
	}
}

// selectNextWaiting selects the next session that waits for a person, and reports whether there is one.
func (r *roster) selectNextWaiting() bool {
	for step := range r.rows {
		index := (r.index + 1 + step) % len(r.rows)
		if r.rows[index].state == api.StateWaiting {
			r.selectRow(index)
			return true
		}
	}
	return false
}

// window returns the rows that a list of some height shows, and scrolls so that the selected one is among them.
func (r *roster) window(height int) []row {
	r.top = min(r.top, r.index, len(r.rows)-height)
	r.top = max(r.top, r.index-max(height, 1)+1, 0)
	return ui.FirstN(r.rows[r.top:], height)
}
