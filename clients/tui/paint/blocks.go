package paint

import (
	"slices"
	"strings"
)

const (
	maxDepth  = 16 // of containers; deeper markers are text
	ruleCells = 40
)

// A leaf is a block that holds text.
type leaf int

const (
	noLeaf leaf = iota
	inParagraph
	inHeading
	inFence
	inIndentedCode
	inTable
)

// A document finds the blocks of Markdown a line at a time, and forgets each as it
// puts it on the page.
type document struct {
	page
	budget  *budget
	begun   bool
	midLine bool // the last part did not end its line

	leaf        leaf
	para        paragraph
	table       table
	code        highlighter
	fence       string
	fenceIndent int
}

func (d *document) clone() *document {
	c := *d
	c.open, c.table.rows = slices.Clone(d.open), slices.Clip(d.table.rows)
	return &c
}

// partBytes returns the length at which the next line is cut, if it has not ended.
func (d *document) partBytes() int {
	switch {
	case d.leaf == inFence || d.leaf == inIndentedCode || d.leaf == inTable:
		return 16 << 10
	case d.midLine:
		return 128
	}
	return 384
}

// add takes safe text: a line, or the next part of a long one.
func (d *document) add(part string, ended bool) {
	switch {
	case !d.midLine:
		d.addLine(part, ended)
	case d.leaf == inFence || d.leaf == inIndentedCode:
		d.putBare(d.code.line(part))
	default:
		if d.leaf == noLeaf {
			d.leaf = inParagraph
		}
		d.para.add(&d.page, part)
	}
	if d.begun, d.midLine = true, !ended; ended && d.leaf == inHeading {
		d.endLeaf()
	}
}

func (d *document) addLine(line string, whole bool) {
	line, kept := d.stayIn(line)
	if d.leaf == inFence && kept == len(d.open) {
		d.addFenced(line, whole)
		return
	}
	if d.leaf == inParagraph && kept == len(d.open) && whole && d.recast(strings.TrimLeft(line, blanks)) {
		return
	}
	// Under an item or a paragraph, deep indentation still leads to a marker.
	marked := func() bool {
		indent, _ := indentation(line)
		return indent < codeIndent || d.leaf == inParagraph || kept > 0 && !d.open[kept-1].quote
	}
	for kept < maxDepth && marked() {
		c, rest, ok := opener(line, kept)
		if !ok {
			break
		}
		d.leave(kept)
		d.open, line, kept = append(d.open, c), rest, kept+1
	}
	if _, text := indentation(line); text == "" {
		d.leave(kept)
		d.gap = d.gap || d.shown() == kept
	} else if !marked() || !d.startBlock(line, kept, whole) {
		d.addText(line, kept, whole)
	}
}

// stayIn takes the margins of the open containers off a line, and counts those that go on.
func (d *document) stayIn(line string) (rest string, kept int) {
	for _, c := range d.open {
		indent, text := indentation(line)
		switch {
		case c.quote && strings.HasPrefix(text, ">"):
			line = strings.TrimPrefix(text[1:], " ")
		case !c.quote && (indent >= c.least || text == "" || d.leaf == inFence):
			line = outdent(line, c.content)
		default:
			return line, kept
		}
		kept++
	}
	return line, kept
}

// recast makes a heading or a table of the open paragraph, if text says so.
func (d *document) recast(text string) bool {
	if level := underlined(text); level > 0 && !d.para.cut {
		d.leaf, d.para.look, d.gap = inHeading, headingLook(level), true
		return true
	}
	before, header := d.para.lastLine()
	t, ok := newTable(d.style, header, text)
	if ok {
		d.para.source = before
		d.endLeaf()
		d.leaf, d.table, d.gap = inTable, t, true
	}
	return ok
}

// startBlock starts a heading, a rule or a fence, if the line is one.
func (d *document) startBlock(line string, kept int, whole bool) bool {
	indent, text := indentation(line)
	level, title := heading(text)
	marks, info := fence(text)
	if level == 0 && (!whole || marks == "" && !isRule(text)) {
		return false
	}
	d.leave(kept)
	d.gap = d.gap || d.shown() == kept
	switch {
	case level > 0:
		d.leaf, d.para.look = inHeading, headingLook(level)
		d.para.add(&d.page, title)
	case marks != "":
		d.leaf, d.fence, d.fenceIndent = inFence, marks, indent
		d.code = d.style.newHighlighter(info, d.budget)
		if info != "" {
			for _, row := range (spans{{strings.ReplaceAll(info, "\t", " "), look{role: Subtle}}}).wrap(d.width) {
				d.putBare(row)
			}
		}
	default:
		d.put(spans{{strings.Repeat("─", min(d.room(), ruleCells)), look{role: Line}}})
		d.gap = true
	}
	return true
}

func headingLook(level int) look {
	if level <= 2 {
		return look{Accent, bold}
	}
	return look{attrs: bold}
}

func (d *document) addFenced(line string, whole bool) {
	line = outdent(line, d.fenceIndent)
	indent, text := indentation(line)
	if marks, info := fence(text); whole && indent < codeIndent && info == "" && strings.HasPrefix(marks, d.fence) {
		d.endLeaf()
		return
	}
	d.putBare(d.code.line(line))
}

// addText takes a line that has no marker.
func (d *document) addText(line string, kept int, whole bool) {
	indent, text := indentation(line)
	switch {
	case d.leaf == inParagraph:
		d.para.add(&d.page, "\n"+text)
	case d.leaf == inTable && kept == len(d.open) && whole && strings.Contains(text, "|"):
		d.table.add(&d.page, text)
	case indent >= codeIndent:
		d.leave(kept)
		d.leaf, d.code = inIndentedCode, highlighter{}
		d.putBare(spans{{text: line}})
	default:
		d.leave(kept)
		d.leaf = inParagraph
		d.para.add(&d.page, text)
	}
}

// leave ends the leaf, and all containers but the first few.
func (d *document) leave(kept int) {
	d.endLeaf()
	if kept < len(d.open) {
		d.putMarkers()
		d.open = d.open[:kept]
	}
}

func (d *document) endLeaf() {
	switch d.leaf {
	case inParagraph, inHeading:
		d.para.end(&d.page)
	case inTable:
		d.table.flush(&d.page)
	}
	d.gap = d.gap || d.leaf == inHeading || d.leaf == inFence || d.leaf == inTable
	d.leaf = noLeaf
}

func (d *document) end() { d.leave(0) }
