package paint

import (
	"slices"
	"strings"
)

// minRoom is the least width that indentation may leave for text.
const minRoom = 6

// A container is a quote or a list item that is open.
type container struct {
	// marker is what the container's first row starts with. A quote repeats it on every row.
	marker  span
	isQuote bool
	// minIndent is the indentation that a line needs to belong to an item.
	minIndent int
	// textIndent is the column at which an item's text starts.
	textIndent int
	// shown is set once the marker is on the page.
	shown bool
}

// A page collects finished lines, behind the margins of their containers.
type page struct {
	style *Style
	width int
	// containers holds those that are open, the outermost first.
	containers []container
	lines      []string
	// gapDue asks for an empty line before the next line.
	gapDue bool
	// started is set once there has been a line, since a page does not start with a gap.
	started bool
}

// takeLines returns the finished lines and forgets them.
func (p *page) takeLines() []string {
	lines := p.lines
	p.lines = nil
	return lines
}

// room returns the width for text. That is the whole width if margins would leave too little.
func (p *page) room() int {
	room := p.width
	for _, c := range p.containers {
		room -= textWidth(c.marker.text)
	}
	if room < minRoom {
		return p.width
	}
	return room
}

// nextMargin returns what the containers put before the next row, and notes their markers as shown.
func (p *page) nextMargin() spans {
	var margin spans
	for i, c := range p.containers {
		if c.shown && !c.isQuote {
			margin = append(margin, span{text: strings.Repeat(" ", textWidth(c.marker.text))})
		} else {
			margin = append(margin, c.marker)
		}
		p.containers[i].shown = true
	}
	return margin
}

// put adds rows that fit the room, each behind the margin.
func (p *page) put(rows ...spans) {
	for _, row := range rows {
		if p.room() == p.width {
			p.putWithoutMargin(row)
			continue
		}
		p.putGap()
		p.lines = append(p.lines, p.style.draw(append(p.nextMargin(), row...)))
	}
}

// putWithoutMargin adds a row with nothing before it, so that it can be copied as it is.
func (p *page) putWithoutMargin(row spans) {
	p.putMarkers()
	p.putGap()
	p.lines = append(p.lines, p.style.draw(row))
}

func (p *page) putWrapped(text spans) { p.put(text.wrap(p.room())...) }

// putMarkers gives the markers that no row has shown a row of their own.
func (p *page) putMarkers() {
	if p.shownContainers() == len(p.containers) {
		return
	}
	p.putGap()
	for _, row := range p.nextMargin().wrap(p.width) {
		if row != nil {
			p.lines = append(p.lines, p.style.draw(row))
		}
	}
}

// putGap adds the empty line that is due, if any. It carries the bars of the quotes around it.
func (p *page) putGap() {
	if p.gapDue && p.started {
		outer := page{containers: p.containers[:p.shownContainers()]}
		p.lines = append(p.lines, p.style.draw(outer.nextMargin().wrap(p.width)[0]))
	}
	p.gapDue = false
	p.started = true
}

// shownContainers counts the containers whose markers are on the page.
func (p *page) shownContainers() int {
	if i := slices.IndexFunc(p.containers, func(c container) bool { return !c.shown }); i >= 0 {
		return i
	}
	return len(p.containers)
}
