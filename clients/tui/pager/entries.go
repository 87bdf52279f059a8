package pager

import (
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/clients/tui/paint"
)

// An Entry is one part of the transcript, such as a prompt, a reply or a call with its result.
type Entry struct {
	// Prompt makes the entry a stop for the keys that jump between prompts.
	Prompt bool
	// Draw returns safe, painted lines, which may be wider than width. It is called only
	// when the entry is in view or is searched.
	Draw func(style *paint.Style, width int) []string
}

// A block is an entry, with what has been worked out about it for the current width.
type block struct {
	Entry
	drawn   bool
	lines   []string
	wrapped map[int]wrappedLine
	// texts holds the lines without their colours, once they have been searched.
	texts []string
}

type wrappedLine struct {
	paint.Painted
	// ends holds the offset at which each row ends.
	ends []int
}

func (w wrappedLine) rowStart(row int) int {
	if row == 0 {
		return 0
	}
	return w.ends[row-1]
}

// transcript is the Document of the entries. Its last block is what is under way.
type transcript struct {
	style  *paint.Style
	width  int
	blocks []*block
}

func (t *transcript) Blocks() int { return len(t.blocks) }

func (t *transcript) Lines(index int) int { return len(t.lines(index)) }

func (t *transcript) Rows(index, line int) int { return len(t.line(index, line).ends) }

func (t *transcript) lines(index int) []string {
	b := t.blocks[index]
	if !b.drawn && b.Draw != nil {
		b.drawn = true
		b.lines = b.Draw(t.style, t.width)
		b.wrapped = map[int]wrappedLine{}
	}
	return b.lines
}

func (t *transcript) line(index, line int) wrappedLine {
	text := t.lines(index)[line]
	b := t.blocks[index]
	wrapped, known := b.wrapped[line]
	if !known {
		wrapped.Painted = paint.ParsePainted(text)
		wrapped.ends = wrapped.RowEnds(t.width)
		b.wrapped[line] = wrapped
	}
	return wrapped
}

func (t *transcript) relayout(style *paint.Style, width int) {
	t.style = style
	t.width = width
	for _, b := range t.blocks {
		*b = block{Entry: b.Entry}
	}
}

// A bookmark is a place in terms that hold at any width. An entry may break its text into
// other lines, with other indentation and borders, but its letters and digits stay.
type bookmark struct {
	block int
	// letters counts the letters and digits of the block before the place.
	letters int
	// blankLines counts the lines without any that are just before the place.
	blankLines int
}

func countLetters(text string) int {
	count := 0
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			count++
		}
	}
	return count
}

func (t *transcript) bookmark(p Place) *bookmark {
	mark := &bookmark{block: p.Block}
	for _, line := range t.lines(p.Block)[:p.Line] {
		letters := countLetters(ansi.Strip(line))
		mark.letters += letters
		mark.blankLines++
		if letters > 0 {
			mark.blankLines = 0
		}
	}
	line := t.line(p.Block, p.Line)
	mark.letters += countLetters(line.Text[:line.rowStart(p.Row)])
	return mark
}

func (t *transcript) find(mark bookmark) Place {
	p := Place{Block: mark.block}
	for _, line := range t.lines(p.Block) {
		letters := countLetters(ansi.Strip(line))
		if letters > mark.letters {
			break
		}
		if mark.letters == 0 {
			if mark.blankLines == 0 {
				return p
			}
			mark.blankLines--
		}
		mark.letters -= letters
		p.Line++
	}
	if p.Line == t.Lines(p.Block) {
		return p
	}
	line := t.line(p.Block, p.Line)
	for ; p.Row < len(line.ends)-1; p.Row++ {
		mark.letters -= countLetters(line.Text[line.rowStart(p.Row):line.ends[p.Row]])
		if mark.letters < 0 {
			break
		}
	}
	return p
}
