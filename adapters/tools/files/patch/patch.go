// Package patch reads OpenAI's patch format, which starts with "*** Begin Patch", and
// applies its hunks to text. It touches no file.
package patch

import "strings"

// Action is what a patch does to a file.
type Action int

// The actions.
const (
	Add Action = iota
	Delete
	Update
)

// File is the section of a patch that is about one file.
type File struct {
	Action Action
	Path   string
	// Content is that of a file that is added.
	Content string
	// MoveTo is the new path of a file that is updated, or "".
	MoveTo string
	Hunks  []Hunk
}

// Hunk is a run of lines to keep, remove and add.
type Hunk struct {
	// PatchLine is the line of the patch on which the hunk starts, counted from 1.
	PatchLine int
	// Headers are the texts after @@. Each names a line above the hunk, and below the header before it.
	Headers []string
	Lines   []Line
	// AtEnd says that the hunk belongs at the end of the file.
	AtEnd bool
}

// Line is a line of a hunk, without its ending.
type Line struct {
	Mark Mark
	Text string
}

// Mark is the first character of a hunk's line.
type Mark byte

// The marks.
const (
	Kept    Mark = ' '
	Removed Mark = '-'
	Added   Mark = '+'
)

// Old returns the lines that the hunk expects to find.
func (h Hunk) Old() []string { return h.without(Added) }

// New returns the lines that the hunk leaves in their place.
func (h Hunk) New() []string { return h.without(Removed) }

func (h Hunk) without(mark Mark) []string {
	var texts []string
	for _, line := range h.Lines {
		if line.Mark != mark {
			texts = append(texts, line.Text)
		}
	}
	return texts
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }
