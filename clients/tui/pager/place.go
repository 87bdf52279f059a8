package pager

import "cmp"

// A Document is text in blocks of lines, each of which is wrapped into rows. It is asked
// only about the parts near a place, so it can draw them on demand.
type Document interface {
	Blocks() int
	// Lines may be 0.
	Lines(block int) int
	// Rows is at least 1.
	Rows(block, line int) int
}

// A Place is one row of a document.
type Place struct{ Block, Line, Row int }

// Compare orders places from the top down.
func (p Place) Compare(other Place) int {
	return cmp.Or(cmp.Compare(p.Block, other.Block), cmp.Compare(p.Line, other.Line), cmp.Compare(p.Row, other.Row))
}

// Settle returns the place itself if the document has it. Else it returns the last row of
// the place's line, the next line that exists, or the last row of all. It fails if there is no row.
func Settle(d Document, p Place) (Place, bool) {
	for p.Block < d.Blocks() {
		if p.Line < d.Lines(p.Block) {
			p.Row = min(p.Row, d.Rows(p.Block, p.Line)-1)
			return p, true
		}
		p = Place{Block: p.Block + 1}
	}
	return previous(d, Place{Block: d.Blocks()})
}

// Move returns the place so many rows further down, or up if rows is negative. It stops at the ends.
func Move(d Document, p Place, rows int) Place {
	step := next
	if rows < 0 {
		step = previous
		rows = -rows
	}
	for range rows {
		moved, ok := step(d, p)
		if !ok {
			break
		}
		p = moved
	}
	return p
}

// Window returns the places of up to so many rows, from top down.
func Window(d Document, top Place, rows int) []Place {
	var places []Place
	p, ok := Settle(d, top)
	for ok && len(places) < rows {
		places = append(places, p)
		p, ok = next(d, p)
	}
	return places
}

// LastTop returns the top of the window of so many rows that ends with the document.
func LastTop(d Document, rows int) Place {
	last, ok := previous(d, Place{Block: d.Blocks()})
	if !ok {
		return Place{}
	}
	return Move(d, last, 1-rows)
}

func next(d Document, p Place) (Place, bool) {
	if p.Row+1 < d.Rows(p.Block, p.Line) {
		return Place{Block: p.Block, Line: p.Line, Row: p.Row + 1}, true
	}
	p = Place{Block: p.Block, Line: p.Line + 1}
	for p.Block < d.Blocks() {
		if p.Line < d.Lines(p.Block) {
			return p, true
		}
		p = Place{Block: p.Block + 1}
	}
	return Place{}, false
}

func previous(d Document, p Place) (Place, bool) {
	if p.Row > 0 {
		p.Row--
		return p, true
	}
	for p.Line == 0 {
		if p.Block == 0 {
			return Place{}, false
		}
		p.Block--
		p.Line = d.Lines(p.Block)
	}
	p.Line--
	p.Row = d.Rows(p.Block, p.Line) - 1
	return p, true
}
