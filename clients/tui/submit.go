package tui

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/review"
)

// submitter sends prompts and slash commands to the daemon, and cancels them.
type submitter struct {
	conn       *ui.Connection
	session    *sessionState
	catalog    *catalog
	transcript *transcript
	composer   *composer
	status     *statusLine
	pickers    *pickers
	undoer     *undoer
	options    api.TurnOptions
	quit       ui.Callback
	openReview func(review.Scope) tea.Cmd
	openBoard  ui.Callback
	// switchTo is follower.switchTo.
	switchTo func(id string, byCommand bool) tea.Cmd
}

// submitDraft sends what is in the composer.
func (s *submitter) submitDraft(whenBusy api.WhenBusy) tea.Cmd {
	return s.send(s.composer.take(), whenBusy)
}

// submit sends a prompt that was not written in the composer.
func (s *submitter) submit(text string) tea.Cmd { return s.send(draft{text: text}, api.BusyQueue) }

func (s *submitter) send(d draft, whenBusy api.WhenBusy) tea.Cmd {
	trimmed := strings.TrimSpace(d.text)
	if trimmed == "" {
		return nil
	}
	if script, isScript := strings.CutPrefix(trimmed, "!"); isScript {
		return s.startTurn("/terminal "+script, d, whenBusy)
	}
	name, isCommand := strings.CutPrefix(trimmed, "/")
	if !isCommand {
		return s.startTurn(d.text, d, whenBusy)
	}
	action := s.ownAction(name)
	if action != nil {
		return action()
	}
	if !strings.ContainsAny(name, " /.\n") { // It has no arguments, and is not a path.
		command := s.catalog.command(name)
		switch {
		case name == "exit" || name == "quit":
			return s.quit()
		case command.Picker != "":
			return s.pickers.pickArgument(command)
		case command.Name == "":
			return s.lookUpCommand(name)
		}
	}
	return s.startTurn(trimmed, d, whenBusy)
}

// ownAction returns what this interface does in place of one of the daemon's commands, or nil.
func (s *submitter) ownAction(commandLine string) ui.Callback {
	words := strings.Fields(commandLine)
	if len(words) == 0 || s.catalog.isFromExtension(words[0]) {
		return nil
	}
	switch strings.Join(words, " ") {
	case boardCommand:
		return s.openBoard
	case "undo":
		return s.undoer.undoLast
	case "diff", "diff turn":
		return func() tea.Cmd { return s.openReview(review.Turn) }
	case "diff session":
		return func() tea.Cmd { return s.openReview(review.Session) }
	}
	return nil
}

// lookUpCommand deals with a name that is not in the catalog. The command may be new,
// or be written in another case or without its plugin's prefix.
func (s *submitter) lookUpCommand(name string) tea.Cmd {
	return s.catalog.reloadCommands(func() tea.Cmd {
		found := ui.MatchingItems(s.catalog.commandItems(), name)
		if len(found) > 0 && strings.HasSuffix(":"+strings.ToLower(found[0].Value), ":"+strings.ToLower(name)) {
			return s.submit("/" + found[0].Value)
		}
		s.transcript.printError("There is no command /" + name + "; /help lists them.")
		return nil
	})
}

// startTurn sends a prompt with the images of its draft. If it is refused, the draft returns to the composer.
func (s *submitter) startTurn(prompt string, d draft, whenBusy api.WhenBusy) tea.Cmd {
	params := api.StartParams{SessionRef: s.session.ref(), Prompt: prompt, WhenBusy: whenBusy, TurnOptions: s.options}
	imageDir := s.imageDir()
	answered := func(turn api.TurnRef, err error) tea.Cmd {
		clock := s.status.waitForTurn()
		if err == nil {
			return tea.Batch(clock, s.accepted(turn))
		}
		if !strings.HasPrefix(prompt, "/login") { // Its text may hold a key.
			s.composer.giveBack(d)
		}
		if api.CodeOf(err) == api.CodeNoProvider {
			return s.pickers.offerProviders(err)
		}
		s.conn.ShowError(err)
		return clock
	}
	send := func() tea.Msg {
		attachments, err := readImages(findImages(d.text, imageDir, d.ignoredImages), s.conn.Remote)
		if err != nil {
			return ui.Callback(func() tea.Cmd { return answered(api.TurnRef{}, err) })
		}
		params.Attachments = attachments
		return ui.Request(s.conn, api.TurnStart, params, answered)()
	}
	return tea.Batch(s.status.waitFor(cmp.Or(s.session.activity(), "sending")), s.conn.InOrder(send))
}

// imageDir is where the relative path of an image starts. Images are always files of this machine.
func (s *submitter) imageDir() string {
	if s.conn.Remote {
		return "."
	}
	return s.session.Cwd
}

// accepted notes a turn as this client's, and does what the turn's command asks of the client.
func (s *submitter) accepted(turn api.TurnRef) tea.Cmd {
	const maxOwnTurns = 100
	s.session.ownTurns = append(ui.LastN(s.session.ownTurns, maxOwnTurns), turn.TurnID)
	if turn.Wish == nil {
		return nil
	}
	value := turn.Wish.Value
	switch turn.Wish.Kind {
	case api.WishExit:
		return s.quit()
	case api.WishSwitch:
		return s.switchTo(value, true)
	case api.WishCopy:
		s.transcript.printNote("Copied, if the terminal allows it.")
		return tea.SetClipboard(value)
	case api.WishLogin:
		s.pickers.askForKey(value)
	case api.WishTheme:
		s.catalog.useTheme(value)
	case api.WishKeys:
		s.transcript.printMarkdown(keyHelp)
	}
	return nil
}

func (s *submitter) cancelTurn() tea.Cmd {
	cancel := ui.Fetch(s.conn, api.TurnCancel, api.CancelParams{SessionRef: s.session.ref()}, func(api.TurnRef) tea.Cmd {
		return s.status.waitForTurn()
	})
	return tea.Batch(s.status.waitFor("cancelling"), cancel)
}

// takeBack cancels a queued prompt, and returns it to the composer.
func (s *submitter) takeBack(input api.InputQueued) tea.Cmd {
	s.composer.insertCollapsed(input.Message().Text)
	return ui.Fetch(s.conn, api.TurnCancel, api.CancelParams{SessionRef: s.session.ref(), TurnID: input.InputID}, nil)
}
