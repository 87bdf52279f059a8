package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// headingLine is the line of a section that names it. The lines of its diff, or of what is
// not covered, count from 1.
const headingLine = 0

const uncoveredTitle = "Not covered"

// A section is the part of the document about one file. A last section, without a file,
// lists what checkpoints do not cover.
type section struct {
	file      api.FileDiff
	uncovered []api.Uncovered
	comments  []*comment

	// These are made on first use.
	patch *paint.FilePatch
	facts []string
	view  *paint.DiffView
	rows  map[int][]string
}

func (s *section) isFile() bool { return s.uncovered == nil }

// lines returns the lines of the file's diff.
func (s *section) lines() []paint.DiffLine {
	if s.patch == nil {
		s.patch = &paint.FilePatch{Path: s.file.Path}
		// A file that became a link has two patches.
		for _, part := range paint.ParsePatch(s.file.Patch) {
			s.patch.Lines = append(s.patch.Lines, part.Lines...)
			s.facts = append(s.facts, part.Facts("")...)
		}
	}
	return s.patch.Lines
}

// document is all the sections, one below the other. It is a pager.Document.
type document struct {
	style    *paint.Style
	width    int
	sections []*section
}

// set replaces the sections, and keeps what is known of the patches that are the same.
func (d *document) set(diff api.Diff) {
	known := map[string]*section{}
	for _, s := range d.sections {
		known[s.file.Path] = s
	}
	d.sections = nil
	for _, file := range diff.Files {
		s := &section{file: file}
		old := known[file.Path]
		if old != nil && old.file.Patch == file.Patch {
			s.patch = old.patch
			s.facts = old.facts
			s.view = old.view
		}
		d.sections = append(d.sections, s)
	}
	if len(diff.Uncovered) > 0 {
		d.sections = append(d.sections, &section{uncovered: diff.Uncovered})
	}
}

func (d *document) relayout(style *paint.Style, width int) {
	for _, s := range d.sections {
		s.rows = nil
		if style != d.style {
			s.view = nil
		}
	}
	d.style = style
	d.width = width
}

func (d *document) Blocks() int { return len(d.sections) }

func (d *document) Lines(block int) int {
	s := d.sections[block]
	return 1 + len(s.lines()) + len(s.uncovered)
}

func (d *document) Rows(block, line int) int { return len(d.rows(block, line)) }

// rows returns the rows of a line, with its comments below it. An empty row ends each section but the last.
func (d *document) rows(block, line int) []string {
	s := d.sections[block]
	if s.rows[line] != nil {
		return s.rows[line]
	}
	var rows []string
	indent := 0
	switch {
	case line == headingLine:
		rows = d.heading(s)
	case s.isFile():
		if s.view == nil {
			s.lines()
			s.view = d.style.NewDiffView(s.patch)
		}
		rows = s.view.Rows(line-1, d.width)
		indent = s.view.GutterWidth() - 2
	default:
		rows = d.paragraph(paint.Text, describeUncovered(s.uncovered[line-1]))
	}
	for _, c := range s.comments {
		if c.shownAt == line {
			rows = append(rows, d.commentRows(c, indent)...)
		}
	}
	if line == d.Lines(block)-1 && block < d.Blocks()-1 {
		rows = append(rows, "")
	}
	if s.rows == nil {
		s.rows = map[int][]string{}
	}
	s.rows[line] = rows
	return rows
}

func (d *document) heading(s *section) []string {
	if !s.isFile() {
		return append([]string{d.rule(uncoveredTitle, "")}, d.paragraph(paint.Muted, "These are in no diff, and undo cannot take them back.")...)
	}
	rows := []string{d.rule(paint.OneLine(s.file.Path), counts(d.style, s.file))}
	about := strings.Join(s.describe(), ", ")
	if len(s.file.Authors) > 0 {
		about = strings.TrimPrefix(about+" · by "+describeAuthors(s.file), " · ")
	}
	if about != "" {
		rows = append(rows, d.paragraph(paint.Muted, paint.OneLine(about))...)
	}
	if s.file.Withheld != "" {
		rows = append(rows, d.paragraph(paint.Warn, "Not shown: "+s.file.Withheld)...)
	}
	return rows
}

