package board

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// This file shows more of the selected session than its row has room for.

// work tells one state of a session's changes from another.
type work struct {
	sessionID string
	turnID    string
	status    api.Status
	changes   api.ChangeCount
}

func workOf(session api.Session) work {
	w := work{sessionID: session.ID, turnID: session.TurnID, status: session.Status}
	if session.Changes != nil {
		w.changes = *session.Changes
	}
	return w
}

// changedFiles holds the files that the selected session has changed.
type changedFiles struct {
	of    work
	files []api.FileDiff
}

// loadFiles asks for the selected session's files if they may have changed. It waits a moment
// first, so that moving through the list does not load every session on the way.
func (b *Board) loadFiles() tea.Cmd {
	const restDelay = 60 * time.Millisecond
	session := b.roster.selected()
	if session == nil || workOf(*session) == b.files.of {
		return nil
	}
	wanted := workOf(*session)
	if wanted.sessionID != b.files.of.sessionID || wanted.changes.Files == 0 {
		b.files.files = nil
	}
	b.files.of = wanted
	if wanted.changes.Files == 0 {
		return nil
	}
	return ui.After(restDelay, func() tea.Cmd {
		if b.files.of != wanted || b.trouble != "" { // A call would start a daemon that was stopped.
			return nil
		}
		params := api.DiffParams{SessionRef: refOf(*session), Stat: true}
		return ui.Request(b.conn, api.SessionDiff, params, func(diff api.Diff, _ error) tea.Cmd { // The review shows an error.
			if b.files.of == wanted {
				b.files.files = diff.Files
			}
			return nil
		})
	})
}

// details draws the selected session in at most so many rows.
func (b *Board) details(session api.Session, width, rows int) []string {
	style := b.term.Style
	maxTextRows := max(rows/3, 2)
	var lines []string
	if session.Title != "" {
		lines = ui.MarkAsPrompt(style, []string{render.Line(session.Title, 300)})
	}
	if news := render.News(session); news != "" {
		role := paint.Text
		if state := session.State(); state == api.StateWaiting || state == api.StateFailed {
			role = RoleOf(state)
		}
		lines = append(lines, ui.Indent(ui.PaintLines(style, role, ui.FirstN(paint.Wrap(news, width-2), maxTextRows)))...)
	}
	facts := []string{session.Branch, string(session.Mode()), session.Model}
	if b.roster.severalProjects {
		facts = slices.Insert(facts, 0, session.Home())
	}
	if session.Group != "" {
		facts = slices.Insert(facts, 0, "group "+session.Group)
	}
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	lines = append(lines, "  "+style.Paint(paint.Muted, render.Line(strings.Join(facts, " · "), 400)))
	if rows-len(lines) > len(b.files.files) {
		lines = append(lines, "")
	}
	return ui.FirstN(append(lines, b.fileLines(rows-len(lines))...), rows)
}

func (b *Board) fileLines(rows int) []string {
	style := b.term.Style
	files := b.files.files
	if len(files) > rows {
		files = ui.FirstN(files, rows-1)
	}
	pathWidth := 0
	for _, file := range files {
		pathWidth = max(pathWidth, min(ansi.StringWidth(paint.OneLine(file.Path)), b.term.Width*2/3))
	}
	var lines []string
	for _, file := range files {
		path := paint.Spread(paint.OneLine(file.Path), "", pathWidth)
		lines = append(lines, "  "+fileVerb(style, file.Status)+"  "+path+"  "+lineCounts(style, file.Added, file.Removed))
	}
	if more := len(b.files.files) - len(files); more > 0 && len(files) > 0 {
		lines = append(lines, style.Paint(paint.Muted, "  … and "+ui.Plural(more, "more file")))
	}
	return lines
}

// fileVerb says what has become of a file. All verbs have the same width.
func fileVerb(style *paint.Style, status api.FileStatus) string {
	switch status {
	case api.FileAdded:
		return style.Paint(paint.Success, "created")
	case api.FileDeleted:
		return style.Paint(paint.Error, "deleted")
	}
	return style.Paint(paint.Warn, "changed")
}
