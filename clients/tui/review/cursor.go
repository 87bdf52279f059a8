package review

import (
	"slices"

	"github.com/luc-harness/luc/clients/tui/pager"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// window returns the rows of the document that are in view.
func (r *Review) window() []pager.Place { return pager.Window(&r.doc, r.top, r.diffRows()) }

// cursorRow returns the cursor's row within the window.
func (r *Review) cursorRow() int {
	if r.current() == nil {
		return 0
	}
	return max(slices.Index(r.window(), r.cursor), 0)
}

// setTop scrolls, but leaves no room at the bottom that the document could fill.
func (r *Review) setTop(top pager.Place) {
	r.top = top
	if len(r.window()) < r.diffRows() {
		r.top = pager.LastTop(&r.doc, r.diffRows())
	}
}

// putCursor moves the cursor, and scrolls so that it is on a row of the window.
func (r *Review) putCursor(cursor pager.Place, row int) {
	var exists bool
	r.cursor, exists = pager.Settle(&r.doc, cursor)
	if exists {
		r.setTop(pager.Move(&r.doc, r.cursor, -min(row, r.diffRows()-1)))
	}
}

// keepCursorInView scrolls no more than it takes to show the cursor, and with it the rest of its line if that fits.
func (r *Review) keepCursorInView() {
	if r.current() == nil {
		return
	}
	r.cursor, _ = pager.Settle(&r.doc, r.cursor)
	r.top, _ = pager.Settle(&r.doc, r.top)
	r.setTop(r.top)
	bottom := r.cursor
	if !r.isTall(r.cursor) {
		bottom.Row = r.doc.Rows(bottom.Block, bottom.Line) - 1
	}
	if r.cursor.Compare(r.top) < 0 {
		r.top = r.cursor
	} else if !slices.Contains(r.window(), bottom) {
		r.top = pager.Move(&r.doc, bottom, 1-r.diffRows())
	}
}

// isTall reports whether a line has so many rows that the cursor passes through them one by one.
func (r *Review) isTall(p pager.Place) bool { return r.doc.Rows(p.Block, p.Line) > r.diffRows()/2 }

// move moves the cursor a line if rows is 1 or -1. Any further move takes the window along.
func (r *Review) move(rows int) {
	if r.current() == nil || rows == 0 {
		return
	}
	if rows != 1 && rows != -1 {
		r.putCursor(pager.Move(&r.doc, r.cursor, rows), r.cursorRow())
		return
	}
	if !r.isTall(r.cursor) {
		r.cursor.Row = 0
		if rows == 1 {
			r.cursor.Row = r.doc.Rows(r.cursor.Block, r.cursor.Line) - 1
		}
	}
	r.cursor = pager.Move(&r.doc, r.cursor, rows)
	if !r.isTall(r.cursor) {
		r.cursor.Row = 0
	}
	// The lines that come next stay in view.
	const margin = 2
	ahead := pager.Move(&r.doc, r.cursor, rows*margin)
	for i := 0; i < margin && !slices.Contains(r.window(), ahead); i++ {
		r.setTop(pager.Move(&r.doc, r.top, rows))
	}
}

// scroll moves the window, and the cursor only if it would be out of view.
func (r *Review) scroll(rows int) {
	if r.current() == nil || rows == 0 {
		return
	}
	r.setTop(pager.Move(&r.doc, r.top, rows))
	window := r.window()
	// The line at the bottom may be cut off, and a cursor on it would scroll the window back.
	last := window[len(window)-1]
	if last.Row < r.doc.Rows(last.Block, last.Line)-1 && !r.isTall(last) {
		last = window[max(len(window)-last.Row-2, 0)]
	}
	if r.cursor.Compare(r.top) < 0 {
		r.cursor = r.top
	} else if r.cursor.Compare(last) > 0 {
		r.cursor = last
	}
}

func (r *Review) goToSection(index int) {
	if index >= 0 && index < len(r.doc.sections) {
		r.putCursor(pager.Place{Block: index}, 0)
	}
}

// goToChange moves to the start of the next run of changed lines, down if direction is 1 and up if it is -1.
func (r *Review) goToChange(direction int) {
	for block := r.cursor.Block; block >= 0 && block < len(r.doc.sections); block += direction {
		var starts []pager.Place
		inChange := false
		for i, line := range r.doc.sections[block].lines() {
			changed := line.Kind == paint.Added || line.Kind == paint.Removed
			start := pager.Place{Block: block, Line: i + 1}
			if changed && !inChange && start.Compare(pager.Place{Block: r.cursor.Block, Line: r.cursor.Line}) == direction {
				starts = append(starts, start)
			}
			inChange = changed || inChange && line.Kind == paint.Remark
		}
		if direction < 0 {
			slices.Reverse(starts)
		}
		if len(starts) > 0 {
			r.putCursor(starts[0], r.diffRows()/3)
			return
		}
	}
}
