package pager

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/clients/tui/paint"
)

// KeyHelp says what some keys do.
type KeyHelp struct{ Keys, Effect string }

// HelpScreen returns the lines of a screen that lists keys.
func HelpScreen(style *paint.Style, width, height int, keys []KeyHelp) []string {
	lines := []string{style.Bold(" Keys"), ""}
	for _, key := range keys {
		lines = append(lines, style.Paint(paint.Accent, fmt.Sprintf(" %-12s", key.Keys))+key.Effect)
	}
	screen := make([]string, height)
	copy(screen, lines)
	screen[height-1] = style.Paint(paint.Muted, " Press any key to go back.")
	for i, line := range screen {
		screen[i] = paint.Clip(line, width)
	}
	return screen
}

// WithHints returns a status line that ends with as many of the first hints as fit.
func WithHints(style *paint.Style, status string, hints []string, width int) string {
	room := width - ansi.StringWidth(status) - 2
	for len(hints) > 0 && ansi.StringWidth(strings.Join(hints, " · ")) > room {
		hints = hints[:len(hints)-1]
	}
	return paint.Spread(status, style.Paint(paint.Muted, strings.Join(hints, " · ")), width)
}
