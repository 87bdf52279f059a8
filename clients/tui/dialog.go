package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// A dialog is anything that waits for the user: a request of the session, or a picker.
type dialog struct {
	// requestID is set if the session asks, in which case another client may answer first.
	requestID string
	// call is the call that asks, if one does.
	call  callRef
	title string
	// body is shown whole: in the frame if it fits, else in the scrollback. It may be nil.
	body drawFunc
	hint string

	// hotkeys, if set, are the only way to answer, so that enter alone never does.
	hotkeys map[string]callback
	// field takes a typed answer. It may be nil.
	field *editor
	// secret hides what is typed in the field.
	secret      bool
	menu        menu
	multiSelect bool
	// filtered says that the field narrows allItems down to the menu.
	filtered bool
	allItems []menuItem
	// keepsOrder says that the better matches do not come first, since the items are ordered by time.
	keepsOrder bool

	// onAnswer is called for enter, with the values of the chosen items and the field's text.
	onAnswer func(chosen []string, typed string) tea.Cmd
	// onDismiss is called for esc. Without it, esc cancels the turn.
	onDismiss callback

	// openedByUser says that the user has just called the dialog up, so it takes keys at once.
	openedByUser bool
	// presented says that dialogs.present has dealt with the dialog since it came to the front.
	presented bool
	// bodyLines is the body as it is shown in a frame of the size bodySize.
	bodyLines []string
	bodySize  size
	// tooLong says that the body does not fit there, and goes to the scrollback.
	tooLong bool
	// printedAt is the scrollback's count after the body was last printed, or 0.
	printedAt int
}

// A callRef names a call of the session, or of one of its subagents.
type callRef struct{ subagentID, callID string }

type size struct{ width, height int }

// setItems replaces what there is to choose from, and keeps the selection if it can.
func (d *dialog) setItems(items []menuItem) {
	d.allItems = items
	if d.filtered {
		items = d.matches()
	}
	d.menu.replaceItems(items)
}

func (d *dialog) matches() []menuItem {
	if d.keepsOrder {
		return itemsWithWords(d.allItems, d.field.text)
	}
	return matchingItems(d.allItems, d.field.text)
}

// offer adds a hotkey, and names it in the hint.
func (d *dialog) offer(key, effect string, answer callback) {
	if d.hotkeys == nil {
		d.hotkeys = map[string]callback{}
	}
	d.hotkeys[key] = answer
	if d.hint != "" && !strings.HasSuffix(d.hint, "\n") {
		d.hint += hintSeparator
	}
	d.hint += key + " " + effect
}

const hintSeparator = " · "

// hintLines draws the hint. It is broken between its parts if it can be, and hotkeys stand out.
func (d *dialog) hintLines(style *paint.Style, width int) []string {
	var lines []string
	for line := range strings.Lines(render.Safe(d.hint)) {
		row := ""
		for part := range strings.SplitSeq(strings.TrimSpace(line), hintSeparator) {
			key, effect, _ := strings.Cut(part, " ")
			painted := style.Paint(paint.Muted, part)
			if d.hotkeys[key] != nil {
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
	return hardWrap(lines, width)
}

func (d *dialog) paste(text string) {
	d.field.insert(text)
	d.applyFilter()
}

func (d *dialog) applyFilter() {
	if d.filtered {
		d.menu = menu{items: d.matches()}
	}
}

// press handles a key. It returns the answer that the key gives, if it gives an answer,
// and reports whether the key was for the dialog.
func (d *dialog) press(key tea.KeyPressMsg) (answer callback, taken bool) {
	name := key.String()
	switch {
	case name == "esc" || name == "ctrl+c":
		return d.onDismiss, d.onDismiss != nil
	case d.hotkeys != nil:
		return d.hotkeys[name], d.hotkeys[name] != nil || name == "enter"
	case name == "ctrl+o" && d.requestID != "":
		return nil, false
	case name == "enter":
		return d.answer(), true
	case verticalDirection(name) != 0:
		d.menu.move(verticalDirection(name))
	case name == "ctrl+r" && d.keepsOrder:
		d.menu.move(down)
	case name == "space" && d.multiSelect && d.field.text == "" && len(d.menu.items) > 0:
		d.menu.toggle()
	case d.field != nil:
		d.field.press(key)
		d.applyFilter()
	default:
		return nil, false
	}
	return nil, true
}

// answer returns what enter does, or nil if there is nothing to send.
func (d *dialog) answer() callback {
	chosen := d.menu.chosen()
	typed := ""
	if d.field != nil {
		typed = strings.TrimSpace(d.field.text)
	}
	if d.filtered && len(chosen) == 0 && typed == "" {
		return nil
	}
	return func() tea.Cmd { return d.onAnswer(chosen, typed) }
}

// fieldLines draws the field, and returns the cursor's place among its rows.
func (d *dialog) fieldLines(style *paint.Style, width int) ([]string, *tea.Cursor) {
	const maxRows, maxBullets = 5, 40
	shown := *d.field
	if d.secret {
		shown.set(strings.Repeat("•", min(len(shown.text), maxBullets)))
	}
	rows, x, y := shown.layout(max(width-2, 1), maxRows)
	for i, row := range rows {
		rows[i] = style.Paint(paint.Subtle, "» ") + row
	}
	return rows, tea.NewCursor(x+2, y)
}

func firstOr(values []string, fallback string) string {
	if len(values) == 0 {
		return fallback
	}
	return values[0]
}
