package paint

import (
	"slices"
	"strings"
)

const (
	// maxDepth limits how deep containers nest. Deeper markers are text.
	maxDepth  = 16
	ruleCells = 40
)

// A blockKind is a kind of block that holds text, as opposed to a container.
type blockKind int

const (
	noBlock blockKind = iota
	paragraphBlock
	headingBlock
	fencedCodeBlock
	indentedCodeBlock
	tableBlock
)

// A document finds the blocks of Markdown a line at a time, and forgets each block as it
// puts it on the page.
//
// Several methods take a depth: how many of the open containers the current line belongs to.
type document struct {
	page        page
	lexerBudget *budget
	// started is set once some text has been added.
	started bool
	// midLine is set if the last part did not end its line.
	midLine bool

	// block says which of the fields below is in use.
	block       blockKind
	paragraph   paragraph
	table       table
	highlighter highlighter
	fence       string
	fenceIndent int
}

// clone returns a copy that can be added to without changing the original.
func (d *document) clone() *document {
	copied := *d
	copied.page.containers = slices.Clone(d.page.containers)
	copied.table.rows = slices.Clip(d.table.rows)
	return &copied
}

func (d *document) inCode() bool { return d.block == fencedCodeBlock || d.block == indentedCodeBlock }

// maxPartBytes returns the length at which the next line is cut, if it has not ended.
func (d *document) maxPartBytes() int {
	switch {
	case d.inCode() || d.block == tableBlock:
		return 16 << 10
	case d.midLine:
		return 128
	}
	return 384
}

// add takes safe text: a line, or the next part of a long line.
func (d *document) add(part string, endsLine bool) {
	switch {
	case !d.midLine:
		d.addLine(part, endsLine)
	case d.inCode():
		d.page.putWithoutMargin(d.highlighter.line(part))
	default:
		if d.block == noBlock {
			d.block = paragraphBlock
		}
		d.paragraph.add(&d.page, part)
	}
	d.started = true
	d.midLine = !endsLine
	if endsLine && d.block == headingBlock {
		d.endBlock()
	}
}

// addLine takes a line, or only its start if whole is false.
func (d *document) addLine(line string, whole bool) {
	line, depth := d.cutMargins(line)
	if depth == len(d.page.containers) {
		if d.block == fencedCodeBlock {
			d.addFencedLine(line, whole)
			return
		}
		if d.block == paragraphBlock && whole && d.convertParagraph(strings.TrimLeft(line, blanks)) {
			return
		}
	}
	for depth < maxDepth && d.mayHaveMarker(line, depth) {
		opened, rest, found := cutContainerMarker(line, depth)
		if !found {
			break
		}
		d.closeTo(depth)
		d.page.containers = append(d.page.containers, opened)
		line = rest
		depth++
	}
	if strings.TrimLeft(line, blanks) == "" {
		d.closeWithGap(depth)
		return
	}
	if d.mayHaveMarker(line, depth) && d.startMarkedBlock(line, depth, whole) {
		return
	}
	d.addText(line, depth, whole)
}

// mayHaveMarker is false for a line that is indented as code. Under an item or a
// paragraph, though, deep indentation still leads to a marker.
func (d *document) mayHaveMarker(line string, depth int) bool {
	indent, _ := indentation(line)
	inItem := depth > 0 && !d.page.containers[depth-1].isQuote
	return indent < codeIndent || d.block == paragraphBlock || inItem
}

// cutMargins takes the margins of the open containers off a line, and returns the line's depth.
func (d *document) cutMargins(line string) (rest string, depth int) {
	for _, c := range d.page.containers {
		indent, text := indentation(line)
		switch {
		case c.isQuote && strings.HasPrefix(text, ">"):
			line = strings.TrimPrefix(text[1:], " ")
		case !c.isQuote && (indent >= c.minIndent || text == "" || d.block == fencedCodeBlock):
			line = outdent(line, c.textIndent)
		default:
			return line, depth
		}
		depth++
	}
	return line, depth
}

