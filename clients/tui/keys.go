package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

const keyHelp = `| Key | Does |
|---|---|
| enter | Sends; during a turn, steers it |
| tab | Completes; during a turn, queues the prompt |
| ctrl+j, shift+enter, \ enter | A new line |
| up, down | Takes back a queued prompt, else shows earlier ones |
| ctrl+r | Searches the earlier prompts |
| ctrl+g | Edits the prompt in $EDITOR |
| ctrl+x | Expands long pastes |
| esc | Closes the inspector, else cancels the turn |
| esc esc | Goes back to an earlier prompt, after a preview |
| shift+tab | The next mode: default, accept-edits, plan |
| ctrl+o | The whole transcript, with full results and search |
| ctrl+b | Sends a running command to the background |
| ctrl+] | Joins the terminal of the newest job, and leaves it |
| ctrl+t | The inspector; there, left, right, pgup and pgdown |
| ctrl+c | Clears the prompt, else cancels the turn, else leaves |
| ctrl+d | Leaves; a running turn goes on |
| ctrl+z | Suspends |`

// press offers a key to the front dialog, then the inspector, and last the composer.
func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	secondEsc := m.escPressed && name == "esc"
	m.escPressed = false
	switch {
	case name == "alt+esc": // This is how a terminal sends two quick presses.
		esc := tea.KeyPressMsg{Code: tea.KeyEscape}
		return tea.Batch(m.press(esc), m.press(esc))
	case secondEsc && m.isAtRest():
		return m.undoer.pickPrompt()
	case name == "ctrl+z":
		m.suspended = true
		return tea.Suspend
	case name == "ctrl+d" && m.composer.Text == "" && !m.dialogs.takesText():
		return m.quit()
	case name == "esc" && m.escClosesInspector():
		m.inspector.open = false
		return nil
	}
	if cmd, taken := m.dialogs.press(key); taken {
		return cmd
	}
	if cmd, taken := m.inspector.press(name, m.composer.Text != ""); taken {
		return cmd
	}
	switch name {
	case "esc", "ctrl+c":
		return m.backOut(name == "ctrl+c")
	case "shift+tab":
		return m.conn.InOrder(ui.Fetch(m.conn, api.SessionUpdate, m.session.cycleMode(), nil))
	case "ctrl+o":
		return m.openPager()
	case "ctrl+r":
		return m.history.open()
	case "ctrl+b":
		if m.transcript.calls.runsCommand() {
			return m.jobs.sendToBackground()
		}
	case "ctrl+]":
		return m.jobs.joinNewest()
	case "ctrl+l":
		return tea.ClearScreen
	case "ctrl+g":
		return m.composer.editExternally(m.conn.ShowError)
	}
	if command, found := m.catalog.commandForKey(key); found {
		return m.submitter.submit("/" + command.Name)
	}
	m.dialogs.yieldKeys()
	return m.pressComposer(key)
}

// escClosesInspector reports whether the inspector is open, and the user has opened nothing else since.
// The session's requests do not count: the esc that was meant for the inspector must not refuse them.
func (m *model) escClosesInspector() bool {
	inPicker := m.dialogs.takesKeys() && m.dialogs.front().RequestID == ""
	return m.inspector.open && !inPicker && len(m.composer.completions.Items) == 0
}

// backOut ends the innermost thing that is going on. Only ctrl+c clears the draft or leaves.
func (m *model) backOut(isCtrlC bool) tea.Cmd {
	switch {
	case isCtrlC && m.composer.Text != "":
		m.composer.take()
		m.dialogs.yieldKeys()
	case len(m.composer.completions.Items) > 0:
		m.composer.completions = ui.Menu{}
	case m.session.busy() || m.dialogs.turnWaits():
		return m.submitter.cancelTurn()
	case isCtrlC:
		return m.quit()
	default:
		m.escPressed = !m.dialogs.hasRequest()
	}
	return nil
}

// isAtRest reports whether nothing runs, is asked or has been typed.
func (m *model) isAtRest() bool {
	return !m.session.busy() && m.dialogs.front() == nil && m.composer.Text == ""
}

func (m *model) pressComposer(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	if direction := ui.VerticalDirection(name); direction != 0 {
		return m.moveVertically(direction)
	}
	composer := m.composer
	completion, completing := composer.completions.Current()
	switch {
	case completing && (name == "tab" || name == "enter"):
		ready := m.completer.accept(completion)
		if ready && name == "enter" {
			return m.submitter.submitDraft(api.BusySteer)
		}
	case name == "enter" && strings.HasSuffix(composer.BeforeCursor(), `\`):
		composer.Replace(composer.Cursor-1, composer.Cursor, "\n")
	case name == "enter":
		return m.submitter.submitDraft(api.BusySteer)
	case name == "tab" && m.session.busy():
		return m.submitter.submitDraft(api.BusyQueue)
	case name == "ctrl+x":
		composer.Set(composer.expanded())
	default:
		composer.Press(key)
	}
	return m.completer.suggest()
}

// moveVertically moves through the completions, the queued prompts, the draft's lines or the history.
func (m *model) moveVertically(direction int) tea.Cmd {
	composer := m.composer
	queued := m.transcript.queued
	if _, completing := composer.completions.Current(); completing {
		composer.completions.Move(direction)
		return nil
	}
	if direction == ui.Up && composer.Text == "" && len(queued) > 0 {
		return m.submitter.takeBack(queued[len(queued)-1])
	}
	if !composer.MoveLine(direction) {
		composer.Set(composer.history.browse(direction, composer.Text))
	}
	return nil
}

func (m *model) paste(text string) {
	text = ui.CleanText(text)
	if m.dialogs.takesText() {
		m.dialogs.front().Paste(text)
		return
	}
	m.composer.paste(text)
	m.dialogs.yieldKeys()
}