// rule returns a line across the document, with a title at its start and a painted note at its end.
func (d *document) rule(title, note string) string {
	const minRule = 4
	if note != "" {
		note = " " + note
	}
	room := d.width - ansi.StringWidth(note)
	title = clipStart(title, room-minRule)
	line := strings.Repeat("─", max(room-ansi.StringWidth(title)-1, 0))
	return d.style.Bold(title) + " " + d.style.Paint(paint.Line, line) + note
}

func (d *document) paragraph(role paint.Role, text string) []string {
	return wrap(d.style, role, text, d.width)
}

func (d *document) commentRows(c *comment, indent int) []string {
	text := c.text
	if c.isAdrift() {
		text = fmt.Sprintf("On line %d, which is not here now: %s", c.anchor.line.Number, text)
	}
	rows := wrap(d.style, paint.Accent, text, d.width-indent-2)
	for i, row := range rows {
		rows[i] = strings.Repeat(" ", indent) + d.style.Paint(paint.Accent, "┃ ") + row
	}
	return rows
}

// describe says in words what became of the file, other than its lines.
func (s *section) describe() []string {
	s.lines()
	facts := slices.Clone(s.facts)
	if s.file.Patch == "" {
		switch s.file.Status {
		case api.FileAdded:
			facts = append(facts, "new")
		case api.FileDeleted:
			facts = append(facts, "deleted")
		case api.FileRenamed:
			facts = append(facts, "renamed from "+s.file.OldPath)
		}
	}
	if s.file.Binary && !slices.Contains(facts, "binary") {
		facts = append(facts, "binary")
	}
	return facts
}

// describeAuthors lists the calls that a file is charged to, and counts those that read the same.
func describeAuthors(file api.FileDiff) string {
	var names []string
	times := map[string]int{}
	for _, author := range file.Authors {
		name := render.Line(author.What, 200)
		tool, subject, _ := strings.Cut(name, " ")
		if tool != "Bash" && (subject == file.Path || strings.HasPrefix(subject, "/") && strings.HasSuffix(subject, "/"+file.Path)) {
			name = tool // The file's name is beside it already.
		}
		if author.SubagentID != "" {
			name += " (subagent)"
		}
		if times[name] == 0 {
			names = append(names, name)
		}
		times[name]++
	}
	for i, name := range names {
		if times[name] > 1 {
			names[i] = fmt.Sprintf("%s ×%d", name, times[name])
		}
	}
	return strings.Join(names, ", ")
}

func describeUncovered(u api.Uncovered) string {
	if u.Path == "" {
		return u.Why
	}
	return paint.OneLine(u.Path) + ": " + u.Why
}

// counts returns the numbers of added and removed lines, or a word for why there are none.
func counts(style *paint.Style, file api.FileDiff) string {
	switch {
	case file.Withheld != "":
		return style.Paint(paint.Warn, "withheld")
	case file.Binary:
		return style.Paint(paint.Muted, "binary")
	}
	var parts []string
	if file.Added > 0 {
		parts = append(parts, style.Paint(paint.Success, fmt.Sprint("+", file.Added)))
	}
	if file.Removed > 0 {
		parts = append(parts, style.Paint(paint.Error, fmt.Sprint("-", file.Removed)))
	}
	return strings.Join(parts, " ")
}

// wrap makes text safe, breaks it into rows and colours them.
func wrap(style *paint.Style, role paint.Role, text string, width int) []string {
	rows := paint.Wrap(strings.ReplaceAll(text, "\t", "    "), width)
	for i, row := range rows {
		rows[i] = style.Paint(role, cmp.Or(row, " "))
	}
	return rows
}

// clipStart cuts the start off a path that is too wide, since its end tells the most.
func clipStart(path string, width int) string {
	excess := ansi.StringWidth(path) - width
	if excess <= 0 {
		return path
	}
	return paint.Clip(ansi.TruncateLeft(path, excess+1, "…"), width)
}
