package tui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// pickers opens the dialogs in which the user chooses something: a command's argument,
// a session, or a provider and its key.
type pickers struct {
	conn       *connection
	term       *terminal
	session    *sessionState
	catalog    *catalog
	transcript *transcript
	dialogs    *dialogs
	status     *statusLine
	// submit is submitter.submit, and switchTo is follower.switchTo.
	submit   func(prompt string) tea.Cmd
	switchTo func(id string, byCommand bool) tea.Cmd
}

func doNothing() tea.Cmd { return nil }

// newPicker returns a list that typing narrows down. Text that fits no item is taken as typed.
func newPicker(title string, onPick func(value string) tea.Cmd) *dialog {
	return &dialog{
		title:     title,
		field:     new(editor),
		filtered:  true,
		hint:      "type to filter · enter chooses · esc closes",
		onAnswer:  func(chosen []string, typed string) tea.Cmd { return onPick(firstOr(chosen, typed)) },
		onDismiss: doNothing,
	}
}

// pickArgument offers the values that a command's argument can have.
func (p *pickers) pickArgument(command api.Command) tea.Cmd {
	if command.Picker == api.PickKey {
		picker, load := p.providerPicker()
		p.dialogs.push(picker)
		return load
	}
	picker := newPicker("Choose a "+string(command.Picker), func(value string) tea.Cmd {
		if command.Picker == api.PickSession {
			return p.switchTo(value, false)
		}
		return p.submit("/" + command.Name + " " + value)
	})
	p.dialogs.push(picker)
	switch command.Picker {
	case api.PickSession:
		return p.listSessions(picker)
	case api.PickModel:
		return fetch(p.conn, api.ModelList, api.ModelFilter{Cwd: p.session.Home()}, func(list api.Models) tea.Cmd {
			offerValues(picker, modelItems(list.Models), p.session.Model)
			return nil
		})
	case api.PickMode:
		offerValues(picker, modeItems(), string(p.session.mode()))
	case api.PickTheme:
		offerValues(picker, themeItems(p.catalog.runtime.Themes), p.catalog.runtime.UI.Theme)
	}
	return nil
}

// offerValues fills a picker with items that are labelled by their values. It selects the
// value in use, unless the user has begun to type.
func offerValues(picker *dialog, items []menuItem, inUse string) {
	for i := range items {
		items[i].label = items[i].value
	}
	picker.setItems(items)
	if picker.field.text == "" {
		picker.menu.selectValue(inUse)
	}
}

func modelItems(models []api.Model) []menuItem {
	var items []menuItem
	for _, offered := range models {
		note := ""
		if offered.ContextWindow > 0 {
			note = fmt.Sprintf("%dk", offered.ContextWindow/1000)
		}
		if offered.Price != nil {
			note += fmt.Sprintf(" · $%g in, $%g out", offered.Price.Input, offered.Price.Output)
		}
		items = append(items, menuItem{value: offered.ID, note: note})
	}
	return items
}

func modeItems() []menuItem {
	return []menuItem{
		{value: "default", note: "asks before each change"},
		{value: "accept-edits", note: "edits the workspace unasked"},
		{value: "plan", note: "only looks"},
		{value: "sandboxed", note: "runs commands unasked, confined"},
		{value: "auto", note: "runs all that no rule forbids", noteRole: paint.Warn},
	}
}

func themeItems(themes []api.Theme) []menuItem {
	items := []menuItem{{value: "auto", note: "as the terminal's background is"}}
	for _, theme := range themes {
		items = append(items, menuItem{value: theme.Name})
	}
	return items
}

// listSessions keeps a picker's list of sessions current for as long as the picker is open.
func (p *pickers) listSessions(picker *dialog) tea.Cmd {
	const refreshInterval = 500 * time.Millisecond
	if !slices.Contains(p.dialogs.queue, picker) {
		return nil
	}
	return fetch(p.conn, api.SessionList, api.ListParams{Limit: 200}, func(page api.SessionPage) tea.Cmd {
		if page.NextCursor != "" {
			picker.hint = "only the newest 200 are here; luc open ID opens any"
		}
		picker.setItems(sessionItems(page.Sessions, p.session.Session))
		return after(refreshInterval, func() tea.Cmd { return p.listSessions(picker) })
	})
}

// sessionItems lists all sessions but the current one. Those that wait for the user come
// first, and then those of the same workspace.
func sessionItems(sessions []api.Session, current api.Session) []menuItem {
	rank := func(session api.Session) int {
		switch {
		case session.Status == api.StatusWaiting:
			return 0
		case session.Home() == current.Home():
			return 1
		}
		return 2
	}
	slices.SortStableFunc(sessions, func(a, b api.Session) int { return rank(a) - rank(b) })
	var items []menuItem
	for _, session := range sessions {
		if session.ID == current.ID {
			continue
		}
		item := menuItem{
			value: session.ID,
			label: cmp.Or(session.Name, session.Title, "(empty)"),
			note:  fmt.Sprintf("%s · %s", session.Status, session.UpdatedAt.Local().Format("Jan 2 15:04")),
		}
		switch session.Status {
		case api.StatusWaiting:
			item.noteRole = paint.Warn
		case api.StatusRunning:
			item.noteRole = paint.Accent
		}
		if session.Home() != current.Home() {
			item.note += " · " + session.Cwd
		}
		items = append(items, item)
	}
	return items
}

const providerPickerTitle = "Choose a provider"

// offerProviders helps a user who has no provider to set one up. The user has not asked
// for the picker, so it waits behind other dialogs.
func (p *pickers) offerProviders(why error) tea.Cmd {
	if slices.ContainsFunc(p.dialogs.queue, func(d *dialog) bool { return d.title == providerPickerTitle }) {
		return nil
	}
	p.transcript.printMessage(paint.Warn, why.Error())
	picker, load := p.providerPicker()
	p.dialogs.add(picker)
	return load
}

// providerPicker returns an empty picker, and the command that fills it.
func (p *pickers) providerPicker() (picker *dialog, load tea.Cmd) {
	picker = newPicker(providerPickerTitle, func(provider string) tea.Cmd {
		p.askForKey(provider)
		return nil
	})
	picker.hint = "enter chooses · esc closes; for a local model, then: /model ollama/NAME"
	return picker, fetch(p.conn, api.AuthList, api.Empty{}, func(list api.Credentials) tea.Cmd {
		var items []menuItem
		for _, id := range list.Providers {
			item := menuItem{value: id, label: id}
			if slices.ContainsFunc(list.Credentials, func(c api.Credential) bool { return c.Provider == id }) {
				item.note = "has a key"
			}
			items = append(items, item)
		}
		picker.setItems(items)
		return nil
	})
}

func (p *pickers) askForKey(provider string) {
	store := func(_ []string, key string) tea.Cmd {
		params := api.KeyParams{ProviderRef: api.ProviderRef{Provider: provider}, Key: key}
		return fetch(p.conn, api.AuthSet, params, func(stored api.Credential) tea.Cmd {
			p.transcript.printNote("The key of " + stored.Provider + " is in the " + stored.Source + ". /model lists the models.")
			return p.status.measureContext()
		})
	}
	p.dialogs.push(&dialog{
		title:     "The key for " + provider,
		field:     new(editor),
		secret:    true,
		hint:      "enter stores it in the keychain, or a private file · esc cancels",
		onAnswer:  store,
		onDismiss: doNothing,
	})
}
