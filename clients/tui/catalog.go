package tui

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// catalog holds what the daemon offers to the session: slash commands, views, themes
// and the settings of the interface.
type catalog struct {
	conn    *ui.Connection
	term    *ui.Terminal
	session *sessionState
	options api.TurnOptions

	runtime  api.Runtime
	commands []api.Command
}

func (c *catalog) params() api.RuntimeParams {
	return api.RuntimeParams{SessionID: c.session.ID, Trust: c.options.Trust, Extras: c.options.Extras}
}

func (c *catalog) reloadRuntime() tea.Cmd {
	return ui.Fetch(c.conn, api.RuntimeInspect, c.params(), func(runtime api.Runtime) tea.Cmd {
		c.setRuntime(runtime)
		return nil
	})
}

func (c *catalog) setRuntime(runtime api.Runtime) {
	c.runtime = runtime
	c.useTheme(runtime.UI.Theme)
}

// useTheme applies a theme. An unknown name gives the default colours.
func (c *catalog) useTheme(name string) {
	c.runtime.UI.Theme = name
	c.term.UseTheme(c.runtime)
}

// reloadCommands asks for the commands, and calls then once they are here.
func (c *catalog) reloadCommands(then ui.Callback) tea.Cmd {
	return ui.Fetch(c.conn, api.CommandList, c.params(), func(list api.Commands) tea.Cmd {
		c.commands = list.Commands
		if c.command(boardCommand).Name == "" {
			c.commands = append(c.commands, api.Command{Name: boardCommand, Description: "Show all sessions, and what they need"})
		}
		return then()
	})
}

// command returns the command of that name, or the zero Command.
func (c *catalog) command(name string) api.Command {
	for _, command := range c.commands {
		if command.Name == name {
			return command
		}
	}
	return api.Command{}
}

// isFromExtension reports whether an extension has a command of that name, which then replaces luc's own.
func (c *catalog) isFromExtension(name string) bool { return c.command(name).Source != "" }

// commandForKey returns the command whose shortcut is a key. Enter, and keys that type
// text, are never shortcuts.
func (c *catalog) commandForKey(key tea.KeyPressMsg) (api.Command, bool) {
	name := key.String()
	if key.Text != "" || name == "enter" {
		return api.Command{}, false
	}
	for _, command := range c.commands {
		if strings.EqualFold(command.Shortcut, name) {
			return command, true
		}
	}
	return api.Command{}, false
}

func (c *catalog) commandItems() []ui.MenuItem {
	var items []ui.MenuItem
	for _, command := range c.commands {
		items = append(items, ui.MenuItem{Value: command.Name, Label: "/" + command.Name, Note: cmp.Or(command.Title, command.Description)})
	}
	return items
}
