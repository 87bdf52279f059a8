package board

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/pager"
	"github.com/luc-harness/luc/clients/tui/paint"
)

func keyHelp() []pager.KeyHelp {
	return []pager.KeyHelp{
		{Keys: "j k ↓ ↑", Effect: "Select a session; the mouse does too"},
		{Keys: "space b", Effect: "Move a page; g and G go to the start and the end"},
		{Keys: "tab", Effect: "Go to the next session that waits for you"},
		{Keys: "/", Effect: "Filter by text; esc shows all again"},
		{},
		{Keys: "enter", Effect: "Answer what the session waits for, or else open it"},
		{Keys: "o", Effect: "Open the session"},
		{Keys: "m", Effect: "Send it a message"},
		{Keys: "d", Effect: "Review its changes; comments become a message"},
		{Keys: "a", Effect: "Apply its changes to your checkout, after a preview"},
		{Keys: "u", Effect: "Take back its apply, after a preview"},
		{Keys: "x", Effect: "Discard its worktree, after a question"},
		{Keys: "c", Effect: "Cancel its turn, after a question"},
		{Keys: "r", Effect: "Resume its turn, if that did not complete"},
		{},
		{Keys: "n", Effect: "Start a new task, in a worktree of its own"},
		{Keys: "q", Effect: "Leave the board; the sessions go on"},
	}
}

const helpHint = "? help"

// hints names the keys that matter most for the selected session, the most useful first.
func (b *Board) hints() []string {
	var hints []string
	if session := b.roster.selected(); session != nil {
		hints = sessionHints(*session)
	}
	leave := "q quit"
	if b.options.InSession {
		leave = "q back"
	}
	return append(hints, "n new", helpHint, leave, "/ filter")
}

func sessionHints(session api.Session) []string {
	state := session.State()
	switch {
	case state == api.StateWaiting:
		return []string{"enter answer", "o open", "d diff", "c cancel"}
	case isAtWork(state):
		return []string{"enter open", "m message", "d diff", "c cancel"}
	case state == api.StateApplied && canDiscard(session):
		return []string{"enter open", "d diff", "u undo", "x discard"}
	case canResume(session) && canDiscard(session):
		return []string{"enter open", "r resume", "m message", "x discard"}
	case canResume(session):
		return []string{"enter open", "r resume", "m message", "d diff"}
	case canApply(session) && canDiscard(session):
		return []string{"enter open", "m message", "d diff", "a apply", "x discard"}
	}
	return []string{"enter open", "m message", "d diff"}
}

func (b *Board) updateList(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return b.press(msg)
	case tea.MouseClickMsg:
		line := msg.Y - headRows
		if msg.Button == tea.MouseLeft && line >= 0 && line < b.listHeight() {
			b.roster.selectRow(b.roster.top + line)
		}
	default:
		b.roster.selectRow(b.roster.index + pager.ScrollRows(msg, 1))
	}
	return nil
}

func (b *Board) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	action := b.sessionAction(name)
	if session := b.roster.selected(); action != nil && session != nil {
		return action(*session)
	}
	switch name {
	case "esc":
		if b.roster.filter.Text == "" && b.options.InSession {
			b.exit = &Exit{}
		}
		b.clearFilter()
	case "q", "ctrl+c", "ctrl+d":
		b.exit = &Exit{}
	case "?", "h":
		b.helping = true
	case "/":
		b.filtering = true
	case "n":
		b.newTask.open()
	case "tab":
		if !b.roster.selectNextWaiting() {
			b.panels.say(paint.Muted, "No session here waits for you.")
		}
	case "ctrl+l":
		return tea.ClearScreen
	case "g", "home":
		b.roster.selectRow(0)
	case "G", "end":
		b.roster.selectRow(len(b.roster.rows))
	default:
		b.roster.selectRow(b.roster.index + pager.ScrollRows(key, b.listHeight()))
	}
	return nil
}

// sessionAction returns what a key does to the selected session, or nil.
func (b *Board) sessionAction(key string) func(api.Session) tea.Cmd {
	return map[string]func(api.Session) tea.Cmd{
		"enter": b.answerOrOpen,
		"o":     b.openSession,
		"m":     b.turns.askForMessage,
		"d":     b.openReview,
		"a":     b.worktrees.previewApply,
		"u":     b.worktrees.previewUndo,
		"x":     b.worktrees.askToDiscard,
		"c":     b.turns.askToCancel,
		"r":     b.turns.resume,
	}[key]
}

func (b *Board) answerOrOpen(session api.Session) tea.Cmd {
	if session.State() == api.StateWaiting {
		return b.answers.open(session)
	}
	return b.openSession(session)
}

func (b *Board) updateFilter(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		b.roster.filter.Insert(ui.CleanText(msg.Content))
	case tea.KeyPressMsg:
		name := msg.String()
		switch {
		case name == "enter":
			b.filtering = false
		case name == "esc" || name == "ctrl+c":
			b.clearFilter()
		case ui.VerticalDirection(name) != 0:
			b.roster.selectRow(b.roster.index + ui.VerticalDirection(name))
		default:
			b.roster.filter.Press(msg)
			b.roster.index = 0 // If the selected session is filtered out, the first match takes its place.
		}
	}
	b.roster.arrange(time.Now())
}

func (b *Board) clearFilter() {
	b.filtering = false
	b.roster.filter.Set("")
	b.roster.arrange(time.Now())
}
