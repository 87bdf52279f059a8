package tui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// A request that comes unbidden takes no key before it has been up for a moment, and
// none while there is a draft. A key that grants something counts once no other has
// followed it, since it may be the start of a word.
const settleTime, loneKey = 150 * time.Millisecond, 300 * time.Millisecond

// ask is anything that waits for the user: an approval, a question, a dialog or a picker.
type ask struct {
	// id is set if the session asks, and another client may answer.
	id    string
	title string
	// body is shown whole: in the frame if it fits, else in the scrollback.
	body func(style *paint.Style, width int) []string
	hint string
	// hotkeys, if set, are the only way to answer, so that enter never does.
	hotkeys map[string]func(*model) tea.Cmd
	// field takes a text; with filter, one that narrows all down to menu.
	field                *editor
	secret, filter, many bool
	all                  []item
	menu                 menu
	answer               func(m *model, chosen []item, text string) tea.Cmd
	// dismiss is for esc. Without it, that cancels the turn.
	dismiss func(*model) tea.Cmd
	// ready says that the user has just called it up, so that it takes keys at once.
	ready bool

	presented bool
	lines     []string
	laidOut   [2]int
	printed   bool
}

func (a *ask) offer(items []item) {
	if a.all = items; a.filter {
		items = matching(items, a.field.text)
	}
	a.menu.show(items)
}

func (a *ask) enter(text string) {
	a.field.insert(text)
	a.refilter()
}

func (a *ask) refilter() {
	if a.filter {
		a.menu = menu{items: matching(a.all, a.field.text)}
	}
}

// asks are answered from the front.
type asks struct {
	queue []*ask
	// armed says that the front one has the keys. changes voids the timers that would set it.
	armed   bool
	changes int
	// held is the hotkey that waits to see whether another follows.
	held string
}

func (as *asks) front() *ask {
	if len(as.queue) == 0 {
		return nil
	}
	return as.queue[0]
}

func (as *asks) takesKeys() bool { return as.front() != nil && as.armed }

func (as *asks) editing() bool { return as.takesKeys() && as.front().field != nil }

func (as *asks) fromSession() bool {
	return slices.ContainsFunc(as.queue, func(a *ask) bool { return a.id != "" })
}

func (as *asks) add(a *ask) {
	if a.id == "" || !slices.ContainsFunc(as.queue, func(other *ask) bool { return other.id == a.id }) {
		as.queue = append(as.queue, a)
	}
}

// push puts one that the user has called up in front.
func (as *asks) push(a *ask) {
	if front := as.front(); front != nil {
		front.presented = false
	}
	a.ready, as.queue = true, slices.Insert(as.queue, 0, a)
}

func (as *asks) remove(id string) {
	as.queue = slices.DeleteFunc(as.queue, func(a *ask) bool { return a.id == id })
}

// presentAsk lays out the front one, and decides whether it has the keys.
func (m *model) presentAsk() tea.Cmd {
	as, a := &m.asks, m.asks.front()
	if a == nil {
		return nil
	}
	m.layOut(a)
	if a.presented {
		return nil
	}
	a.presented, as.armed, as.held, a.ready = true, a.ready, "", false
	if as.changes++; as.armed {
		return nil
	}
	own := as.changes
	return after(settleTime, func(m *model) tea.Cmd {
		m.asks.armed = m.asks.armed || m.asks.changes == own && m.composer.text == ""
		return nil
	})
}

// holdOff is for a key that went to the composer.
func (as *asks) holdOff() {
	if a := as.front(); a != nil {
		a.presented = false
	}
}

// layOut keeps the start of a long body in the frame, and prints all of it above.
func (m *model) layOut(a *ask) {
	size := [2]int{m.askWidth(), m.height}
	if a.body == nil || a.laidOut == size {
		return
	}
	a.lines, a.laidOut = hardWrapped(a.body(m.style, size[0]), size[0]), size
	if len(a.lines) <= max(m.height-9-min(len(a.menu.items), 8), 0) {
		return
	}
	if !a.printed {
		a.printed = true
		m.transcript.block(append([]string{m.style.Bold(render.Line(a.title, 200))}, a.body(m.style, m.width-1)...))
		m.transcript.fold(fold{a.title, a.body})
	}
	a.lines = []string{a.lines[0], m.style.Paint(paint.Muted, "… "+plural(len(a.lines), "line")+" in all, printed above; ctrl+o prints them again")}
}

