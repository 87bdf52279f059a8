package review

import (
	"fmt"

	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// sideEntryRows is the height of a file's entry when the list is at the side. Above the diffs, it is one row.
const sideEntryRows = 2

// listed returns how many entries the list has room for.
func (r *Review) listed() int {
	if r.isWide() {
		return r.bodyRows() / sideEntryRows
	}
	return r.listRowsAbove()
}

// firstListed returns the index of the first section in the list, which keeps the current one near its middle.
func (r *Review) firstListed() int {
	return max(min(r.cursor.Block-r.listed()/2, len(r.doc.sections)-r.listed()), 0)
}

// listLines draws the list of files, with the calls that each is charged to.
func (r *Review) listLines() []string {
	first := r.firstListed()
	sections := r.doc.sections[first:min(first+r.listed(), len(r.doc.sections))]
	entryWidth := r.listWidth()
	if !r.isWide() {
		// The calls get what the longest entry leaves, and a third of the row at least.
		entryWidth = 0
		for _, s := range r.doc.sections {
			entryWidth = max(entryWidth, len(s.file.Path), len(uncoveredTitle))
		}
		entryWidth = min(entryWidth+len("> M  +1000 -1000"), r.width*2/3)
	}
	var lines []string
	for i, s := range sections {
		entry := r.listEntry(s, first+i == r.cursor.Block, entryWidth)
		calls := r.style.Paint(paint.Muted, describeAuthors(s.file))
		if r.isWide() {
			lines = append(lines, entry, "    "+calls)
		} else {
			lines = append(lines, entry+"  "+calls)
		}
	}
	return lines
}

func (r *Review) listEntry(s *section, isCurrent bool, width int) string {
	name := paint.OneLine(s.file.Path)
	numbers := counts(r.style, s.file)
	if !s.isFile() {
		name = uncoveredTitle
		numbers = r.style.Paint(paint.Warn, fmt.Sprint(len(s.uncovered)))
	}
	if len(s.comments) > 0 {
		numbers = r.style.Paint(paint.Accent, fmt.Sprint("┃", len(s.comments), " ")) + numbers
	}
	name = clipStart(name, width-len("> M  ")-ansi.StringWidth(numbers))
	marker := "  "
	if isCurrent {
		marker = r.style.Paint(paint.Accent, "› ")
		name = r.style.Bold(r.style.Paint(paint.Accent, name))
	}
	return paint.Spread(marker+r.statusLetter(s.file.Status)+" "+name, numbers, width)
}

func (r *Review) statusLetter(status api.FileStatus) string {
	switch status {
	case api.FileAdded:
		return r.style.Paint(paint.Success, "A")
	case api.FileDeleted:
		return r.style.Paint(paint.Error, "D")
	case api.FileRenamed:
		return r.style.Paint(paint.Accent, "R")
	case api.FileModified:
		return r.style.Paint(paint.Warn, "M")
	}
	return r.style.Paint(paint.Warn, "!")
}
