package paint

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/api/render"
)

const (
	// maxDecoratedRows is how many rows of a diff that is drawn all at once get syntax colour and marked words.
	maxDecoratedRows = 1000
	// lexedBlockLines is how many lines of a diff are highlighted together.
	lexedBlockLines = 64
	diffTabStop     = 4
)

// DiffOptions say how a diff is laid out.
type DiffOptions struct {
	Width int
	// Dir is the folder that paths are shown relative to.
	Dir string
	// Titled says that a title names the file, so that a diff of one file leaves its name out.
	Titled bool
	// MaxRows limits the rows, unless it is 0. The last row then counts what is left out, and ends with More.
	MaxRows int
	More    string
}

// Diff returns the rows of a unified diff, with line numbers, syntax colour and the changed words marked.
func (s *Style) Diff(unified string, options DiffOptions) []string {
	files := ParsePatch(unified)
	undecorated := s.Undecorated()
	var rows []string
	// shown counts the lines whose rows are all above the last row that MaxRows allows.
	shown := 0
	full := func() bool { return options.MaxRows > 0 && len(rows) > options.MaxRows }
	total := 0
	for i, file := range files {
		total += len(file.Lines)
		if full() {
			continue
		}
		if i > 0 {
			rows = append(rows, "")
		}
		rows = append(rows, s.fileHeading(file, options, len(files) > 1 || !options.Titled)...)
		view := s.NewDiffView(file)
		for line := 0; line < len(file.Lines) && !full(); line++ {
			if len(rows) > maxDecoratedRows {
				view.style = undecorated
			}
			rows = append(rows, view.Rows(line, options.Width)...)
			if len(rows) < options.MaxRows {
				shown++
			}
		}
	}
	if !full() {
		return rows
	}
	more := "… more"
	if total-shown > 1 {
		more = fmt.Sprintf("… %d more lines", total-shown)
	}
	return append(rows[:options.MaxRows-1], Clip(s.Paint(Muted, more+options.More), options.Width))
}

func (s *Style) fileHeading(file *FilePatch, options DiffOptions, named bool) []string {
	var heading spans
	facts := strings.Join(file.Facts(options.Dir), ", ")
	if named && file.Path != "" {
		heading = spans{{OneLine(relative(file.Path, options.Dir)), format{attrs: bold}}, {text: "  "}}
	} else if facts == "" {
		return nil
	}
	heading = append(heading, span{OneLine(facts), format{role: Muted}})
	var rows []string
	for _, row := range heading.wrap(options.Width) {
		if len(row) > 0 {
			rows = append(rows, s.draw(row))
		}
	}
	return rows
}

// OneLine makes a name safe, and shows its tabs and line breaks as escapes.
func OneLine(name string) string {
	return render.Safe(strings.ReplaceAll(strings.ReplaceAll(name, "\n", `\n`), "\t", `\t`))
}

// A DiffView draws the lines of one file's diff in any order. Its work grows with the lines
// that are asked for, so the end of a huge diff shows as quickly as its start.
type DiffView struct {
	style *Style
	file  *FilePatch
	// digits is the width of the line numbers.
	digits       int
	replacements replacements
	// showReturns is set if only some lines end in a carriage return, which may then be the whole change.
	showReturns bool
	budget      *budget
	// blocks holds the blocks that have been highlighted, by their number.
	blocks map[int]*lexedBlock
}

// A lexedBlock is a run of highlighted lines, and the state of both sides after them.
type lexedBlock struct {
	lines         []spans
	before, after highlighter
}

// NewDiffView prepares to draw a file's lines.
func (s *Style) NewDiffView(file *FilePatch) *DiffView {
	highest := 0
	var withReturn, withoutReturn bool
	for i, line := range file.Lines {
		highest = max(highest, line.Number)
		// A line before a remark may have no ending at all.
		hasEnding := i+1 == len(file.Lines) || file.Lines[i+1].Kind != Remark
		if strings.HasSuffix(line.Text, "\r") {
			withReturn = true
		} else if line.Number > 0 && hasEnding {
			withoutReturn = true
		}
	}
	return &DiffView{
		style:        s,
		file:         file,
		digits:       max(len(strconv.Itoa(highest)), 3),
		replacements: findReplacements(file.Lines),
		showReturns:  withReturn && withoutReturn,
		budget:       s.newBudget(),
		blocks:       map[int]*lexedBlock{},
	}
}

