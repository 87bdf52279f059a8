// Package review is the full screen that shows what a turn or a session has changed. From
// there the user reverts files, and comments on lines for the model. It is given keys, a size
// and results, and returns lines and wishes; it never calls the daemon itself.
package review

import (
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/pager"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// A Scope says whose changes are shown.
type Scope int

// The scopes.
const (
	Turn Scope = iota
	Session
)

func (s Scope) turnID() string {
	if s == Turn {
		return api.LastTurn
	}
	return ""
}

func (s Scope) other() Scope {
	if s == Turn {
		return Session
	}
	return Turn
}

// String names the scope within a sentence.
func (s Scope) String() string {
	if s == Turn {
		return "the last turn"
	}
	return "the session"
}

// A Wish is what the screen wants done: a Load, a Revert, a Close, or nil for nothing.
type Wish interface{ isWish() }

// Load asks for a call of session/diff, whose outcome goes to Loaded. The session is left for the caller to fill in.
type Load struct{ Params api.DiffParams }

// Revert asks for a call of session/revert, whose outcome goes to Reverted. The session is left for the caller to fill in.
type Revert struct{ Params api.RevertParams }

// Close says that the user is done.
type Close struct {
	// Prompt holds the comments as one text for the model. It is empty if there are none.
	Prompt string
}

func (Load) isWish()   {}
func (Revert) isWish() {}
func (Close) isWish()  {}

// A Review is the screen. It needs a Resize and a Refresh to begin with.
type Review struct {
	style         *paint.Style
	width, height int

	// wanted is the scope that the user has chosen, and shown the one that doc holds.
	wanted, shown Scope
	// loaded says that doc holds a result.
	loaded bool
	// loading is the load under way, if there is one.
	loading *loading

	doc         document
	top, cursor pager.Place

	comments []*comment
	editor   pager.Editor
	// editing is the comment that is being typed, if one is.
	editing *comment
	// asking is the revert that waits for a yes, and reverting the one that the daemon has been asked for.
	asking, reverting *revert
	showingHelp       bool

	// message lasts until the next key, failure until a load succeeds, and notice until it is replaced.
	message         message
	failure, notice string
}

type message struct {
	role paint.Role
	text string
}

// loading collects the pages of one result.
type loading struct {
	scope Scope
	diff  api.Diff
	// stale says that files have changed since the load began.
	stale bool
}

// New returns a screen that will show the changes of a scope.
func New(editor pager.Editor, scope Scope) *Review {
	return &Review{editor: editor, wanted: scope, shown: scope}
}

// SetNotice shows a text above the status line, for something that waits outside the screen.
func (r *Review) SetNotice(text string) { r.notice = text }

// Resize sets the style and the size.
func (r *Review) Resize(style *paint.Style, width, height int) {
	width = max(width, 4)
	height = max(height, 4)
	if style == r.style && width == r.width && height == r.height {
		return
	}
	row := r.cursorRow()
	r.style = style
	r.width = width
	r.height = height
	r.doc.relayout(style, r.diffWidth()-markerWidth)
	r.putCursor(r.cursor, row)
}

// Refresh asks for the changes anew. While a load is under way, any number of calls lead to one more.
func (r *Review) Refresh() Wish {
	if r.loading != nil {
		r.loading.stale = true
		return nil
	}
	r.loading = &loading{scope: r.wanted}
	return Load{api.DiffParams{TurnID: r.wanted.turnID()}}
}

// Loaded takes the outcome of a Load.
func (r *Review) Loaded(page api.Diff, err error) Wish {
	load := r.loading
	r.loading = nil
	if load == nil {
		return nil
	}
	if load.scope != r.wanted {
		return r.Refresh()
	}
	load.diff.Files = append(load.diff.Files, page.Files...)
	if len(page.Uncovered) > 0 {
		load.diff.Uncovered = page.Uncovered
	}
	switch {
	case err != nil:
		if r.shown != load.scope {
			r.show(load.scope, api.Diff{})
		}
		r.failure = err.Error()
	case page.NextCursor != "":
		if !r.loaded { // The first page is better than an empty screen.
			r.show(load.scope, load.diff)
		}
		r.loading = load
		return Load{api.DiffParams{TurnID: load.scope.turnID(), Cursor: page.NextCursor}}
	default:
		r.show(load.scope, load.diff)
	}
	if load.stale {
		return r.Refresh()
	}
	return nil
}

// show replaces the changes. The cursor stays on its line, and that line on its row of the screen.
func (r *Review) show(scope Scope, diff api.Diff) {
	row := r.cursorRow()
	before := r.current()
	r.shown = scope
	r.loaded = true
	r.failure = ""
	r.doc.set(diff)
	r.placeComments()
	r.dropOutdatedQuestion()

	cursor := r.cursor
	if before != nil {
		index := slices.IndexFunc(r.doc.sections, func(s *section) bool { return s.file.Path == before.file.Path })
		if index < 0 {
			cursor = pager.Place{Block: max(min(cursor.Block, len(r.doc.sections)-1), 0)}
			row = 0
		} else {
			cursor.Block = index
			cursor.Line = r.doc.sections[index].lineLike(before, cursor.Line)
		}
	}
	r.putCursor(cursor, row)
}

// current returns the section that the cursor is in, or nil if there is none.
func (r *Review) current() *section {
	if len(r.doc.sections) == 0 {
		return nil
	}
	return r.doc.sections[r.cursor.Block]
}
