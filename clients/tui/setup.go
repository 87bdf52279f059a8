package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// checkTrust asks about a workspace that would run or grant something, and then
// sends the prompt that luc was started with.
func (m *model) checkTrust() tea.Cmd {
	begin := func(m *model) tea.Cmd { return m.submit(m.job.Prompt) }
	if m.job.Options.Trust {
		return begin(m)
	}
	return request(m.link, api.WorkspaceTrust, api.TrustParams{Cwd: m.session.Home()}, func(m *model, trust api.Trust, err error) tea.Cmd {
		if err != nil || trust.Trusted { // the turn says what is wrong
			return begin(m)
		}
		accept := func(m *model) tea.Cmd {
			return fetch(m.link, api.WorkspaceTrust, api.TrustParams{Cwd: m.session.Home(), Accept: trust.Version}, func(m *model, now api.Trust) tea.Cmd {
				if !now.Trusted { // it has changed meanwhile
					return m.checkTrust()
				}
				m.transcript.note("The workspace is trusted. A mode that it sets holds from the next session.")
				return tea.Batch(m.listCommands(), m.reinspect(), begin(m))
			})
		}
		m.asks.add(&ask{
			title: "Trust this workspace?", hint: "y trust · n go on without these", dismiss: begin,
			hotkeys: map[string]func(*model) tea.Cmd{"y": accept, "n": begin},
			body: func(_ *paint.Style, width int) []string {
				return paint.Wrap(trust.Workspace+" would run or grant:\n- "+strings.Join(trust.Pending, "\n- "), width)
			},
		})
		return nil
	})
}

// guide leads a user who has no provider to one.
func (m *model) guide(why error) tea.Cmd {
	if slices.ContainsFunc(m.asks.queue, func(a *ask) bool { return a.title == providerTitle }) {
		return nil
	}
	m.transcript.say(paint.Warn, why.Error())
	return m.pickProvider(false)
}

const providerTitle = "Choose a provider"

// pickProvider lets a picker that the user has not called up wait its turn.
func (m *model) pickProvider(bidden bool) tea.Cmd {
	a := picker(providerTitle, func(m *model, provider string) tea.Cmd {
		m.askKey(provider)
		return nil
	})
	if a.hint = "enter chooses · esc closes; for a local model, then: /model ollama/NAME"; bidden {
		m.asks.push(a)
	} else {
		m.asks.add(a)
	}
	return fetch(m.link, api.AuthList, api.Empty{}, func(_ *model, list api.Credentials) tea.Cmd {
		var items []item
		for _, id := range list.Providers {
			has := slices.ContainsFunc(list.Credentials, func(c api.Credential) bool { return c.Provider == id })
			items = append(items, item{value: id, label: id, note: map[bool]string{true: "has a key"}[has]})
		}
		a.offer(items)
		return nil
	})
}

func (m *model) askKey(provider string) {
	m.asks.push(&ask{
		title: "The key for " + provider, field: new(editor), secret: true, hint: "enter stores it in the keychain, or a private file · esc cancels", dismiss: nothing,
		answer: func(m *model, _ []item, key string) tea.Cmd {
			return fetch(m.link, api.AuthSet, api.KeyParams{ProviderRef: api.ProviderRef{Provider: provider}, Key: key}, func(m *model, stored api.Credential) tea.Cmd {
				m.transcript.note("The key of " + stored.Provider + " is in the " + stored.Source + ". /model lists the models.")
				return m.measure()
			})
		},
	})
}
