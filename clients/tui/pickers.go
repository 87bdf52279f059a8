package tui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// pickers opens the dialogs in which the user chooses something: a command's argument,
// a session, or a provider and its key.
type pickers struct {
	conn       *ui.Connection
	term       *ui.Terminal
	session    *sessionState
	catalog    *catalog
	transcript *transcript
	dialogs    *dialogs
	status     *statusLine
	// submit is submitter.submit, and switchTo is follower.switchTo.
	submit   func(prompt string) tea.Cmd
	switchTo func(id string, byCommand bool) tea.Cmd
}

// newPicker returns a list that typing narrows down. Text that fits no item is taken as typed.
func newPicker(title string, onPick func(value string) tea.Cmd) *ui.Dialog {
	return &ui.Dialog{
		Title:     title,
		Field:     new(ui.Editor),
		Filtered:  true,
		Hint:      "type to filter · enter chooses · esc closes",
		OnAnswer:  func(chosen []string, typed string) tea.Cmd { return onPick(ui.FirstOr(chosen, typed)) },
		OnDismiss: ui.DoNothing,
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
		return ui.Fetch(p.conn, api.ModelList, api.ModelFilter{Cwd: p.session.Home()}, func(list api.Models) tea.Cmd {
			offerValues(picker, modelItems(list.Models), p.session.Model)
			return nil
		})
	case api.PickMode:
		offerValues(picker, ui.ModeItems(), string(p.session.mode()))
	case api.PickTheme:
		offerValues(picker, themeItems(p.catalog.runtime.Themes), p.catalog.runtime.UI.Theme)
	}
	return nil
}

// offerValues fills a picker with items that are labelled by their values. It selects the
// value in use, unless the user has begun to type.
func offerValues(picker *ui.Dialog, items []ui.MenuItem, inUse string) {
	for i := range items {
		items[i].Label = items[i].Value
	}
	picker.SetItems(items)
	if picker.Field.Text == "" {
		picker.Menu.SelectValue(inUse)
	}
}

func modelItems(models []api.Model) []ui.MenuItem {
	var items []ui.MenuItem
	for _, offered := range models {
		note := ""
		if offered.ContextWindow > 0 {
			note = fmt.Sprintf("%dk", offered.ContextWindow/1000)
		}
		if offered.Price != nil {
			note += fmt.Sprintf(" · $%g in, $%g out", offered.Price.Input, offered.Price.Output)
		}
		items = append(items, ui.MenuItem{Value: offered.ID, Note: note})
	}
	return items
}

func themeItems(themes []api.Theme) []ui.MenuItem {
	items := []ui.MenuItem{{Value: "auto", Note: "as the terminal's background is"}}
	for _, theme := range themes {
		items = append(items, ui.MenuItem{Value: theme.Name})
	}
	return items
}

// listSessions keeps a picker's list of sessions current for as long as the picker is open.
func (p *pickers) listSessions(picker *ui.Dialog) tea.Cmd {
	const refreshInterval = 500 * time.Millisecond
	if !slices.ContainsFunc(p.dialogs.queue, func(d *queuedDialog) bool { return d.Dialog == picker }) {
		return nil
	}
	return ui.Fetch(p.conn, api.SessionList, api.ListParams{Limit: 200}, func(page api.SessionPage) tea.Cmd {
		if page.NextCursor != "" {
			picker.Hint = "only the newest 200 are here; luc open ID opens any"
		}
		picker.SetItems(sessionItems(page.Sessions, p.session.Session))
		return ui.After(refreshInterval, func() tea.Cmd { return p.listSessions(picker) })
	})
}

// sessionItems lists all sessions but the current one. Those that wait for the user come
// first, and then those of the same workspace.
func sessionItems(sessions []api.Session, current api.Session) []ui.MenuItem {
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
	var items []ui.MenuItem
	for _, session := range sessions {
		if session.ID == current.ID {
			continue
		}
		item := ui.MenuItem{
			Value: session.ID,
			Label: cmp.Or(session.Name, session.Title, "(empty)"),
			Note:  fmt.Sprintf("%s · %s", session.Status, session.UpdatedAt.Local().Format("Jan 2 15:04")),
		}
		switch session.Status {
		case api.StatusWaiting:
			item.NoteRole = paint.Warn
		case api.StatusRunning:
			item.NoteRole = paint.Accent
		}
		if session.Home() != current.Home() {
			item.Note += " · " + session.Cwd
		}
		items = append(items, item)
	}
	return items
}

const providerPickerTitle = "Choose a provider"

// offerProviders helps a user who has no provider to set one up. The user has not asked
// for the picker, so it waits behind other dialogs.
func (p *pickers) offerProviders(why error) tea.Cmd {
	if slices.ContainsFunc(p.dialogs.queue, func(d *queuedDialog) bool { return d.Title == providerPickerTitle }) {
		return nil
	}
	p.transcript.printMessage(paint.Warn, why.Error())
	picker, load := p.providerPicker()
	p.dialogs.add(picker)
	return load
}

// providerPicker returns an empty picker, and the command that fills it.
func (p *pickers) providerPicker() (picker *ui.Dialog, load tea.Cmd) {
	picker = newPicker(providerPickerTitle, func(provider string) tea.Cmd {
		p.askForKey(provider)
		return nil
	})
	picker.Hint = "enter chooses · esc closes; for a local model, then: /model ollama/NAME"
	return picker, ui.Fetch(p.conn, api.AuthList, api.Empty{}, func(list api.Credentials) tea.Cmd {
		var items []ui.MenuItem
		for _, id := range list.Providers {
			item := ui.MenuItem{Value: id, Label: id}
			if slices.ContainsFunc(list.Credentials, func(c api.Credential) bool { return c.Provider == id }) {
				item.Note = "has a key"
			}
			items = append(items, item)
		}
		picker.SetItems(items)
		return nil
	})
}

func (p *pickers) askForKey(provider string) {
	store := func(_ []string, key string) tea.Cmd {
		params := api.KeyParams{ProviderRef: api.ProviderRef{Provider: provider}, Key: key}
		return ui.Fetch(p.conn, api.AuthSet, params, func(stored api.Credential) tea.Cmd {
			p.transcript.printNote("Saved the key for " + stored.Provider + " in the " + stored.Source + ". /model lists the models.")
			return p.status.measureContext()
		})
	}
	p.dialogs.push(&ui.Dialog{
		Title:     "The key for " + provider,
		Field:     new(ui.Editor),
		Secret:    true,
		Hint:      "enter stores it in the keychain, or a private file · esc cancels",
		OnAnswer:  store,
		OnDismiss: ui.DoNothing,
	})
}
