package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// These delays keep a user who is typing a prompt from answering a dialog by accident.
const (
	// focusDelay is how long a dialog that appears by itself takes no key. It also takes
	// no key while there is a draft.
	focusDelay = 150 * time.Millisecond
	// orderDelay takes its place while an earlier call of the same reply may still ask.
	orderDelay = time.Second
	// hotkeyDelay is how long a key that grants something must go without another key
	// after it, since it may be the start of a word.
	hotkeyDelay = 300 * time.Millisecond
)

// dialogs is the queue of open dialogs. Only the front dialog is shown, and dialogs
// decides when that gets the keys in place of the composer.
type dialogs struct {
	term       *terminal
	transcript *transcript
	composer   *composer

	queue []*dialog
	// focused says that the front dialog gets the keys.
	focused bool
	// heldKey is the hotkey that waits out hotkeyDelay, if any.
	heldKey string
	// generation changes whenever the running timers must no longer act.
	generation int
}

func (ds *dialogs) reset() {
	*ds = dialogs{term: ds.term, transcript: ds.transcript, composer: ds.composer, generation: ds.generation + 1}
}

// front returns nil if no dialog is open.
func (ds *dialogs) front() *dialog {
	if len(ds.queue) == 0 {
		return nil
	}
	return ds.queue[0]
}

func (ds *dialogs) takesKeys() bool { return ds.front() != nil && ds.focused }

func (ds *dialogs) takesText() bool { return ds.takesKeys() && ds.front().field != nil }

// hasRequest reports whether the session waits for an answer.
func (ds *dialogs) hasRequest() bool {
	return slices.ContainsFunc(ds.queue, func(d *dialog) bool { return d.requestID != "" })
}

// add puts a dialog at the back, unless its request has a dialog already.
func (ds *dialogs) add(d *dialog) {
	sameRequest := func(other *dialog) bool { return other.requestID == d.requestID }
	if d.requestID == "" || !slices.ContainsFunc(ds.queue, sameRequest) {
		ds.queue = append(ds.queue, d)
	}
}

// push puts a dialog that the user has called up in front.
func (ds *dialogs) push(d *dialog) {
	ds.yieldKeys()
	d.openedByUser = true
	ds.queue = slices.Insert(ds.queue, 0, d)
}

func (ds *dialogs) remove(requestID string) {
	ds.queue = slices.DeleteFunc(ds.queue, func(d *dialog) bool { return d.requestID == requestID })
}

// yieldKeys makes the front dialog wait for the keys anew, as after a key that went to the composer.
func (ds *dialogs) yieldKeys() {
	if d := ds.front(); d != nil {
		d.presented = false
	}
}

// present runs after every message. It lays out the front dialog, and decides when that gets the keys.
func (ds *dialogs) present(width int) tea.Cmd {
	d := ds.front()
	if d == nil {
		ds.transcript.out.release()
		return nil
	}
	userIsOnIt := d.openedByUser || d.presented && ds.focused
	if !userIsOnIt {
		ds.putEarliestCallFirst()
		d = ds.front()
	}
	var cmd tea.Cmd
	if !d.presented {
		cmd = ds.offerKeys(d)
	}
	ds.layOutBody(d, width)
	ds.printLongBody(d)
	return cmd
}

// putEarliestCallFirst keeps to the model's order, since the calls of one reply run together and ask in any order.
func (ds *dialogs) putEarliestCallFirst() {
	front := ds.front()
	calls := ds.transcript.callsOf(front.call.subagentID)
	for _, earlier := range firstN(calls, calls.index(front.call.callID)) {
		i := slices.IndexFunc(ds.queue, func(d *dialog) bool { return d.call == callRef{front.call.subagentID, earlier.CallID} })
		if i > 0 {
			first := ds.queue[i]
			front.presented = false
			ds.queue = slices.Insert(slices.Delete(ds.queue, i, i+1), 0, first)
			return
		}
	}
}

// earlierCallMayAsk reports whether a call before the dialog's has neither asked nor started yet.
func (ds *dialogs) earlierCallMayAsk(d *dialog) bool {
	calls := ds.transcript.callsOf(d.call.subagentID)
	undecided := func(call *toolCall) bool { return !call.running && call.approvalID == "" }
	return slices.ContainsFunc(firstN(calls, calls.index(d.call.callID)), undecided)
}

// offerKeys gives the keys to a dialog that has come to the front: at once if the user has called it up, else after a delay.
func (ds *dialogs) offerKeys(d *dialog) tea.Cmd {
	ds.focused = d.openedByUser
	ds.heldKey = ""
	ds.generation++
	d.presented = true
	d.openedByUser = false
	if ds.focused {
		return nil
	}
	generation := ds.generation
	focus := func() tea.Cmd {
		if ds.generation == generation && ds.composer.text == "" {
			ds.focused = true
		}
		return nil
	}
	return after(focusDelay, func() tea.Cmd {
		if ds.earlierCallMayAsk(d) {
			return after(orderDelay, focus)
		}
		return focus()
	})
}

