package paint

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/api/render"
)

// When a paragraph outgrows this window, the first half of the window is rendered for
// good. So emphasis or a link of up to half the window is never cut in two, and no text
// is parsed more than a few times.
const (
	windowBytes = 640
	windowLines = 8
)

// maxRowBytes bounds a row of characters that take no room.
const maxRowBytes = 4096

// A paragraph is prose whose end has not come. A heading is held in a paragraph too.
type paragraph struct {
	// source is the Markdown that is not rendered yet.
	source string
	// openRow is the rendered start of the row in which source goes on.
	openRow spans
	format  format
	// partlyRendered is set once the paragraph has outgrown its window.
	partlyRendered bool
}

func (p *paragraph) add(to *page, text string) {
	p.source += text
	for {
		middle, end, overflows := p.window()
		if !overflows {
			return
		}
		split := to.style.splitPoint(p.source[:end], middle)
		rows := p.render(to, p.source[:split])
		p.source = p.source[split:]
		p.partlyRendered = true
		p.openRow = nil
		if last := len(rows) - 1; len(rows[last].String()) < maxRowBytes {
			p.openRow = rows[last]
			rows = rows[:last]
		}
		to.put(rows...)
	}
}

// window returns the offsets of the window's middle and end, if source overflows it.
func (p *paragraph) window() (middle, end int, overflows bool) {
	lines := 0
	for i := 1; i < min(len(p.source), windowBytes); i++ {
		if p.source[i] != '\n' {
			continue
		}
		lines++
		switch lines {
		case windowLines / 2:
			middle = i
		case windowLines:
			return middle, i, true
		}
	}
	middle = len(render.Prefix(p.source, windowBytes/2))
	end = len(render.Prefix(p.source, windowBytes))
	return middle, end, len(p.source) > windowBytes
}

func (p *paragraph) render(to *page, source string) []spans {
	return slices.Concat(p.openRow, to.style.inline(source, p.format)).wrap(to.room())
}

// cutLastLine splits source before its last line. The line is "" if its start is rendered already.
func (p *paragraph) cutLastLine() (before, line string) {
	i := strings.LastIndexByte(p.source, '\n')
	if i < 0 && p.partlyRendered {
		return p.source, ""
	}
	return p.source[:max(i, 0)], p.source[i+1:]
}

func (p *paragraph) end(to *page) {
	source := strings.TrimRight(p.source, blanks)
	if source != "" || p.openRow != nil {
		to.put(p.render(to, source)...)
	}
	*p = paragraph{}
}
