package ui

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// A Dialog is anything that waits for the user: a request of the session, or a picker.
type Dialog struct {
	// RequestID is set if the session asks, in which case another client may answer first.
	RequestID string
	// Call is the call that asks, if one does.
	Call CallRef
	// OutlivesTurn says that a background job may be what asks, so there may be no turn.
	OutlivesTurn bool
	Title        string
	// Body is shown whole: in the frame if it fits, else in the scrollback. It may be nil.
	Body DrawFunc
	Hint string

	// Hotkeys, if set, are the only way to answer, so that enter alone never does.
	Hotkeys map[string]Callback
	// Field takes a typed answer. It may be nil.
	Field *Editor
	// Secret hides what is typed in the field.
	Secret      bool
	Menu        Menu
	multiSelect bool
	// Filtered says that the field narrows allItems down to the menu.
	Filtered bool
	allItems []MenuItem
	// KeepsOrder says that the better matches do not come first, since the items are ordered by time.
	KeepsOrder bool

	// OnAnswer is called for enter, with the values of the chosen items and the field's text.
	OnAnswer func(chosen []string, typed string) tea.Cmd
	// OnDismiss is called for esc. Without it, esc cancels the turn.
	OnDismiss Callback
}

// A CallRef names a call of the session, or of one of its subagents.
type CallRef struct{ SubagentID, CallID string }

// SetItems replaces what there is to choose from, and keeps the selection if it can.
func (d *Dialog) SetItems(items []MenuItem) {
	d.allItems = items
	if d.Filtered {
		items = d.matches()
	}
	d.Menu.replaceItems(items)
}

func (d *Dialog) matches() []MenuItem {
	if d.KeepsOrder {
		return itemsWithWords(d.allItems, d.Field.Text)
	}
	return MatchingItems(d.allItems, d.Field.Text)
}

// Offer adds a hotkey, and names it in the hint.
func (d *Dialog) Offer(key, effect string, answer Callback) {
	if d.Hotkeys == nil {
		d.Hotkeys = map[string]Callback{}
	}
	d.Hotkeys[key] = answer
	if d.Hint != "" && !strings.HasSuffix(d.Hint, "\n") {
		d.Hint += hintSeparator
	}
	d.Hint += key + " " + effect
}

// Grants reports whether a key is a hotkey that grants something, which every hotkey but n does.
func (d *Dialog) Grants(key string) bool { return d.Hotkeys[key] != nil && key != "n" }

const hintSeparator = " · "

// HintLines draws the hint. It is broken between its parts if it can be, and hotkeys stand out.
func (d *Dialog) HintLines(style *paint.Style, width int) []string {
	var lines []string
	for line := range strings.Lines(render.Safe(d.Hint)) {
		row := ""
		for part := range strings.SplitSeq(strings.TrimSpace(line), hintSeparator) {
			key, effect, _ := strings.Cut(part, " ")
			painted := style.Paint(paint.Muted, part)
			if d.Hotkeys[key] != nil {
				painted = style.Bold(style.Paint(paint.Accent, key)) + " " + effect
			}
			switch {
			case row == "":
				row = painted
			case ansi.StringWidth(row+hintSeparator+part) <= width:
				row += style.Paint(paint.Muted, hintSeparator) + painted
			default:
				lines = append(lines, row)
				row = painted
			}
		}
		lines = append(lines, row)
	}
	return HardWrap(lines, width)
}

func (d *Dialog) Paste(text string) {
	d.Field.Insert(text)
	d.applyFilter()
}

func (d *Dialog) applyFilter() {
	if d.Filtered {
		d.Menu = Menu{Items: d.matches()}
	}
}

// Press handles a key. It returns the answer that the key gives, if it gives an answer,
// and reports whether the key was for the dialog.
func (d *Dialog) Press(key tea.KeyPressMsg) (answer Callback, taken bool) {
	name := key.String()
	switch {
	case name == "esc" || name == "ctrl+c":
		return d.OnDismiss, d.OnDismiss != nil
	case d.Hotkeys != nil:
		return d.Hotkeys[name], d.Hotkeys[name] != nil || name == "enter"
	case name == "ctrl+o" && d.RequestID != "":
		return nil, false
	case name == "enter":
		return d.answer(), true
	case VerticalDirection(name) != 0:
		d.Menu.Move(VerticalDirection(name))
	case name == "ctrl+r" && d.KeepsOrder:
		d.Menu.Move(Down)
	case name == "space" && d.multiSelect && d.Field.Text == "" && len(d.Menu.Items) > 0:
		d.Menu.toggle()
	case d.Field != nil:
		d.Field.Press(key)
		d.applyFilter()
	default:
		return nil, false
	}
	return nil, true
}

// answer returns what enter does, or nil if there is nothing to send.
func (d *Dialog) answer() Callback {
	chosen := d.Menu.chosen()
	typed := ""
	if d.Field != nil {
		typed = strings.TrimSpace(d.Field.Text)
	}
	if d.Filtered && len(chosen) == 0 && typed == "" {
		return nil
	}
	return func() tea.Cmd { return d.OnAnswer(chosen, typed) }
}

// FieldLines draws the field, and returns the cursor's place among its rows.
func (d *Dialog) FieldLines(style *paint.Style, width int) ([]string, *tea.Cursor) {
	const maxRows, maxBullets = 5, 40
	shown := *d.Field
	if d.Secret {
		shown.Set(strings.Repeat("•", min(len(shown.Text), maxBullets)))
	}
	rows, x, y := shown.Layout(max(width-2, 1), maxRows)
	for i, row := range rows {
		rows[i] = style.Paint(paint.Subtle, "» ") + row
	}
	return rows, tea.NewCursor(x+2, y)
}

func FirstOr(values []string, fallback string) string {
	if len(values) == 0 {
		return fallback
	}
	return values[0]
}

// These delays keep a user who is typing a prompt from answering a dialog by accident.
const (
	// FocusDelay is how long a dialog that appears by itself takes no key.
	FocusDelay = 150 * time.Millisecond
	// HotkeyDelay is how long a key that grants something must go without another key
	// after it, since it may be the start of a word.
	HotkeyDelay = 300 * time.Millisecond
)
