package tui

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
)

// catalog holds what the daemon offers to the session: slash commands, views, themes
// and the settings of the interface.
type catalog struct {
	conn    *connection
	term    *terminal
	session *sessionState
	options api.TurnOptions

	runtime  api.Runtime
	commands []api.Command
}

func (c *catalog) params() api.RuntimeParams {
	return api.RuntimeParams{SessionID: c.session.ID, Trust: c.options.Trust, Extras: c.options.Extras}
}

func (c *catalog) reloadRuntime() tea.Cmd {
	return fetch(c.conn, api.RuntimeInspect, c.params(), func(runtime api.Runtime) tea.Cmd {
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
	c.term.theme = nil
	for _, theme := range c.runtime.Themes {
		if theme.Name == name {
			c.term.theme = &theme
		}
	}
	c.term.restyle()
}

// reloadCommands asks for the commands, and calls then once they are here.
func (c *catalog) reloadCommands(then callback) tea.Cmd {
	return fetch(c.conn, api.CommandList, c.params(), func(list api.Commands) tea.Cmd {
		c.commands = list.Commands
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

func (c *catalog) commandItems() []menuItem {
	var items []menuItem
	for _, command := range c.commands {
		items = append(items, menuItem{value: command.Name, label: "/" + command.Name, note: cmp.Or(command.Title, command.Description)})
	}
	return items
}
