package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// orderDelay takes the place of the delay before a dialog gets keys, while an earlier call of the same reply may still ask.
const orderDelay = time.Second

// A queuedDialog is a dialog, and how far it has been shown.
type queuedDialog struct {
	*ui.Dialog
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

type size struct{ width, height int }

// dialogs is the queue of open dialogs. Only the front dialog is shown, and dialogs
// decides when that gets the keys in place of the composer.
type dialogs struct {
	term       *ui.Terminal
	transcript *transcript
	composer   *composer

	queue []*queuedDialog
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
func (ds *dialogs) front() *queuedDialog {
	if len(ds.queue) == 0 {
		return nil
	}
	return ds.queue[0]
}

func (ds *dialogs) takesKeys() bool { return ds.front() != nil && ds.focused }

func (ds *dialogs) takesText() bool { return ds.takesKeys() && ds.front().Field != nil }

// hasRequest reports whether the session waits for an answer.
func (ds *dialogs) hasRequest() bool {
	return slices.ContainsFunc(ds.queue, func(d *queuedDialog) bool { return d.RequestID != "" })
}

// turnWaits reports whether a turn waits for an answer. That may be a subagent's turn.
func (ds *dialogs) turnWaits() bool {
	return slices.ContainsFunc(ds.queue, func(d *queuedDialog) bool { return d.RequestID != "" && !d.OutlivesTurn })
}

// add puts a dialog at the back, unless its request has a dialog already.
func (ds *dialogs) add(d *ui.Dialog) {
	sameRequest := func(other *queuedDialog) bool { return other.RequestID == d.RequestID }
	if d.RequestID == "" || !slices.ContainsFunc(ds.queue, sameRequest) {
		ds.queue = append(ds.queue, &queuedDialog{Dialog: d})
	}
}

// push puts a dialog that the user has called up in front.
func (ds *dialogs) push(d *ui.Dialog) {
	ds.yieldKeys()
	ds.queue = slices.Insert(ds.queue, 0, &queuedDialog{Dialog: d, openedByUser: true})
}

func (ds *dialogs) remove(requestID string) {
	ds.queue = slices.DeleteFunc(ds.queue, func(d *queuedDialog) bool { return d.RequestID == requestID })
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
	calls := ds.transcript.callsOf(front.Call.SubagentID)
	for _, earlier := range ui.FirstN(calls, calls.index(front.Call.CallID)) {
		call := ui.CallRef{SubagentID: front.Call.SubagentID, CallID: earlier.CallID}
		i := slices.IndexFunc(ds.queue, func(d *queuedDialog) bool { return d.Call == call })
		if i > 0 {
			first := ds.queue[i]
			front.presented = false
			ds.queue = slices.Insert(slices.Delete(ds.queue, i, i+1), 0, first)
			return
		}
	}
}

// earlierCallMayAsk reports whether a call before the dialog's has neither asked nor started yet.
func (ds *dialogs) earlierCallMayAsk(d *queuedDialog) bool {
	calls := ds.transcript.callsOf(d.Call.SubagentID)
	undecided := func(call *toolCall) bool { return !call.running && call.approvalID == "" }
	return slices.ContainsFunc(ui.FirstN(calls, calls.index(d.Call.CallID)), undecided)
}

// offerKeys gives the keys to a dialog that has come to the front: at once if the user has called it up, else after a delay.
func (ds *dialogs) offerKeys(d *queuedDialog) tea.Cmd {
	ds.focused = d.openedByUser
	ds.heldKey = ""
	ds.generation++
	d.presented = true
	d.openedByUser = false
	if ds.focused {
		return nil
	}
	generation := ds.generation
	var focus ui.Callback = func() tea.Cmd {
		if ds.generation == generation && ds.composer.Text == "" {
			ds.focused = true
		}
		return nil
	}
	return ui.After(ui.FocusDelay, func() tea.Cmd {
		if ds.earlierCallMayAsk(d) {
			return ui.After(orderDelay, focus)
		}
		return focus()
	})
}

// layOutBody draws the body for the size of the frame.
func (ds *dialogs) layOutBody(d *queuedDialog, width int) {
	const otherRows, maxMenuRows = 8, 8
	frame := size{width, ds.term.Height}
	if d.Body == nil || d.bodySize == frame {
		return
	}
	d.bodySize = frame
	d.bodyLines = ui.HardWrap(d.Body(ds.term.Style, width), width)
	room := frame.height - otherRows - len(d.HintLines(ds.term.Style, width)) - min(len(d.Menu.Items), maxMenuRows)
	d.tooLong = len(d.bodyLines) > max(room, 0)
}

// printLongBody prints a body that is too long for the frame once its dialog takes keys. No
// other output may come between the two, so that waits, or else the body is printed again.
func (ds *dialogs) printLongBody(d *queuedDialog) {
	out := ds.transcript.out
	if !ds.focused || !d.tooLong {
		out.release()
		return
	}
	if d.printedAt == 0 || d.printedAt != out.count {
		out.release()
		style := ds.term.Style
		ds.transcript.printBlock(append([]string{style.Bold(render.Line(d.Title, 200))}, d.Body(style, ds.term.TextWidth())...)...)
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
	note := "… " + ui.Plural(len(d.bodyLines), "line") + " in all"
	if ds.focused {
		note += ", printed above"
	}
	return []string{d.bodyLines[0], ds.term.Style.Paint(paint.Muted, note+pagerHint)}
}

// lines draws the front dialog in at most so many rows. The cursor is nil unless a field is in view.
func (ds *dialogs) lines(width, rows int) ([]string, *tea.Cursor) {
	const maxMenuRows = 10
	d := ds.front()
	if d == nil {
		return nil, nil
	}
	style := ds.term.Style
	lines := append([]string{ds.titleLine()}, ds.shownBody()...)
	var cursor *tea.Cursor
	if d.Field != nil {
		fieldLines, fieldCursor := d.FieldLines(style, width)
		fieldCursor.Y += len(lines)
		if fieldCursor.Y < rows {
			cursor = fieldCursor
		}
		lines = append(lines, fieldLines...)
	}
	hint := ds.hintLines(width)
	menuRows := max(min(rows-len(lines)-len(hint)-1, maxMenuRows), 1)
	lines = append(lines, d.Menu.Lines(style, menuRows)...)
	lines = ui.FirstN(lines, max(rows-len(hint), 1)) // When rows are short, the title and the hint come first.
	return ui.FirstN(slices.Concat(lines, hint, []string{""}), rows), cursor
}

func (ds *dialogs) titleLine() string {
	d := ds.front()
	title := render.Line(d.Title, 200)
	if waiting := len(ds.queue) - 1; waiting > 0 {
		title += " (" + ui.Plural(waiting, "other") + " waiting)"
	}
	role := paint.Accent
	if d.RequestID != "" {
		role = paint.Warn
	}
	return ds.term.Style.Bold(ds.term.Style.Paint(role, title))
}

func (ds *dialogs) hintLines(width int) []string {
	switch {
	case ds.focused:
		return ds.front().HintLines(ds.term.Style, width)
	case ds.composer.Text != "":
		return []string{ds.term.Style.Paint(paint.Muted, "tab turns to this; your draft is kept")}
	}
	return []string{ds.term.Style.Paint(paint.Muted, "…")}
}

// press handles a key, and reports whether it was for the front dialog.
func (ds *dialogs) press(key tea.KeyPressMsg) (cmd tea.Cmd, taken bool) {
	d := ds.front()
	name := key.String()
	switch {
	case d == nil:
		return nil, false
	case !ds.focused:
		ds.focused = name == "tab" && len(ds.composer.completions.Items) == 0
		return nil, ds.focused
	case ds.heldKey != "":
		return ds.pressAfterHeldKey(key)
	case d.Grants(name):
		return ds.holdKey(name), true
	}
	answer, taken := d.Press(key)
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
	return ui.After(ui.HotkeyDelay, func() tea.Cmd {
		if ds.generation != generation || ds.front() != d || ds.heldKey == "" {
			return nil
		}
		return ds.closeFront(d.Hotkeys[name])
	})
}

// pressAfterHeldKey confirms the held hotkey on enter or on the same key. Any other key
// drops the hotkey, and if that key is text then both go to the composer.
func (ds *dialogs) pressAfterHeldKey(key tea.KeyPressMsg) (cmd tea.Cmd, taken bool) {
	held := ds.heldKey
	if name := key.String(); name == "enter" || name == held {
		return ds.closeFront(ds.front().Hotkeys[held]), true
	}
	ds.heldKey = ""
	ds.generation++
	if key.Text != "" {
		ds.composer.Insert(held)
	}
	return nil, false
}

func (ds *dialogs) closeFront(answer ui.Callback) tea.Cmd {
	ds.queue = ds.queue[1:]
	ds.heldKey = ""
	return answer()
}