// convertParagraph makes a heading or a table of the open paragraph, and reports whether
// text is the underline or the row of dashes that asks for that.
func (d *document) convertParagraph(text string) bool {
	if level := underlineLevel(text); level > 0 && !d.paragraph.partlyRendered {
		d.block = headingBlock
		d.paragraph.format = headingFormat(level)
		d.page.gapDue = true
		return true
	}
	before, header := d.paragraph.cutLastLine()
	started, isTable := newTable(d.page.style, header, text)
	if !isTable {
		return false
	}
	d.paragraph.source = before
	d.endBlock()
	d.block = tableBlock
	d.table = started
	d.page.gapDue = true
	return true
}

// startMarkedBlock starts a heading, fenced code or a rule, and reports whether the line is one of these.
func (d *document) startMarkedBlock(line string, depth int, whole bool) bool {
	indent, text := indentation(line)
	level, title := parseHeading(text)
	marks, info := parseFence(text)
	switch {
	case level > 0:
		d.closeWithGap(depth)
		d.block = headingBlock
		d.paragraph.format = headingFormat(level)
		d.paragraph.add(&d.page, title)
	case whole && marks != "":
		d.closeWithGap(depth)
		d.startFencedCode(marks, info, indent)
	case whole && isRule(text):
		d.closeWithGap(depth)
		d.page.put(spans{{strings.Repeat("─", min(d.page.room(), ruleCells)), format{role: Line}}})
		d.page.gapDue = true
	default:
		return false
	}
	return true
}

func headingFormat(level int) format {
	if level <= 2 {
		return format{role: Accent, attrs: bold}
	}
	return format{attrs: bold}
}

func (d *document) startFencedCode(marks, info string, indent int) {
	d.block = fencedCodeBlock
	d.fence = marks
	d.fenceIndent = indent
	d.highlighter = d.page.style.newHighlighter(info, d.lexerBudget)
	if info == "" {
		return
	}
	label := spans{{strings.ReplaceAll(info, "\t", " "), format{role: Subtle}}}
	for _, row := range label.wrap(d.page.width) {
		d.page.putWithoutMargin(row)
	}
}

func (d *document) addFencedLine(line string, whole bool) {
	line = outdent(line, d.fenceIndent)
	indent, text := indentation(line)
	marks, info := parseFence(text)
	closesFence := whole && indent < codeIndent && info == "" && strings.HasPrefix(marks, d.fence)
	if closesFence {
		d.endBlock()
		return
	}
	d.page.putWithoutMargin(d.highlighter.line(line))
}

// addText takes a line that has no marker.
func (d *document) addText(line string, depth int, whole bool) {
	indent, text := indentation(line)
	switch {
	case d.block == paragraphBlock:
		d.paragraph.add(&d.page, "\n"+text)
	case d.block == tableBlock && depth == len(d.page.containers) && whole && strings.Contains(text, "|"):
		d.table.add(&d.page, text)
	case indent >= codeIndent:
		d.closeTo(depth)
		d.block = indentedCodeBlock
		d.highlighter = highlighter{}
		d.page.putWithoutMargin(spans{{text: line}})
	default:
		d.closeTo(depth)
		d.block = paragraphBlock
		d.paragraph.add(&d.page, text)
	}
}

// closeTo ends the open block, and the containers beyond depth.
func (d *document) closeTo(depth int) {
	d.endBlock()
	if depth < len(d.page.containers) {
		d.page.putMarkers()
		d.page.containers = d.page.containers[:depth]
	}
}

// closeWithGap is closeTo followed by an empty line, except at the very start of a container.
func (d *document) closeWithGap(depth int) {
	d.closeTo(depth)
	if d.page.shownContainers() == depth {
		d.page.gapDue = true
	}
}

func (d *document) endBlock() {
	switch d.block {
	case paragraphBlock:
		d.paragraph.end(&d.page)
	case headingBlock:
		d.paragraph.end(&d.page)
		d.page.gapDue = true
	case tableBlock:
		d.table.flush(&d.page)
		d.page.gapDue = true
	case fencedCodeBlock:
		d.page.gapDue = true
	}
	d.block = noBlock
}

func (d *document) end() { d.closeTo(0) }
