package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// NoPrompt stands for the prompt of a turn that no person began.
const NoPrompt = "(a turn without a prompt)"

// previewLines shows the prompt that an undo goes back to or the checkout of the apply that it
// takes back, what it does to each file, and what it cannot do.
func previewLines(style *paint.Style, width int, preview api.Restore) []string {
	const maxPathWidth = 40
	pathWidth := 0
	for _, file := range slices.Concat(preview.Files, preview.Conflicts) {
		pathWidth = max(pathWidth, min(ansi.StringWidth(paint.OneLine(file.Path)), maxPathWidth))
	}
	row := func(verb string, file api.RestoredFile) string {
		path := paint.OneLine(file.Path)
		start := "  " + verb + " " + path + strings.Repeat(" ", max(pathWidth-ansi.StringWidth(path), 0)+2)
		return start + style.Paint(paint.Muted, chargedTo(file.Authors, width-ansi.StringWidth(start)))
	}
	const noteIndent = "           "
	note := func(role paint.Role, text string) []string {
		lines := paint.Wrap(text, max(width-len(noteIndent), 10))
		for i, line := range lines {
			lines[i] = noteIndent + style.Paint(role, line)
		}
		return lines
	}

	lines := MarkAsPrompt(style, []string{render.Line(cmp.Or(preview.Prompt, NoPrompt), max(width-2, 8))})
	if preview.Checkout != "" {
		lines = []string{"In " + paint.OneLine(preview.Checkout) + ". The session keeps its work and its conversation."}
	}
	for _, file := range preview.Files {
		lines = append(lines, row(restoreVerb(style, file.Status), file))
		if file.Merged {
			lines = append(lines, note(paint.Muted, "keeps what others have changed since")...)
		}
	}
	for _, file := range preview.Conflicts {
		lines = append(lines, row(style.Bold(style.Paint(paint.Error, "conflict")), file))
		lines = append(lines, note(paint.Error, cmp.Or(file.Why, "it was changed since"))...)
	}
	if len(lines) == 1 {
		lines = append(lines, style.Paint(paint.Muted, "  No file will change."))
	}
	return append(lines, UncoveredLines(style, width, preview.Uncovered)...)
}

// UndoDialog asks whether to do what a preview shows. The caller ends its hint.
func UndoDialog(title string, preview api.Restore, restore func(api.OnConflict) Callback) *Dialog {
	d := &Dialog{
		Title:     title,
		Body:      func(style *paint.Style, width int) []string { return previewLines(style, width, preview) },
		Hotkeys:   map[string]Callback{"n": DoNothing},
		OnDismiss: DoNothing,
	}
	if preview.Checkout != "" {
		d.Title = "Take back the apply?"
	}
	switch {
	case len(preview.Conflicts) > 0:
		d.Offer("s", "undo, but skip the conflicts", restore(api.ConflictSkip))
		d.Offer("f", "force, and lose the later changes", restore(api.ConflictForce))
	case preview.Checkout != "":
		d.Offer("y", "take it back", restore(""))
	case len(preview.Files) > 0:
		d.Offer("y", "undo files and conversation", restore(""))
	default:
		d.Offer("y", "undo the conversation", restore(""))
	}
	return d
}

// restoreVerb says what an undo does to a file. All verbs have the same width.
func restoreVerb(style *paint.Style, status api.FileStatus) string {
	switch status {
	case api.FileAdded:
		return style.Paint(paint.Success, "recreate")
	case api.FileDeleted:
		return style.Paint(paint.Error, "remove  ")
	}
	return style.Paint(paint.Warn, "restore ")
}

// chargedTo names the first call that changed a file, in about so many characters, and counts the others.
func chargedTo(authors []api.Author, width int) string {
	if len(authors) == 0 {
		return ""
	}
	others := ""
	if len(authors) > 1 {
		others = ", and " + Plural(len(authors)-1, "other call")
	}
	by := "by "
	if authors[0].SubagentID != "" {
		by = "by a subagent's "
	}
	return by + render.Line(authors[0].What, max(width-len(by)-len(others), 16)) + others
}

func UncoveredLines(style *paint.Style, width int, all []api.Uncovered) []string {
	var lines []string
	for _, uncovered := range all {
		lead := "  " + style.Paint(paint.Warn, "no undo") + " "
		for _, line := range paint.Wrap(render.Uncovered(uncovered), max(width-ansi.StringWidth(lead), 10)) {
			lines = append(lines, lead+line)
			lead = strings.Repeat(" ", ansi.StringWidth(lead))
		}
	}
	return lines
}