// layOutBody draws the body for the size of the frame.
func (ds *dialogs) layOutBody(d *dialog, width int) {
	const otherRows, maxMenuRows = 8, 8
	frame := size{width, ds.term.height}
	if d.body == nil || d.bodySize == frame {
		return
	}
	d.bodySize = frame
	d.bodyLines = hardWrap(d.body(ds.term.style, width), width)
	room := frame.height - otherRows - len(d.hintLines(ds.term.style, width)) - min(len(d.menu.items), maxMenuRows)
	d.tooLong = len(d.bodyLines) > max(room, 0)
}

// printLongBody prints a body that is too long for the frame once its dialog takes keys. No
// other output may come between the two, so that waits, or else the body is printed again.
func (ds *dialogs) printLongBody(d *dialog) {
	out := ds.transcript.out
	if !ds.focused || !d.tooLong {
		out.release()
		return
	}
	if d.printedAt == 0 || d.printedAt != out.count {
		out.release()
		style := ds.term.style
		ds.transcript.printBlock(append([]string{style.Bold(render.Line(d.title, 200))}, d.body(style, ds.term.textWidth())...)...)
		d.printedAt = out.count
	}
	out.hold()
}

// shownBody returns the lines of the front dialog's body that the frame has room for.
func (ds *dialogs) shownBody() []string {
	d := ds.front()
	if !d.tooLong {
		return d.bodyLines
	}
	note := "… " + plural(len(d.bodyLines), "line") + " in all"
	if ds.focused {
		note += ", printed above"
	}
	return []string{d.bodyLines[0], ds.term.style.Paint(paint.Muted, note+pagerHint)}
}

// lines draws the front dialog in at most so many rows. The cursor is nil unless a field is in view.
func (ds *dialogs) lines(width, rows int) ([]string, *tea.Cursor) {
	const maxMenuRows = 10
	d := ds.front()
	if d == nil {
		return nil, nil
	}
	style := ds.term.style
	lines := append([]string{ds.titleLine()}, ds.shownBody()...)
	var cursor *tea.Cursor
	if d.field != nil {
		fieldLines, fieldCursor := d.fieldLines(style, width)
		fieldCursor.Y += len(lines)
		if fieldCursor.Y < rows {
			cursor = fieldCursor
		}
		lines = append(lines, fieldLines...)
	}
	hint := ds.hintLines(width)
	menuRows := max(min(rows-len(lines)-len(hint)-1, maxMenuRows), 1)
	lines = append(lines, d.menu.lines(style, menuRows)...)
	lines = firstN(lines, max(rows-len(hint), 1)) // When rows are short, the title and the hint come first.
	return firstN(slices.Concat(lines, hint, []string{""}), rows), cursor
}

func (ds *dialogs) titleLine() string {
	d := ds.front()
	title := render.Line(d.title, 200)
	if waiting := len(ds.queue) - 1; waiting > 0 {
		title += " (" + plural(waiting, "other") + " waiting)"
	}
	role := paint.Accent
	if d.requestID != "" {
		role = paint.Warn
	}
	return ds.term.style.Bold(ds.term.style.Paint(role, title))
}

func (ds *dialogs) hintLines(width int) []string {
	switch {
	case ds.focused:
		return ds.front().hintLines(ds.term.style, width)
	case ds.composer.text != "":
		return []string{ds.term.style.Paint(paint.Muted, "tab turns to this; your draft is kept")}
	}
	return []string{ds.term.style.Paint(paint.Muted, "…")}
}

// press handles a key, and reports whether it was for the front dialog.
func (ds *dialogs) press(key tea.KeyPressMsg) (cmd tea.Cmd, taken bool) {
	d := ds.front()
	name := key.String()
	switch {
	case d == nil:
		return nil, false
	case !ds.focused:
		ds.focused = name == "tab" && len(ds.composer.completions.items) == 0
		return nil, ds.focused
	case ds.heldKey != "":
		return ds.pressAfterHeldKey(key)
	case d.hotkeys[name] != nil && name != "n": // Every hotkey but n grants something.
		return ds.holdKey(name), true
	}
	answer, taken := d.press(key)
	if answer == nil {
		return nil, taken
	}
	return ds.closeFront(answer), true
}

// holdKey acts on a hotkey after hotkeyDelay, unless something happens meanwhile.
func (ds *dialogs) holdKey(name string) tea.Cmd {
	d := ds.front()
	ds.heldKey = name
	ds.generation++
	generation := ds.generation
	return after(hotkeyDelay, func() tea.Cmd {
		if ds.generation != generation || ds.front() != d || ds.heldKey == "" {
			return nil
		}
		return ds.closeFront(d.hotkeys[name])
	})
}

// pressAfterHeldKey confirms the held hotkey on enter or on the same key. Any other key
// drops the hotkey, and if that key is text then both go to the composer.
func (ds *dialogs) pressAfterHeldKey(key tea.KeyPressMsg) (cmd tea.Cmd, taken bool) {
	held := ds.heldKey
	if name := key.String(); name == "enter" || name == held {
		return ds.closeFront(ds.front().hotkeys[held]), true
	}
	ds.heldKey = ""
	ds.generation++
	if key.Text != "" {
		ds.composer.insert(held)
	}
	return nil, false
}

func (ds *dialogs) closeFront(answer callback) tea.Cmd {
	ds.queue = ds.queue[1:]
	ds.heldKey = ""
	return answer()
}
