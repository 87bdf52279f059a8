package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
)

// completer offers the slash commands and the @ files that fit the draft.
type completer struct {
	conn     *connection
	session  *sessionState
	catalog  *catalog
	composer *composer
}

// mention returns what follows the @, if the word before the cursor starts with an @.
func (c *completer) mention() (query string, found bool) {
	return strings.CutPrefix(c.composer.wordBeforeCursor(), "@")
}

// suggest brings the composer's completions up to date with the draft.
func (c *completer) suggest() tea.Cmd {
	name, isCommand := strings.CutPrefix(c.composer.text, "/")
	if isCommand && !strings.ContainsAny(name, " \n") {
		c.composer.completions = menu{items: matchingItems(c.catalog.commandItems(), name)}
		return nil
	}
	c.composer.completions = menu{}
	query, isMention := c.mention()
	if !isMention {
		return nil
	}
	params := api.FilesParams{Cwd: c.session.Cwd, Query: query, Limit: 20}
	return request(c.conn, api.WorkspaceFiles, params, func(found api.Files, _ error) tea.Cmd {
		current, stillMention := c.mention()
		complete := slices.Contains(found.Paths, query)
		if !stillMention || current != query || complete {
			return nil
		}
		var items []menuItem
		for _, path := range found.Paths {
			items = append(items, menuItem{value: path, label: path})
		}
		c.composer.completions = menu{items: items}
		return nil
	})
}

// reloadCommands asks for the commands again, and then updates the completions.
func (c *completer) reloadCommands() tea.Cmd { return c.catalog.reloadCommands(c.suggest) }

// accept puts a completion into the draft, and reports whether the draft is now a
// command that is ready to be sent.
func (c *completer) accept(chosen menuItem) bool {
	composer := c.composer
	if query, isMention := c.mention(); isMention {
		composer.replace(composer.cursor-len("@"+query), composer.cursor, mentionOf(chosen.value)+" ")
		delete(composer.ignoredImages, chosen.value)
		return false
	}
	typedInFull := composer.text == "/"+chosen.value
	composer.set("/" + chosen.value + " ")
	hint := c.catalog.command(chosen.value).ArgumentHint
	needsArgument := hint != "" && !strings.HasPrefix(hint, "[")
	return typedInFull || !needsArgument
}
