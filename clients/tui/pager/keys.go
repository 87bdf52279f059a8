package pager

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api/render"
)

func keyHelp() []KeyHelp {
	return []KeyHelp{
		{"j k ↓ ↑", "Scroll a line; so does the mouse wheel"},
		{"space b", "Scroll a page; so do pgdown and pgup"},
		{"d u", "Scroll half a page"},
		{"g G", "Go to the start, or to the end and follow it"},
		{"] [", "Go to the next prompt, or the one before"},
		{"/ ?", "Search down, or up; case counts if you type a capital"},
		{"n N", "Go to the next match, or the one before"},
		{"esc", "Clear the search, or close"},
		{"q ctrl+o", "Close"},
	}
}

// ScrollRows returns how many rows a key of less, or the mouse wheel, moves a page of the
// given height down. It is negative for up, and 0 for any other message.
func ScrollRows(msg tea.Msg, page int) int {
	const wheelRows = 3
	switch msg := msg.(type) {
	case tea.MouseWheelMsg:
		switch msg.Button {
		case tea.MouseWheelDown:
			return wheelRows
		case tea.MouseWheelUp:
			return -wheelRows
		}
	case tea.KeyPressMsg:
		switch msg.String() {
		case "j", "down", "enter", "ctrl+e", "ctrl+n":
			return 1
		case "k", "up", "ctrl+y", "ctrl+p":
			return -1
		case "space", "f", "pgdown", "ctrl+f":
			return page
		case "b", "pgup", "ctrl+b":
			return -page
		case "d", "ctrl+d":
			return (page + 1) / 2
		case "u", "ctrl+u":
			return -(page + 1) / 2
		}
	}
	return 0
}

// Update takes a key, a paste or a turn of the wheel, and reports whether the user has closed the pager.
func (p *Pager) Update(msg tea.Msg) (closed bool) {
	key, isKey := msg.(tea.KeyPressMsg)
	if isKey {
		p.message = ""
	}
	rows := ScrollRows(msg, p.bodyRows())
	switch {
	case p.showingHelp:
		p.showingHelp = !isKey
	case p.typing != "":
		p.typeQuery(msg)
	case rows != 0:
		p.scrollBy(rows)
	case isKey:
		return p.press(key.String())
	}
	return false
}

func (p *Pager) press(key string) (closed bool) {
	switch key {
	case "q", "ctrl+c", "ctrl+o":
		return true
	case "esc":
		closed = p.search.query == ""
		p.search = search{}
	case "g", "home", "<":
		p.scrollTo(Place{})
	case "G", "end", ">", "F":
		p.scrollTo(LastTop(&p.text, p.bodyRows()))
	case "]", "}":
		p.jumpToPrompt(1)
	case "[", "{":
		p.jumpToPrompt(-1)
	case "/", "?":
		p.typing = key
		p.editor.Set("")
	case "n":
		p.findNext(p.search.backward)
	case "N":
		p.findNext(!p.search.backward)
	case "h":
		p.showingHelp = true
	}
	return closed
}

// typedQuery returns the editor's text as it would be shown in a line of the transcript.
func (p *Pager) typedQuery() string {
	return render.Safe(strings.ReplaceAll(p.editor.Text(), "\n", " "))
}

func (p *Pager) typeQuery(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		p.editor.Insert(strings.TrimRight(msg.Content, "\r\n"))
	case tea.KeyPressMsg:
		key := msg.String()
		switch {
		case key == "esc", key == "ctrl+c", key == "backspace" && p.editor.Text() == "":
			p.typing = ""
		case key == "enter":
			if p.typedQuery() != "" { // An empty query repeats the last one.
				p.search = search{query: p.typedQuery()}
			}
			p.search.backward = p.typing == "?"
			p.typing = ""
			p.findNext(p.search.backward)
		default:
			p.editor.Press(msg)
		}
	}
}
