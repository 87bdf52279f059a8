package tui

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// undoer takes turns back, always after a preview, and returns their prompt to the composer.
type undoer struct {
	conn       *connection
	session    *sessionState
	transcript *transcript
	dialogs    *dialogs
	composer   *composer
}

// noPrompt stands for the prompt of a turn that no person began.
const noPrompt = "(a turn without a prompt)"

// An undo is a way back that the user is asked about.
type undo struct {
	session api.SessionRef
	// turnID is the first turn to take back, or "" for the last.
	turnID string
	title  string
	// preview is what the daemon would do.
	preview api.Restore
}

func (u undo) params(options api.RestoreOptions) api.UndoParams {
	return api.UndoParams{SessionRef: u.session, TurnID: u.turnID, RestoreOptions: options}
}

// undoLast offers to take back the last turn.
func (u *undoer) undoLast() tea.Cmd {
	return u.offer(undo{session: u.session.ref(), title: "Undo the last turn?"})
}

// pickPrompt lets the user choose the prompt to go back to.
func (u *undoer) pickPrompt() tea.Cmd {
	session := u.session.ref()
	var items []menuItem
	picker := newPicker("Go back to before a prompt", nil)
	picker.hint = "type to filter · enter previews · esc closes"
	picker.keepsOrder = true
	picker.onAnswer = func(chosen []string, _ string) tea.Cmd {
		index := slices.IndexFunc(items, func(item menuItem) bool { return slices.Contains(chosen, item.value) })
		switch {
		case index < 0:
			return nil
		case index == 0:
			return u.offer(undo{session: session, turnID: chosen[0], title: "Undo this prompt?"})
		}
		return u.offer(undo{session: session, turnID: chosen[0], title: "Undo this prompt, and " + plural(index, "later one") + "?"})
	}
	u.dialogs.push(picker)
	params := api.PromptFilter{SessionID: session.SessionID, Limit: maxHistory}
	return fetch(u.conn, api.PromptList, params, func(list api.Prompts) tea.Cmd {
		for _, prompt := range list.Prompts {
			label := cmp.Or(prompt.Text, noPrompt)
			items = append(items, menuItem{value: prompt.TurnID, label: label, note: prompt.Time.Local().Format("Jan 2 15:04")})
		}
		if len(items) == 0 {
			picker.hint = "This conversation has no prompt to go back to · esc closes"
		}
		picker.setItems(items)
		return nil
	})
}

// offer shows what an undo would do, and asks.
func (u *undoer) offer(wanted undo) tea.Cmd {
	return u.withPreview(wanted, func(preview api.Restore) tea.Cmd {
		wanted.preview = preview
		// The user may be typing by now, so the dialog does not take the keys at once.
		u.dialogs.add(u.question(wanted))
		return nil
	})
}

func (u *undoer) withPreview(wanted undo, then func(api.Restore) tea.Cmd) tea.Cmd {
	params := wanted.params(api.RestoreOptions{DryRun: true})
	return u.conn.inOrder(fetch(u.conn, api.SessionUndo, params, func(preview api.Restore) tea.Cmd {
		if wanted.session != u.session.ref() {
			return nil
		}
		return then(preview)
	}))
}

func (u *undoer) question(shown undo) *dialog {
	restore := func(onConflict api.OnConflict) callback {
		return func() tea.Cmd { return u.ifUnchanged(shown, func() tea.Cmd { return u.restore(shown, onConflict) }) }
	}
	d := &dialog{
		title:     shown.title,
		body:      func(style *paint.Style, width int) []string { return previewLines(style, width, shown.preview) },
		hotkeys:   map[string]callback{"n": doNothing},
		onDismiss: doNothing,
	}
	touchesFiles := len(shown.preview.Files) > 0 || len(shown.preview.Conflicts) > 0
	switch {
	case len(shown.preview.Conflicts) > 0:
		d.offer("s", "undo, but skip the conflicts", restore(api.ConflictSkip))
		d.offer("f", "force, and lose the later changes", restore(api.ConflictForce))
	case touchesFiles:
		d.offer("y", "undo files and conversation", restore(""))
	default:
		d.offer("y", "undo the conversation", restore(""))
	}
	if touchesFiles {
		d.offer("c", "conversation only", func() tea.Cmd { return u.ifUnchanged(shown, func() tea.Cmd { return u.rewind(shown) }) })
	}
	d.hint += " · esc cancel"
	return d
}

// ifUnchanged goes on only if the preview still holds, so that an answer never takes back more than the user saw.
func (u *undoer) ifUnchanged(shown undo, then callback) tea.Cmd {
	return u.withPreview(shown, func(now api.Restore) tea.Cmd {
		if reflect.DeepEqual(now, shown.preview) {
			return then()
		}
		u.transcript.printMessage(paint.Warn, "Something has changed since the preview, so nothing was undone yet.")
		shown.preview = now
		u.dialogs.add(u.question(shown))
		return nil
	})
}

// restore takes back the files and the conversation. The transcript shows what that has done.
func (u *undoer) restore(shown undo, onConflict api.OnConflict) tea.Cmd {
	params := shown.params(api.RestoreOptions{OnConflict: onConflict})
	return u.conn.inOrder(fetch(u.conn, api.SessionUndo, params, func(done api.Restore) tea.Cmd {
		if !done.Done { // A conflict has come up just now.
			return u.offer(shown)
		}
		u.composer.giveBack(draft{text: done.Prompt})
		return nil
	}))
}

// rewind takes back the conversation, and leaves the files.
func (u *undoer) rewind(shown undo) tea.Cmd {
	params := api.RewindParams{SessionRef: shown.session, ToSeq: shown.preview.ToSeq}
	return u.conn.inOrder(fetch(u.conn, api.SessionRewind, params, func(api.Session) tea.Cmd {
		u.composer.giveBack(draft{text: shown.preview.Prompt})
		return nil
	}))
}

// previewLines shows the prompt that an undo goes back to, what it does to each file, and what it cannot do.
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

	lines := markAsPrompt(style, []string{render.Line(cmp.Or(preview.Prompt, noPrompt), max(width-2, 8))})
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
	return append(lines, uncoveredLines(style, width, preview.Uncovered)...)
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
		others = ", and " + plural(len(authors)-1, "other call")
	}
	by := "by "
	if authors[0].SubagentID != "" {
		by = "by a subagent's "
	}
	return by + render.Line(authors[0].What, max(width-len(by)-len(others), 16)) + others
}
