package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// menu is a list with one item selected.
type menu struct {
	items    []menuItem
	selected int
}

type menuItem struct {
	value, label, note string
	// noteRole colours the note. By default the note is muted.
	noteRole paint.Role
	ticked   bool
}

// move moves the selection up or down, and wraps around at the ends.
func (m *menu) move(direction int) {
	if count := len(m.items); count > 0 {
		m.selected = (m.selected + direction + count) % count
	}
}

func (m *menu) current() (menuItem, bool) {
	if m.selected >= len(m.items) {
		return menuItem{}, false
	}
	return m.items[m.selected], true
}

// toggle ticks the selected item, or takes its tick away.
func (m *menu) toggle() { m.items[m.selected].ticked = !m.items[m.selected].ticked }

// chosen returns the values of the ticked items, or else that of the selected item.
func (m *menu) chosen() []string {
	var values []string
	for _, item := range m.items {
		if item.ticked {
			values = append(values, item.value)
		}
	}
	if selected, exists := m.current(); exists && len(values) == 0 {
		return []string{selected.value}
	}
	return values
}

// selectValue selects the item with a value, or else the first item.
func (m *menu) selectValue(value string) {
	m.selected = max(slices.IndexFunc(m.items, func(item menuItem) bool { return item.value == value }), 0)
}

// replaceItems keeps the selection on the same value if it can.
func (m *menu) replaceItems(items []menuItem) {
	previous, _ := m.current()
	m.items = items
	m.selectValue(previous.value)
}

// matchingItems returns the items that fit a text, in any case. An item whose value is
// the text comes first, then labels that start with it, then labels that hold it.
func matchingItems(items []menuItem, text string) []menuItem {
	text = strings.ToLower(text)
	var exact, starting, holding []menuItem
	for _, item := range items {
		label := strings.ToLower(item.label)
		switch {
		case strings.ToLower(item.value) == text:
			exact = append(exact, item)
		case strings.HasPrefix(strings.TrimPrefix(label, "/"), text):
			starting = append(starting, item)
		case strings.Contains(label, text):
			holding = append(holding, item)
		}
	}
	return slices.Concat(exact, starting, holding)
}

// itemsWithWords returns the items whose labels hold each word of a text, in any case.
func itemsWithWords(items []menuItem, text string) []menuItem {
	words := strings.Fields(strings.ToLower(text))
	return slices.DeleteFunc(slices.Clone(items), func(item menuItem) bool {
		label := strings.ToLower(item.label)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(label, word) })
	})
}

// lines draws the items around the selection, in at most so many rows.
func (m *menu) lines(style *paint.Style, rows int) []string {
	const maxLabelWidth = 48
	rows = max(rows, 0)
	top := max(min(m.selected-rows/2, len(m.items)-rows), 0)
	visible := firstN(m.items[top:], rows)
	labelWidth := 0
	for _, item := range visible {
		labelWidth = max(labelWidth, min(ansi.StringWidth(render.Line(item.label, 200)), maxLabelWidth))
	}
	var lines []string
	for i, item := range visible {
		label := render.Line(item.label, 200)
		if item.note != "" {
			label = ansi.Truncate(label, maxLabelWidth, "…")
			label += strings.Repeat(" ", max(labelWidth-ansi.StringWidth(label), 0)+2)
		}
		if item.ticked {
			label = "✓ " + label
		}
		if top+i == m.selected {
			label = style.Paint(paint.Accent, "▸ "+label)
		} else {
			label = "  " + label
		}
		lines = append(lines, label+style.Paint(cmp.Or(item.noteRole, paint.Muted), render.Line(item.note, 200)))
	}
	return lines
}
