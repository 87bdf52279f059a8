package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
)

const keyHelp = `| Key | Does |
|---|---|
| enter | Sends; during a turn, steers it |
| tab | Completes; during a turn, queues the prompt |
| ctrl+j, shift+enter, \ enter | A new line |
| up, down | Takes back a queued prompt, else shows earlier ones |
| ctrl+g | Edits the prompt in $EDITOR |
| ctrl+x | Expands long pastes |
| esc | Cancels the turn |
| shift+tab | The next mode: default, accept-edits, plan |
| ctrl+o | Shows a call's result, or the thinking |
| ctrl+t | The inspector; there, left, right, pgup and pgdown |
| ctrl+c | Clears the prompt, else cancels the turn, else leaves |
| ctrl+d | Leaves; a running turn goes on |
| ctrl+z | Suspends |`

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	switch {
	case name == "ctrl+z":
		m.suspended = true
		return tea.Suspend
	case name == "ctrl+d" && m.composer.text == "" && !m.asks.editing():
		return m.quit()
	}
	if cmd, taken := m.pressAsk(key); taken {
		return cmd
	}
	if cmd, taken := m.pressInspector(name); taken {
		return cmd
	}
	switch name {
	case "esc", "ctrl+c":
		return m.escape(name == "ctrl+c")
	case "shift+tab":
		modes := []api.PermissionMode{api.ModeDefault, api.ModeAcceptEdits, api.ModePlan}
		if !slices.Contains(modes, m.mode()) {
			m.ownMode = m.mode()
		}
		if m.ownMode != "" {
			modes = append(modes, m.ownMode)
		}
		m.session.PermissionMode, m.session.Planning, m.turn.mode = modes[(slices.Index(modes, m.mode())+1)%len(modes)], false, ""
		return m.link.inOrder(fetch(m.link, api.SessionUpdate, api.UpdateParams{SessionRef: m.ref(), PermissionMode: m.session.PermissionMode}, nil))
	case "ctrl+o":
		m.pickFold()
		return nil
	case "ctrl+l":
		return tea.ClearScreen
	case "ctrl+g":
		return m.editOutside()
	}
	if i := slices.IndexFunc(m.commands, func(c api.Command) bool { return strings.EqualFold(c.Shortcut, name) }); i >= 0 && key.Text == "" && name != "enter" {
		return m.submit("/" + m.commands[i].Name)
	}
	m.asks.holdOff()
	return m.pressComposer(key)
}

// escape backs out of the innermost thing.
func (m *model) escape(hard bool) tea.Cmd {
	switch {
	case hard && m.composer.text != "":
		m.composer.take()
		m.asks.holdOff()
	case len(m.composer.menu.items) > 0:
		m.composer.menu = menu{}
	case m.turn.id != "" || m.asks.fromSession():
		return tea.Batch(m.waitFor("cancelling"), fetch(m.link, api.TurnCancel, api.CancelParams{SessionRef: m.ref()}, func(m *model, _ api.TurnRef) tea.Cmd {
			return m.waitFor(m.turn.phaseOrIdle())
		}))
	case hard:
		return m.quit()
	default:
		m.inspector.open = false
	}
	return nil
}

func (m *model) pressComposer(key tea.KeyPressMsg) tea.Cmd {
	c, name := &m.composer, key.String()
	chosen, offered := c.menu.current()
	by := vertical(name)
	switch {
	case by != 0 && offered:
		c.menu.move(by)
		return nil
	case by < 0 && c.text == "" && len(m.transcript.queued) > 0:
		return m.takeBack(m.transcript.queued[len(m.transcript.queued)-1])
	case by != 0:
		if !c.climb(by < 0) {
			c.recall(-by)
		}
		return nil
	case offered && (name == "tab" || name == "enter"):
		if runs := m.complete(chosen); runs && name == "enter" {
			return m.send(api.BusySteer)
		}
	case name == "enter" && strings.HasSuffix(c.text[:c.at], `\`):
		c.replace(c.at-1, c.at, "\n")
	case name == "enter":
		return m.send(api.BusySteer)
	case name == "tab" && m.turn.id != "":
		return m.send(api.BusyQueue)
	case name == "ctrl+x":
		c.set(c.whole())
	default:
		c.press(key)
	}
	return m.suggest()
}

func (m *model) paste(text string) {
	if m.asks.editing() {
		m.asks.front().enter(clean(text))
		return
	}
	m.composer.receive(clean(text))
	m.asks.holdOff()
}

// vertical returns -1 for a key that moves up, 1 for one that moves down, and else 0.
func vertical(key string) int {
	switch key {
	case "up", "ctrl+p":
		return -1
	case "down", "ctrl+n":
		return 1
	}
	return 0
}
