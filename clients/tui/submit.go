package tui

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// send submits the draft.
func (m *model) send(whenBusy api.WhenBusy) tea.Cmd {
	incidental := m.composer.incidental
	return m.submitDraft(m.composer.take(), incidental, whenBusy)
}

// submit sends a prompt that was not written in the composer.
func (m *model) submit(text string) tea.Cmd {
	return m.submitDraft(text, nil, api.BusyQueue)
}

// submitDraft sends a prompt with its images. One that is refused returns to the composer.
func (m *model) submitDraft(text string, incidental map[string]bool, whenBusy api.WhenBusy) tea.Cmd {
	prompt := strings.TrimSpace(text)
	if name, slashed := strings.CutPrefix(prompt, "/"); slashed && !strings.ContainsAny(name, " /.\n") {
		if cmd, taken := m.bareCommand(name); taken {
			return cmd
		}
	}
	if script, isShell := strings.CutPrefix(prompt, "!"); isShell {
		prompt = "/shell " + script
	} else if !strings.HasPrefix(prompt, "/") {
		prompt = text
	}
	if strings.TrimSpace(prompt) == "" {
		return nil
	}
	params := api.StartParams{SessionRef: m.ref(), Prompt: prompt, WhenBusy: whenBusy, TurnOptions: m.job.Options}
	dir := m.imageDir()
	then := func(m *model, turn api.TurnRef, err error) tea.Cmd {
		sent := m.waitFor(m.turn.phaseOrIdle())
		if err == nil {
			return tea.Batch(sent, m.began(turn))
		}
		if !strings.HasPrefix(prompt, "/login") {
			m.composer.giveBack(text, incidental)
		}
		if api.CodeOf(err) == api.CodeNoProvider {
			return m.guide(err)
		}
		m.complain(err)
		return sent
	}
	l := m.link
	return tea.Batch(m.waitFor(cmp.Or(m.turn.phaseOrIdle(), "sending")), l.inOrder(func() tea.Msg {
		var err error
		params.Attachments, err = readImages(findImages(text, dir, incidental), l.remote)
		if err != nil {
			return step(func(m *model) tea.Cmd { return then(m, api.TurnRef{}, err) })
		}
		return request(l, api.TurnStart, params, then)()
	}))
}

// bareCommand deals with one that has no arguments, if that is this client's part.
func (m *model) bareCommand(name string) (cmd tea.Cmd, taken bool) {
	switch command := m.command(name); {
	case name == "exit" || name == "quit":
		return m.quit(), true
	case command.Picker != "":
		return m.pick(command), true
	case command.Name != "":
		return nil, false
	}
	return fetch(m.link, api.CommandList, m.runtimeParams(), func(m *model, list api.Commands) tea.Cmd { // it may be new
		m.commands = list.Commands
		if found := matching(m.commandItems(), name); len(found) > 0 && strings.HasSuffix(":"+strings.ToLower(found[0].value), ":"+strings.ToLower(name)) {
			return m.submit("/" + found[0].value)
		}
		m.transcript.say(paint.Error, "There is no command /"+name+"; /help lists them.")
		return nil
	}), true
}

// takeBack returns a queued prompt to the composer.
func (m *model) takeBack(in api.InputQueued) tea.Cmd {
	m.composer.paste(in.Message().Text)
	return fetch(m.link, api.TurnCancel, api.CancelParams{SessionRef: m.ref(), TurnID: in.InputID}, nil)
}

// began notes a turn as this client's, and grants its command's wish.
func (m *model) began(turn api.TurnRef) tea.Cmd {
	if m.mine = append(tail(m.mine, 100), turn.TurnID); turn.Wish == nil {
		return nil
	}
	switch value := turn.Wish.Value; turn.Wish.Kind {
	case api.WishExit:
		return m.quit()
	case api.WishSwitch:
		return m.switchTo(value, true)
	case api.WishCopy:
		m.transcript.note("Copied, if the terminal allows it.")
		return tea.SetClipboard(value)
	case api.WishLogin:
		m.askKey(value)
	case api.WishTheme:
		m.runtime.UI.Theme = value
		m.restyle()
	case api.WishKeys:
		m.transcript.block(m.style.Markdown(keyHelp, m.width-1))
	}
	return nil
}
