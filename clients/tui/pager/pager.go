// Package pager is the full screen that shows a whole transcript, with scrolling and search.
// It is given keys, a size and entries, and returns lines. Only the entries in view are
// drawn, so the length of a transcript does not matter.
package pager

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// An Editor is the text field that a screen borrows for what the user types.
type Editor interface {
	Press(key tea.KeyPressMsg)
	Insert(text string)
	Set(text string)
	Text() string
	// Layout returns at most maxRows safe rows around the cursor, and the cursor's place among them.
	Layout(width, maxRows int) (rows []string, x, y int)
}

// A Pager shows a transcript. It needs a Resize before any key or View.
type Pager struct {
	text   transcript
	height int

	top Place
	// following keeps the end in view as the transcript grows.
	following bool
	// mark is the place that the user last scrolled to, if there has been a resize since.
	// Going back to it each time keeps many resizes from adding up to a drift.
	mark *bookmark

	search search
	editor Editor
	// typing is the key that opened the line for a query, while that is open.
	typing      string
	showingHelp bool
	// message lasts until the next key, and notice until it is replaced.
	message, notice string
}

// New returns an empty pager that shows the end of whatever it is given.
func New(editor Editor) *Pager {
	return &Pager{text: transcript{blocks: []*block{{}}}, editor: editor, following: true}
}

// Len returns the number of entries.
func (p *Pager) Len() int { return len(p.text.blocks) - 1 }

// Append adds entries at the end.
func (p *Pager) Append(entries ...Entry) {
	for _, entry := range entries {
		p.text.blocks = slices.Insert(p.text.blocks, p.Len(), &block{Entry: entry})
	}
}

// Replace puts an entry in the place of an earlier one.
func (p *Pager) Replace(index int, entry Entry) { p.text.blocks[index] = &block{Entry: entry} }

// SetLive sets what is under way, which is shown after the last entry. It may be nil.
func (p *Pager) SetLive(draw func(style *paint.Style, width int) []string) {
	p.Replace(p.Len(), Entry{Draw: draw})
}

// SetNotice puts a text in the status line, for something that waits outside the pager.
func (p *Pager) SetNotice(text string) { p.notice = text }

// Resize sets the style and the size, and keeps the text at the top where it is.
func (p *Pager) Resize(style *paint.Style, width, height int) {
	width = max(width, 2)
	p.height = max(height, 2)
	if style == p.text.style && width == p.text.width {
		return
	}
	if !p.following && p.mark == nil {
		top, exists := Settle(&p.text, p.top)
		if exists {
			p.mark = p.text.bookmark(top)
		}
	}
	p.text.relayout(style, width)
	p.search.number = 0
	if p.mark != nil {
		p.top = p.text.find(*p.mark)
	}
}

func (p *Pager) bodyRows() int { return p.height - 1 }

// window returns the rows that are in view. It leaves no room at the bottom that text could fill.
func (p *Pager) window() []Place {
	if !p.following {
		window := Window(&p.text, p.top, p.bodyRows())
		if len(window) == p.bodyRows() {
			return window
		}
	}
	return Window(&p.text, LastTop(&p.text, p.bodyRows()), p.bodyRows())
}

// scrollTo puts a place at the top, and follows the transcript if its end is then in view.
func (p *Pager) scrollTo(top Place) {
	p.mark = nil
	p.top = top
	p.following = len(Window(&p.text, top, p.bodyRows()+1)) <= p.bodyRows()
	if p.following {
		p.top = LastTop(&p.text, p.bodyRows())
	}
}

func (p *Pager) scrollBy(rows int) {
	window := p.window()
	if len(window) > 0 {
		p.scrollTo(Move(&p.text, window[0], rows))
	}
}

// jumpToPrompt scrolls to the first prompt below the top if direction is 1, or above it if that is -1.
func (p *Pager) jumpToPrompt(direction int) {
	window := p.window()
	if len(window) == 0 {
		return
	}
	for index := window[0].Block; index >= 0 && index < p.Len(); index += direction {
		start := Place{Block: index}
		if p.text.blocks[index].Prompt && start.Compare(window[0]) == direction {
			p.scrollTo(start)
			return
		}
	}
	p.message = "No later prompt"
	if direction < 0 {
		p.message = "No earlier prompt"
	}
}

// View returns as many lines as the pager is high, and the cursor if a query is being typed.
func (p *Pager) View() ([]string, *tea.Cursor) {
	style := p.text.style
	if p.showingHelp {
		return HelpScreen(style, p.text.width, p.height, keyHelp()), nil
	}
	query := p.search.query
	if p.typing != "" {
		query = p.typedQuery()
	}
	lines := make([]string, p.bodyRows(), p.height)
	window := p.window()
	var marks []paint.Match
	for i, at := range window {
		line := p.text.line(at.Block, at.Line)
		if i == 0 || at.Row == 0 {
			marks = p.search.marks(query, at, line.Text)
		}
		lines[i] = style.Row(line.Painted, line.rowStart(at.Row), line.ends[at.Row], marks)
	}
	if p.typing == "" {
		return append(lines, p.statusLine(window)), nil
	}
	rows, x, _ := p.editor.Layout(p.text.width-1, 1)
	input := style.Paint(paint.Accent, p.typing) + strings.Join(rows, "")
	return append(lines, paint.Clip(input, p.text.width)), tea.NewCursor(x+1, p.bodyRows())
}

func (p *Pager) statusLine(window []Place) string {
	style := p.text.style
	left := style.Reverse(" Transcript ") + " " + p.position(window)
	hints := []string{"q close", "h help", "/ search", "[ ] prompts"}
	if p.search.number > 0 {
		left += " · " + p.search.summary()
		hints[2] = "n N matches"
	}
	for _, text := range []string{p.message, render.Line(p.notice, p.text.width)} {
		if text != "" {
			left += " · " + style.Paint(paint.Warn, text)
		}
	}
	return WithHints(style, left, hints, p.text.width)
}

// position says which prompt the top of the window belongs to, and how far down its bottom
// is. The entries that were never drawn have no length, so each entry counts the same.
func (p *Pager) position(window []Place) string {
	if len(window) == 0 {
		return "empty"
	}
	bottom := window[len(window)-1]
	atEnd := Move(&p.text, bottom, 1) == bottom
	current := 0
	total := 0
	for index, b := range p.text.blocks {
		if b.Prompt {
			total++
		}
		if index <= window[0].Block || atEnd {
			current = total
		}
	}
	passed := float64(bottom.Block) + float64(bottom.Line)/float64(p.text.Lines(bottom.Block))
	position := fmt.Sprintf("%d%%", min(int(100*passed)/max(p.Len(), 1), 99))
	switch {
	case atEnd:
		position = "end"
	case Move(&p.text, window[0], -1) == window[0]:
		position = "top"
	}
	if total == 0 {
		return position
	}
	return fmt.Sprintf("prompt %d of %d · %s", max(current, 1), total, position)
}
