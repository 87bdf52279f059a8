package board

import (
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/pager"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// typingDelay is how long a panel takes no key after one that looks like part of a word.
const typingDelay = time.Second

// A panel is a dialog below the list. It opens only on a key, and is about one session for
// as long as it is open, wherever the rows move. No key answers it by accident: it takes none
// just after it has appeared or while the user types, and grants nothing until its end has been shown.
type panel struct {
	*ui.Dialog
	// session is the zero value if the panel is about none.
	session api.Session
	// keys are those that change the panel, and leave it open.
	keys map[string]func()

	deaf bool
	// heldKey is the hotkey that waits out ui.HotkeyDelay, if any.
	heldKey string
	// generation changes whenever the running timers must no longer act.
	generation int

	// body is the dialog's body as drawn for a style and a width.
	body      []string
	bodyStyle *paint.Style
	bodyWidth int
	// top is the first of its rows on the screen, and page how many are there.
	top, page int
	endShown  bool
}

// panels is how the board speaks with the user: through one panel at a time, and a message below it.
type panels struct {
	conn *ui.Connection
	// open is nil while the list has the keys.
	open *panel
	// message lasts until the next key.
	message message
}

type message struct {
	role paint.Role
	text string
}

func (ps *panels) say(role paint.Role, text string) {
	ps.message = message{role, run.RetargetAdvice(text, ps.conn.LucCommand)}
}

// show opens a panel that takes keys at once. It is for a field that the user has just asked for.
func (ps *panels) show(session api.Session, d *ui.Dialog) {
	ps.open = &panel{Dialog: d, session: session}
}

// ask opens a panel that takes keys once the user has had a moment to see it.
func (ps *panels) ask(session api.Session, d *ui.Dialog) tea.Cmd {
	ps.show(session, d)
	return ps.open.pause(ui.FocusDelay)
}

// notice returns a dialog that swallows every key but esc.
func notice(title, hint string) *ui.Dialog {
	return &ui.Dialog{Title: title, Hint: hint, Hotkeys: map[string]ui.Callback{}, OnDismiss: ui.DoNothing}
}

// await makes a call while a panel says so and swallows keys. If the user has closed that
// panel, the outcome still counts, but then is told that it may not open another.
func await[P, R any](ps *panels, session api.Session, title string, method api.Method[P, R], params P, then outcome[R]) tea.Cmd {
	ps.show(session, notice(title, "esc stops waiting"))
	waiting := ps.open
	return ui.Request(ps.conn, method, params, func(result R, err error) tea.Cmd {
		awaited := ps.open == waiting
		if awaited {
			ps.open = nil
		}
		ps.conn.ShowError(err)
		return then(result, err, awaited)
	})
}

// An outcome takes the end of a call, whose error has been shown. It may open a panel only if awaited is set.
type outcome[R any] func(result R, err error, awaited bool) tea.Cmd

// pause makes the panel take no key but esc for a while.
func (p *panel) pause(delay time.Duration) tea.Cmd {
	p.deaf = true
	p.heldKey = ""
	p.generation++
	generation := p.generation
	return ui.After(delay, func() tea.Cmd {
		if p.generation == generation {
			p.deaf = false
		}
		return nil
	})
}

func (ps *panels) update(msg tea.Msg) tea.Cmd {
	p := ps.open
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return ps.press(msg)
	case tea.PasteMsg:
		if p.Field != nil {
			p.Paste(ui.CleanText(msg.Content))
		}
	default:
		p.top += pager.ScrollRows(msg, p.page)
	}
	return nil
}

