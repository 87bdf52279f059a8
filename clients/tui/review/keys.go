package review

import (
	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/clients/tui/pager"
)

func keyHelp() []pager.KeyHelp {
	return []pager.KeyHelp{
		{Keys: "j k ↓ ↑", Effect: "Move a line; the mouse scrolls and selects too"},
		{Keys: "space b", Effect: "Move a page; d and u move half a page"},
		{Keys: "g G", Effect: "Go to the start, or the end"},
		{Keys: "n p → ←", Effect: "Go to the next file, or the one before"},
		{Keys: "] [", Effect: "Go to the next change, or the one before"},
		{Keys: "tab", Effect: "Switch between the last turn and the whole session"},
		{Keys: "c enter", Effect: "Comment on the line, or on the file at its heading"},
		{Keys: "", Effect: "To remove a comment, open it again and empty it"},
		{Keys: "r", Effect: "Revert the file, after a question"},
		{Keys: "q esc", Effect: "Close, and put the comments in the prompt"},
	}
}

// Update takes a key, a paste, a click or a turn of the wheel.
func (r *Review) Update(msg tea.Msg) Wish {
	defer r.keepCursorInView()
	key, isKey := msg.(tea.KeyPressMsg)
	if isKey && r.editing == nil {
		r.message = message{}
	}
	switch {
	case r.showingHelp:
		r.showingHelp = !isKey
	case r.editing != nil:
		r.typeComment(msg)
	case r.asking != nil && isKey:
		return r.answer(key.String())
	case isKey:
		return r.press(key)
	case r.asking == nil:
		r.useMouse(msg)
	}
	return nil
}

func (r *Review) press(key tea.KeyPressMsg) Wish {
	switch key.String() {
	case "q", "esc", "ctrl+c":
		return Close{Prompt: r.prompt()}
	case "tab", "shift+tab":
		r.wanted = r.wanted.other()
		return r.Refresh()
	case "c", "enter":
		r.startComment()
	case "r":
		r.askToRevert()
	case "h", "?":
		r.showingHelp = true
	case "n", "right":
		r.goToSection(r.cursor.Block + 1)
	case "p", "N", "left":
		r.goToSection(r.cursor.Block - 1)
	case "]":
		r.goToChange(1)
	case "[":
		r.goToChange(-1)
	case "g", "home", "<":
		r.goToSection(0)
	case "G", "end", ">":
		r.putCursor(pager.LastTop(&r.doc, 1), r.diffRows()-1)
	default:
		r.move(pager.ScrollRows(key, r.diffRows()))
	}
	return nil
}

func (r *Review) useMouse(msg tea.Msg) {
	click, isClick := msg.(tea.MouseClickMsg)
	if !isClick {
		r.scroll(pager.ScrollRows(msg, r.diffRows()))
		return
	}
	if click.Button != tea.MouseLeft || click.Y < titleRows {
		return
	}
	row := click.Y - titleRows
	switch {
	case r.isWide() && click.X < r.listWidth():
		r.goToSection(r.firstListed() + row/sideEntryRows)
	case row < r.listRowsAbove():
		r.goToSection(r.firstListed() + row)
	default:
		window := r.window()
		row -= r.listRowsAbove()
		if row < len(window) {
			r.cursor = window[row]
		}
	}
}
