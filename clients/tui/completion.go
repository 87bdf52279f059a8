package tui

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
)

// mention returns the @word before the cursor, and where it starts.
func (c *composer) mention() (query string, from int, ok bool) {
	from = len(strings.TrimRightFunc(c.text[:c.at], inWord))
	query, ok = strings.CutPrefix(c.text[from:c.at], "@")
	return query, from, ok
}

// suggest offers the commands or the files that fit the draft.
func (m *model) suggest() tea.Cmd {
	c := &m.composer
	if name, slashed := strings.CutPrefix(c.text, "/"); slashed && !strings.ContainsAny(name, " \n") {
		c.menu = menu{items: matching(m.commandItems(), name)}
		return nil
	}
	query, _, mentions := c.mention()
	if c.menu = (menu{}); !mentions {
		return nil
	}
	return request(m.link, api.WorkspaceFiles, api.FilesParams{Cwd: m.session.Cwd, Query: query, Limit: 20}, func(m *model, found api.Files, _ error) tea.Cmd {
		if now, _, mentions := m.composer.mention(); mentions && now == query && !slices.Contains(found.Paths, query) {
			m.composer.menu = menu{}
			for _, path := range found.Paths {
				m.composer.menu.items = append(m.composer.menu.items, item{value: path, label: path})
			}
		}
		return nil
	})
}

// complete takes an item of the composer's menu, and reports whether the draft is
// now a command that needs nothing more.
func (m *model) complete(chosen item) (runs bool) {
	c := &m.composer
	if _, from, mentions := c.mention(); mentions {
		c.replace(from, c.at, mentionOf(chosen.value)+" ")
		delete(c.incidental, chosen.value)
		return false
	}
	typed := c.text == "/"+chosen.value
	c.set("/" + chosen.value + " ")
	hint := m.command(chosen.value).ArgumentHint
	return typed || hint == "" || strings.HasPrefix(hint, "[")
}

func (m *model) command(name string) api.Command {
	if i := slices.IndexFunc(m.commands, func(c api.Command) bool { return c.Name == name }); i >= 0 {
		return m.commands[i]
	}
	return api.Command{}
}

func (m *model) commandItems() (items []item) {
	for _, command := range m.commands {
		items = append(items, item{value: command.Name, label: "/" + command.Name, note: cmp.Or(command.Title, command.Description)})
	}
	return items
}