func (ps *panels) press(key tea.KeyPressMsg) tea.Cmd {
	p := ps.open
	name := key.String()
	switch {
	case name == "esc" || name == "ctrl+c":
		return ps.close(p.OnDismiss)
	case p.heldKey != "" && (name == "enter" || name == p.heldKey):
		return ps.close(p.Hotkeys[p.heldKey])
	case len(p.Hotkeys) == 0 && p.OnAnswer == nil: // It is a notice.
		return nil
	case p.deaf && p.Field != nil && name != "enter":
		p.Press(key)
		return nil
	case p.deaf || p.heldKey != "":
		return p.pause(typingDelay)
	case p.keys[name] != nil:
		p.keys[name]()
		return nil
	case p.Grants(name) && !p.endShown:
		ps.say(paint.Warn, "There is more of it. Scroll to its end before you answer.")
		return nil
	case p.Grants(name):
		return ps.holdKey(name)
	case p.scroll(key):
		return nil
	}
	answer, taken := p.Press(key)
	switch {
	case answer != nil:
		return ps.close(answer)
	case !taken && key.Text != "":
		return p.pause(typingDelay)
	}
	return nil
}

// scroll moves the body, and reports whether the key was for that.
func (p *panel) scroll(key tea.KeyPressMsg) bool {
	name := key.String()
	isForField := p.Field != nil && name != "pgup" && name != "pgdown"
	if len(p.body) <= p.page || isForField || p.Hotkeys[name] != nil {
		return false
	}
	rows := pager.ScrollRows(key, p.page)
	switch name {
	case "g", "home":
		rows = -len(p.body)
	case "G", "end":
		rows = len(p.body)
	}
	p.top += rows
	return rows != 0
}

// holdKey acts on a hotkey after a delay, unless another key shows that it was the start of a word.
func (ps *panels) holdKey(name string) tea.Cmd {
	p := ps.open
	p.heldKey = name
	p.generation++
	generation := p.generation
	return ui.After(ui.HotkeyDelay, func() tea.Cmd {
		if ps.open != p || p.generation != generation {
			return nil
		}
		return ps.close(p.Hotkeys[name])
	})
}

func (ps *panels) close(answer ui.Callback) tea.Cmd {
	ps.open = nil
	return answer()
}

// lines draws the panel in at most so many rows. The cursor is nil unless it has a field.
func (p *panel) lines(style *paint.Style, width, rows int) ([]string, *tea.Cursor) {
	const maxMenuRows = 8
	role := paint.Accent
	if p.RequestID != "" {
		role = paint.Warn
	}
	lines := []string{style.Bold(style.Paint(role, render.Line(p.Title, 200)))}
	hint := p.HintLines(style, width)
	if p.deaf { // The hint keeps its rows, so that nothing moves when it appears.
		hint = make([]string, len(hint))
		hint[0] = style.Paint(paint.Muted, "…")
	}
	var field []string
	var cursor *tea.Cursor
	if p.Field != nil {
		field, cursor = p.FieldLines(style, width)
	}
	menu := p.Menu.Lines(style, min(maxMenuRows, max(rows/2, 1)))
	lines = append(lines, p.bodyLines(style, width, rows-len(lines)-len(field)-len(menu)-len(hint))...)
	if cursor != nil {
		cursor.Y += len(lines)
	}
	lines = slices.Concat(lines, field, menu)
	if len(lines)+len(hint) < rows {
		lines = append(lines, "")
	}
	return ui.FirstN(append(lines, hint...), rows), cursor
}

// bodyLines returns the part of the body that is on the screen, and notes whether that has its end.
func (p *panel) bodyLines(style *paint.Style, width, rows int) []string {
	if p.Body != nil && (p.bodyStyle != style || p.bodyWidth != width) {
		p.body = ui.HardWrap(p.Body(style, width), width)
		p.bodyStyle = style
		p.bodyWidth = width
	}
	if len(p.body) <= max(rows, 0) {
		p.page = len(p.body)
		p.endShown = true
		return p.body
	}
	p.page = max(rows-1, 0)
	p.top = max(min(p.top, len(p.body)-p.page), 0)
	end := p.top + p.page
	p.endShown = p.endShown || p.page > 0 && end == len(p.body)
	keys := "j k space G scroll"
	if p.Field != nil {
		keys = "pgup pgdown scroll"
	}
	place := fmt.Sprintf("… lines %d to %d of %d · %s", p.top+1, end, len(p.body), keys)
	return append(slices.Clip(p.body[p.top:end]), style.Paint(paint.Accent, place))
}
