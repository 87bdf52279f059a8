package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// maxHistory is how many earlier prompts up and ctrl+r reach.
const maxHistory = 500

// promptHistory holds earlier prompts, each once. The daemon has those of other sessions,
// so the interface keeps no file of them.
type promptHistory struct {
	// prompts ends with the newest.
	prompts []string
	// depth is how far the user has gone back, and savedDraft is what they left.
	depth      int
	savedDraft string
}

// remember makes a prompt the newest.
func (h *promptHistory) remember(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	others := slices.DeleteFunc(h.prompts, func(old string) bool { return strings.TrimSpace(old) == strings.TrimSpace(text) })
	h.prompts = append(ui.LastN(others, maxHistory), text)
}

// addOlder puts the workspace's prompts, which come newest first, before those that are known.
func (h *promptHistory) addOlder(listed []api.Prompt) {
	known := map[string]bool{}
	for _, text := range h.prompts {
		known[strings.TrimSpace(text)] = true
	}
	var older []string
	for _, prompt := range slices.Backward(listed) {
		if !known[strings.TrimSpace(prompt.Text)] {
			older = append(older, prompt.Text)
		}
	}
	h.prompts = append(older, h.prompts...)
}

// browse returns an older prompt for up, and a newer prompt or the saved draft for down.
func (h *promptHistory) browse(direction int, draft string) string {
	if h.depth == 0 {
		h.savedDraft = draft
	}
	h.depth = min(max(h.depth-direction, 0), len(h.prompts))
	if h.depth == 0 {
		return h.savedDraft
	}
	return h.prompts[len(h.prompts)-h.depth]
}

// historySearch fills the composer's history from the daemon, and searches it.
type historySearch struct {
	conn     *ui.Connection
	session  *sessionState
	composer *composer
	dialogs  *dialogs
}

// load adds the prompts of the workspace's other sessions, and then calls then.
func (s *historySearch) load(then ui.Callback) tea.Cmd {
	params := api.PromptFilter{Cwd: s.session.Home(), Limit: maxHistory}
	return ui.Request(s.conn, api.PromptList, params, func(list api.Prompts, _ error) tea.Cmd { // Without them, this session's remain.
		s.composer.history.addOlder(list.Prompts)
		return then()
	})
}

// open lets the user find an earlier prompt, starting from the draft. The chosen one replaces the draft, and is not sent.
func (s *historySearch) open() tea.Cmd {
	picker := newPicker("Search earlier prompts", nil)
	picker.Hint = "type to search · ctrl+r older · enter takes it, to edit or send · esc closes"
	picker.KeepsOrder = true
	if !strings.Contains(s.composer.expanded(), "\n") {
		picker.Field.Set(s.composer.expanded())
	}
	picker.OnAnswer = func(chosen []string, _ string) tea.Cmd {
		if len(chosen) > 0 {
			s.composer.take()
			s.composer.giveBack(draft{text: chosen[0]})
		}
		return nil
	}
	fill := func() tea.Cmd {
		var items []ui.MenuItem
		for _, text := range slices.Backward(s.composer.history.prompts) {
			items = append(items, ui.MenuItem{Value: text, Label: text})
		}
		picker.SetItems(items)
		return nil
	}
	fill()
	s.dialogs.push(picker)
	return s.load(fill)
}
