package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// maxQuotedBytes is how much of a line is quoted to the model.
const maxQuotedBytes = 400

// A comment is what the user says to the model about a line, or about a whole file.
type comment struct {
	path string
	// anchor is nil for a whole file.
	anchor *anchor
	text   string
	// shownAt is the line of the file's section that the comment is below.
	shownAt int
}

// isAdrift reports whether the comment's line is gone from the diff, so that it is shown below the heading.
func (c *comment) isAdrift() bool { return c.anchor != nil && c.shownAt == headingLine }

func (c *comment) lineNumber() int {
	if c.anchor == nil {
		return 0
	}
	return c.anchor.line.Number
}

// where names the file and the line.
func (c *comment) where() string {
	path := paint.OneLine(c.path)
	switch {
	case c.anchor == nil:
		return path
	case c.anchor.line.Kind == paint.Removed:
		return fmt.Sprintf("%s, removed line %d", path, c.lineNumber())
	}
	return fmt.Sprintf("%s:%d", path, c.lineNumber())
}

// placeComments gives each section its comments, and brings their line numbers up to date.
func (r *Review) placeComments() {
	for _, s := range r.doc.sections {
		s.comments = nil
		s.rows = nil
		for _, c := range r.comments {
			if c.path != s.file.Path {
				continue
			}
			s.comments = append(s.comments, c)
			if c.anchor != nil {
				c.shownAt = c.anchor.find(s.lines()) + 1
			}
			if c.shownAt != headingLine {
				c.anchor = newAnchor(s.lines(), c.shownAt-1)
			}
		}
	}
}

// startComment opens the editor on the comment at the cursor, or on a new one.
func (r *Review) startComment() {
	s := r.current()
	if s == nil || !s.isFile() {
		r.message = message{paint.Warn, "Move to a file or a line to comment on it."}
		return
	}
	c := &comment{path: s.file.Path, shownAt: r.cursor.Line}
	if r.cursor.Line != headingLine {
		c.anchor = newAnchor(s.lines(), r.cursor.Line-1)
		if c.lineNumber() == 0 {
			r.message = message{paint.Warn, "Move to a line with a number to comment on it."}
			return
		}
	}
	index := slices.IndexFunc(s.comments, func(other *comment) bool { return other.shownAt == c.shownAt })
	if index >= 0 {
		c = s.comments[index]
	}
	r.editing = c
	r.editor.Set(c.text)
}

func (r *Review) typeComment(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		r.editor.Insert(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(msg.Content))
	case tea.KeyPressMsg:
		switch msg.String() {
		case "esc", "ctrl+c":
			r.editing = nil
		case "enter":
			r.keepComment()
		default:
			r.editor.Press(msg)
		}
	}
}

// keepComment ends the editing. A comment without text is removed.
func (r *Review) keepComment() {
	c := r.editing
	r.editing = nil
	c.text = strings.TrimSpace(r.editor.Text())
	r.comments = slices.DeleteFunc(r.comments, func(other *comment) bool { return other == c })
	if c.text != "" {
		r.comments = append(r.comments, c)
	}
	r.placeComments()
}

// prompt returns the comments as one text for the model, by file and line.
func (r *Review) prompt() string {
	if len(r.comments) == 0 {
		return ""
	}
	comments := slices.SortedStableFunc(slices.Values(r.comments), func(a, b *comment) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.lineNumber(), b.lineNumber()))
	})
	var text strings.Builder
	text.WriteString("I reviewed your changes. Please address these comments.")
	for _, c := range comments {
		text.WriteString("\n\n" + c.where() + "\n")
		if c.anchor != nil {
			text.WriteString("> " + quote(c.anchor.line.Text) + "\n")
		}
		text.WriteString(c.text)
	}
	return text.String()
}

func quote(line string) string {
	line = strings.TrimSuffix(line, "\r")
	if len(line) > maxQuotedBytes {
		line = render.Prefix(line, maxQuotedBytes) + "…"
	}
	return render.Safe(line)
}
