package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/paint"
)

func nothing(*model) tea.Cmd { return nil }

// picker returns a list that typing narrows down. What fits no item is taken as typed.
func picker(title string, chosen func(m *model, value string) tea.Cmd) *ask {
	return &ask{
		title: title, field: new(editor), filter: true, hint: "type to filter · enter chooses · esc closes", dismiss: nothing,
		answer: func(m *model, items []item, typed string) tea.Cmd { return chosen(m, first(items, typed)) },
	}
}

// pick offers the arguments of a command.
func (m *model) pick(command api.Command) tea.Cmd {
	if command.Picker == api.PickKey {
		return m.pickProvider(true)
	}
	a := picker("Choose a "+string(command.Picker), func(m *model, value string) tea.Cmd {
		if command.Picker == api.PickSession {
			return m.switchTo(value, false)
		}
		return m.submit("/" + command.Name + " " + value)
	})
	m.asks.push(a)
	switch command.Picker {
	case api.PickSession:
		return m.offerSessions(a)
	case api.PickModel:
		return fetch(m.link, api.ModelList, api.ModelFilter{Cwd: m.session.Home()}, func(m *model, list api.Models) tea.Cmd {
			a.offerWith(m.session.Model, modelItems(list.Models))
			return nil
		})
	case api.PickMode:
		a.offerWith(string(m.mode()), []item{
			{value: "default", note: "asks before each change"}, {value: "accept-edits", note: "edits the workspace unasked"}, {value: "plan", note: "only looks"},
			{value: "sandboxed", note: "runs commands unasked, confined"}, {value: "auto", note: "runs all that no rule forbids", role: paint.Warn},
		})
	case api.PickTheme:
		items := []item{{value: "auto", note: "as the terminal's background is"}}
		for _, theme := range m.runtime.Themes {
			items = append(items, item{value: theme.Name})
		}
		a.offerWith(m.runtime.UI.Theme, items)
	}
	return nil
}

// offerWith labels items by their values, and selects the one in use.
func (a *ask) offerWith(current string, items []item) {
	for i := range items {
		items[i].label = items[i].value
	}
	if a.field.text == "" {
		a.menu = menu{items: []item{{value: current}}}
	}
	a.offer(items)
}

func modelItems(models []api.Model) (items []item) {
	for _, one := range models {
		note := ""
		if one.ContextWindow > 0 {
			note = fmt.Sprintf("%dk", one.ContextWindow/1000)
		}
		if one.Price != nil {
			note += fmt.Sprintf(" · $%g in, $%g out", one.Price.Input, one.Price.Output)
		}
		items = append(items, item{value: one.ID, note: note})
	}
	return items
}

// offerSessions keeps the list current for as long as it is up. Those that wait for
// the user come first.
func (m *model) offerSessions(a *ask) tea.Cmd {
	if !slices.Contains(m.asks.queue, a) {
		return nil
	}
	return fetch(m.link, api.SessionList, api.ListParams{Limit: 200}, func(m *model, page api.SessionPage) tea.Cmd {
		rank := func(s api.Session) int {
			return slices.Index([]bool{s.Status == api.StatusWaiting, s.Home() == m.session.Home(), true}, true)
		}
		slices.SortStableFunc(page.Sessions, func(a, b api.Session) int { return rank(a) - rank(b) })
		var items []item
		for _, s := range page.Sessions {
			it := item{value: s.ID, label: cmp.Or(s.Name, s.Title, "(empty)"), note: fmt.Sprintf("%s · %s", s.Status, s.UpdatedAt.Local().Format("Jan 2 15:04"))}
			it.role = map[api.Status]paint.Role{api.StatusWaiting: paint.Warn, api.StatusRunning: paint.Accent}[s.Status]
			if s.Home() != m.session.Home() {
				it.note += " · " + s.Cwd
			}
			if s.ID != m.session.ID {
				items = append(items, it)
			}
		}
		if page.NextCursor != "" {
			a.hint = "only the newest 200 are here; luc open ID opens any"
		}
		a.offer(items)
		return after(500*time.Millisecond, func(m *model) tea.Cmd { return m.offerSessions(a) })
	})
}

// pickFold prints a result or a thought in full.
func (m *model) pickFold() {
	folds := m.transcript.folds
	a := picker("Show in full", func(m *model, value string) tea.Cmd {
		if i, err := strconv.Atoi(value); err == nil && i >= 0 && i < len(folds) {
			m.transcript.block(folds[i].lines(m.style, m.width-1))
		}
		return nil
	})
	var items []item
	for i, f := range slices.Backward(folds) {
		items = append(items, item{value: strconv.Itoa(i), label: f.title})
	}
	a.offer(items)
	m.asks.push(a)
}
