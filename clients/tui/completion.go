package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// completer offers the slash commands and the @ files that fit the draft.
type completer struct {
	conn     *ui.Connection
	session  *sessionState
	catalog  *catalog
	composer *composer
}

// mention returns what follows the @, if the word before the cursor starts with an @.
func (c *completer) mention() (query string, found bool) {
	return strings.CutPrefix(c.composer.WordBeforeCursor(), "@")
}

// suggest brings the composer's completions up to date with the draft.
func (c *completer) suggest() tea.Cmd {
	name, isCommand := strings.CutPrefix(c.composer.Text, "/")
	if isCommand && !strings.ContainsAny(name, " \n") {
		c.composer.completions = ui.Menu{Items: ui.MatchingItems(c.catalog.commandItems(), name)}
		return nil
	}
	c.composer.completions = ui.Menu{}
	query, isMention := c.mention()
	if !isMention {
		return nil
	}
	params := api.FilesParams{Cwd: c.session.Cwd, Query: query, Limit: 20}
	return ui.Request(c.conn, api.WorkspaceFiles, params, func(found api.Files, _ error) tea.Cmd {
		current, stillMention := c.mention()
		complete := slices.Contains(found.Paths, query)
		if !stillMention || current != query || complete {
			return nil
		}
		var items []ui.MenuItem
		for _, path := range found.Paths {
			items = append(items, ui.MenuItem{Value: path, Label: path})
		}
		c.composer.completions = ui.Menu{Items: items}
		return nil
	})
}

// reloadCommands asks for the commands again, and then updates the completions.
func (c *completer) reloadCommands() tea.Cmd { return c.catalog.reloadCommands(c.suggest) }

// accept puts a completion into the draft, and reports whether the draft is now a
// command that is ready to be sent.
func (c *completer) accept(chosen ui.MenuItem) bool {
	composer := c.composer
	if query, isMention := c.mention(); isMention {
		composer.Replace(composer.Cursor-len("@"+query), composer.Cursor, mentionOf(chosen.Value)+" ")
		delete(composer.ignoredImages, chosen.Value)
		return false
	}
	typedInFull := composer.Text == "/"+chosen.Value
	composer.Set("/" + chosen.Value + " ")
	hint := c.catalog.command(chosen.Value).ArgumentHint
	needsArgument := hint != "" && !strings.HasPrefix(hint, "[")
	return typedInFull || !needsArgument
}
