package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// Menu is a list with one item selected.
type Menu struct {
	Items    []MenuItem
	selected int
}

type MenuItem struct {
	Value, Label, Note string
	// NoteRole colours the note. By default the note is muted.
	NoteRole paint.Role
	ticked   bool
}

// Move moves the selection up or down, and wraps around at the ends.
func (m *Menu) Move(direction int) {
	if count := len(m.Items); count > 0 {
		m.selected = (m.selected + direction + count) % count
	}
}

func (m *Menu) Current() (MenuItem, bool) {
	if m.selected >= len(m.Items) {
		return MenuItem{}, false
	}
	return m.Items[m.selected], true
}

// toggle ticks the selected item, or takes its tick away.
func (m *Menu) toggle() { m.Items[m.selected].ticked = !m.Items[m.selected].ticked }

// chosen returns the values of the ticked items, or else that of the selected item.
func (m *Menu) chosen() []string {
	var values []string
	for _, item := range m.Items {
		if item.ticked {
			values = append(values, item.Value)
		}
	}
	if selected, exists := m.Current(); exists && len(values) == 0 {
		return []string{selected.Value}
	}
	return values
}

// SelectValue selects the item with a value, or else the first item.
func (m *Menu) SelectValue(value string) {
	m.selected = max(slices.IndexFunc(m.Items, func(item MenuItem) bool { return item.Value == value }), 0)
}

// replaceItems keeps the selection on the same value if it can.
func (m *Menu) replaceItems(items []MenuItem) {
	previous, _ := m.Current()
	m.Items = items
	m.SelectValue(previous.Value)
}

// MatchingItems returns the items that fit a text, in any case. An item whose value is
// the text comes first, then labels that start with it, then labels that hold it.
func MatchingItems(items []MenuItem, text string) []MenuItem {
	text = strings.ToLower(text)
	var exact, starting, holding []MenuItem
	for _, item := range items {
		label := strings.ToLower(item.Label)
		switch {
		case strings.ToLower(item.Value) == text:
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
func itemsWithWords(items []MenuItem, text string) []MenuItem {
	words := strings.Fields(strings.ToLower(text))
	return slices.DeleteFunc(slices.Clone(items), func(item MenuItem) bool {
		label := strings.ToLower(item.Label)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(label, word) })
	})
}

// Lines draws the items around the selection, in at most so many rows.
func (m *Menu) Lines(style *paint.Style, rows int) []string {
	const maxLabelWidth = 48
	rows = max(rows, 0)
	top := max(min(m.selected-rows/2, len(m.Items)-rows), 0)
	visible := FirstN(m.Items[top:], rows)
	labelWidth := 0
	for _, item := range visible {
		labelWidth = max(labelWidth, min(ansi.StringWidth(render.Line(item.Label, 200)), maxLabelWidth))
	}
	var lines []string
	for i, item := range visible {
		label := render.Line(item.Label, 200)
		if item.Note != "" {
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
		lines = append(lines, label+style.Paint(cmp.Or(item.NoteRole, paint.Muted), render.Line(item.Note, 200)))
	}
	return lines
}

// These are the directions in a list or a text.
const (
	Up   = -1
	Down = 1
)

// VerticalDirection returns up or down for a key that moves so, and else 0.
func VerticalDirection(key string) int {
	switch key {
	case "up", "ctrl+p":
		return Up
	case "down", "ctrl+n":
		return Down
	}
	return 0
}

func ModeItems() []MenuItem {
	return []MenuItem{
		{Value: "default", Note: "asks before each change"},
		{Value: "accept-edits", Note: "edits the workspace unasked"},
		{Value: "plan", Note: "only looks"},
		{Value: "sandboxed", Note: "runs commands unasked, confined"},
		{Value: "auto", Note: "runs all that no rule forbids", NoteRole: paint.Warn},
	}
}
