package board

import (
	"cmp"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
	"github.com/luc-harness/luc/clients/tui/review"
)

// This file opens, starts, steers and stops sessions.

func refOf(session api.Session) api.SessionRef { return api.SessionRef{SessionID: session.ID} }

func (b *Board) openSession(session api.Session) tea.Cmd {
	b.roster.selectedID = session.ID
	b.exit = &Exit{SessionID: session.ID}
	return nil
}

// draftFor returns the message to a session that is being written. It is kept until the daemon has taken it.
func (b *Board) draftFor(session api.Session) *ui.Editor {
	if b.drafts[session.ID] == nil {
		b.drafts[session.ID] = new(ui.Editor)
	}
	return b.drafts[session.ID]
}

func (b *Board) askForMessage(session api.Session) tea.Cmd {
	send := func(_ []string, text string) tea.Cmd {
		if text == "" {
			return nil
		}
		params := api.StartParams{SessionRef: refOf(session), Prompt: text, WhenBusy: api.BusySteer}
		return await(b, session, "Sending…", api.TurnStart, params, func(_ api.TurnRef, err error, awaited bool) tea.Cmd {
			switch {
			case err == nil:
				delete(b.drafts, session.ID)
				b.say(paint.Muted, "Sent to "+nameOf(session)+".")
			case awaited:
				return b.askForMessage(session)
			}
			return nil
		})
	}
	b.show(session, &ui.Dialog{
		Title:     "Send a message",
		Field:     b.draftFor(session),
		Hint:      "enter sends · ctrl+j new line · esc back, and keeps the text",
		OnAnswer:  send,
		OnDismiss: ui.DoNothing,
	})
	return nil
}

func (b *Board) openReview(session api.Session) tea.Cmd {
	b.review = ui.NewReview(b.conn, b.term, refOf(session), review.Session)
	return b.review.Refresh()
}

// updateReview offers the comments as a message when the review closes.
func (b *Board) updateReview(msg tea.Msg) tea.Cmd {
	cmd, comments, closed := b.review.Update(msg)
	if !closed {
		return cmd
	}
	session := b.roster.sessions[b.review.Session.SessionID]
	b.review = nil
	if comments == "" || session == nil {
		return cmd
	}
	draft := b.draftFor(*session)
	if draft.Text != "" {
		comments = draft.Text + "\n\n" + comments
	}
	draft.Set(comments)
	return b.askForMessage(*session)
}

func (b *Board) askToCancel(session api.Session) tea.Cmd {
	if !isAtWork(session.State()) {
		b.say(paint.Muted, nameOf(session)+" is not running.")
		return nil
	}
	params := api.CancelParams{SessionRef: refOf(session)}
	if session.Status != api.StatusIdle { // The answer is about this turn, and not about one that starts meanwhile.
		params.TurnID = session.TurnID
	}
	d := question("Cancel its turn?", "What it has changed stays, and r resumes it.")
	d.Offer("y", "cancel the turn", func() tea.Cmd { return ui.Fetch(b.conn, api.TurnCancel, params, nil) })
	d.Offer("n", "let it run", ui.DoNothing)
	return b.ask(session, d)
}

// question returns a dialog that needs its hotkeys yet.
func question(title, text string) *ui.Dialog {
	body := func(_ *paint.Style, width int) []string { return paint.Wrap(text, width) }
	return &ui.Dialog{Title: title, Body: body, OnDismiss: ui.DoNothing}
}

func canResume(session api.Session) bool {
	return slices.Contains([]api.State{api.StateFailed, api.StateInterrupted, api.StateCancelled}, session.State())
}

func (b *Board) resume(session api.Session) tea.Cmd {
	if !canResume(session) {
		b.say(paint.Muted, "Only a turn that failed, was interrupted or was cancelled can be resumed. m sends a message.")
		return nil
	}
	params := api.ResumeParams{SessionRef: refOf(session)}
	return await(b, session, "Resuming…", api.TurnResume, params, func(api.TurnRef, error, bool) tea.Cmd { return nil })
}

// newTask is the form for a task. The mode stays for the next one.
type newTask struct {
	prompt ui.Editor
	// mode is an index into taskModes.
	mode  int
	tries int
}

// maxTries is the most that the form offers. `luc start` takes more.
const maxTries = 8

func taskModes() []ui.MenuItem {
	return append([]ui.MenuItem{{Note: "the setting permission.mode"}}, ui.ModeItems()...)
}

func (t *newTask) lines(style *paint.Style, _ int) []string {
	mode := taskModes()[t.mode]
	label := func(text string) string { return style.Paint(paint.Muted, text) }
	tries := fmt.Sprint(t.tries)
	if t.tries > 1 {
		tries += label("  each in a worktree of its own")
	}
	return []string{
		label("Mode   ") + cmp.Or(mode.Value, "as usual") + "  " + style.Paint(cmp.Or(mode.NoteRole, paint.Muted), mode.Note),
		label("Tries  ") + tries,
	}
}

func (b *Board) askForTask() {
	task := &b.newTask
	b.show(api.Session{}, &ui.Dialog{
		Title:     "Start a task in a new worktree",
		Body:      task.lines,
		Field:     &task.prompt,
		Hint:      "enter starts · shift+tab mode · tab tries · ctrl+j new line · esc back",
		OnAnswer:  func(_ []string, prompt string) tea.Cmd { return b.startTask(prompt) },
		OnDismiss: ui.DoNothing,
	})
	b.panel.keys = map[string]func(){
		"shift+tab": func() {
			task.mode = (task.mode + 1) % len(taskModes())
			b.askForTask()
		},
		"tab": func() {
			task.tries = task.tries%maxTries + 1
			b.askForTask()
		},
	}
}

func (b *Board) startTask(prompt string) tea.Cmd {
	if prompt == "" {
		return nil
	}
	params := api.StartSessionParams{Prompt: prompt, Cwd: b.options.Dir, Group: b.options.Group, Tries: b.newTask.tries}
	params.PermissionMode = api.PermissionMode(taskModes()[b.newTask.mode].Value)
	return await(b, api.Session{}, "Starting…", api.SessionStart, params, func(started api.SessionPage, err error, awaited bool) tea.Cmd {
		if err != nil || len(started.Sessions) == 0 {
			if awaited {
				b.askForTask()
			}
			return nil
		}
		b.newTask = newTask{mode: b.newTask.mode, tries: 1}
		first := started.Sessions[0]
		text := "Started " + nameOf(first)
		if len(started.Sessions) > 1 {
			text += fmt.Sprintf(" and %d more", len(started.Sessions)-1)
		}
		b.say(paint.Muted, text+".")
		if awaited {
			if b.roster.sessions[first.ID] == nil { // Its notification may still be on its way.
				b.roster.put(first)
			}
			b.roster.selectedID = first.ID
			b.clearFilter()
		}
		return nil
	})
}
