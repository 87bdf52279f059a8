package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// A fullScreen takes the whole terminal for a while. If it has a method close, that is called at its end.
type fullScreen interface {
	// update takes a key, a paste or the mouse, and reports whether that closes the screen.
	update(msg tea.Msg) (cmd tea.Cmd, closed bool)
	// observe takes each event of the session and of its subagents.
	observe(event api.Event, payload api.Payload) tea.Cmd
	// lines draws the screen. The notice, if any, points out what waits behind it.
	lines(notice string) ([]string, *tea.Cursor)
}

// overlay holds the full screen that is open, if one is. Meanwhile finished lines wait
// to be printed, and no key reaches a dialog.
type overlay struct {
	dialogs *dialogs
	screen  fullScreen
}

func (o *overlay) isOpen() bool { return o.screen != nil }

func (o *overlay) close() {
	if o.isOpen() {
		if closer, has := o.screen.(interface{ close() }); has {
			closer.close()
		}
		o.screen = nil
		o.dialogs.yieldKeys()
	}
}

// update offers a message to the open screen, and reports whether it was input for that.
func (o *overlay) update(msg tea.Msg) (cmd tea.Cmd, taken bool) {
	if !o.isOpen() {
		return nil, false
	}
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		if msg.String() == "ctrl+z" {
			return nil, false
		}
	case tea.PasteMsg, tea.MouseWheelMsg, tea.MouseClickMsg:
	default:
		return nil, false
	}
	cmd, closed := o.screen.update(msg)
	if closed {
		o.close()
	}
	return cmd, true
}

func (o *overlay) observe(event api.Event, payload api.Payload) tea.Cmd {
	if !o.isOpen() {
		return nil
	}
	return o.screen.observe(event, payload)
}

// notice points out a request that waits behind the screen, in few enough words for a crowded status line.
func (o *overlay) notice() string {
	switch {
	case !o.dialogs.hasRequest():
		return ""
	case o.dialogs.front().Hotkeys != nil:
		return "An approval waits"
	}
	return "A question waits"
}

func (o *overlay) view() tea.View { return ui.FullScreen(o.screen.lines(o.notice())) }
