package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// checkTrust asks about a workspace that would run or grant something, and then
// sends the prompt that luc was started with.
func (m *model) checkTrust() tea.Cmd {
	if m.job.Options.Trust {
		return m.sendFirstPrompt()
	}
	return ui.Request(m.conn, api.WorkspaceTrust, api.TrustParams{Cwd: m.session.Home()}, func(trust api.Trust, err error) tea.Cmd {
		if err != nil || trust.Trusted { // After an error, the turn says what is wrong.
			return m.sendFirstPrompt()
		}
		m.dialogs.add(&ui.Dialog{
			Title: "Trust this workspace?",
			Body: func(_ *paint.Style, width int) []string {
				return paint.Wrap(trust.Workspace+" would run or grant:\n- "+strings.Join(trust.Pending, "\n- "), width)
			},
			Hint: "y trust · n go on without these",
			Hotkeys: map[string]ui.Callback{
				"y": func() tea.Cmd { return m.acceptTrust(trust) },
				"n": m.sendFirstPrompt,
			},
			OnDismiss: m.sendFirstPrompt,
		})
		return nil
	})
}

func (m *model) acceptTrust(shown api.Trust) tea.Cmd {
	params := api.TrustParams{Cwd: m.session.Home(), Accept: shown.Version}
	return ui.Fetch(m.conn, api.WorkspaceTrust, params, func(now api.Trust) tea.Cmd {
		if !now.Trusted { // The workspace has changed since it was shown.
			return m.checkTrust()
		}
		m.transcript.printNote("The workspace is trusted. A mode that it sets holds from the next session.")
		return tea.Batch(m.completer.reloadCommands(), m.catalog.reloadRuntime(), m.sendFirstPrompt())
	})
}

func (m *model) sendFirstPrompt() tea.Cmd { return m.submitter.submit(m.job.Prompt) }
