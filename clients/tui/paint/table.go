package paint

import (
	"slices"
	"strings"
)

// A table that outgrows a batch is finished batch by batch. Its columns may then widen.
const (
	batchRows  = 40
	batchBytes = 8 << 10
)

const (
	maxColumns = 32
	columnGap  = "  "
	// minColumnWidth is the least room for a column. With less, rows are shown as records.
	minColumnWidth = 8
)

type alignment int

const (
	alignLeft alignment = iota
	alignCenter
	alignRight
)

// leftPadding returns how much of a cell's spare room goes before its text.
func (a alignment) leftPadding(spare int) int {
	switch a {
	case alignCenter:
		return spare / 2
	case alignRight:
		return spare
	}
	return 0
}

// A table is a GitHub-flavoured table whose end has not come.
type table struct {
	header     []spans
	alignments []alignment
	// neededWidths holds the width of each column's widest cell so far.
	neededWidths []int
	// rows is the current batch, and sourceBytes the length of its Markdown.
	rows        [][]spans
	sourceBytes int
	// started is set once a batch is on the page.
	started bool
}

// newTable starts a table, if delimiter is the row of dashes that suits header.
func newTable(s *Style, header, delimiter string) (table, bool) {
	alignments := parseAlignments(delimiter)
	columns := len(alignments)
	if header == "" || columns == 0 || columns > maxColumns || len(splitRow(header)) != columns {
		return table{}, false
	}
	t := table{alignments: alignments, neededWidths: slices.Repeat([]int{1}, columns)}
	t.header = t.parseRow(s, header, format{attrs: bold})
	return t, true
}

// parseAlignments reads a row of dashes, such as "|:--|--:|". It returns nil for any other line.
func parseAlignments(delimiter string) []alignment {
	if !strings.Contains(delimiter, "|") || strings.Trim(delimiter, "|:-"+blanks) != "" {
		return nil
	}
	var alignments []alignment
	for _, cell := range splitRow(delimiter) {
		dashes, leftColon := strings.CutPrefix(strings.Trim(cell, blanks), ":")
		dashes, rightColon := strings.CutSuffix(dashes, ":")
		switch {
		case dashes == "" || strings.Trim(dashes, "-") != "":
			return nil
		case leftColon && rightColon:
			alignments = append(alignments, alignCenter)
		case rightColon:
			alignments = append(alignments, alignRight)
		default:
			alignments = append(alignments, alignLeft)
		}
	}
	return alignments
}

// splitRow returns the Markdown of each cell of a line.
func splitRow(line string) []string {
	line = strings.TrimPrefix(strings.Trim(line, blanks), "|")
	var cells []string
	start := 0
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '|':
			cells = append(cells, line[start:i])
			start = i + 1
		}
	}
	if start < len(line) || cells == nil {
		cells = append(cells, line[start:])
	}
	return cells
}

// parseRow renders the cells of a line, and widens the columns to hold them. It keeps
// surplus cells in the last column, where GitHub would drop them.
func (t *table) parseRow(s *Style, line string, base format) []spans {
	row := make([]spans, len(t.alignments))
	cells := splitRow(line)
	if len(cells) > len(row) {
		last := len(row) - 1
		cells = append(cells[:last], strings.Join(cells[last:], "|"))
	}
	t.neededWidths = slices.Clone(t.neededWidths) // A clone of the document shares them.
	for i, cell := range cells {
		row[i] = renderCell(s, cell, base)
		t.neededWidths[i] = max(t.neededWidths[i], textWidth(row[i].String()))
	}
	return row
}

// renderCell also turns <br> into a line break, since a cell has no other way to hold one.
func renderCell(s *Style, source string, base format) spans {
	cell := s.inline(strings.ReplaceAll(strings.Trim(source, blanks), `\|`, "|"), base)
	for i, part := range cell {
		isCode := part.format.role == cyan
		if !isCode && slices.Contains([]string{"<br>", "<br/>", "<br />"}, part.text) {
			cell[i].text = "\n"
		}
	}
	return cell
}

func (t *table) add(to *page, line string) {
	t.rows = append(t.rows, t.parseRow(to.style, line, format{}))
	t.sourceBytes += len(line)
	if len(t.rows) >= batchRows || t.sourceBytes >= batchBytes {
		t.flush(to)
	}
}

// flush puts the current batch on the page.
func (t *table) flush(to *page) {
	if widths := t.columnWidths(to.room()); widths != nil {
		t.putGrid(to, widths)
	} else {
		t.putRecords(to)
	}
	t.rows = nil
	t.sourceBytes = 0
	t.started = true
}

// columnWidths gives narrow columns all they need and wide columns equal shares of the
// rest. It returns nil if there is too little room.
func (t *table) columnWidths(room int) []int {
	widths := make([]int, len(t.neededWidths))
	room -= len(columnGap) * (len(widths) - 1)
	narrowestFirst := make([]int, len(widths))
	for column := range narrowestFirst {
		narrowestFirst[column] = column
	}
	slices.SortStableFunc(narrowestFirst, func(a, b int) int { return t.neededWidths[a] - t.neededWidths[b] })
	for done, column := range narrowestFirst {
		needed := t.neededWidths[column]
		widths[column] = min(needed, room/(len(widths)-done))
		if widths[column] < min(needed, minColumnWidth) {
			return nil
		}
		room -= widths[column]
	}
	return widths
}

func (t *table) putGrid(to *page, widths []int) {
	if !t.started {
		t.putRow(to, t.header, widths)
		rule := make([]spans, len(widths))
		for i, width := range widths {
			rule[i] = spans{{strings.Repeat("─", width), format{role: Line}}}
		}
		t.putRow(to, rule, widths)
	}
	spaced := t.hasTallRow(widths) // Rows of several lines need space between them.
	for i, row := range t.rows {
		to.gapDue = spaced && (i > 0 || t.started)
		t.putRow(to, row, widths)
	}
}

// hasTallRow reports whether a cell of the batch takes more than one line.
func (t *table) hasTallRow(widths []int) bool {
	for _, row := range t.rows {
		for i, cell := range row {
			text := cell.String()
			if strings.Contains(text, "\n") || textWidth(text) > widths[i] {
				return true
			}
		}
	}
	return false
}

func (t *table) putRow(to *page, row []spans, widths []int) {
	wrapped := make([][]spans, len(row))
	height := 0
	for i, cell := range row {
		wrapped[i] = cell.wrap(widths[i])
		height = max(height, len(wrapped[i]))
	}
	for y := range height {
		var line spans
		padding := 0 // Padding is written only if text follows it.
		for i, cell := range wrapped {
			if y >= len(cell) || cell[y] == nil {
				padding += widths[i] + len(columnGap)
				continue
			}
			spare := max(0, widths[i]-textWidth(cell[y].String()))
			left := t.alignments[i].leftPadding(spare)
			line = append(line, span{text: strings.Repeat(" ", padding+left)})
			line = append(line, cell[y]...)
			padding = spare - left + len(columnGap)
		}
		to.put(line)
	}
}

// putRecords shows each cell on a line of its own, after its column's name.
func (t *table) putRecords(to *page) {
	if !t.started && t.rows == nil {
		for _, name := range t.header {
			to.putWrapped(name)
		}
	}
	for n, row := range t.rows {
		if n > 0 || t.started {
			to.gapDue = true
		}
		for i, cell := range row {
			if t.header[i] != nil {
				cell = slices.Concat(t.header[i], spans{{text: ": "}}, cell)
			}
			to.putWrapped(cell)
		}
	}
}