func (m *model) askLines(width, room int) (lines []string, cursor *tea.Cursor) {
	a := m.asks.front()
	if a == nil {
		return nil, nil
	}
	title, role := render.Line(a.title, 200), paint.Accent
	if a.id != "" {
		role = paint.Warn
	}
	if waiting := len(m.asks.queue) - 1; waiting > 0 {
		title += " (" + plural(waiting, "other") + " waiting)"
	}
	lines = append([]string{m.style.Bold(m.style.Paint(role, title))}, a.lines...)
	if a.field != nil {
		shown := *a.field
		if a.secret {
			shown.set(strings.Repeat("•", min(len(shown.text), 40)))
		}
		rows, x, y := shown.layout(max(width-2, 1), 3)
		cursor = tea.NewCursor(x+2, len(lines)+y)
		for _, row := range rows {
			lines = append(lines, m.style.Paint(paint.Subtle, "» ")+row)
		}
	}
	hint := []string{"…"}
	if m.asks.armed {
		hint = paint.Wrap(a.hint, width)
	} else if m.composer.text != "" {
		hint = []string{"tab turns to this; your draft is kept"}
	}
	hint = painted(m.style, paint.Muted, hint)
	lines = append(lines, a.menu.lines(m.style, max(min(room-len(lines)-len(hint)-1, 10), 1))...)
	lines = slices.Concat(lines[:max(min(len(lines), room-len(hint)), 1)], hint, []string{""}) // the title and the keys come first
	if cursor != nil && cursor.Y >= room {
		cursor = nil
	}
	return lines[:min(len(lines), room)], cursor
}

func (m *model) pressAsk(key tea.KeyPressMsg) (cmd tea.Cmd, taken bool) {
	a, name := m.asks.front(), key.String()
	switch held := m.asks.held; {
	case a != nil && !m.asks.armed && name == "tab" && len(m.composer.menu.items) == 0:
		m.asks.armed = true
		return nil, true
	case !m.asks.takesKeys():
		return nil, false
	case held != "" && (name == "enter" || name == held):
		return m.answerFront(a.hotkeys[held]), true
	case held != "":
		m.asks.held = ""
		m.asks.changes++
		if key.Text != "" {
			m.composer.insert(held)
		}
		return nil, false
	case a.hotkeys[name] != nil && name != "n":
		m.asks.held = name
		m.asks.changes++
		own := m.asks.changes
		return after(loneKey, func(m *model) tea.Cmd {
			if m.asks.changes != own || m.asks.front() != a || m.asks.held == "" {
				return nil
			}
			return m.answerFront(a.hotkeys[name])
		}), true
	}
	var done func(*model) tea.Cmd
	switch by := vertical(name); {
	case name == "esc" || name == "ctrl+c":
		if done = a.dismiss; done == nil {
			return nil, false
		}
	case a.hotkeys != nil:
		if done = a.hotkeys[name]; done == nil {
			return nil, name == "enter"
		}
	case name == "ctrl+o" && a.id != "":
		return nil, false
	case by != 0:
		a.menu.move(by)
	case name == "space" && a.many && a.field.text == "" && len(a.menu.items) > 0:
		a.menu.items[a.menu.selected].ticked = !a.menu.items[a.menu.selected].ticked
	case name == "enter":
		done = a.submission()
	case a.field != nil:
		a.field.press(key)
		a.refilter()
	default:
		return nil, false
	}
	if done == nil {
		return nil, true
	}
	return m.answerFront(done), true
}

func (m *model) answerFront(done func(*model) tea.Cmd) tea.Cmd {
	m.asks.queue, m.asks.held = m.asks.queue[1:], ""
	return done(m)
}

// submission returns what enter does, or nil if there is nothing to send.
func (a *ask) submission() func(*model) tea.Cmd {
	chosen, text := slices.DeleteFunc(slices.Clone(a.menu.items), func(it item) bool { return !it.ticked }), ""
	if current, ok := a.menu.current(); ok && len(chosen) == 0 {
		chosen = []item{current}
	}
	if a.field != nil {
		text = strings.TrimSpace(a.field.text)
	}
	if a.filter && len(chosen) == 0 && text == "" {
		return nil
	}
	return func(m *model) tea.Cmd { return a.answer(m, chosen, text) }
}
