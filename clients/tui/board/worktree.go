package board

import (
	"cmp"
	"reflect"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// worktreeActions apply a session's worktree, take that back, and discard it.
type worktreeActions struct{ panels *panels }

const changedSincePreview = "Something has changed since the preview, so nothing was done yet."

func canApply(session api.Session) bool { return session.Worktree != nil && !session.Worktree.Applied }

func canDiscard(session api.Session) bool {
	return session.Worktree != nil && session.Worktree.Stage != api.StageDiscarded
}

// dryApply hands on what an apply would do now, unless the user has stopped waiting.
func (w worktreeActions) dryApply(session api.Session, then func(api.Applied) tea.Cmd) tea.Cmd {
	params := api.ApplyParams{SessionRef: refOf(session), RestoreOptions: api.RestoreOptions{DryRun: true}}
	return await(w.panels, session, "Comparing…", api.SessionApply, params, func(preview api.Applied, err error, awaited bool) tea.Cmd {
		if err != nil || !awaited {
			return nil
		}
		return then(preview)
	})
}

func (w worktreeActions) previewApply(session api.Session) tea.Cmd {
	if session.Worktree == nil {
		w.panels.say(paint.Muted, nameOf(session)+" has no worktree: its changes are in the checkout already.")
		return nil
	}
	return w.dryApply(session, func(preview api.Applied) tea.Cmd { return w.askToApply(session, preview) })
}

func (w worktreeActions) askToApply(session api.Session, preview api.Applied) tea.Cmd {
	if len(preview.Files)+len(preview.Conflicts)+len(preview.Uncovered) == 0 {
		w.panels.say(paint.Muted, nameOf(session)+" has nothing that the checkout lacks.")
		return nil
	}
	// An answer goes ahead only if the preview still holds, so that it never changes more than the user saw.
	apply := func(params api.ApplyParams) ui.Callback {
		return func() tea.Cmd {
			return w.dryApply(session, func(now api.Applied) tea.Cmd {
				if reflect.DeepEqual(now, preview) {
					return w.apply(session, params)
				}
				w.panels.say(paint.Warn, changedSincePreview)
				return w.askToApply(session, now)
			})
		}
	}
	onConflict := func(choice api.OnConflict) api.ApplyParams {
		return api.ApplyParams{RestoreOptions: api.RestoreOptions{OnConflict: choice}}
	}
	d := &ui.Dialog{
		Title:     "Apply to " + preview.Checkout + "?",
		Body:      func(style *paint.Style, width int) []string { return appliedLines(style, width, preview) },
		Hotkeys:   map[string]ui.Callback{"n": ui.DoNothing},
		OnDismiss: ui.DoNothing,
	}
	if len(preview.Conflicts) > 0 {
		d.Offer("r", "have the session resolve", apply(api.ApplyParams{Resolve: true}))
		d.Offer("s", "apply, but skip the conflicts", apply(onConflict(api.ConflictSkip)))
		d.Offer("f", "force, over your changes", apply(onConflict(api.ConflictForce)))
	} else {
		d.Offer("y", "apply", apply(api.ApplyParams{}))
		d.Offer("c", "apply and commit", apply(api.ApplyParams{Commit: true}))
	}
	d.Hint += " · esc back"
	return w.panels.ask(session, d)
}

func (w worktreeActions) apply(session api.Session, params api.ApplyParams) tea.Cmd {
	params.SessionRef = refOf(session)
	return await(w.panels, session, "Applying…", api.SessionApply, params, func(done api.Applied, err error, _ bool) tea.Cmd {
		switch {
		case err != nil:
		case done.TurnID != "":
			w.panels.say(paint.Muted, nameOf(session)+" is resolving the conflicts. Apply again when it is done.")
		case !done.Done:
			w.panels.say(paint.Warn, "A conflict has come up just now, so nothing was changed.")
		case len(done.Failed) > 0:
			w.panels.say(paint.Error, "Applied "+ui.Plural(len(done.Files), "file")+failures(done.Failed))
		case done.Commit != "":
			w.panels.say(paint.Success, "Applied "+ui.Plural(len(done.Files), "file")+", as the commit "+render.Prefix(done.Commit, 12)+".")
		default:
			w.panels.say(paint.Success, "Applied "+ui.Plural(len(done.Files), "file")+" to "+done.Checkout+". u takes it back.")
		}
		return nil
	})
}

// failures ends a sentence with the files that could not be written.
func failures(failed []api.Uncovered) string {
	text := ", but " + ui.Plural(len(failed), "file") + " could not be written:"
	for _, failure := range failed {
		text += "\n" + render.Uncovered(failure)
	}
	return text
}

// appliedLines shows the conflicts of an apply, and what it does to each other file.
func appliedLines(style *paint.Style, width int, preview api.Applied) []string {
	var lines []string
	for _, file := range preview.Conflicts {
		why := style.Paint(paint.Muted, paint.OneLine(cmp.Or(file.Why, "you have changed it too")))
		lines = append(lines, "  "+style.Bold(style.Paint(paint.Error, "conflict"))+" "+paint.OneLine(file.Path)+"  "+why)
	}
	for _, file := range preview.Files {
		line := "  " + fileVerb(style, file.Status) + "  " + paint.OneLine(file.Path)
		if file.Merged {
			line += style.Paint(paint.Muted, "  merged with your changes")
		}
		lines = append(lines, line)
	}
	for _, left := range slices.Concat(preview.Uncovered, preview.Failed) {
		lines = append(lines, ui.PaintLines(style, paint.Warn, ui.Indent(paint.Wrap("left out "+render.Uncovered(left), width-2)))...)
	}
	return lines
}

// dryUndo hands on what taking back the apply would do now. An undo of anything else is not for the board.
func (w worktreeActions) dryUndo(session api.Session, then func(api.Restore) tea.Cmd) tea.Cmd {
	params := api.UndoParams{SessionRef: refOf(session), RestoreOptions: api.RestoreOptions{DryRun: true}}
	return await(w.panels, session, "Comparing…", api.SessionUndo, params, func(preview api.Restore, err error, awaited bool) tea.Cmd {
		if err != nil || !awaited {
			return nil
		}
		if preview.Checkout == "" {
			w.panels.say(paint.Muted, "The last step of "+nameOf(session)+" was no apply. To undo a turn, open the session and use /undo.")
			return nil
		}
		return then(preview)
	})
}

func (w worktreeActions) previewUndo(session api.Session) tea.Cmd {
	return w.dryUndo(session, func(preview api.Restore) tea.Cmd { return w.askToUndo(session, preview) })
}

func (w worktreeActions) askToUndo(session api.Session, preview api.Restore) tea.Cmd {
	d := ui.UndoDialog("", preview, func(onConflict api.OnConflict) ui.Callback {
		return func() tea.Cmd {
			return w.dryUndo(session, func(now api.Restore) tea.Cmd {
				if reflect.DeepEqual(now, preview) {
					return w.undo(session, onConflict)
				}
				w.panels.say(paint.Warn, changedSincePreview)
				return w.askToUndo(session, now)
			})
		}
	})
	d.Hint += " · esc back"
	return w.panels.ask(session, d)
}

func (w worktreeActions) undo(session api.Session, onConflict api.OnConflict) tea.Cmd {
	params := api.UndoParams{SessionRef: refOf(session), RestoreOptions: api.RestoreOptions{OnConflict: onConflict}}
	return await(w.panels, session, "Taking it back…", api.SessionUndo, params, func(done api.Restore, err error, _ bool) tea.Cmd {
		switch {
		case err != nil:
		case !done.Done:
			w.panels.say(paint.Warn, "A conflict has come up just now, so nothing was changed.")
		case len(done.Failed) > 0:
			w.panels.say(paint.Error, "Took back the apply"+failures(done.Failed))
		default:
			w.panels.say(paint.Success, "Took back the apply: "+ui.Plural(len(done.Files), "file")+".")
		}
		return nil
	})
}

func (w worktreeActions) askToDiscard(session api.Session) tea.Cmd {
	if !canDiscard(session) {
		w.panels.say(paint.Muted, nameOf(session)+" has no worktree.")
		return nil
	}
	text := "This removes its worktree, with any ignored files there, and the branch " + session.Worktree.Branch + "."
	if isAtWork(session.State()) {
		text = "It is still at work, and will be stopped. " + text
	}
	if holdsWork(session) {
		text += " Its changes (" + render.Changes(session.Changes) + ") are not applied. They are saved with the session."
	}
	d := question("Discard it?", text)
	d.Offer("y", "discard", func() tea.Cmd {
		params := api.DiscardParams{SessionRef: refOf(session)}
		return await(w.panels, session, "Discarding…", api.SessionDiscard, params, func(done api.Discarded, err error, _ bool) tea.Cmd {
			if err == nil {
				w.panels.say(paint.Muted, render.Discarded(done))
			}
			return nil
		})
	})
	d.Offer("n", "keep it", ui.DoNothing)
	return w.panels.ask(session, d)
}