// GutterWidth returns the column at which the text of each line starts.
func (v *DiffView) GutterWidth() int { return v.digits + len(" + ") }

// Rows returns the rows of a line, of which there is at least one.
func (v *DiffView) Rows(index, width int) []string {
	line := v.file.Lines[index]
	gutter := format{role: Muted}
	side := diffSide{sign: " "}
	number := strconv.Itoa(line.Number)
	var text spans
	switch line.Kind {
	case Gap:
		number = "···"
		text = spans{{Clip(render.Line(line.Text, maxLexedBytes), width-v.GutterWidth()), gutter.with(italic)}}
	case Remark:
		number = ""
		text = spans{{v.safeText(index), gutter.with(italic)}}
	case Unchanged:
		text = v.highlighted(index)
	default:
		side = addedSide()
		if line.Kind == Removed {
			side = removedSide()
		}
		var word format
		gutter, word = v.style.sideFormats(side)
		text = onSide(v.highlighted(index), side).reformat(v.changedWords(index), word)
	}

	text = text.expandTabs(diffTabStop)
	plain := text.String()
	// The widest grapheme takes two cells. Where not even that fits, the gutter gives way.
	showGutter := width >= v.GutterWidth()+2
	if showGutter {
		width -= v.GutterWidth()
	}
	filled := format{fill: side.lineFill}
	var rows []string
	start := 0
	for _, end := range rowEnds(plain, width) {
		var row spans
		if showGutter {
			row = spans{{fmt.Sprintf("%*s %s", v.digits, number, side.sign), gutter}, {" ", filled}}
		}
		row = append(row, text.slice(start, end)...)
		if v.style.colors[side.lineFill] != "" {
			row = append(row, span{strings.Repeat(" ", max(width-textWidth(plain[start:end]), 0)), filled})
		}
		rows = append(rows, v.style.draw(row))
		start = end
		number = ""
	}
	return rows
}

// onSide puts highlighted text on the background of a changed line.
func onSide(text spans, side diffSide) spans {
	text = slices.Clone(text)
	for i := range text {
		text[i].format.role = cmp.Or(text[i].format.role, side.text)
		text[i].format.fill = side.lineFill
	}
	return text
}

func (v *DiffView) safeText(index int) string {
	text := v.file.Lines[index].Text
	if !v.showReturns {
		text = strings.TrimSuffix(text, "\r")
	}
	return render.Safe(text)
}

func (v *DiffView) changedWords(index int) []byteRange {
	if v.style.undecorated || v.style.plain {
		return nil
	}
	other, found := v.replacements.partner(v.file.Lines, index)
	if !found {
		return nil
	}
	diff := compareWords(v.safeText(min(index, other)), v.safeText(max(index, other)))
	switch {
	case diff.likeness < minLikeness:
		return nil
	case index < other:
		return diff.before
	}
	return diff.after
}

func (v *DiffView) highlighted(index int) spans {
	if v.style.undecorated {
		return spans{{text: v.safeText(index)}}
	}
	number := index / lexedBlockLines
	if v.blocks[number] == nil {
		v.blocks[number] = v.lexBlock(number)
	}
	return v.blocks[number].lines[index%lexedBlockLines]
}

// lexBlock highlights the old and the new text apart, since a comment may be open in just
// one of them. It goes on from the block before if that has been drawn, and else starts afresh.
func (v *DiffView) lexBlock(number int) *lexedBlock {
	fresh := v.style.newHighlighter(v.file.Path, v.budget)
	fresh.isDiff = false // The colours of a patch within a patch would mislead.
	block := &lexedBlock{before: fresh, after: fresh}
	previous := v.blocks[number-1]
	if previous != nil {
		block.before = previous.before
		block.after = previous.after
	}
	start := number * lexedBlockLines
	for i := start; i < min(start+lexedBlockLines, len(v.file.Lines)); i++ {
		var line spans
		switch v.file.Lines[i].Kind {
		case Gap:
			block.before = fresh
			block.after = fresh
		case Removed:
			line = block.before.line(v.safeText(i))
		case Added:
			line = block.after.line(v.safeText(i))
		case Unchanged:
			block.before.line(v.safeText(i))
			line = block.after.line(v.safeText(i))
		}
		block.lines = append(block.lines, line)
	}
	return block
}
