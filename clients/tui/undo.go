package tui

import (
	"cmp"
	"reflect"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// undoer takes turns back, always after a preview, and returns their prompt to the composer.
type undoer struct {
	conn       *ui.Connection
	session    *sessionState
	transcript *transcript
	dialogs    *dialogs
	composer   *composer
}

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
	var items []ui.MenuItem
	picker := newPicker("Go back to before a prompt", nil)
	picker.Hint = "type to filter · enter previews · esc closes"
	picker.KeepsOrder = true
	picker.OnAnswer = func(chosen []string, _ string) tea.Cmd {
		index := slices.IndexFunc(items, func(item ui.MenuItem) bool { return slices.Contains(chosen, item.Value) })
		switch {
		case index < 0:
			return nil
		case index == 0:
			return u.offer(undo{session: session, turnID: chosen[0], title: "Undo this prompt?"})
		}
		return u.offer(undo{session: session, turnID: chosen[0], title: "Undo this prompt, and " + ui.Plural(index, "later one") + "?"})
	}
	u.dialogs.push(picker)
	params := api.PromptFilter{SessionID: session.SessionID, Limit: maxHistory}
	return ui.Fetch(u.conn, api.PromptList, params, func(list api.Prompts) tea.Cmd {
		for _, prompt := range list.Prompts {
			label := cmp.Or(prompt.Text, ui.NoPrompt)
			items = append(items, ui.MenuItem{Value: prompt.TurnID, Label: label, Note: prompt.Time.Local().Format("Jan 2 15:04")})
		}
		if len(items) == 0 {
			picker.Hint = "This conversation has no prompt to go back to · esc closes"
		}
		picker.SetItems(items)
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
	return u.conn.InOrder(ui.Fetch(u.conn, api.SessionUndo, params, func(preview api.Restore) tea.Cmd {
		if wanted.session != u.session.ref() {
			return nil
		}
		return then(preview)
	}))
}

func (u *undoer) question(shown undo) *ui.Dialog {
	restore := func(onConflict api.OnConflict) ui.Callback {
		return func() tea.Cmd { return u.ifUnchanged(shown, func() tea.Cmd { return u.restore(shown, onConflict) }) }
	}
	d := ui.UndoDialog(shown.title, shown.preview, restore)
	touchesFiles := len(shown.preview.Files) > 0 || len(shown.preview.Conflicts) > 0
	if touchesFiles && shown.preview.Checkout == "" {
		d.Offer("c", "conversation only", func() tea.Cmd { return u.ifUnchanged(shown, func() tea.Cmd { return u.rewind(shown) }) })
	}
	d.Hint += " · esc cancel"
	return d
}

// ifUnchanged goes on only if the preview still holds, so that an answer never takes back more than the user saw.
func (u *undoer) ifUnchanged(shown undo, then ui.Callback) tea.Cmd {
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
	return u.conn.InOrder(ui.Fetch(u.conn, api.SessionUndo, params, func(done api.Restore) tea.Cmd {
		if !done.Done { // A conflict has come up just now.
			return u.offer(shown)
		}
		if done.Checkout == "" {
			u.composer.giveBack(draft{text: done.Prompt})
		}
		return nil
	}))
}

// rewind takes back the conversation, and leaves the files.
func (u *undoer) rewind(shown undo) tea.Cmd {
	params := api.RewindParams{SessionRef: shown.session, ToSeq: shown.preview.ToSeq}
	return u.conn.InOrder(ui.Fetch(u.conn, api.SessionRewind, params, func(api.Session) tea.Cmd {
		u.composer.giveBack(draft{text: shown.preview.Prompt})
		return nil
	}))
}
